package parse

import (
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// checkTrigger refuses, as MySQL does, a trigger with a statement that returns rows.
func checkTrigger(stmt ast.Statement) (err error) {
	create, ok := stmt.(*ast.DDL)
	if !ok || create.TriggerSpec == nil || create.TriggerSpec.Body == nil {
		return nil
	}
	var visit Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		switch n := node.(type) {
		case *ast.BeginEndBlock, *ast.IfStatement, *ast.CaseStatement, *ast.Loop, *ast.While, *ast.Repeat:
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
