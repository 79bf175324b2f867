// Package run carries out plans, on batches of rows. It serves the server and is not a supported API.
//
// Each step is an operator. Common expressions are kernels, which go through a column at a time; any other is
// evaluated row by row on the statement's registers. A large scan is split among the cores together with the
// filters, computations and probes above it. Whatever holds rows counts them, and spills once memory is short.
package run

import (
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Program runs one statement, any number of times in turn, for one session.
type Program struct {
	*plan.Statement
	main       frame
	root       operator
	zone       *wallclock.Zone
	subqueries map[*plan.Query]*subquery
	workings   map[*plan.Recursive]*recursive
	links      map[*plan.Scan]*scanLink
	measures   map[plan.Node]*measure // nil unless it is analyzed

	// Found is, after a query with SQL_CALC_FOUND_ROWS and a LIMIT, how many rows it has without that.
	Found *int64

	// These are of one run.
	access *catalog.Access
	heavy  atomic.Bool // its operators have grown too large to keep
	number int
	stored map[*plan.Query]*vector.Spool
	kept   []func() // let go of what is kept from one opening of an operator to the next
}

// frame is what the operators of one goroutine share.
type frame struct {
	*Program
	ctx       *sql.Context
	registers sql.Row
	halted    *atomic.Bool // set once the work of its goroutine is of no more use
}

// New returns the program of an optimized statement, for a session in that zone.
func New(s *plan.Statement, zone *wallclock.Zone) *Program {
	p := &Program{Statement: s, zone: zone}
	p.main = frame{Program: p, registers: make(sql.Row, s.Registers), halted: new(atomic.Bool)}
	return p
}

func (p *Program) begin(ctx *sql.Context, access *catalog.Access, args []vector.Value) {
	p.access, p.main.ctx, p.main.registers[0] = access, ctx, (*runner)(p)
	p.number++
	p.setParameters(args)
	if p.root == nil {
		p.root = p.main.exactly(p.Query.Root, p.Query.Columns)
	}
}

func (p *Program) setParameters(args []vector.Value) {
	for i, parameter := range p.Parameters {
		p.main.registers[parameter.ID] = args[i]
	}
}

// end also follows a panic.
func (p *Program) end() {
	if p.root != nil {
		p.root.close()
	}
	for _, s := range p.subqueries {
		s.forget()
	}
	for _, release := range p.kept {
		release()
	}
	for _, rows := range p.stored {
		rows.Close()
	}
	if clear(p.main.registers); p.heavy.Swap(false) {
		p.root, p.subqueries, p.workings = nil, nil, nil
	}
	p.access, p.main.ctx, p.stored, p.kept = nil, nil, nil, nil
}

// Read runs a query with a value for each parameter, and shows visit its rows, which it may keep.
func (p *Program) Read(ctx *sql.Context, access *catalog.Access, args []vector.Value, visit func(sql.Row) error) error {
	defer p.end()
	p.begin(ctx, access, args)
	return drain(p.root, func(b *vector.Batch) error {
		values := make(sql.Row, len(b.Rows)*len(b.Columns))
		for _, at := range b.Rows {
			row := values[:len(b.Columns):len(b.Columns)]
			for c, column := range b.Columns {
				row[c] = column.Value(int(at))
			}
			if values = values[len(row):]; ctx.Err() != nil {
				return ctx.Err()
			}
			if err := visit(row); err != nil {
				return err
			}
			if len(b.Rows) > 1 && budget.RowSize(row) > budget.Large { // those that follow would keep it alive
				values = make(sql.Row, len(values))
			}
		}
		return nil
	})
}

// ReadBatches is Read for a query without parameters, whose rows are wanted by column.
func (p *Program) ReadBatches(ctx *sql.Context, access *catalog.Access, visit func(*vector.Batch) error) error {
	defer p.end()
	p.begin(ctx, access, nil)
	return drain(p.root, visit)
}

func (p *Program) typeOf(t sql.Type) *vector.Type { return vector.TypeOf(t, p.zone) }

func (p *Program) typesOf(columns []*plan.Column) []*vector.Type {
	types := make([]*vector.Type, len(columns))
	for i, c := range columns {
		types[i] = p.typeOf(c.SQL)
	}
	return types
}

// newBatch returns one that owns its columns.
func (p *Program) newBatch(columns []*plan.Column) vector.Batch {
	return vector.Batch{Columns: vector.NewEach(p.typesOf(columns))}
}

// pace is how many rows a step gives next.
type pace struct{ first, rows, most int }

// paceOf begins slowly if the rows may not all be needed. A read that locks then takes none ahead.
func (p *Program) paceOf(step *plan.Step) pace {
	switch {
	case p.Stepwise, step.Lazy && p.Locks:
		return pace{1, 1, 1}
	case step.Lazy:
		return pace{2, 2, vector.BatchRows}
	}
	return pace{vector.BatchRows, vector.BatchRows, vector.BatchRows}
}

func (p *pace) reset() { p.rows = p.first }

func (p *pace) next() int {
	rows := p.rows
	p.rows = min(4*rows, p.most)
	return rows
}

// weigh notes the bytes of a batch.
func (p *Program) weigh(size int64) {
	const light = 32 << 10
	if size > light && !p.heavy.Load() {
		p.heavy.Store(true)
	}
}

// IsRunning reports whether a run has begun and not ended.
func (p *Program) IsRunning() bool { return p.access != nil }
