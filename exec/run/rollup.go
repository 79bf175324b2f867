package run

import (
	"bytes"
	"cmp"
	"errors"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/rollup"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// rollupScan takes a summary's states into a group, and then leaves its scan the rest: the rows of the buckets
// that it could not use, and those that have been added to the others since.
type rollupScan struct {
	layout
	node   *plan.RollupScan
	source *scanLink
	passes test
	keys   *compute
	batch  vector.Batch
	arena  vector.Arena

	// These are of one run.
	raw     []wallclock.Span // the time that is read from the table
	late    []rollup.Change
	account budget.Account
	states  int // that it has taken in
}

func (f *frame) newRollupScan(n *plan.RollupScan) *rollupScan {
	r := &rollupScan{layout: layout{frame: f, columns: n.Reads()}, node: n, source: f.linkOf(n.Source)}
	r.batch, r.passes = f.newBatch(r.columns), r.testOfAll(n.Filter)
	keys := make([]*plan.Column, len(n.Keys))
	for i, key := range n.Keys {
		keys[i] = &plan.Column{SQL: key.Type(f.ctx)}
	}
	r.keys = computing(r, keys, n.Keys)
	return r
}

// As an operator, it gives the rows in hand to the computation of the keys.

func (r *rollupScan) open() error                  { return nil }
func (r *rollupScan) close()                       { r.account.Clear() }
func (r *rollupScan) next() (*vector.Batch, error) { return &r.batch, nil }

// feed comes between the opening of the scan and its first batch.
func (r *rollupScan) feed(to *groups) error {
	started, rows := time.Now(), r.source.scan
	r.raw, r.late, r.states, r.account = nil, nil, 0, budget.Open(r.ctx)
	to.maySpill = false
	err := r.takeSummary(to, rows)
	if to.maySpill = true; errors.Is(err, rollup.ErrOutdated) {
		r.raw, r.late, err = []wallclock.Span{wallclock.Always}, nil, nil
	}
	if err != nil {
		return err
	}
	raw := wallclock.Union(r.raw)
	var late [][]byte
	for _, change := range r.late {
		if !holds(raw, change.Time) && r.isWanted(wallclock.Span{Start: change.Time, End: change.Time + 1}) {
			late = append(late, change.Row)
		}
	}
	if r.raw, r.late = nil, nil; r.node.Within != nil {
		raw = wallclock.Intersect(raw, r.node.Within)
	}
	if r.measures != nil {
		r.measured(r.node, r).note(started, r.states, 1)
	}
	return rows.keepTo(raw, late)
}

func holds(spans []wallclock.Span, at int64) bool {
	return wallclock.Meets(spans, wallclock.Span{Start: at, End: at + 1})
}

func (r *rollupScan) isWanted(span wallclock.Span) bool {
	return r.node.Within == nil || wallclock.Meets(r.node.Within, span)
}

// takeSummary returns ErrOutdated only before it has taken in any state.
func (r *rollupScan) takeSummary(to *groups, rows *scan) error {
	from, def, steady := rows.rows.Committed(), rows.table.Definition(), r.node.Steadiness(r.ctx, r.registers, r.zone)
	if from == nil || steady == nil {
		return rollup.ErrOutdated
	}
	summary, err := rollup.Read(r.ctx, from, def.ID, r.node.Summary.Query)
	if err != nil || summary == nil || !summary.Equal(&r.node.Summary.Definition) {
		return cmp.Or(err, rollup.ErrOutdated)
	}
	bounds := r.bounds(rows)
	if err := r.readChanges(summary, from, def, bounds); err != nil {
		return err
	}
	changed := wallclock.Union(r.raw)
	return summary.EachBucket(r.ctx, from, bounds, func(b *rollup.Bucket) (more bool, _ error) {
		const few, rowsPerState = 4096, 8
		switch {
		case !r.isWanted(b.Span):
		case to.account.ShouldSpill() || r.states > few && float64(r.states) > r.node.Source.Examined/rowsPerState: // an index leaves fewer rows
			r.raw = append(r.raw, wallclock.Span{Start: b.Start, End: wallclock.Always.End})
			return false, nil
		case b.Columns == nil || wallclock.Meets(changed, b.Span) || !steady.Over(b.Span):
			r.raw = append(r.raw, b.Span)
		default:
			return true, cmp.Or(r.take(to, b), r.alive())
		}
		return true, r.alive()
	})
}

// bounds returns a span outside which no row is wanted.
func (r *rollupScan) bounds(rows *scan) wallclock.Span {
	span := wallclock.Always
	if within := r.node.Within; len(within) > 0 {
		span = wallclock.Span{Start: within[0].Start, End: within[len(within)-1].End}
	}
	values, isBounded := plan.ValuesOf(r.ctx, rows.table.Rows(), r.node.Bounds, r.registers, r.zone)[r.node.TimeAt]
	if !isBounded || values.Null || len(values.Ranges) == 0 {
		return span
	}
	if low := values.Ranges[0].Low; low != nil {
		span.Start = max(span.Start, int64(low.Bits))
	}
	if high := values.Ranges[len(values.Ranges)-1].High; high != nil {
		span.End = min(span.End-1, int64(high.Bits)) + 1
	}
	return span
}

func (r *rollupScan) readChanges(summary *rollup.Summary, from store.Reader, def *schema.Table, bounds wallclock.Span) error {
	const perChange = 64
	if summary.Strays {
		r.raw = append(r.raw, rollup.Unbucketed)
	}
	purged, err := summary.EachChange(r.ctx, from, def, func(c rollup.Change) error {
		switch {
		case c.Row == nil: // its bucket may reach into the bounds
			r.raw = append(r.raw, wallclock.Span{Start: c.Time, End: c.Time + 1})
		case bounds.Holds(c.Time):
			r.late = append(r.late, rollup.Change{Time: c.Time, Row: bytes.Clone(c.Row)})
		default:
			return nil
		}
		if r.account.Add(perChange+int64(len(c.Row))) != nil || r.account.ShouldSpill() {
			r.account.Clear()
			return rollup.ErrOutdated
		}
		return nil
	})
	r.raw = append(r.raw, wallclock.Span{Start: rollup.NoTime, End: purged})
	return err
}

func (r *rollupScan) take(to *groups, b *rollup.Bucket) (err error) {
	r.states += b.Groups
	rests := b.Columns
	for left := b.Groups; left > 0 && err == nil; left -= r.batch.Len {
		var numbers []int32
		if err = r.decodeKeys(b, rests, min(left, vector.BatchRows)); err == nil {
			numbers, err = r.number(to)
		}
		for i := 0; i < len(to.states) && err == nil; i++ {
			err = r.load(to.states[i], rests[len(r.node.Columns)+to.of.node.Aggregates[i].Saved], numbers)
		}
		for i := len(r.node.Columns); i < len(rests) && left > r.batch.Len; i++ {
			in := codec.NewDecoder(rests[i])
			for range r.batch.Len {
				in.Field()
			}
			rests[i] = in.Rest()
		}
	}
	return cmp.Or(err, to.countStates())
}

// decodeKeys takes the next so many groups off the columns of the keys, and leaves in the batch those that pass the filter.
func (r *rollupScan) decodeKeys(b *rollup.Bucket, rests [][]byte, count int) (err error) {
	r.batch.Reset(count)
	for row := range count {
		r.batch.Columns[0].SetInt(row, b.Start)
	}
	place := 0
	for key, c := range r.node.Columns {
		if c == nil {
			continue
		}
		place++
		for row := 0; row < count && err == nil; row++ {
			rests[key], err = vector.Decode(r.ctx, rests[key], r.batch.Columns[place:place+1], row, &r.arena)
		}
	}
	if err == nil {
		r.batch.Rows, err = r.passes(&r.batch, r.batch.Rows)
	}
	return err
}

// number returns the group of each row of the batch.
func (r *rollupScan) number(to *groups) (numbers []int32, _ error) {
	if to.keys == 0 {
		return firstGroup[:len(r.batch.Rows)], nil
	}
	for len(numbers) < len(r.batch.Rows) {
		keyed, err := r.keys.next()
		if err != nil {
			return nil, err
		}
		_, numbered, err := to.assign(keyed.Columns, keyed.Rows)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, numbered.Each(&to.each)...)
	}
	to.resize(to.index.Len)
	return numbers, nil
}

func (r *rollupScan) load(state aggregate.State, column []byte, numbers []int32) (err error) {
	saver, _ := state.(aggregate.Saver)
	in, rows := codec.NewDecoder(column), r.batch.Rows
	for row, i := int32(0), 0; i < len(rows) && err == nil; row++ {
		if saved := in.Field(); rows[i] == row {
			err, i = saver.Load(r.ctx, saved, numbers[i]), i+1
		}
	}
	return err
}
