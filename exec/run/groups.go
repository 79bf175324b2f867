package run

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/vector"
)

// groups are the keys and the states of one round, or of one part of the input.
type groups struct {
	keyed
	of     *group
	count  int
	states []aggregate.State
	// distincts have, for each aggregate of distinct values, the number of a group and then its arguments.
	distincts []*keyed
	counted   int64 // bytes of the states
	peak      int64
	numbers   *vector.Vector
	args      []*vector.Vector
	chosen    []int32
	whole     [1]int32
}

var firstGroup [vector.BatchRows]int32

func (g *group) newGroups(f *frame) *groups {
	all := &groups{keyed: f.newKeyed(g.types, g.keys), of: g, numbers: vector.New(f.typeOf(types.Int64))}
	all.begin()
	return all
}

func (g *groups) begin() {
	g.states, g.distincts, g.counted = g.states[:0], g.distincts[:0], 0
	for i, a := range g.of.node.Aggregates {
		args := []*vector.Type{g.numbers.Type}
		for _, at := range g.of.arguments[i] {
			args = append(args, g.types[at])
		}
		g.states, g.distincts = append(g.states, a.New(args[1:])), append(g.distincts, nil)
		if a.Distinct > 0 {
			g.distincts[i] = new(g.newKeyed(args, 1+a.Distinct))
		}
	}
	g.resize(int(truth(g.keys == 0)))
}

// holdAll is for groups that are to be merged.
func (g *groups) holdAll() {
	g.maySpill = false
	for _, d := range g.distincts {
		if d != nil {
			d.maySpill = false
		}
	}
}

func (g *groups) resize(count int) {
	g.count = count
	for _, state := range g.states {
		state.Resize(count)
	}
}

func (g *groups) size() int64 {
	size := g.account.Used()
	for _, d := range g.distincts {
		if d != nil {
			size += d.account.Used()
		}
	}
	return size
}

func (g *groups) add(b *vector.Batch) (err error) {
	rows, numbered := b.Rows, vector.Numbered{Numbers: firstGroup[:1], Ends: append(g.whole[:0], int32(len(b.Rows)))}
	if g.keys > 0 {
		if rows, numbered, err = g.assign(b.Columns, b.Rows); err != nil {
			return err
		}
		g.resize(g.index.Len)
	}
	var numbers []int32
	for i := 0; i < len(g.states) && err == nil; i++ {
		g.args = pick(g.args, b.Columns, g.of.arguments[i])
		if byRuns, ok := g.states[i].(aggregate.RunAdder); ok && numbered.Ends != nil && g.distincts[i] == nil && aggregate.ArePlain(g.args, rows) {
			byRuns.AddRuns(g.args, rows, numbered)
			continue
		}
		if numbers == nil {
			numbers = numbered.Each(&g.each)
		}
		if g.distincts[i] == nil {
			err = g.states[i].Add(g.ctx, g.args, rows, numbers)
			continue
		}
		g.numbers.Reset(b.Len)
		clear(g.numbers.Nulls)
		for n, row := range rows {
			g.numbers.Ints[row] = int64(numbers[n])
		}
		g.args = slices.Insert(g.args, 0, g.numbers)
		err = g.addDistinct(i, g.args, rows)
	}
	return cmp.Or(err, g.countStates())
}

func (g *groups) countStates() error {
	var size int64
	for _, state := range g.states {
		size += state.Size()
	}
	more := max(size-g.counted, 0)
	g.counted += more
	err := g.account.Add(more)
	g.peak = max(g.peak, g.size())
	return err
}

func (g *groups) addDistinct(aggregate int, columns []*vector.Vector, rows []int32) error {
	rows, err := g.distincts[aggregate].fresh(columns, rows)
	if err != nil {
		return err
	}
	g.chosen = g.chosen[:0]
	for _, row := range rows {
		g.chosen = append(g.chosen, int32(columns[0].Ints[row]))
	}
	return g.states[aggregate].Add(g.ctx, columns[1:], rows, g.chosen)
}

// inBatches shows visit the rows of a table.
func (f *frame) inBatches(t *vector.Table, visit func(first int, b *vector.Batch) error) error {
	b := vector.Batch{Columns: make([]*vector.Vector, len(t.Columns))}
	for start := 0; start < t.Len; start += b.Len {
		b.Fill(min(vector.BatchRows, t.Len-start))
		for c, column := range t.Columns {
			b.Columns[c] = column.Slice(start, start+b.Len)
		}
		if err := cmp.Or(f.alive(), visit(start, &b)); err != nil {
			return err
		}
	}
	return nil
}

// merge takes in, and closes, groups of later rows. It must come before any spill.
func (g *groups) merge(later *groups) error {
	defer later.close()
	numbers := make([]int32, later.count)
	err := g.inBatches(&later.index.Table, func(first int, b *vector.Batch) error {
		_, size := g.index.Add(numbers[first:first], b.Columns, b.Rows)
		return g.account.Add(size)
	})
	g.resize(max(g.count, g.index.Len))
	for i := 0; i < len(g.states) && err == nil; i++ {
		if g.distincts[i] == nil {
			err = g.states[i].Merge(later.states[i], numbers)
			continue
		}
		err = g.inBatches(&later.distincts[i].index.Table, func(_ int, b *vector.Batch) error {
			for row, number := range b.Columns[0].Ints {
				b.Columns[0].Ints[row] = int64(numbers[number])
			}
			return g.addDistinct(i, b.Columns, b.Rows)
		})
	}
	return cmp.Or(err, g.countStates())
}

// finish takes in the distinct values that have been set aside.
func (g *groups) finish() error {
	for i, d := range g.distincts {
		for d != nil {
			rows, err := d.nextRound()
			if rows != nil {
				err = each(rows, func(b *vector.Batch) error { return cmp.Or(g.addDistinct(i, b.Columns, b.Rows), g.countStates()) })
			}
			if err != nil {
				return err
			}
			if rows == nil {
				break
			}
		}
	}
	return nil
}

// nextRound puts in the place of the groups some of those that have been set aside.
func (g *groups) nextRound() (more bool, err error) {
	rows, err := g.keyed.nextRound()
	if rows == nil {
		return false, err
	}
	g.begin()
	if err = each(rows, g.add); err == nil {
		err = g.finish()
	}
	return err == nil, err
}

// close does nothing to nil.
func (g *groups) close() {
	if g == nil {
		return
	}
	for _, d := range g.distincts {
		if d != nil {
			d.close()
		}
	}
	g.keyed.close()
	g.states = nil
}
