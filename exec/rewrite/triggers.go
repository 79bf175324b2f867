package rewrite

import (
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// checkTrigger refuses, in a new trigger's body, what cannot be a part of another statement.
func checkTrigger(ddl *ast.DDL) (err error) {
	trigger := ddl.TriggerSpec
	if trigger == nil || trigger.Body == nil {
		return nil
	}
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		switch n := node.(type) {
		case *ast.Prepare, *ast.Execute, *ast.Deallocate, *ast.Flush:
			err = sqlerr.New(sqlerr.NotInTrigger, "Dynamic SQL and FLUSH are not allowed in stored function or trigger")
		case *ast.Show, *ast.ShowGrants, *ast.Explain, *ast.Analyze:
			err = sqlerr.New(sqlerr.ResultInTrigger, "Not allowed to return a result set from a trigger")
		case *ast.Savepoint, *ast.RollbackSavepoint, *ast.ReleaseSavepoint:
			err = sqlerr.New(sqlerr.NotSupported, "Savepoints are not supported in a trigger")
		case *ast.Begin, *ast.Commit, *ast.Rollback:
			err = ErrCommitInTrigger
		case ast.Statement:
			if (&parse.Statement{AST: n}).Effect() == parse.Defines {
				err = ErrCommitInTrigger
			}
			if inner, ok := n.(*ast.DDL); ok && inner.Action == ast.CreateStr && (inner.ProcedureSpec != nil || inner.TriggerSpec != nil) {
				err = sqlerr.New(sqlerr.CreateInProgram, "Can't create a procedure or a trigger from within another stored routine")
				return nil
			}
			parse.EachChild(node, visit)
		}
		return nil
	}
	visit(trigger.Body)
	return err
}

// ErrCommitInTrigger is for a statement that would end the transaction.
var ErrCommitInTrigger = sqlerr.New(sqlerr.CommitInTrigger, "Explicit or implicit commit is not allowed in stored function or trigger")
