package rewrite

import (
	"cmp"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// mendTrigger makes a block of a new trigger's body, and refuses what cannot be a part of another statement.
func mendTrigger(ddl *ast.DDL) (err error) {
	trigger := ddl.TriggerSpec
	if trigger == nil || trigger.Body == nil {
		return nil
	}
	if _, isBlock := trigger.Body.(*ast.BeginEndBlock); !isBlock {
		trigger.Body = &ast.BeginEndBlock{Statements: ast.Statements{trigger.Body}}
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
	return cmp.Or(err, nameTriggerTable(ddl), passRowToUpserts(trigger))
}

// ErrCommitInTrigger is for a statement that would end the transaction.
var ErrCommitInTrigger = sqlerr.New(sqlerr.CommitInTrigger, "Explicit or implicit commit is not allowed in stored function or trigger")

// passRowToUpserts lets an ON DUPLICATE KEY UPDATE in a trigger read NEW, OLD and the trigger's variables,
// which the engine cannot find from there. It can from a condition, so the INSERT is put under one that lists them.
func passRowToUpserts(trigger *ast.TriggerSpec) (err error) {
	var variables []ast.ColIdent
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		switch n := node.(type) {
		case *ast.Declare:
			if n.Variables != nil {
				variables = append(variables, n.Variables.Names...)
			}
		case *ast.IfStatement:
			if isCallOf(n.Conditions[0].Expr, function.PassFunction) {
				return nil
			}
		case *ast.Insert:
			passed, failure := outerNames(n, variables)
			if err = cmp.Or(err, failure); len(passed) == 0 {
				return nil
			}
			block := &ast.BeginEndBlock{Statements: ast.Statements{n}} // the clause sees only the names from outside its block
			return &ast.IfStatement{Conditions: []ast.IfStatementCondition{{Expr: callOf(function.PassFunction, passed...), Statements: ast.Statements{block}}}}
		}
		parse.EachChild(node, visit)
		return nil
	}
	parse.EachChild(trigger.Body, visit)
	return err
}

// outerNames returns what an ON DUPLICATE KEY UPDATE reads of the trigger that it is in.
func outerNames(insert *ast.Insert, variables []ast.ColIdent) (names []ast.Expr, err error) {
	var rowAlias string
	if values, ok := insert.Rows.(*ast.AliasedValues); ok {
		rowAlias = strings.ToLower(values.As.String())
	}
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		before := len(names)
		parse.EachChild(node, visit)
		switch n := node.(type) {
		case *ast.Subquery:
			if len(names) > before {
				err = sqlerr.New(sqlerr.NotSupported, "A subquery in ON DUPLICATE KEY UPDATE cannot read a trigger's row or variables: SET a variable to its value first")
			}
		case *ast.ColName:
			table := strings.ToLower(n.Qualifier.Name.String())
			if (table == "new" || table == "old") && table != rowAlias || table == "" && slices.ContainsFunc(variables, n.Name.Equal) {
				names = append(names, n)
			}
		}
		return nil
	}
	for _, assignment := range insert.OnDup {
		visit(assignment.Expr)
	}
	return names, err
}
