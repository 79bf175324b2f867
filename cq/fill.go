package cq

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/budget"
	syntax "github.com/cqsql/cqsql/sql"
)

// defaultFillBuckets is how far FILL goes on after a group's last value, without FOR.
const defaultFillBuckets = 1000

// point is a bucket in which a group has rows.
type point struct {
	at      time.Time
	row     sql.Row
	removed bool // by HAVING: the row has only its keys, and is not written
}

func byTime(a, b point) int { return a.at.Compare(b.at) }

// fillsByWindow reports whether FILL sees one window at a time, and gives a row to all its buckets.
func (q *query) fillsByWindow() bool {
	return !q.hasLedger() && q.body != nil && q.body.Fill.Kind != syntax.NoFill
}

// fillsUntil returns the last stamp that a point at t can lend a row to.
func (q *query) fillsUntil(t time.Time) time.Time {
	until, err := q.shift(t, q.schedule.Step, defaultFillBuckets)
	if d := q.body.Fill.For; d != nil {
		until, err = q.shift(t, *d, 1)
	}
	if err != nil || q.fillsByWindow() {
		return latest
	}
	return until
}

// computeFilled returns the rows of a piece, with those that FILL makes up.
func (w *writer) computeFilled(p piece, owed *debt) (rows []sql.Row, err error) {
	f := filler{writer: w, buckets: p.buckets}
	if w.body.Fill.Kind == syntax.FillConstant {
		if f.constants, err = w.fillConstants(); err != nil {
			return nil, err
		}
	}
	var fresh map[groupID][]point // nil if the stored ones hold
	switch {
	case w.fillsByWindow():
		fresh, err = w.pointsIn(p.window)
	case owed == nil || owed.Cause != refill:
		fresh, err = w.pointsIn(p.buckets)
	}
	if err == nil && !w.fillsByWindow() {
		fresh, err = w.trade(p.buckets, fresh, owed)
	}
	for _, group := range slices.SortedFunc(maps.Keys(fresh), groupID.compare) {
		if err == nil {
			rows, err = f.fill(rows, fresh[group])
		}
	}
	return rows, err
}

// pointsIn runs the body over some buckets, and returns each group's points in order.
func (w *writer) pointsIn(buckets bucketList) (map[groupID][]point, error) {
	starts := make(map[int64]time.Time, len(buckets)) // of two that a local time merges, the later
	for _, bucket := range buckets {
		starts[w.Target.Time.From(bucket.Start)] = bucket.Start
	}
	groups, found := map[groupID][]point{}, map[placedGroup]bool{}
	for _, removed := range []bool{false, true} {
		if removed && !w.body.HasHaving() {
			break
		}
		rows, err := w.compute(buckets, syntax.Rewrite{OnlyKeys: removed})
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if err := w.target.lookAtValues(w.st.Context(), row); err != nil {
				return nil, err
			}
			if place := (placedGroup{w.target.stamp(), w.target.group()}); !found[place] {
				id := idOf(place.group)
				groups[id], found[place] = append(groups[id], point{starts[place.stamp], row, removed}), true
			}
		}
	}
	for _, points := range groups {
		slices.SortFunc(points, byTime)
	}
	return groups, nil
}

func fillConstant(st *exec.Statement, fill syntax.Fill) (coltype.Value, error) {
	result, err := st.Query("SELECT " + fill.Constant)
	if err != nil {
		return nil, err
	}
	return result.Rows[0][0], nil
}

func (w *writer) fillConstants() (sql.Row, error) {
	constant, err := fillConstant(w.st, w.body.Fill)
	row := make(sql.Row, len(w.target.columns))
	for i := 1; i < len(row) && err == nil; i++ {
		if !w.target.columns[i].isKey {
			row[i], err = w.target.hold(w.st.Context(), i, constant)
		}
	}
	return row, err
}

type filler struct {
	*writer
	buckets   bucketList
	constants sql.Row
}

// fill appends a group's rows. Its points are those in the buckets, and those around them that they go by.
func (f *filler) fill(rows []sql.Row, points []point) (_ []sql.Row, err error) {
	ctx, column, width := f.st.Context(), f.Target.Time, len(f.target.columns)
	// For each column, the last point so far with a value, and the first one to come.
	previous, coming := slices.Repeat([]int{-1}, width), make([]int, width)
	passed, until := 0, beginning
	for i := 0; i < len(f.buckets) && len(points) > 0 && err == nil; i++ {
		start, before := f.buckets[i].Start, passed
		for ; passed < len(points) && !points[passed].at.After(start); passed++ {
			for c, value := range points[passed].row {
				if value != nil {
					previous[c] = passed
				}
			}
		}
		if passed > 0 && points[passed-1].at.Equal(start) {
			if until = beginning; !points[passed-1].removed {
				rows = append(rows, points[passed-1].row)
			}
			continue
		}
		if passed > 0 && (passed > before || until.IsZero()) {
			until = f.fillsUntil(points[passed-1].at)
		}
		if start.After(until) && !f.fillsByWindow() || i+1 < len(f.buckets) && column.From(start) == column.From(f.buckets[i+1].Start) {
			continue
		}
		row := slices.Clone(points[max(passed-1, 0)].row)
		row[0] = column.Value(column.From(start), f.target.zone)
		for c := 1; c < width && err == nil; c++ {
			if f.target.columns[c].isKey {
				continue
			}
			for coming[c] < len(points) && (coming[c] < passed || points[coming[c]].row[c] == nil) {
				coming[c]++
			}
			row[c], err = f.value(points, c, previous[c], coming[c], start)
		}
		rows, err = append(rows, row), cmp.Or(err, budget.Of(ctx).Reserve(budget.RowSize(row)), context.Cause(ctx))
	}
	return rows, err
}

// value returns a column's value for an empty bucket, which lies between two points that have one.
func (f *filler) value(points []point, column, previous, next int, at time.Time) (coltype.Value, error) {
	switch kind := f.body.Fill.Kind; {
	case kind == syntax.FillConstant:
		return f.constants[column], nil
	case previous < 0:
		return nil, nil
	case kind == syntax.FillPrevious:
		return points[previous].row[column], nil
	case next == len(points):
		return nil, nil
	}
	a, b := points[previous], points[next]
	return f.target.hold(f.st.Context(), column, function.Interpolate(f.target.columns[column].SQL, a.row[column], b.row[column], int64(at.Sub(a.at)), int64(b.at.Sub(a.at))))
}
