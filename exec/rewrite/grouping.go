package rewrite

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The engine has no WITH ROLLUP. Here each row is joined with one row for each
// level of totals, and at a level the keys from there on are NULL:
//
//	GROUP BY a, b WITH ROLLUP  ->  GROUP BY level, IF(level > 0, a, NULL), IF(level > 1, b, NULL)

const (
	levelsTable, levelColumn             = "cq_levels", "cq_level"
	notAGroupKey             sqlerr.Code = 3602
)

// totals rewrites one SELECT.
type totals struct {
	*ast.Select
	keys []ast.Expr
	err  error
}

func expandRollup(query *ast.Select) error {
	if len(query.GroupBy) == 1 && isCallOf(query.GroupBy[0], "ROLLUP") {
		query.GroupBy = append(argumentsOf(query.GroupBy[0]), callOf(parse.RollupMarker))
	}
	last := len(query.GroupBy) - 1
	if last < 0 || !isCallOf(query.GroupBy[last], parse.RollupMarker) {
		return nil
	}
	if hasStar(query) {
		return sqlerr.New(sqlerr.NotSupported, "SELECT * is not supported WITH ROLLUP: name the columns")
	}
	t := &totals{Select: query}
	for _, key := range query.GroupBy[:last] {
		t.keys = append(t.keys, selectedAs(query, key))
	}
	var masked []ast.Expr // put in place last, as aliases must lead to the keys until then
	for _, item := range items(query) {
		masked = append(masked, t.mask(item.Expr, false))
	}
	if query.Having != nil {
		query.Having.Expr = t.mask(query.Having.Expr, true)
	}
	for _, order := range query.OrderBy {
		order.Expr = t.mask(order.Expr, true)
	}
	for _, window := range query.Window {
		parse.EachChild(window, t.masker(false))
	}
	for i, item := range items(query) {
		keepName(item)
		item.Expr = masked[i]
	}
	t.groupByLevel()
	return t.err
}

func (t *totals) groupByLevel() {
	var levels ast.Values
	t.GroupBy = ast.GroupBy{level()}
	sorts := len(t.OrderBy) == 0 && !t.QueryOpts.Distinct
	for i := range t.keys {
		t.GroupBy, levels = append(t.GroupBy, t.key(i)), append(levels, ast.ValTuple{number(i)})
		if sorts { // as MySQL does: each total after what it is of
			t.OrderBy = append(t.OrderBy, &ast.Order{Expr: isTotalled(i), Direction: ast.AscScr}, &ast.Order{Expr: t.key(i), Direction: ast.AscScr})
		}
	}
	rows := &ast.ValuesStatement{Rows: append(levels, ast.ValTuple{number(len(t.keys))}), Columns: ast.Columns{ast.NewColIdent(levelColumn)}}
	t.From = append(t.From, derivedTable(levelsTable, rows))
}

func derivedTable(name string, rows ast.SimpleTableExpr) ast.TableExpr {
	return &ast.AliasedTableExpr{Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}, As: ast.NewTableIdent(name), Expr: rows}
}

func number(n int) ast.Expr { return ast.NewIntVal([]byte(strconv.Itoa(n))) }

func columnOf(table, name string) *ast.ColName {
	return &ast.ColName{Qualifier: ast.TableName{Name: ast.NewTableIdent(table)}, Name: ast.NewColIdent(name)}
}

func level() ast.Expr { return columnOf(levelsTable, levelColumn) }

func isTotalled(key int) ast.Expr {
	return &ast.ComparisonExpr{Operator: ast.LessEqualStr, Left: level(), Right: number(key)}
}

func (t *totals) key(i int) ast.Expr { return callOf("IF", isTotalled(i), &ast.NullVal{}, t.keys[i]) }

func (t *totals) mask(e ast.Expr, afterSelect bool) ast.Expr {
	if masked, ok := t.masker(afterSelect)(e).(ast.Expr); ok {
		return masked
	}
	return e
}

// masker replaces the keys that are outside aggregates. After the select list a
// name may be an alias, and the engine knows only the columns within aggregates.
func (t *totals) masker(afterSelect bool) (visit parse.Visitor) {
	visit = func(node ast.SQLNode) ast.SQLNode {
		e, _ := node.(ast.Expr)
		if _, isSubquery := node.(*ast.Subquery); isSubquery || isAggregate(node) || afterSelect && aliased(t.Select, e) != nil {
			return nil
		}
		var masked ast.Expr
		if i := t.keyIndex(e); i >= 0 {
			masked = t.key(i)
		} else if call, ok := e.(*ast.FuncExpr); ok && isCallOf(call, "GROUPING") {
			masked = t.grouping(call)
		} else {
			parse.EachChild(node, visit)
			return nil
		}
		if afterSelect {
			return callOf("ANY_VALUE", masked)
		}
		return masked
	}
	return visit
}

func (t *totals) keyIndex(e ast.Expr) int {
	if _, isConstant := e.(*ast.SQLVal); e == nil || isConstant {
		return -1
	}
	return slices.IndexFunc(t.keys, func(key ast.Expr) bool { return sameExpression(key, e) })
}

// grouping returns a bit for each argument, the first one highest.
func (t *totals) grouping(call *ast.FuncExpr) ast.Expr {
	bits := number(0)
	for n, arg := range call.Exprs {
		i := -1
		if item, ok := arg.(*ast.AliasedExpr); ok {
			i = t.keyIndex(selectedAs(t.Select, item.Expr))
		}
		if i < 0 {
			t.err = sqlerr.New(notAGroupKey, "Argument #%d of GROUPING function is not in GROUP BY", n+1)
		}
		doubled := &ast.BinaryExpr{Operator: ast.MultStr, Left: bits, Right: number(2)}
		bits = &ast.BinaryExpr{Operator: ast.PlusStr, Left: doubled, Right: isTotalled(i)}
	}
	return bits
}

// sameExpression takes a column with its table for the same column without.
func sameExpression(a, b ast.Expr) bool {
	x, isColumn := a.(*ast.ColName)
	if y, ok := b.(*ast.ColName); ok || isColumn {
		return ok && isColumn && x.Name.Equal(y.Name) &&
			(x.Qualifier.IsEmpty() || y.Qualifier.IsEmpty() || strings.EqualFold(x.Qualifier.Name.String(), y.Qualifier.Name.String()))
	}
	return spelling(a) == spelling(b)
}

// spelling is an expression's text with its names in one case.
func spelling(e ast.Expr) string {
	text := ast.NewTrackedBuffer(func(buffer *ast.TrackedBuffer, node ast.SQLNode) {
		switch node := node.(type) {
		case *ast.AliasedExpr:
			buffer.Myprintf("%v", node.Expr)
		case *ast.FuncExpr:
			buffer.Myprintf("%s(%v)", node.Name.Lowered(), node.Exprs)
		case ast.ColIdent:
			buffer.WriteString(node.Lowered())
		default:
			node.Format(buffer)
		}
	})
	text.Myprintf("%v", e)
	return text.String()
}

func isCallOf(e ast.Expr, name string) bool {
	call, ok := e.(*ast.FuncExpr)
	return ok && call.Name.EqualString(name)
}

func argumentsOf(e ast.Expr) (args []ast.Expr) {
	if call, ok := e.(*ast.FuncExpr); ok {
		for _, item := range items(&ast.Select{SelectExprs: call.Exprs}) {
			args = append(args, item.Expr)
		}
	}
	return args
}

func isAggregate(node ast.SQLNode) bool {
	call, ok := node.(*ast.FuncExpr)
	if !ok {
		_, ok = node.(*ast.GroupConcatExpr)
		return ok
	}
	named, _ := planbuilder.IsMySQLAggregateFuncName(nil, call.Name.Lowered())
	return named && call.Over == nil
}

// items returns the select list, without its stars.
func items(query *ast.Select) (all []*ast.AliasedExpr) {
	for _, e := range query.SelectExprs {
		if item, ok := e.(*ast.AliasedExpr); ok {
			all = append(all, item)
		}
	}
	return all
}

func hasStar(query *ast.Select) bool { return len(items(query)) < len(query.SelectExprs) }

// keepName lets an item's expression be replaced without changing its column's name.
func keepName(item *ast.AliasedExpr) {
	if column, ok := item.Expr.(*ast.ColName); ok && item.As.IsEmpty() {
		item.As = column.Name
	} else if item.InputExpression == "" {
		item.InputExpression = ast.String(item.Expr)
	}
}

// aliased returns the item that e is the alias of, or nil.
func aliased(query *ast.Select, e ast.Expr) *ast.AliasedExpr {
	column, ok := e.(*ast.ColName)
	if !ok || !column.Qualifier.IsEmpty() {
		return nil
	}
	for _, item := range items(query) {
		if item.As.Equal(column.Name) {
			return item
		}
	}
	return nil
}

// selectedAs returns the expression that an alias or a position stands for, or else e. A column comes before an alias of its name.
func selectedAs(query *ast.Select, e ast.Expr) ast.Expr {
	if item := aliased(query, e); item != nil && !slices.ContainsFunc(items(query), func(i *ast.AliasedExpr) bool { return mentions(i.Expr, e) }) {
		return item.Expr
	}
	if item, ok := orderKey(e, query.SelectExprs).(*ast.AliasedExpr); ok {
		return item.Expr
	}
	return e
}
