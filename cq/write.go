package cq

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/wallclock"
	syntax "github.com/cqsql/cqsql/sql"
)

// writer replaces buckets of a query's target, in plain SQL, within one statement.
type writer struct {
	*query
	st      *exec.Statement
	body    *syntax.Body
	buckets *function.Buckets // what the stamp function reads; set before each statement
	wrote   bool
}

// write replaces the pieces, and returns how many rows it has written.
func (w *writer) write(pieces ...piece) (rows int64, err error) {
	for _, p := range pieces {
		if len(p.buckets) == 0 {
			continue
		}
		if err := w.clear(p.buckets); err != nil {
			return 0, err
		}
		written, err := w.compute(p)
		if err != nil {
			return 0, err
		}
		rows += written
	}
	return rows, nil
}

// clear deletes the target's rows at the buckets' stamps, or for a copy, in their ranges.
func (w *writer) clear(buckets bucketList) error {
	column := w.Target.Time
	spans := make([]wallclock.Span, 0, len(buckets))
	for _, bucket := range buckets {
		span := column.Span(bucket)
		if w.body.Aggregates {
			span.End = span.Start + 1
		}
		spans = appendMerged(spans, span)
	}
	// A new window has nothing to delete, and a seek says so sooner than a statement. It does not see what this one wrote.
	if !w.wrote {
		w.wrote = true
		first, err := w.firstTime(w.Target, buckets[0].Start, false)
		if err != nil || column.From(first) >= spans[len(spans)-1].End {
			return err
		}
	}
	w.offer(spans, func(int, int64) function.Value { return column.Value(0, wallclock.UTC) })
	_, err := w.st.Query("DELETE FROM " + w.Target.quoted() + " WHERE " + inSpans(column, syntax.QuoteName(column.Name), spans))
	return err
}

func appendMerged(spans []wallclock.Span, span wallclock.Span) []wallclock.Span {
	if last := len(spans) - 1; last >= 0 && spans[last].End >= span.Start {
		spans[last].End = max(spans[last].End, span.End)
		return spans
	}
	return append(spans, span)
}

func (w *writer) offer(spans []wallclock.Span, stamp func(bucket int, stored int64) function.Value) {
	*w.buckets = function.Buckets{Spans: spans, Stamp: stamp, Type: w.Target.Time.ValueType()}
}

// inSpans returns SQL for: the column lies in one of the spans, which have been offered.
func inSpans(column timecol.Column, name string, spans []wallclock.Span) string {
	var merged []wallclock.Span
	for _, span := range spans {
		merged = appendMerged(merged, span)
	}
	all := column.Within(name, wallclock.Span{Start: merged[0].Start, End: merged[len(merged)-1].End})
	if len(merged) == 1 {
		return all
	}
	return all + " AND " + function.StampFunction + "(" + name + ") IS NOT NULL"
}

// compute writes the body's result for a piece.
func (w *writer) compute(p piece) (rows int64, err error) {
	if w.body.Fill.Kind != syntax.NoFill {
		return w.computeFilled(p)
	}
	for _, layer := range p.buckets.layers() {
		result, err := w.st.Query(w.insertInto() + w.selectWritten(layer))
		if err != nil {
			return 0, err
		}
		rows += int64(result.Result.RowsAffected)
	}
	return rows, nil
}

func (w *writer) insertInto() string {
	names := []string{syntax.QuoteName(w.Target.Time.Name)}
	for _, column := range w.Columns {
		if column != "" {
			names = append(names, syntax.QuoteName(column))
		}
	}
	return fmt.Sprintf("INSERT INTO %s (%s) ", w.Target.quoted(), strings.Join(names, ", "))
}

// selectWritten is selectLayer without the columns that the target does not take.
func (w *writer) selectWritten(layer bucketList) string {
	text := w.selectLayer(layer)
	if !slices.Contains(w.Columns, "") {
		return text
	}
	all, taken := []string{"stamp"}, []string{"stamp"}
	for i, column := range w.Columns {
		if all = append(all, "c"+strconv.Itoa(i)); column != "" {
			taken = append(taken, all[i+1])
		}
	}
	return fmt.Sprintf("SELECT %s FROM (%s) AS body (%s)", strings.Join(taken, ", "), text, strings.Join(all, ", "))
}

// selectLayer offers buckets that do not overlap, and returns the body's SELECT over them.
func (w *writer) selectLayer(layer bucketList) string {
	source, target, zone := w.Source.Time, w.Target.Time, w.st.Session().Zone()
	spans := make([]wallclock.Span, len(layer))
	for i, bucket := range layer {
		spans[i] = source.Span(bucket)
	}
	w.offer(spans, func(bucket int, stored int64) function.Value {
		switch {
		case w.body.Aggregates:
			stored = target.From(layer[bucket].Start)
		case source.Kind != target.Kind:
			stored = target.From(source.Instant(stored))
		}
		return target.Value(stored, zone)
	})
	name := w.body.SourceColumn(source.Name)
	return w.body.Select(syntax.Rewrite{Stamp: function.StampFunction + "(" + name + ")", Filter: inSpans(source, name, spans), TimeColumn: source.Name})
}
