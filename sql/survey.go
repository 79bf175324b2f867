package sql

import (
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// survey is what a walk over part of a body's tree has found.
type survey struct {
	tables  []*ast.TableName
	aliases map[*ast.TableName]string
	columns []Column // that may belong to the body's own tables
	// aggregates, windows and steps say that there are such calls outside subqueries.
	aggregates, windows, steps bool
	err                        error

	root       ast.Node
	depth      int
	subqueries []*ast.SelectStmt // that enclose the node being visited
}

func surveyOf(root ast.Node) survey {
	s := survey{root: root, aliases: map[*ast.TableName]string{}}
	if root != nil {
		root.Accept(&s)
	}
	return s
}

// Enter implements ast.Visitor.
func (s *survey) Enter(node ast.Node) (_ ast.Node, skipChildren bool) {
	if s.depth++; s.depth > maxDepth {
		s.err = errTooDeep
	}
	switch n := node.(type) {
	case *ast.SelectStmt:
		if n.SelectIntoOpt != nil {
			s.err = errInnerInto
		}
		if node != s.root {
			s.subqueries = append(s.subqueries, n)
		}
	case *ast.WithClause:
		s.err = errWith
	case *ast.TableSource:
		if table, ok := n.Source.(*ast.TableName); ok {
			s.aliases[table] = n.AsName.O
		}
	case *ast.TableName:
		s.tables = append(s.tables, n)
	case *ast.ColumnName:
		s.column(columnOf(n))
	case *ast.AggregateFuncExpr:
		s.aggregates = s.aggregates || len(s.subqueries) == 0
	case *ast.WindowFuncExpr:
		s.windows = s.windows || len(s.subqueries) == 0
	case *ast.FuncCallExpr:
		s.call(n)
	}
	return node, s.err != nil
}

// Leave implements ast.Visitor.
func (s *survey) Leave(node ast.Node) (_ ast.Node, proceed bool) {
	s.depth--
	if _, isSelect := node.(*ast.SelectStmt); isSelect && node != s.root {
		s.subqueries = s.subqueries[:len(s.subqueries)-1]
	}
	return node, s.err == nil
}

func (s *survey) call(call *ast.FuncCallExpr) {
	switch name := strings.ToUpper(call.FnName.O); {
	case call.Schema.O != "" || !isByTime(name):
	case len(call.Args) != 1:
		s.err = refusal("%[1]s takes one argument, and goes by the source's time column; write %[1]s(x)", name)
	case len(s.subqueries) > 0:
		s.err = refusal("%s(x) goes by the source's time column, so it cannot be in a subquery; use ORDER BY and LIMIT 1 there", name)
	default:
		s.aggregates, s.steps = true, s.steps || isStepping(name)
	}
}

// column keeps c unless an enclosing subquery has a table that may own it.
func (s *survey) column(c Column) {
	claimed := slices.ContainsFunc(s.subqueries, func(subquery *ast.SelectStmt) bool {
		return subquery.From != nil && (c.Table == "" || hasTable(subquery.From.TableRefs, c.Table))
	})
	if !claimed {
		s.columns = append(s.columns, c)
	}
}

// hasTable reports whether qualifier names one of the tables in from.
func hasTable(from ast.ResultSetNode, qualifier string) bool {
	switch node := from.(type) {
	case *ast.Join:
		return hasTable(node.Left, qualifier) || hasTable(node.Right, qualifier)
	case *ast.TableSource:
		if node.AsName.O != "" {
			return strings.EqualFold(node.AsName.O, qualifier)
		}
		return hasTable(node.Source, qualifier)
	case *ast.TableName:
		return strings.EqualFold(node.Name.O, qualifier)
	default:
		return false
	}
}

func columnOf(name *ast.ColumnName) Column {
	return Column{Schema: name.Schema.O, Table: name.Table.O, Name: name.Name.O}
}
