package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// windowing is the calls of a SELECT that have an OVER clause.
type windowing struct{ calls []*windowCall }

type windowCall struct {
	plan.WindowCall
	over      ast.WindowDef
	args      []sql.Expression
	partition []sql.Expression
	order     []sql.Expression
}

// windowArguments has, for each function that is only for windows, the least and one more than the most arguments.
var windowArguments = map[string][2]int{
	"ROW_NUMBER": {0, 1}, "RANK": {0, 1}, "DENSE_RANK": {0, 1}, "PERCENT_RANK": {0, 1}, "CUME_DIST": {0, 1}, "NTILE": {1, 2},
	"LAG": {1, 4}, "LEAD": {1, 4}, "FIRST_VALUE": {1, 2}, "LAST_VALUE": {1, 2}, "NTH_VALUE": {2, 3},
}

func (b *binder) windowCall(s *scope, e *ast.FuncExpr) sql.Expression {
	call := &windowCall{WindowCall: plan.WindowCall{N: 1}, over: ast.WindowDef(*e.Over)}
	e, call.IgnoresNulls = asWritten(e)
	call.Name = strings.ToUpper(e.Name.String())
	if s.selection == nil || s.clause != inFields && s.clause != inOrder || s.aggregates > 0 || s.windows > 0 {
		return b.fail(misplacedWindow, "You cannot use the window function '%s' in this context: compute it in a derived table", e.Name.Lowered())
	}
	s.windows++
	call.args = b.aggregateArguments(s, e)
	s.windows--
	counts, known := windowArguments[call.Name]
	switch {
	case e.Distinct && call.Name != "MIN" && call.Name != "MAX":
		b.fail(sqlerr.NotSupported, "A window function cannot have DISTINCT")
	case aggregate.Exists(call.Name):
		if f := b.aggregate(call.Name, call.args); f != nil {
			call.Aggregate, call.args, call.Column = f, f.Args, b.newColumn(call.Name, f.Type, !f.NeverNull)
		}
	case !known:
		b.fail(sqlerr.Syntax, "%s is no window function, and takes no OVER clause", call.Name)
	case len(call.args) < counts[0] || len(call.args) >= counts[1]:
		b.fail(sqlerr.ParameterCount, "Incorrect parameter count in the call to native function '%s'", call.Name)
	default:
		b.typeWindowCall(call)
	}
	if b.err != nil {
		return null
	}
	s.selection.calls = append(s.selection.calls, call)
	return call.Column
}

// asWritten returns a call without the markers that its first argument may have.
func asWritten(e *ast.FuncExpr) (_ *ast.FuncExpr, ignoresNulls bool) {
	marker, ok := append(expressionsOf(e.Exprs), nil)[0].(*ast.FuncExpr)
	if ok && marker.Name.EqualString(parse.KnownMarker) {
		return &ast.FuncExpr{Name: e.Name, Exprs: slices.Concat(marker.Exprs, e.Exprs[1:])}, true
	}
	if ok && marker.Name.EqualString(parse.OverMarker) {
		if own, ok := append(expressionsOf(marker.Exprs), nil)[0].(*ast.FuncExpr); ok {
			return own, false
		}
	}
	return e, false
}

func (b *binder) typeWindowCall(call *windowCall) {
	switch args := call.args; call.Name {
	case "PERCENT_RANK", "CUME_DIST":
		call.Column = b.newColumn(call.Name, types.Float64, false)
	case "LAG", "LEAD":
		if len(args) > 1 {
			call.N = b.windowCount(call.Name, args[1], 0)
		}
		if call.args = args[:1]; len(args) > 2 {
			call.args = []sql.Expression{args[0], args[2]}
		}
		call.Column = b.unite(call.Name, call.args).OrNull()
	case "NTH_VALUE":
		call.N = b.windowCount(call.Name, args[1], 1)
		fallthrough
	case "FIRST_VALUE", "LAST_VALUE":
		call.args, call.Column = args[:1], b.columnFor(call.Name, args[0]).OrNull()
	case "NTILE":
		call.N, call.args = b.windowCount(call.Name, args[0], 1), nil
		fallthrough
	default:
		call.Column = b.newColumn(call.Name, types.Uint64, false)
	}
}

// wholeConstant returns the value of an expression that reads no column, if that is an integer.
func (b *binder) wholeConstant(e sql.Expression) (int64, bool) {
	const plenty = 1 << 40
	if _, isUnbound := e.(*expression.BindVar); isUnbound {
		return 1, true
	}
	if !plan.Reads(e).Empty() || plan.HasSubquery(e) {
		return 0, false
	}
	v, err := e.Eval(b.ctx, nil)
	if large, ok := v.(uint64); b.ok(err) && ok {
		return int64(min(large, plenty)), true
	}
	n, ok := coltype.AsInt64(v)
	return min(n, plenty), ok
}

func (b *binder) windowCount(name string, e sql.Expression, least int64) int64 {
	n, ok := b.wholeConstant(e)
	if !ok || n < least {
		b.fail(sqlerr.WrongArguments, "Incorrect arguments to %s: %s must be an integer of at least %d", name, e, least)
	}
	return n
}

// inherited returns a window with what it has from the one that it names.
func (b *binder) inherited(q *selection, own ast.WindowDef, depth int) ast.WindowDef {
	if own.NameRef.IsEmpty() {
		return own
	}
	at := slices.IndexFunc(q.Window, func(w *ast.WindowDef) bool { return w.Name.Equal(own.NameRef) })
	switch {
	case at < 0:
		b.fail(unknownWindow, "Window name '%s' is not defined.", own.NameRef)
		return own
	case depth > len(q.Window):
		b.fail(circularWindow, "There is a circularity in the window dependency graph.")
		return own
	}
	base := b.inherited(q, *q.Window[at], depth+1)
	switch {
	case len(own.PartitionBy) > 0:
		b.fail(windowRepartitioned, "A window which depends on another cannot define partitioning.")
	case base.Frame != nil && (own.Frame != nil || len(own.OrderBy) > 0 || depth > 0):
		b.fail(windowFrameInherited, "Window '%s' has a frame definition, so cannot be referenced by another window.", own.NameRef)
	case len(own.OrderBy) > 0 && len(base.OrderBy) > 0:
		b.fail(windowReordered, "A window cannot inherit '%s' since both contain an ORDER BY clause.", own.NameRef)
	}
	return ast.WindowDef{PartitionBy: base.PartitionBy, OrderBy: slices.Concat(base.OrderBy, own.OrderBy), Frame: cmp.Or(own.Frame, base.Frame)}
}

// bindWindows binds the OVER clauses, once all the aliases that they may use are known.
func (b *binder) bindWindows(s *scope) {
	q := s.selection
	for i, window := range q.Window {
		if b.inherited(q, *window, 1); slices.ContainsFunc(q.Window[:i], func(w *ast.WindowDef) bool { return w.Name.Equal(window.Name) }) {
			b.fail(duplicateWindow, "Window '%s' is defined twice.", window.Name)
		}
	}
	s.windows++
	for _, call := range q.calls {
		call.over = b.inherited(q, call.over, 0)
		keys := slices.Clone(call.over.PartitionBy)
		for _, order := range call.over.OrderBy {
			keys = append(keys, order.Expr)
		}
		for _, key := range keys {
			if number, ok := key.(*ast.SQLVal); ok && number.Type == ast.IntVal {
				b.fail(windowOrderPosition, "A window's ORDER BY or PARTITION BY uses legacy position indication which is not supported, use expression.")
			}
		}
		bound := make([]sql.Expression, len(keys))
		for i, key := range keys {
			s.clause = inOrder
			if _, isName := key.(*ast.ColName); isName { // which, as in MySQL, is no alias
				s.clause = inWindow
			}
			bound[i] = b.scalar(s, key)
		}
		call.partition, call.order = bound[:len(call.over.PartitionBy)], bound[len(call.over.PartitionBy):]
	}
}

// windowInputs returns where the expressions are that the calls read.
func (w *windowing) windowInputs() (all []*sql.Expression) {
	for _, call := range w.calls {
		for _, list := range [][]sql.Expression{call.args, call.partition, call.order} {
			for i := range list {
				all = append(all, &list[i])
			}
		}
	}
	return all
}

// windows adds the calls: those with the same order after one sort.
func (b *binder) windows(q *selection, input plan.Node) plan.Node {
	if len(q.calls) == 0 {
		return input
	}
	var before computation
	var all []*plan.Window
	local := plan.Defined(input)
	columns := func(list []sql.Expression) (columns []*plan.Column) {
		for _, e := range list {
			columns = append(columns, before.column(b, e, local))
		}
		return columns
	}
	for _, call := range q.calls {
		window := &plan.Window{Partition: columns(call.partition)}
		for i, column := range columns(call.order) {
			window.Order = append(window.Order, plan.Order{Column: column, Descending: isDescending(call.over.OrderBy[i])})
		}
		call.Inputs = columns(call.args)
		b.frame(call, columns)
		at := slices.IndexFunc(all, func(other *plan.Window) bool {
			return len(other.Partition) == len(window.Partition) && slices.EqualFunc(sortOf(other), sortOf(window), func(x, y plan.Order) bool {
				return x.ID == y.ID && x.Descending == y.Descending
			})
		})
		if at < 0 {
			at, all = len(all), append(all, window)
		}
		all[at].Calls = append(all[at].Calls, call.WindowCall)
	}
	input = before.over(input)
	for _, window := range all {
		if window.Input = input; len(sortOf(window)) > 0 {
			window.Input = &plan.Sort{Input: input, Order: sortOf(window)}
		}
		input = window
	}
	return input
}

func sortOf(window *plan.Window) (order []plan.Order) {
	for _, column := range window.Partition {
		order = append(order, plan.Order{Column: column})
	}
	return append(order, window.Order...)
}

func (b *binder) frame(call *windowCall, columns func([]sql.Expression) []*plan.Column) {
	frame := call.over.Frame
	if call.Range, call.End.Kind = true, plan.CurrentRow; frame == nil {
		return
	}
	start, end := frame.Extent.Start, cmp.Or(frame.Extent.End, &ast.FrameBound{Type: ast.CurrentRow})
	switch {
	case start.Type == ast.UnboundedFollowing:
		b.fail(frameStartsAtEnd, "A window's frame start cannot be UNBOUNDED FOLLOWING.")
	case end.Type == ast.UnboundedPreceding:
		b.fail(frameEndsAtStart, "A window's frame end cannot be UNBOUNDED PRECEDING.")
	case start.Type == ast.ExprFollowing && (end.Type == ast.CurrentRow || end.Type == ast.ExprPreceding), start.Type == ast.CurrentRow && end.Type == ast.ExprPreceding:
		b.fail(badFrame, "A window's frame cannot end before it starts")
	}
	call.Range = frame.Unit == ast.RangeUnit
	call.Start, call.End = b.bound(call, start, columns), b.bound(call, end, columns)
}

func (b *binder) bound(call *windowCall, written *ast.FrameBound, columns func([]sql.Expression) []*plan.Column) plan.Bound {
	switch written.Type {
	case ast.CurrentRow:
		return plan.Bound{Kind: plan.CurrentRow}
	case ast.UnboundedPreceding, ast.UnboundedFollowing:
		return plan.Bound{}
	}
	offset, back := b.argument(&scope{clause: inOrder}, written.Expr), written.Type == ast.ExprPreceding
	size := offset
	interval, isInterval := offset.(*expression.Interval)
	if isInterval {
		size = interval.Child
	}
	if isInterval && strings.EqualFold(interval.Unit, parse.NumberUnit) && !types.IsText(size.Type(b.ctx)) {
		offset, isInterval = size, false
	}
	rows, isWhole := b.wholeConstant(size)
	switch {
	case isInterval && !call.Range:
		b.fail(intervalInRowsFrame, "INTERVAL can only be used with RANGE frames.")
	case rows < 0 || size == null || !call.Range && !isWhole:
		b.fail(badFrame, "A window's frame start or end is negative, NULL or of non-integral type")
	case !call.Range && back:
		return plan.Bound{Kind: plan.Offset, Rows: -rows}
	case !call.Range:
		return plan.Bound{Kind: plan.Offset, Rows: rows}
	case len(call.order) != 1:
		b.fail(badRangeFrame, "A window with RANGE N PRECEDING/FOLLOWING frame requires exactly one ORDER BY expression, of numeric or temporal type")
	}
	if b.err != nil {
		return plan.Bound{}
	}
	limit := b.must(function.Moved(b.ctx, call.order[0], offset, back != isDescending(call.over.OrderBy[0])))
	comparison, ok := b.compare(coltype.Less, false, call.order[0], limit).(*function.Comparison)
	if !ok {
		return plan.Bound{}
	}
	key, limit, err := comparison.Keys(b.ctx)
	both := columns([]sql.Expression{b.must(limit, err), cmp.Or[sql.Expression](key, null)})
	return plan.Bound{Kind: plan.Offset, Rows: map[bool]int64{true: -1, false: 1}[back], Limit: both[0], Key: both[1]}
}
