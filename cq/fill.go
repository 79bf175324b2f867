package cq

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/budget"
	"github.com/cqsql/cqsql/exec/operator"
	syntax "github.com/cqsql/cqsql/sql"
)

// series is one group's rows, by bucket. An empty bucket has nil.
type series []sql.Row

// computeFilled writes a row in each of the piece's buckets for every group that its window has.
func (w *writer) computeFilled(p piece) (rows int64, err error) {
	ctx := w.st.Context()
	reserved := budget.Of(ctx).Used()
	defer func() { budget.Of(ctx).Release(budget.Of(ctx).Used() - reserved) }()
	f := filler{writer: w, window: p.window, groups: map[string]series{}, places: map[coltype.Value]int{}, written: map[coltype.Value]bool{}}
	stampOf := func(start time.Time) coltype.Value {
		return w.Target.Time.Value(w.Target.Time.From(start), w.st.Session().Zone())
	}
	for i, bucket := range p.window {
		f.stamps = append(f.stamps, stampOf(bucket.Start))
		f.places[f.stamps[i]] = i
	}
	for _, bucket := range p.buckets {
		f.written[stampOf(bucket.Start)] = true
	}
	if w.body.Fill.Kind == syntax.FillConstant {
		if f.constant, err = fillConstant(w.st, w.body.Fill); err != nil {
			return 0, err
		}
	}
	for _, layer := range p.window.layers() {
		if err := f.gather(ctx, layer); err != nil {
			return 0, err
		}
	}
	for _, s := range f.ordered {
		filled, err := f.fill(ctx, s)
		if err == nil {
			err = f.insert(filled)
		}
		if err != nil {
			return 0, err
		}
		rows += int64(len(filled))
	}
	return rows, nil
}

func fillConstant(st *exec.Statement, fill syntax.Fill) (coltype.Value, error) {
	result, err := st.Query("SELECT " + fill.Constant)
	if err != nil {
		return nil, err
	}
	return result.Rows[0][0], nil
}

type filler struct {
	*writer
	window   bucketList
	stamps   []coltype.Value
	places   map[coltype.Value]int  // of the stamps; of two that a local time merges, the later
	written  map[coltype.Value]bool // the stamps that no later window has
	constant coltype.Value
	columns  sql.Schema // of the rows, the stamp first
	groups   map[string]series
	ordered  []series
}

// gather runs the body over a layer, and sorts its rows into series.
func (f *filler) gather(ctx *sql.Context, layer bucketList) error {
	result, err := f.st.Query(f.selectLayer(layer))
	if err != nil {
		return err
	}
	f.columns = result.Schema
	var keys []sql.Expression
	for _, key := range f.body.Keys {
		keys = append(keys, expression.NewGetField(key.Item+1, f.columns[key.Item+1].Type, "", true))
	}
	keyer := operator.NewKeyer(ctx, keys)
	for _, row := range result.Rows {
		key, err := keyer.Key(ctx, row)
		if err != nil {
			return err
		}
		s, seen := f.groups[string(key)]
		if !seen {
			if err := budget.Of(ctx).Reserve(int64(len(f.window)) * budget.RowSize(nil)); err != nil {
				return err
			}
			s = make(series, len(f.window))
			f.groups[string(key)], f.ordered = s, append(f.ordered, s)
		}
		s[f.places[row[0]]] = row
	}
	return nil
}

// fill returns a series' rows that are to be written, with one made up for each empty bucket.
func (f *filler) fill(ctx context.Context, s series) ([]sql.Row, error) {
	rows := make([]sql.Row, 0, len(s))
	previous, next := -1, slices.IndexFunc(s, func(row sql.Row) bool { return row != nil })
	sample := s[next]
	for i, row := range s {
		if row != nil {
			if previous = i; f.written[f.stamps[i]] {
				rows = append(rows, row)
			}
			for next = i + 1; next < len(s) && s[next] == nil; {
				next++
			}
			continue
		}
		if f.places[f.stamps[i]] != i || !f.written[f.stamps[i]] {
			continue
		}
		row = slices.Clone(sample)
		row[0] = f.stamps[i]
		for item, column := range f.body.Items {
			if !column.Key {
				row[item+1] = f.value(s, item+1, previous, i, next)
			}
		}
		rows = append(rows, row)
	}
	return rows, context.Cause(ctx)
}

// value returns a column's value for empty bucket i, which lies between those with rows.
func (f *filler) value(s series, column, previous, i, next int) coltype.Value {
	switch kind := f.body.Fill.Kind; {
	case kind == syntax.FillConstant:
		return f.constant
	case previous < 0:
		return nil
	case kind == syntax.FillPrevious:
		return s[previous][column]
	case next == len(s):
		return nil
	}
	start := f.window[previous].Start
	return interpolate(f.columns[column].Type, s[previous][column], s[next][column], f.window[i].Start.Sub(start), f.window[next].Start.Sub(start))
}

// interpolate returns the number that lies part of the way, out of whole, from a to b. What is not a number gives NULL.
func interpolate(t sql.Type, a, b coltype.Value, part, whole time.Duration) coltype.Value {
	const digits = 80
	if a == nil || b == nil || !types.IsInteger(t) && !types.IsFloat(t) && !types.IsDecimal(t) {
		return nil
	}
	from, fromErr := types.InternalDecimalType.ConvertToDecimal(a)
	to, toErr := types.InternalDecimalType.ConvertToDecimal(b)
	if fromErr != nil || toErr != nil {
		return nil
	}
	between, arithmetic := new(apd.Decimal), apd.MakeErrDecimal(apd.BaseContext.WithPrecision(digits))
	arithmetic.Mul(between, arithmetic.Sub(between, to, from), apd.New(int64(part), 0))
	arithmetic.Add(between, arithmetic.Quo(between, between, apd.New(int64(whole), 0)), from)
	if x, err := between.Float64(); types.IsFloat(t) && err == nil {
		return x
	}
	if types.IsInteger(t) {
		arithmetic.RoundToIntegralValue(between, between)
	}
	return between
}

func (f *filler) insert(rows []sql.Row) error {
	const rowsPerInsert = 500
	placeholders := "(?" + strings.Repeat(", ?", len(f.columns)-1) + ")"
	for chunk := range slices.Chunk(rows, rowsPerInsert) {
		var args []sql.Expression
		for _, row := range chunk {
			for i, value := range row {
				args = append(args, expression.NewLiteral(value, f.columns[i].Type))
			}
		}
		if _, err := f.st.Query(f.insertInto()+"VALUES "+placeholders+strings.Repeat(", "+placeholders, len(chunk)-1), args...); err != nil {
			return err
		}
	}
	return nil
}
