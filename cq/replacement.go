package cq

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// replacement makes the target's rows in some buckets what was computed for them, and writes only those that differ.
type replacement struct {
	*writer
	owed   *debt
	stamps calendar.Interval // from the first to the last
	span   wallclock.Span    // the same, as the target stores them
	at     map[int64]bool    // the buckets' own; nil for a copy

	series int             // the target's column for the Series, if only some are wanted
	only   map[string]bool // those, by seriesKey

	wanted map[fingerprint]int // how often each row is to be there, less how often it is
	stale  map[fingerprint]staleRow
	// occupied has the stamps that had rows, and whether those are to stay as they are.
	occupied map[int64]bool
	present  map[placedGroup]bool // in the inherited time
}

type staleRow struct {
	stamp  int64
	values sql.Row
}

type placedGroup struct {
	stamp int64
	group string
}

func (w *writer) newReplacement(owed *debt, buckets bucketList) *replacement {
	r := &replacement{writer: w, owed: owed, stamps: buckets[0], stale: map[fingerprint]staleRow{}, occupied: map[int64]bool{}, present: map[placedGroup]bool{}}
	column := w.Target.Time
	if r.span = column.Span(r.stamps); w.body.Aggregates {
		last := buckets[len(buckets)-1].Start
		r.stamps.End, r.span.End, r.at = justAfter(last), column.From(last)+1, map[int64]bool{}
		for _, bucket := range buckets {
			r.at[column.From(bucket.Start)] = true
		}
	}
	return r
}

// narrow keeps to the groups that are owed, where that saves work.
func (r *replacement) narrow() error {
	const few = 8
	key := r.seriesItem()
	if r.owed == nil || r.owed.Only == nil || r.Inherited.overlap(r.stamps) || key < 0 {
		return nil
	}
	if wanted := len(r.owed.Only); wanted > few && r.isRepeatable() {
		// To pick most of the groups out of the source costs more than to read them all. The first bucket shows how many there are.
		groups, enough := 0, errors.New("enough")
		err := r.eachStored(wallclock.Span{Start: r.span.Start, End: r.span.Start + 1}, func([]byte) error {
			if groups++; groups > 4*wanted {
				return enough
			}
			return nil
		})
		if !errors.Is(err, enough) && (err != nil || groups > 0) {
			return err
		}
	}
	r.series, r.only = key+1, map[string]bool{}
	for _, value := range r.owed.Only {
		r.only[r.seriesKey(value)] = true
	}
	return nil
}

func (r *replacement) eachStored(span wallclock.Span, visit func(row []byte) error) error {
	table := r.target.table
	return table.EachWithin(r.st.Context(), table.Definition().ColumnNamed(r.Target.Time.Name), span, visit)
}

func (r *replacement) seriesKey(value string) string {
	return string(r.target.columns[r.series].Collator.AppendKey(nil, value))
}

// seriesFilter returns SQL, and its arguments, for: a row of the source is in one of the groups that are wanted.
func (r *replacement) seriesFilter() (condition string, args []sql.Expression) {
	if r.only == nil {
		return "", nil
	}
	for _, text := range r.owed.Only {
		value := expression.NewLiteral(text, types.LongText)
		if r.target.columns[r.series].Class != coltype.Text {
			value, _ = bind.Number(text) // we have written it
		}
		args = append(args, value)
	}
	return r.body.SourceColumn(r.Series) + " IN (?" + strings.Repeat(", ?", len(args)-1) + ")", args
}

func (r *replacement) apply(rows []sql.Row) error {
	ctx, t := r.st.Context(), r.target
	r.computed += int64(len(rows))
	err := r.eachStored(r.span, func(stored []byte) error {
		if r.wanted == nil { // a new window has no rows yet, and is spared all this
			if err := r.count(ctx, rows); err != nil {
				return err
			}
		}
		return r.compare(ctx, stored)
	})
	if err != nil {
		return err
	}
	r.spareInherited()
	if rows, err = r.missing(ctx, rows); err != nil {
		return err
	}
	r.written += int64(len(rows))
	if len(rows)+len(r.stale) == 0 {
		return nil
	}
	e, err := r.editsFor(ctx, rows)
	if err != nil {
		return err
	}
	return t.write(r.st, r.buckets, e)
}

// editsFor has a stale row updated if a missing one is of its group, so that what else it holds, and what refers to it, stays.
func (r *replacement) editsFor(ctx *sql.Context, missing []sql.Row) (e edits, err error) {
	t, lone := r.target, map[placedGroup]fingerprint{}
	for mark, row := range r.stale {
		if r.hasLedger() && t.hasIdentity && r.wanted[mark] == -1 {
			if err := t.lookAtValues(ctx, row.values); err != nil {
				return e, err
			}
			lone[t.identity()] = mark
		}
	}
	for _, row := range missing {
		if len(lone) > 0 {
			if err := t.lookAtValues(ctx, row); err != nil {
				return e, err
			}
			if mark, found := lone[t.identity()]; found && mark != t.fingerprint() {
				e.before, e.after = append(e.before, r.stale[mark].values), append(e.after, row)
				delete(lone, t.identity())
				delete(r.stale, mark)
				continue
			}
		}
		e.added = append(e.added, row)
	}
	for _, row := range r.stale {
		e.gone = append(e.gone, row.values)
	}
	return e, nil
}

func (r *replacement) count(ctx *sql.Context, rows []sql.Row) error {
	r.wanted = make(map[fingerprint]int, len(rows))
	for _, row := range rows {
		if err := r.target.lookAtValues(ctx, row); err != nil {
			return err
		}
		r.wanted[r.target.fingerprint()]++
	}
	return nil
}

// compare looks at a row that the target has.
func (r *replacement) compare(ctx *sql.Context, stored []byte) error {
	t := r.target
	t.lookAtStored(stored)
	if series := t.cells[r.series]; r.at != nil && !r.at[t.stamp()] ||
		r.only != nil && (series.Null || !r.only[r.seriesKey(seriesText(t.columns[r.series].Type, series))]) {
		return nil
	}
	if r.occupied[t.stamp()] = false; r.isInherited(t.stamp()) {
		r.present[t.identity()] = true
	}
	mark := t.fingerprint()
	if r.wanted[mark]--; r.wanted[mark] != -1 {
		return nil
	}
	values, err := t.values(ctx)
	r.stale[mark] = staleRow{t.stamp(), values}
	return cmp.Or(err, budget.Of(ctx).Reserve(budget.RowSize(values)))
}

func (r *replacement) isInherited(stamp int64) bool {
	return r.owed != nil && len(r.Inherited) > 0 && r.Inherited.hold(r.Target.Time.Instant(stamp))
}

// spareInherited keeps the rows at each inherited stamp that has one which the query would not give. The other stamps become the query's.
func (r *replacement) spareInherited() {
	if !r.Inherited.overlap(r.stamps) {
		return
	}
	for mark, row := range r.stale {
		if r.isInherited(row.stamp) {
			r.occupied[row.stamp] = true
			delete(r.stale, mark)
		}
	}
	var kept []calendar.Interval
	joins := false
	for _, stamp := range slices.Sorted(maps.Keys(r.occupied)) {
		switch at := r.Target.Time.Instant(stamp); {
		case !r.occupied[stamp]:
		case joins:
			kept[len(kept)-1].End = justAfter(at)
		default:
			kept = append(kept, interval(at, justAfter(at)))
		}
		if joins = r.occupied[stamp]; joins && r.owed.Cause == changed {
			r.Ignored++
		}
	}
	r.Inherited = r.Inherited.without(r.stamps).with(kept...)
}

// missing returns the rows that the target lacks, once its stale ones are gone.
func (r *replacement) missing(ctx *sql.Context, rows []sql.Row) (missing []sql.Row, err error) {
	// Under IGNORE a bucket with no rows may be one that has not been run, and so cannot be called empty.
	onlyOccupied := r.owed != nil && r.owed.Cause == refill && r.Repair == nil
	if len(r.occupied) == 0 && len(r.Inherited) == 0 && !onlyOccupied {
		return rows, nil
	}
	t := r.target
	for _, row := range rows {
		if err := t.lookAtValues(ctx, row); err != nil {
			return nil, err
		}
		mark := t.fingerprint()
		_, isStale := r.stale[mark] // it is there too often, and all its copies go
		switch kept, occupied := r.occupied[t.stamp()]; {
		case kept && r.present[t.identity()], !occupied && onlyOccupied:
		case !occupied || isStale || r.wanted[mark] > 0:
			if missing = append(missing, row); occupied && !isStale {
				r.wanted[mark]--
			}
			if !occupied && r.isInherited(t.stamp()) { // between two that are kept
				at := r.Target.Time.Instant(t.stamp())
				r.Inherited = r.Inherited.without(interval(at, justAfter(at)))
			}
		}
	}
	return missing, nil
}
