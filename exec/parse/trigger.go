package parse

import (
	"slices"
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
		return IsOfTriggerRow(column)
	}
	EachChild(node, func(child ast.SQLNode) ast.SQLNode {
		found = found || readsTriggerRow(child)
		return nil
	})
	return found
}

// IsOfTriggerRow reports whether a column is one of NEW or OLD.
func IsOfTriggerRow(column *ast.ColName) bool {
	table := column.Qualifier.Name.String()
	return strings.EqualFold(table, "new") || strings.EqualFold(table, "old")
}

// InFiringOrder applies FOLLOWS and PRECEDES to a table's triggers, which are given as they were made.
func InFiringOrder[T any](triggers []T, spec func(T) *ast.TriggerSpec) (ordered []T) {
	for _, t := range triggers {
		order := spec(t).Order
		at := slices.IndexFunc(ordered, func(other T) bool {
			return order != nil && spec(other).TrigName.Name.EqualString(order.OtherTriggerName)
		})
		if at < 0 {
			at = len(ordered)
		} else if order.PrecedesOrFollows == ast.FollowsStr {
			at++
		}
		ordered = slices.Insert(ordered, at, t)
	}
	return ordered
}
