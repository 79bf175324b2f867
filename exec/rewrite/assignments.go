package rewrite

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
)

// convertsBadly reports whether the engine's conversion to a column's type may change a value, or misreport it.
func convertsBadly(t sql.Type) bool { return t != nil && !coltype.HasMembers(t) }

// conversion returns how a statement converts what it stores.
func conversion(ctx *sql.Context, ignore bool) func(sql.Type) sql.Type {
	if ignore || !sql.LoadSqlMode(ctx).Strict() {
		return coltype.Lenient
	}
	return coltype.Strict
}

// strictInserts has an INSERT convert by our types.
func strictInserts(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	insert, ok := node.(*plan.InsertInto)
	if !ok {
		return node, same, nil
	}
	columns, convert := slices.Clone(insert.Destination.Schema(ctx)), conversion(ctx, insert.Ignore)
	source, err := assignByType(ctx, insert.Source, columns)
	if err != nil || len(columns) == 0 {
		return node, same, err
	}
	converting := make([]sql.Column, len(columns))
	for i, c := range columns {
		if convertsBadly(c.Type) {
			converting[i], columns[i] = *c, &converting[i]
			columns[i].Type = convert(c.Type)
		}
		if text, ok := c.Type.(sql.StringType); ok && insert.OnDupExprs.HasUpdates() && coltype.CollatorOf(text) != nil {
			converting[i], columns[i] = *columns[i], &converting[i]
			columns[i].Type = exactValues{columns[i].Type} // by which the engine counts a row as changed
		}
	}
	strict := *insert
	strict.Source = source
	strict.Destination = &plan.InsertDestination{UnaryNode: plan.UnaryNode{Child: insert.Destination}, Sch: columns, DestinationName: columns[0].Source}
	return &strict, changed, nil
}

// assignByType applies [function.AsAssigned] to the source of an INSERT, whose projection has a value for each column.
func assignByType(ctx *sql.Context, source sql.Node, columns sql.Schema) (_ sql.Node, err error) {
	if trigger, ok := source.(*plan.TriggerExecutor); ok {
		if source, err = assignByType(ctx, trigger.Left(), columns); err == nil {
			source, err = trigger.WithChildren(ctx, source, trigger.Right())
		}
		return source, err
	}
	project, ok := source.(*plan.Project)
	if !ok || len(project.Projections) != len(columns) {
		return source, nil
	}
	assigned, given := *project, project.Child.Schema(ctx)
	assigned.Projections = slices.Clone(project.Projections)
	values, _ := project.Child.(*plan.Values)
	for i := 0; i < len(columns) && err == nil; i++ {
		field, ok := project.Projections[i].(*expression.GetField)
		switch {
		case !ok || field.Index() >= len(given) || types.IsTime(columns[i].Type):
		case values != nil: // whose rows may differ in their types
			for row := 0; row < len(values.ExpressionTuples) && err == nil; row++ {
				value := &values.ExpressionTuples[row][field.Index()]
				*value, err = asAssigned(ctx, *value, columns[i].Type)
			}
		case function.NeedsType(given[field.Index()].Type):
			assigned.Projections[i], err = asAssigned(ctx, withType(ctx, field, given[field.Index()].Type), columns[i].Type)
		}
	}
	return &assigned, err
}

func asAssigned(ctx *sql.Context, e sql.Expression, column sql.Type) (sql.Expression, error) {
	if _, isDefault := e.(*expression.Wrapper); isDefault || e == nil {
		return e, nil
	}
	return function.AsAssigned(ctx, e, column)
}

// strictAssignments does the same for SET, where the engine also stores the nearest number that fits, and for a column's default.
func strictAssignments(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	switch e := e.(type) {
	case *expression.SetField:
		target, t := e.LeftChild, sql.Type(types.LongText) // a user variable holds a time as text
		switch left := target.(type) {
		case *expression.UserVar:
		case *expression.GetField:
			if t = left.Type(ctx); convertsBadly(t) {
				target = withType(ctx, left, conversion(ctx, false)(t))
			} else if t == nil {
				return e, same, nil
			}
		default:
			return e, same, nil
		}
		value, err := asAssigned(ctx, e.RightChild, t)
		return expression.NewSetField(target, value), changed, err
	case *sql.ColumnDefaultValue:
		if !convertsBadly(e.OutType) {
			break
		}
		strict := *e
		value, err := asAssigned(ctx, e.Expr, e.OutType)
		if strict.Expr = value; !types.IsNumber(e.OutType) { // the engine checks the range of those
			strict.OutType = coltype.Strict(e.OutType)
		}
		return &strict, changed, err
	}
	return e, same, nil
}

// lenientUpdates relaxes the assignments of a statement with IGNORE.
func lenientUpdates(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	update, isUpdate := node.(*plan.UpdateSource)
	if insert, isInsert := node.(*plan.InsertInto); (!isUpdate || !update.Ignore) && (!isInsert || !insert.Ignore) {
		return node, same, nil
	}
	return withExpressions(ctx, node, func(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		if set, ok := e.(*expression.SetField); ok {
			if column, ok := set.LeftChild.(*expression.GetField); ok && convertsBadly(column.Type(ctx)) {
				return expression.NewSetField(withType(ctx, column, coltype.Lenient(column.Type(ctx))), set.RightChild), changed, nil
			}
		}
		return e, same, nil
	})
}

// ConvertAltered has an analysed ALTER TABLE convert a column's values as an INSERT would. It works in place.
func ConvertAltered(ctx *sql.Context, node sql.Node) {
	transform.Inspect(node, func(node sql.Node) bool {
		modify, ok := node.(*plan.ModifyColumn)
		if !ok {
			return true
		}
		for _, c := range modify.TargetSchema() {
			from, to := c.Type, modify.NewColumn().Type
			switch {
			case !strings.EqualFold(c.Name, modify.Column()):
				if isSingleByte(from) { // the engine converts the other columns too
					c.Type = alteredType(ctx, from, from)
				}
			case function.NeedsType(from) && convertsBadly(from) && (types.IsText(to) || types.IsNumber(to)),
				types.IsTextOnly(from) && (types.IsNumber(to) || isSingleByte(to) && !from.Equals(to)):
				modify.NewColumn().Type = alteredType(ctx, from, to)
			}
		}
		return false
	})
}

func isSingleByte(t sql.Type) bool {
	text, ok := t.(types.StringType)
	return ok && types.IsTextOnly(t) && text.CharacterSet().MaxLength() == 1
}

func alteredType(ctx *sql.Context, from, to sql.Type) sql.Type {
	return coltype.Altered(to, func(v coltype.Value) (coltype.Value, error) {
		value, err := function.AsAssigned(ctx, expression.NewLiteral(v, from), to)
		if err != nil {
			return nil, err
		}
		return value.Eval(ctx, nil)
	})
}
