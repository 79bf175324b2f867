package run

import (
	"slices"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/machine"
)

// group reads batches of its keys, and then the arguments of its aggregates.
type group struct {
	layout
	node      *plan.Group
	link      *scanLink   // if its input is a scan that summarizes
	rollup    *rollupScan // may be nil
	buffer    []byte
	input     operator
	types     []*vector.Type
	keys      int
	arguments [][]int // the places of each aggregate's
	batch     vector.Batch

	groups *groups
	parts  []*groups
	given  int // of its groups
	picked []int32
}

func (f *frame) newGroup(n *plan.Group) operator {
	keys := plan.Among(n.Keys, plan.SetOf(n.Keys...))
	var arguments []*plan.Column
	for _, a := range n.Aggregates {
		arguments = append(arguments, a.Inputs...)
	}
	arguments = plan.Among(arguments, plan.SetOf(arguments...).Difference(plan.SetOf(keys...)))
	var link *scanLink
	if source, ok := n.Input.(*plan.Scan); ok && source.Summarizes {
		link = f.linkOf(source)
	}
	var summary *rollupScan
	if own, ok := n.Rollup.(*plan.RollupScan); ok {
		summary = f.newRollupScan(own)
	}
	input := f.exactly(n.Input, slices.Concat(keys, arguments))
	if n.Level != nil {
		input, keys = newLevels(input, n), slices.Concat([]*plan.Column{n.Level}, keys)
	}
	if len(n.Aggregates) == 0 && len(keys) > 0 && n.Level == nil && summary == nil {
		return &distinct{operator: input, types: f.typesOf(keys)}
	}
	g := &group{layout: layout{frame: f, columns: keys}, node: n, link: link, rollup: summary, input: input, types: f.typesOf(input.output().columns), keys: len(keys)}
	for _, a := range n.Aggregates {
		g.columns, g.arguments = append(g.columns, a.Column), append(g.arguments, input.output().placesOf(a.Inputs))
	}
	g.batch = f.newBatch(g.columns)
	return g
}

func (g *group) open() error {
	g.groups, g.given = g.newGroups(g.frame), 0
	defer g.input.close()
	if err := g.input.open(); err != nil {
		return err
	}
	if g.rollup != nil {
		defer g.rollup.close()
		if err := g.rollup.feed(g.groups); err != nil {
			return err
		}
	}
	read := g.read
	if g.link != nil {
		read = g.countOmitted
	}
	if err := read(); err != nil {
		return err
	}
	if g.node.Level != nil && g.groups.count == 0 { // even no rows have a total
		none := g.newBatch(g.columns[:g.keys])
		none.Reset(1)
		for _, column := range none.Columns {
			column.SetNull(0)
		}
		none.Columns[0].SetInt(0, 0)
		g.groups.index.Add(nil, none.Columns, none.Rows)
		g.groups.resize(1)
	}
	return g.groups.finish()
}

// read has each core group some parts of the input by themselves, for as long as that pays and fits, and merges those in order.
func (g *group) read() error {
	const manyGroups = 100_000
	var parts []operator
	var err error
	if !slices.ContainsFunc(g.node.Aggregates, func(a plan.Aggregate) bool { return a.Distinct > 0 && a.Distinct < len(a.Inputs) }) {
		parts, err = split(g.input, 4*machine.Cores())
	}
	if err != nil {
		return err
	}
	if parts == nil {
		return each(g.input.next, g.groups.add)
	}
	var held atomic.Int64
	var paused atomic.Bool
	room := 2 * budget.Of(g.ctx).Share()
	g.parts = make([]*groups, len(parts))
	err = inParallel(parts, func(i int) error {
		own := g.newGroups(parts[i].output().frame)
		own.holdAll()
		g.parts[i] = own
		for rows, size := 0, int64(0); !paused.Load(); size = own.size() {
			b, err := parts[i].next()
			if b == nil {
				return err
			}
			if err := own.add(b); err != nil {
				return err
			}
			if rows += len(b.Rows); held.Add(own.size()-size) > room || own.count > manyGroups && 2*own.count > rows {
				paused.Store(true)
			}
		}
		return nil
	})
	for i := 0; i < len(parts) && err == nil; i++ {
		err = g.groups.merge(g.parts[i])
	}
	for i := 0; i < len(parts) && err == nil && paused.Load(); i++ {
		err = each(parts[i].next, g.groups.add)
	}
	return err
}

// countOmitted reads all of a scan that summarizes, and adds what that has left out to each COUNT(*).
func (g *group) countOmitted() error {
	g.link.omitted.Store(0)
	err := g.read()
	for _, state := range g.groups.states {
		if counter, ok := state.(aggregate.Counter); ok {
			counter.Count(0, g.link.omitted.Load())
		}
	}
	return err
}

func (g *group) close() {
	g.input.close()
	for _, part := range append(g.parts, g.groups) {
		part.close()
	}
	g.parts = nil
}

func (g *group) next() (*vector.Batch, error) {
	for g.given == g.groups.count {
		if more, err := g.groups.nextRound(); !more {
			g.given = g.groups.count
			return nil, err
		}
		g.given = 0
	}
	n, size := 0, int64(0)
	g.batch.Reset(min(g.groups.count-g.given, vector.BatchRows))
	for g.picked = g.picked[:0]; n < g.batch.Len && size < vector.BatchBytes; n++ {
		for i, state := range g.groups.states {
			out := g.batch.Columns[g.keys+i]
			if err := g.result(state, g.given+n, out, n); err != nil {
				return nil, err
			}
			if out.Kind >= vector.Text {
				size += out.Size(n, n+1)
			}
		}
		g.picked = append(g.picked, int32(g.given+n))
	}
	for c, column := range g.batch.Columns[:g.keys] {
		column.Reset(0)
		column.Append(g.groups.index.Columns[c], g.picked)
	}
	g.given += n
	return g.batch.Fill(n), g.alive()
}

func (g *group) result(state aggregate.State, number int, out *vector.Vector, row int) (err error) {
	if !g.node.Saves {
		return state.Result(g.ctx, number, out, row)
	}
	saver, _ := state.(aggregate.Saver)
	g.buffer, err = saver.Save(g.ctx, g.buffer[:0], number)
	out.Nulls[row], out.Texts[row] = false, string(g.buffer)
	return err
}

func (g *group) usage() (memory, disk int64) {
	if g.groups == nil {
		return 0, 0
	}
	for _, d := range g.groups.distincts {
		if d != nil {
			disk += d.spilled
		}
	}
	return g.groups.peak, disk + g.groups.spilled
}

// distinct gives each row as it meets it, until memory is short.
type distinct struct {
	operator
	types []*vector.Type
	seen  keyed
	rows  source
	batch vector.Batch
}

func (d *distinct) open() error {
	d.seen, d.rows = d.output().newKeyed(d.types, len(d.types)), d.operator.next
	return d.operator.open()
}

func (d *distinct) close() {
	d.operator.close()
	d.seen.close()
}

func (d *distinct) next() (*vector.Batch, error) {
	for d.rows != nil {
		b, err := d.rows()
		if err == nil && b == nil {
			d.rows, err = d.seen.nextRound()
		} else if err == nil {
			d.batch = *b
			d.batch.Rows, err = d.seen.fresh(b.Columns, b.Rows)
		}
		if err != nil {
			return nil, err
		}
		if b != nil && len(d.batch.Rows) > 0 {
			return &d.batch, nil
		}
	}
	return nil, nil
}

func (d *distinct) usage() (memory, disk int64) { return d.seen.account.Used(), d.seen.spilled }

// levels gives each batch once for each level of totals: with that level first, and with the keys from there on NULL.
type levels struct {
	layout
	input   operator
	node    *plan.Group
	from    *vector.Batch
	level   int
	numbers *vector.Vector
	nulls   []*vector.Vector
	batch   vector.Batch
}

func newLevels(input operator, n *plan.Group) *levels {
	l := &levels{layout: layout{frame: input.output().frame, columns: slices.Concat([]*plan.Column{n.Level}, input.output().columns)}, input: input, node: n}
	l.numbers, l.nulls = vector.New(l.typeOf(types.Int64)), vector.NewEach(l.typesOf(n.Keys))
	return l
}

func (l *levels) open() error {
	l.level = 0
	return l.input.open()
}

func (l *levels) close() { l.input.close() }

func (l *levels) split(parts int) ([]operator, error) {
	return splitWith(l.input, parts, nil, func(part operator) operator { return newLevels(part, l.node) })
}

func (l *levels) next() (_ *vector.Batch, err error) {
	keys := l.node.Keys
	if l.level--; l.level < 0 {
		if l.from, err = l.input.next(); l.from == nil {
			return nil, err
		}
		l.level, l.batch = len(keys), vector.Batch{Columns: append(append(l.batch.Columns[:0], l.numbers), l.from.Columns...), Len: l.from.Len, Rows: l.from.Rows}
	} else if key := keys[l.level]; !plan.SetOf(keys[:l.level]...).Contains(key.ID) {
		nulls := l.nulls[l.level]
		nulls.Reset(l.batch.Len)
		for _, row := range l.batch.Rows {
			nulls.SetNull(int(row))
		}
		l.batch.Columns[l.place(key.ID)] = nulls
	}
	l.numbers.Reset(l.batch.Len)
	for _, row := range l.batch.Rows {
		l.numbers.SetInt(int(row), int64(l.level))
	}
	return &l.batch, nil
}
