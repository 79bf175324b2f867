package rewrite

import (
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
)

// keepAnchorTypes marks the first rows of a recursive CTE, which decide its types.
func keepAnchorTypes(with *ast.With) {
	for _, cte := range with.Ctes {
		body, _ := cte.Expr.(*ast.Subquery)
		if body == nil || !with.Recursive {
			continue
		}
		union, _ := body.Select.(*ast.SetOp)
		if union == nil || !contains(union.Right, func(node ast.SQLNode) bool { return namesTable(node, cte.As.String()) }) {
			continue
		}
		if first, ok := union.Left.(*ast.Select); ok && len(first.GroupBy) == 0 {
			for _, item := range items(first) {
				if !isCallOf(item.Expr, function.AnchorFunction) {
					keepName(item)
					item.Expr = callOf(function.AnchorFunction, item.Expr)
				}
			}
		}
	}
}

// keepInnerLimit makes a derived table of a set operation with a LIMIT that another goes on from. The engine would move the LIMIT to the end.
func keepInnerLimit(union *ast.SetOp) {
	left := union.Left
	if enclosed, ok := left.(*ast.ParenSelect); ok {
		left = enclosed.Select
	}
	if inner, ok := left.(*ast.SetOp); ok && (inner.Limit != nil || len(inner.OrderBy) > 0) {
		union.Left = &ast.Select{SelectExprs: ast.SelectExprs{&ast.StarExpr{}}, From: ast.TableExprs{derivedTable("cq_first", &ast.Subquery{Select: inner})}}
	}
}

// nameConstants lets a set operation be ordered by a column that is a constant in its first query. The engine would sort by that constant.
func nameConstants(union *ast.SetOp) {
	if len(union.OrderBy) == 0 {
		return
	}
	for first := union.Left; ; {
		switch query := first.(type) {
		case *ast.SetOp:
			first = query.Left
		case *ast.ParenSelect:
			first = query.Select
		case *ast.Select:
			for _, item := range items(query) {
				if _, isColumn := item.Expr.(*ast.ColName); !isColumn && item.As.IsEmpty() {
					keepName(item)
					item.As = ast.NewColIdent(item.InputExpression)
				}
			}
			return
		default:
			return
		}
	}
}

func namesTable(node ast.SQLNode, name string) bool {
	table, ok := node.(*ast.AliasedTableExpr)
	if !ok {
		return false
	}
	named, ok := table.Expr.(ast.TableName)
	return ok && strings.EqualFold(named.Name.String(), name)
}

// columnTypes are the columns whose types have changed since they were bound.
type columnTypes map[sql.ColumnId]sql.Type

// retype gives the columns of a UNION the types that MySQL does, and passes those on to all that reads
// them. Unless both sides are numbers of one kind the engine makes them text, or clamps them.
func retype(ctx *sql.Context, node sql.Node, outer columnTypes) (_ sql.Node, _ columnTypes, identity transform.TreeIdentity, err error) {
	known := maps.Clone(outer)
	if known == nil {
		known = columnTypes{}
	}
	within := func(ctx *sql.Context, child sql.Node) (sql.Node, transform.TreeIdentity, error) {
		child, more, identity, err := retype(ctx, child, known)
		if _, isUnion := node.(*plan.SetOp); !isUnion {
			maps.Copy(known, more)
		}
		return child, identity, err
	}
	node, identity, err = chain(ctx, node, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return withHiddenPart(ctx, node, within)
	}, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return eachChild(ctx, node, within)
	})
	if err != nil {
		return nil, nil, same, err
	}
	if union, ok := node.(*plan.SetOp); ok {
		node, unified, err := unify(ctx, union)
		return node, outer, identity && unified, err
	}
	if table, ok := node.(plan.TableIdNode); ok && identity == changed {
		return node, outer.withColumnsOf(ctx, table), changed, nil
	}
	node, own, err := known.applyTo(ctx, node)
	return node, known, identity && own, err
}

// withColumnsOf adds the columns of a derived table or a view, which are numbered in order.
func (c columnTypes) withColumnsOf(ctx *sql.Context, table plan.TableIdNode) columnTypes {
	all, schema := columnTypes{}, table.Schema(ctx)
	maps.Copy(all, c)
	table.Columns().ForEach(func(id sql.ColumnId) {
		if len(schema) > 0 {
			all[id], schema = schema[0].Type, schema[1:]
		}
	})
	return all
}

// applyTo retypes a node's expressions, and notes the columns that those define.
func (c columnTypes) applyTo(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	return transform.OneNodeExpressions(ctx, node, func(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		switch typed := e.(type) {
		case *expression.GetField:
			if t, ok := c[typed.Id()]; ok && !t.Equals(typed.Type(ctx)) {
				return withType(ctx, typed, t), changed, nil
			}
		case *plan.Subquery:
			query, _, identity, err := retype(ctx, typed.Query, c)
			return typed.WithQuery(query), identity, err
		case sql.IdExpression:
			if len(c) > 0 && typed.Id() != 0 {
				c[typed.Id()] = typed.Type(ctx)
			}
		}
		return e, same, nil
	})
}

func withType(ctx *sql.Context, column *expression.GetField, t sql.Type) sql.Expression {
	return expression.NewGetFieldWithTable(column.Index(), int(column.TableId()), t, column.Database(), column.Table(), column.Name(), column.IsNullable(ctx)).WithId(column.Id())
}

// side is one query of a set operation, and what reads each of its columns.
type side struct {
	query   sql.Node
	columns []sql.Expression
}

func sideOf(ctx *sql.Context, node sql.Node) side {
	s := side{query: node}
	if project, ok := node.(*plan.Project); ok && slices.ContainsFunc(project.Projections, isConversion) {
		s.query = project.Child
	}
	s.columns = valuesOf(ctx, s.query)
	return s
}

// columnsOf returns what reads each column of a query.
func columnsOf(ctx *sql.Context, query sql.Node, table sql.TableId) (columns []sql.Expression) {
	ids := columnIDs(query)
	for i, c := range query.Schema(ctx) {
		columns = append(columns, expression.NewGetFieldWithTable(int(ids[i]), int(table), c.Type, c.DatabaseSource, c.Source, c.Name, c.Nullable))
	}
	return columns
}

// valuesOf is columnsOf with the query's constant texts as themselves, whose collation gives way to a column's.
func valuesOf(ctx *sql.Context, query sql.Node) []sql.Expression {
	values := columnsOf(ctx, query, 0)
	if project, ok := query.(*plan.Project); ok {
		for i, e := range project.Projections {
			if alias, ok := e.(*expression.Alias); ok {
				e = alias.Child
			}
			if literal, ok := e.(*expression.Literal); ok && types.IsTextOnly(literal.Typ) {
				values[i] = literal
			}
		}
	}
	return values
}

// isConversion knows the alias that the engine puts on a converted column by its lack of a number.
func isConversion(e sql.Expression) bool {
	alias, ok := e.(*expression.Alias)
	return ok && alias.Id() == 0 && !alias.Unreferencable()
}

// columnIDs returns the planner's numbers for the columns of a query, or 0 for one that goes by its name.
func columnIDs(node sql.Node) (ids []sql.ColumnId) {
	switch n := node.(type) {
	case *plan.Project:
		ids = make([]sql.ColumnId, len(n.Projections))
		for i, e := range n.Projections {
			if numbered, ok := e.(sql.IdExpression); ok {
				ids[i] = numbered.Id()
			}
		}
		return ids
	case *plan.SetOp:
	case plan.TableIdNode:
		n.Columns().ForEach(func(id sql.ColumnId) { ids = append(ids, id) })
		return ids
	}
	return columnIDs(node.Children()[0])
}

func unify(ctx *sql.Context, union *plan.SetOp) (sql.Node, transform.TreeIdentity, error) {
	left, right, identity := sideOf(ctx, union.Left()), sideOf(ctx, union.Right()), same
	plainLeft, plainRight := columnsOf(ctx, left.query, 0), columnsOf(ctx, right.query, 0)
	byName := map[string]sql.Type{}
	for i, column := range left.query.Schema(ctx) {
		if byName[strings.ToLower(column.Name)] = column.Type; column.Type.Equals(right.columns[i].Type(ctx)) {
			left.columns[i], right.columns[i] = plainLeft[i], plainRight[i]
			continue
		}
		both, err := function.Unified(ctx, left.columns[i], right.columns[i])
		if err != nil {
			return nil, same, err
		}
		left.columns[i], right.columns[i] = expression.NewAlias(ctx, column.Name, both[0]), expression.NewAlias(ctx, column.Name, both[1])
		byName[strings.ToLower(column.Name)], identity = both[0].Type(ctx), changed
	}
	if identity == changed {
		left.query, right.query = plan.NewProject(ctx, left.columns, left.query), plan.NewProject(ctx, right.columns, right.query)
	} else if left.query == union.Left() {
		return union, same, nil
	}
	node, err := union.WithChildren(ctx, left.query, right.query)
	if err == nil {
		node, _, err = transform.OneNodeExpressions(ctx, node, func(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
			if key, ok := e.(*expression.GetField); ok && byName[strings.ToLower(key.Name())] != nil {
				return withType(ctx, key, byName[strings.ToLower(key.Name())]), changed, nil
			}
			return e, same, nil
		})
	}
	return node, changed, err
}
