package parse

import (
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// checkTrigger refuses, as MySQL does, a trigger with a statement that returns
// rows. The engine would keep all of them, and then drop them.
func checkTrigger(stmt ast.Statement) (err error) {
	create, ok := stmt.(*ast.DDL)
	if !ok || create.TriggerSpec == nil || create.TriggerSpec.Body == nil {
		return nil
	}
	var visit Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		switch n := node.(type) {
		case *ast.Loop, *ast.While, *ast.Repeat:
			if EachChild(node, visit); readsTriggerRow(node) { // the engine would give NULL for it
				err = sqlerr.New(sqlerr.NotSupported, "NEW and OLD are not supported inside a loop: copy their values to variables before it")
			}
		case *ast.BeginEndBlock, *ast.IfStatement, *ast.CaseStatement:
			EachChild(node, visit)
		case *ast.Declare:
			if n.Handler != nil {
				visit(n.Handler.Statement)
			}
		case ast.SelectStatement:
			if n.GetInto() == nil {
				err = sqlerr.New(sqlerr.ResultInTrigger, "Not allowed to return a result set from a trigger")
			}
		}
		return nil
	}
	visit(create.TriggerSpec.Body)
	return err
}

func readsTriggerRow(node ast.SQLNode) (found bool) {
	if column, ok := node.(*ast.ColName); ok {
		table := column.Qualifier.Name.String()
		return strings.EqualFold(table, "new") || strings.EqualFold(table, "old")
	}
	EachChild(node, func(child ast.SQLNode) ast.SQLNode {
		found = found || readsTriggerRow(child)
		return nil
	})
	return found
}
