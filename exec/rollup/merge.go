package rollup

import (
	"context"
	"io"
	"slices"
	"unsafe"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/operator"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/wallclock"
)

const (
	groupOverhead = 160 // a map entry, a struct and slice headers
	stateSize     = int(unsafe.Sizeof(state{}))
)

// groups are the groups of the result.
type groups struct {
	*query
	zone     *wallclock.Zone
	budget   *budget.Budget
	reserved int64
	keyer    *operator.Keyer
	values   sql.Row // the last row decoded
	byKey    map[string]*group
	all      []*group
}

type group struct {
	seen     [3]int // where its first row is: the part, the batch, and the place in that
	firstRow []byte
	states   []state
}

func newGroups(ctx *sql.Context, q *query) *groups {
	return &groups{
		query: q, zone: wallclock.ZoneOf(ctx), budget: budget.Of(ctx), keyer: operator.NewKeyer(ctx, q.keys),
		values: make(sql.Row, q.width), byKey: map[string]*group{},
	}
}

func (g *groups) merge(ctx *sql.Context, fine *fineGroups) error {
	for i, row := range fine.firstRows {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		into, err := g.groupOf(ctx, row, [3]int{fine.part, fine.batch, i})
		if err != nil {
			return err
		}
		for m := 0; into != nil && m < len(g.measures); m++ {
			g.measures[m].merge(&into.states[m], &fine.states[i*len(g.measures)+m])
		}
	}
	return nil
}

// groupOf returns the group that a row belongs to, or nil if the filter refuses it.
func (g *groups) groupOf(ctx *sql.Context, row []byte, seen [3]int) (*group, error) {
	if err := g.decode(ctx, row); err != nil {
		return nil, err
	}
	for _, condition := range g.conditions {
		if answer, err := sql.EvaluateCondition(ctx, condition, g.values); err != nil || !sql.IsTrue(answer) {
			return nil, err
		}
	}
	key, err := g.keyer.Key(ctx, g.values)
	if err != nil {
		return nil, err
	}
	found, ok := g.byKey[string(key)]
	if !ok {
		size := int64(groupOverhead + len(key) + len(row) + len(g.measures)*stateSize)
		if err := g.budget.Reserve(size); err != nil {
			return nil, err
		}
		g.reserved += size
		found = &group{states: make([]state, len(g.measures))}
		g.byKey[string(key)], g.all = found, append(g.all, found)
	}
	if !ok || slices.Compare(seen[:], found.seen[:]) < 0 {
		found.seen, found.firstRow = seen, row
	}
	return found, nil
}

// decode puts the columns that the expressions read in g.values. No row gives NULLs.
func (g *groups) decode(ctx *sql.Context, row []byte) (err error) {
	if row == nil {
		clear(g.values)
		return nil
	}
	for index, c := range g.inputs {
		if g.values[index], err = c.Value(ctx, c.Field.Cell(row), g.zone); err != nil {
			return err
		}
	}
	return nil
}

func (g *groups) release() {
	g.budget.Release(g.reserved)
	g.reserved, g.all = 0, nil
}

// rows returns the result. Without GROUP BY that is one row, even of no input.
func (g *groups) rows() sql.RowIter {
	if len(g.keys) == 0 && len(g.all) == 0 {
		g.all = []*group{{states: make([]state, len(g.measures))}}
	}
	g.byKey = nil
	slices.SortFunc(g.all, func(a, b *group) int { return slices.Compare(a.seen[:], b.seen[:]) })
	return g
}

func (g *groups) Next(ctx *sql.Context) (sql.Row, error) {
	if len(g.all) == 0 {
		return nil, io.EOF
	}
	next := g.all[0]
	g.all[0], g.all = nil, g.all[1:]
	err := context.Cause(ctx)
	if err == nil {
		err = g.decode(ctx, next.firstRow)
	}
	row := make(sql.Row, len(g.outputs))
	for i := 0; i < len(row) && err == nil; i++ {
		if out := g.outputs[i]; out.expression != nil {
			row[i], err = out.expression.Eval(ctx, g.values)
		} else {
			row[i], err = g.measures[out.measure].result(ctx, &next.states[out.measure], g.zone)
		}
	}
	return row, err
}

func (g *groups) Close(*sql.Context) error {
	g.release()
	return nil
}
