package plan

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/rollup"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Renewal says that a statement brings some time of a summary up to date.
type Renewal struct {
	Summary *rollup.Summary
	Within  []wallclock.Span
}

// Summarize takes a bound query whose first key is a TIME_BUCKET. It makes that give, in order of those, the bucket, the other keys, and what
// each aggregate saves, the first of which is COUNT(*). It returns nil, and the query is of no use, if that reads more than one table.
func Summarize(ctx *sql.Context, s *Statement) (*rollup.Definition, error) {
	var a *aggregation
	for n := s.Query.Root; a == nil && len(Inputs(n)) == 1; n = Inputs(n)[0] {
		if group, ok := n.(*Group); ok {
			if a = aggregationOf(ctx, group); a == nil {
				return nil, nil
			}
		}
	}
	if a == nil {
		return nil, nil
	}
	d := &rollup.Definition{Time: a.scan.Table.Columns[a.scan.positionOf(function.BucketedBy(a.keys[0]))].ID}
	for _, condition := range a.conditions {
		d.Filter = append(d.Filter, a.fingerprint(condition))
	}
	m := &summarizer{Statement: s, ctx: ctx, group: &Group{Saves: true}, inputs: &Compute{Input: Filtered(a.scan, a.conditions)}}
	err := m.addKey(a.keys[0])
	for _, key := range a.keys[1:] {
		if d.Keys, err = append(d.Keys, a.fingerprint(key)), cmp.Or(err, m.addKey(key)); types.IsJSON(key.Type(ctx)) {
			return nil, nil
		}
	}
	count, countErr := aggregate.Bind(ctx, "COUNT")
	d.States = []string{aggregate.CountFamily + "()"}
	m.addState(count, nil)
	for i, call := range a.Aggregates {
		if state := a.stateOf(i, call.Family); state != "" && !slices.Contains(d.States, state) {
			d.States = append(d.States, state)
			m.addState(call.Function, a.arguments[i])
		}
	}
	if err = cmp.Or(err, countErr); err != nil || slices.Contains(d.Filter, "") || slices.Contains(d.Keys, "") {
		return nil, err
	}
	m.group.Input = m.inputs
	s.Query = NewQuery(0, &Sort{Input: m.group, Order: []Order{{Column: m.group.Keys[0]}}}, Visible(m.group))
	return d, nil
}

type summarizer struct {
	*Statement
	ctx    *sql.Context
	group  *Group
	inputs *Compute
}

func (m *summarizer) newColumn(name string, t sql.Type) *Column {
	m.Registers++
	return &Column{ID: m.Registers - 1, Name: name, SQL: t, Nullable: true}
}

func (m *summarizer) input(e sql.Expression) *Column {
	c := m.newColumn(e.String(), e.Type(m.ctx))
	m.inputs.Columns, m.inputs.Values = append(m.inputs.Columns, c), append(m.inputs.Values, e)
	return c
}

// addKey keeps apart the texts that a collation takes as equal, as a reader may tell them apart.
func (m *summarizer) addKey(e sql.Expression) (err error) {
	if t := e.Type(m.ctx); types.IsText(t) && coltype.CollatorOf(t) != nil {
		if e, err = function.Convert(m.ctx, e, types.CreateLongText(sql.Collation_utf8mb4_0900_bin)); err != nil {
			return err
		}
	}
	m.group.Keys = append(m.group.Keys, m.input(e))
	return nil
}

func (m *summarizer) addState(f *aggregate.Function, arguments []sql.Expression) {
	call := Aggregate{Function: f, Column: m.newColumn(f.Name, types.LongBlob)}
	for _, e := range arguments {
		call.Inputs = append(call.Inputs, m.input(e))
	}
	m.group.Aggregates = append(m.group.Aggregates, call)
}
