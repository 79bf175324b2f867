package plan

import (
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/function"
)

// Costs are in rows read one after another.
const (
	seekCost  = 40
	fetchCost = 25 // of a row by way of a secondary index
	buildCost = 2
	sortCost  = 4
)

// Open returns a table for one mention of it.
func (s Source) Open(access *catalog.Access) (*catalog.Table, error) {
	return access.Mention(s.Table, s.Temporary)
}

// facts are what is known of a table.
type facts struct {
	table   *catalog.Table
	rows    float64
	indexes []*schema.Keys // that plans may use, the primary first
}

// origin is what is known of a column: which of a table's it is, or else how many values it has.
type origin struct {
	scan     *Scan
	distinct float64
}

func (p *planner) factsOf(n *Scan) *facts {
	if known := p.tables[n]; known != nil {
		return known
	}
	f := &facts{rows: 1}
	p.tables[n] = f
	for _, c := range n.Columns {
		p.origins[c.ID] = origin{scan: n}
	}
	var err error
	if f.table, err = n.Open(p.access); !p.ok(err) {
		return f
	}
	f.indexes = slices.DeleteFunc(f.table.Rows().All(), func(k *schema.Keys) bool { return k.Invisible })
	rows, err := f.table.EstimatedRows(p.ctx)
	if p.ok(err) {
		f.rows = max(float64(rows), 1)
	}
	return f
}

// valuesOf returns how many values the first columns of an index have, or 0 if that is not known.
func (p *planner) valuesOf(f *facts, index *schema.Keys, columns int) float64 {
	if index.Unique && columns == len(index.Parts) {
		return f.rows
	}
	values, _ := f.table.Distinct(p.ctx, index.Name, columns)
	return min(float64(values), f.rows)
}

// distinct returns how many values an expression has, or 0 if that is not known.
func (p *planner) distinct(e sql.Expression) (values float64) {
	c, ok := function.Unconverted(e).(*Column)
	if !ok {
		return 0
	}
	from := p.origins[c.ID]
	if from.scan == nil {
		return from.distinct
	}
	f := p.factsOf(from.scan)
	for _, index := range f.indexes {
		if len(index.Parts) > 0 && index.Parts[0].Position == from.scan.positionOf(c) {
			values = max(values, p.valuesOf(f, index, 1))
		}
	}
	return values
}

// selectivity guesses the share of rows for which all of some conditions are true.
func (p *planner) selectivity(conditions ...sql.Expression) float64 {
	const ofEquality, ofRange, ofOthers = 0.1, 0.3, 0.25
	equal := func(e sql.Expression) float64 {
		if values := p.distinct(e); values > 0 {
			return 1 / values
		}
		return ofEquality
	}
	share := 1.0
	for _, e := range conditions {
		switch e := e.(type) {
		case *function.Junction:
			if !e.IsOr {
				share *= p.selectivity(e.Terms...)
				continue
			}
			none := 1.0
			for _, branch := range e.Terms {
				none *= 1 - p.selectivity(branch)
			}
			share *= 1 - none
		case *function.In:
			share *= min(equal(e.X)*float64(len(e.Members)), 0.5)
		case *function.Comparison:
			share *= [...]float64{0, ofRange, min(equal(e.Left), equal(e.Right)), ofRange, ofRange, 1 - ofEquality, ofRange}[e.Operator]
		case *function.Test:
			share *= map[bool]float64{true: ofEquality, false: 1 - ofEquality}[e.IfNull == function.Yes]
		default:
			share *= ofOthers
		}
	}
	return max(share, math.SmallestNonzeroFloat32)
}

// sampled returns the share of a table's rows that pass its filter, from its first rows where those are as good as any.
func (p *planner) sampled(n *Scan) float64 {
	const sampleRows = 500
	f, own := p.factsOf(n), SetOf(n.Columns...)
	var ordered ColumnSet // columns that grow along the table
	for at, c := range n.Columns {
		if parts := f.indexes[0].Parts; f.rows > sampleRows && (types.IsTime(c.SQL) || len(parts) > 0 && parts[0].Position == at) {
			ordered.Add(c.ID)
		}
	}
	tried, guessed := split(n.Filter, func(e sql.Expression) bool {
		return IsShareable(e) && Reads(e).SubsetOf(own) && !Reads(e).Intersects(ordered) && !slices.ContainsFunc(e.Children(), func(e sql.Expression) bool { return p.distinct(e) > sampleRows })
	})
	if len(tried) == 0 {
		return p.selectivity(guessed...)
	}
	p.Fleeting = true
	columns, quiet := Among(n.Columns, Reads(tried...)), function.Quiet(p.ctx)
	condition, rows, passed := function.And(tried...), 0.0, 0.0
	p.ok(f.table.Peek(p.ctx, sampleRows, func(row []byte) {
		for _, c := range columns {
			at := n.positionOf(c)
			p.registers[c.ID], _ = f.table.Rows().Types[at].Value(quiet, f.table.Rows().Layout.Field(at).Cell(row), p.access.Zone)
		}
		if holds, _, _ := function.Truth(quiet, condition, p.registers); holds { // an error is for the statement to meet
			passed++
		}
		rows++
	}))
	return (passed + 0.5) / (rows + 0.5) * p.selectivity(guessed...)
}

// count returns the value that a constant has now.
func (p *planner) count(e sql.Expression) float64 {
	v, err := e.Eval(p.ctx, p.registers)
	p.ok(err)
	n, _ := coltype.AsInt64(v)
	return float64(n)
}
