package cq

import (
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/wallclock"
	syntax "github.com/cqsql/cqsql/sql"
)

// writer replaces buckets of a query's target, within one statement. All that it reads is of one moment.
type writer struct {
	*query
	scene
	runner    *runner
	st        *exec.Statement
	now       time.Time
	watermark tso.TSO // from before that moment
	start     cursor  // from which changes are new
	closed    stretches
	buckets   *function.Buckets // what the run's functions read; set before each statement

	paying *debt       // may be nil
	target *targetRows // once it is needed
	// The rows that the buckets were found to have, and those of them that had to be written.
	computed, written int64
	closedUntil       time.Time // the end of the last closed bucket that it has left alone
}

// write replaces the pieces. Those of a debt keep to its groups, and spare the rows that are not the query's. Others have a nil one.
func (w *writer) write(owed *debt, pieces ...piece) (err error) {
	if w.target == nil {
		if w.target, err = w.openTarget(); err != nil {
			return err
		}
	}
	for _, p := range pieces {
		for _, bucket := range p.buckets {
			if from, to := w.closed.meeting(bucket); from < to {
				w.closedUntil = later(w.closedUntil, bucket.End)
			}
		}
		p = piece{w.whole(p.buckets, w.closed), w.whole(p.window, w.closed)}
		if w.body.Aggregates {
			err = w.writePiece(owed, p)
		}
		for i := 0; !w.body.Aggregates && i < len(p.buckets) && err == nil; i++ {
			err = w.copyRange(owed, p.buckets[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyRange goes by halves through a range whose rows do not fit in memory.
func (w *writer) copyRange(owed *debt, all calendar.Interval) error {
	err := w.writePiece(owed, piece{buckets: bucketList{all}})
	half := all.End.Sub(all.Start) / 2
	if err == nil || !sqlerr.Is(engineerr.Explain(err), sqlerr.MemoryLimit) || half < time.Second {
		return err
	}
	middle := all.Start.Add(half.Truncate(time.Second))
	if err := w.copyRange(owed, interval(all.Start, middle)); err != nil {
		return err
	}
	return w.copyRange(owed, interval(middle, all.End))
}

func (w *writer) writePiece(owed *debt, p piece) (err error) {
	if len(p.buckets) == 0 {
		return nil
	}
	memory := budget.Of(w.st.Context())
	defer func(reserved int64) { memory.Release(memory.Used() - reserved) }(memory.Used())
	r := w.newReplacement(owed, p.buckets)
	w.paying = owed
	if err := r.narrow(); err != nil {
		return err
	}
	var rows []sql.Row
	if w.body.Fill.Kind == syntax.NoFill {
		filter, series := r.seriesFilter()
		rows, err = w.compute(p.buckets, syntax.Rewrite{Filter: filter}, series...)
	} else {
		rows, err = w.computeFilled(p, owed)
	}
	if err != nil {
		return err
	}
	return r.apply(rows)
}

// compute returns the body's result for some buckets, as the target's columns hold it, the stamp first.
func (w *writer) compute(buckets bucketList, rewrite syntax.Rewrite, series ...sql.Expression) (rows []sql.Row, err error) {
	layers, hasTails := buckets.layers(), w.Tails != "" && !rewrite.OnlyKeys
	if hasTails {
		layers = buckets.unbroken()
	}
	for _, layer := range layers {
		query, args := w.selectLayer(layer, rewrite)
		kept := w.tailsOf(layer)
		if hasTails {
			w.buckets.Tails = kept
		}
		result, err := w.st.Query(query, append(args, series...)...)
		if err == nil && hasTails {
			err = kept.store()
		}
		if err == nil {
			err = w.target.convert(w.st.Context(), result)
		}
		if err != nil {
			return nil, err
		}
		rows = append(rows, result.Rows...)
	}
	return rows, nil
}

// selectLayer offers buckets that do not overlap, and returns the body's SELECT over them, with its first arguments.
// Its text is the same from run to run, so that the session keeps its plan.
func (w *writer) selectLayer(layer bucketList, rewrite syntax.Rewrite) (string, []sql.Expression) {
	source, target, zone := w.Source.Time, w.Target.Time, w.st.Session().Zone()
	spans := make([]wallclock.Span, len(layer))
	for i, bucket := range layer {
		spans[i] = source.Span(bucket)
	}
	*w.buckets = function.Buckets{Spans: spans, Type: target.ValueType(), ByRow: !w.body.Aggregates, Stamp: func(bucket int, stored int64) function.Value {
		switch {
		case w.body.Aggregates:
			stored = target.From(layer[bucket].Start)
		case source.Kind != target.Kind:
			stored = target.From(source.Instant(stored))
		}
		return target.Value(stored, zone)
	}}
	w.buckets.Locate = func(bucket int, stored int64) (int64, wallclock.Span) {
		return source.Instant(stored).UnixMicro(), wallclock.Span{Start: layer[bucket].Start.UnixMicro(), End: layer[bucket].End.UnixMicro()}
	}
	name := w.body.SourceColumn(source.Name)
	rewrite.Stamp, rewrite.TimeColumn = function.StampFunction+"("+name+")", source.Name
	var merged []wallclock.Span
	for _, span := range spans {
		merged = appendMerged(merged, span)
	}
	within := source.Within(name)
	if len(merged) > 1 {
		within += " AND " + rewrite.Stamp + " IS NOT NULL"
	}
	rewrite.Filter = strings.TrimSuffix(within+" AND "+rewrite.Filter, " AND ")
	return w.body.Select(rewrite), source.Bounds(wallclock.Span{Start: merged[0].Start, End: merged[len(merged)-1].End})
}

func appendMerged(spans []wallclock.Span, span wallclock.Span) []wallclock.Span {
	if last := len(spans) - 1; last >= 0 && spans[last].End >= span.Start {
		spans[last].End = max(spans[last].End, span.End)
		return spans
	}
	return append(spans, span)
}
