package direct

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// selection is SELECT [DISTINCT] columns ... [ORDER BY columns] [LIMIT ?].
type selection struct {
	lookup
	columns  []int
	distinct bool
	order    []int // nil if the index gives it
	backward bool
	limit    int // a constant, or -1
}

func (c *compiler) selection(tree *ast.Select) (ok bool) {
	plain := ast.QueryOpts{Distinct: tree.QueryOpts.Distinct}
	if tree.With != nil || tree.GroupBy != nil || tree.Having != nil || tree.Window != nil || tree.Into != nil ||
		tree.Lock != nil && tree.Lock.Type != "" || !reflect.DeepEqual(tree.QueryOpts, plain) || !c.from(tree.From) {
		return false
	}
	s := &selection{distinct: plain.Distinct, limit: -1}
	if s.lookup, ok = c.where(tree.Where); !ok {
		return false
	}
	if !c.items(tree.SelectExprs, s) {
		return !s.distinct && tree.OrderBy == nil && tree.Limit == nil && c.totals(tree.SelectExprs, s.lookup)
	}
	if tree.Limit != nil {
		if s.limit = c.constant(tree.Limit.Rowcount, coltype.Integer); s.limit < 0 || tree.Limit.Offset != nil {
			return false
		}
	}
	c.operation = s
	return c.ordering(tree, s) && !(s.distinct && slices.ContainsFunc(s.columns, func(column int) bool {
		return !isOrdered(c.classOf(column)) || c.classOf(column) == coltype.Instant
	}))
}

func (c *compiler) items(items ast.SelectExprs, s *selection) bool {
	for _, item := range items {
		switch item := item.(type) {
		case *ast.StarExpr:
			for i := range c.def.Columns {
				s.columns = append(s.columns, i)
			}
		case *ast.AliasedExpr:
			s.columns = append(s.columns, c.column(item.Expr))
		default:
			return false
		}
	}
	return !slices.Contains(s.columns, -1)
}

func (c *compiler) ordering(tree *ast.Select, s *selection) bool {
	for i, by := range tree.OrderBy {
		column, descending := c.column(by.Expr), by.Direction == ast.DescScr
		if column < 0 || !isOrdered(c.classOf(column)) || i > 0 && descending != s.backward || isAlias(tree.SelectExprs, c.def.Columns[column].Name) {
			return false
		}
		if s.distinct && !slices.Contains(s.columns, column) {
			return false
		}
		s.order, s.backward = append(s.order, column), descending
	}
	rest := s.index.Parts[len(s.equal):]
	if len(s.order) <= len(rest) && slices.EqualFunc(s.order, rest[:len(s.order)], func(column int, p schema.KeyPart) bool { return column == p.Position }) {
		s.order = nil
	}
	return true
}

func isAlias(items ast.SelectExprs, name string) bool {
	return slices.ContainsFunc(items, func(item ast.SelectExpr) bool {
		aliased, ok := item.(*ast.AliasedExpr)
		return ok && strings.EqualFold(aliased.As.String(), name)
	})
}

func (s *selection) run(ctx *sql.Context, table *catalog.Table, values Values) (result Result, err error) {
	limit, ok := s.limitOf(values)
	if !ok {
		return result, ErrDeclined
	}
	rows, zone := table.Rows(), wallclock.ZoneOf(ctx)
	// Sorting brings equal rows together, if it is by all their columns.
	hashes := s.distinct && !slices.Equal(s.order, s.columns)
	var sorted []sortable
	var key []byte
	var seen map[string]bool
	if hashes {
		seen = map[string]bool{}
	}
	err = s.each(ctx, table, values, s.backward && s.order == nil, func(stored []byte) (bool, error) {
		if hashes {
			if key = appendKey(key[:0], rows, s.columns, stored); seen[string(key)] {
				return true, nil
			}
			seen[string(key)] = true
		}
		row, err := rows.Values(ctx, stored, s.columns, zone)
		if s.order != nil {
			sorted = append(sorted, newSortable(rows, s.order, stored, row))
			return true, err
		}
		result.Rows = append(result.Rows, row)
		return len(result.Rows) < limit, err
	})
	if s.order == nil {
		return result, err
	}
	sorted = s.sort(rows, sorted, s.distinct && !hashes)
	for _, item := range sorted[:min(len(sorted), limit)] {
		result.Rows = append(result.Rows, item.row)
	}
	return result, err
}

// sortable is a row with what it is sorted by. A text that comes last stays out of
// the key: comparing two needs the weights only of where they first differ.
type sortable struct {
	key  []byte
	text string
	row  sql.Row
}

func newSortable(rows *schema.Rows, order []int, stored []byte, row sql.Row) sortable {
	last := order[len(order)-1]
	cell := rows.Layout.Field(last).Cell(stored)
	if rows.Types[last].Class != coltype.Text || cell.Null {
		return sortable{key: appendKey(make([]byte, 0, 32), rows, order, stored), row: row}
	}
	const aboveNull = math.MaxUint8
	return sortable{append(appendKey(nil, rows, order[:len(order)-1], stored), aboveNull), string(cell.Bytes), row}
}

func (s *selection) sort(rows *schema.Rows, all []sortable, distinct bool) []sortable {
	collator := rows.Types[s.order[len(s.order)-1]].Collator
	compare := func(a, b sortable) int {
		if s.backward {
			a, b = b, a
		}
		if order := bytes.Compare(a.key, b.key); order != 0 {
			return order
		}
		return collator.Compare(a.text, b.text)
	}
	if slices.SortStableFunc(all, compare); distinct {
		return slices.CompactFunc(all, func(a, b sortable) bool { return compare(a, b) == 0 })
	}
	return all
}

func (s *selection) limitOf(values Values) (int, bool) {
	if s.limit < 0 {
		return math.MaxInt, true
	}
	value, _ := values.at(s.limit, coltype.Integer)
	limit, ok := value.(int64)
	return int(limit), ok && limit > 0
}

// appendKey appends bytes that are in the order of a row's columns.
func appendKey(key []byte, rows *schema.Rows, columns []int, stored []byte) []byte {
	for _, column := range columns {
		key = rows.Types[column].AppendKey(key, rows.Layout.Field(column).Cell(stored))
	}
	return key
}

// totals is a SELECT of COUNT(*) and of sums of signed integers.
type totals struct {
	lookup
	columns []int // -1 for COUNT(*)
}

func (c *compiler) totals(items ast.SelectExprs, l lookup) bool {
	t := &totals{lookup: l}
	for _, item := range items {
		aliased, _ := item.(*ast.AliasedExpr)
		if aliased == nil {
			return false
		}
		call, ok := aliased.Expr.(*ast.FuncExpr)
		if !ok || call.Distinct || call.Over != nil || len(call.Exprs) != 1 || !call.Qualifier.IsEmpty() {
			return false
		}
		column := -1
		if argument, ok := call.Exprs[0].(*ast.AliasedExpr); ok && call.Name.Lowered() == "sum" {
			if column = c.column(argument.Expr); column < 0 || c.classOf(column) != coltype.Integer || !c.table.Rows().Types[column].Form.IsSigned() {
				return false
			}
		} else if ok || call.Name.Lowered() != "count" {
			return false
		}
		t.columns = append(t.columns, column)
	}
	c.operation = t
	return true
}

func (t *totals) run(ctx *sql.Context, table *catalog.Table, values Values) (Result, error) {
	layout, totals := table.Rows().Layout, make([]aggregate.Total, len(t.columns))
	err := t.each(ctx, table, values, false, func(stored []byte) (bool, error) {
		for i, column := range t.columns {
			if column < 0 {
				totals[i].Count++
			} else if field := layout.Field(column); !field.IsNull(stored) {
				totals[i].AddSigned(int64(field.Bits(stored)))
			}
		}
		return true, nil
	})
	row := make(sql.Row, len(t.columns))
	for i := 0; i < len(row) && err == nil; i++ {
		if row[i], totals[i].Exact = totals[i].Count, true; t.columns[i] >= 0 {
			row[i], err = totals[i].Sum()
		}
	}
	return Result{Rows: []sql.Row{row}}, err
}
