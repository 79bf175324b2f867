package datafile

import (
	"context"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Records gives the arguments of a load's INSERT.
type Records struct {
	*recordIter
	ctx     *sql.Context
	batches chan batch // nil unless it reads ahead
	stop    chan struct{}
	current batch
	// Layout, if it is set, is that of the rows which Next may give. They have a cell for each argument.
	Layout *codec.Layout
}

// encoder is the room of the core that reads ahead. It shares no cache line with what the other core writes.
type encoder struct {
	layout  *codec.Layout
	targets []target
	cells   []codec.Cell
	row     []byte
}

func (r *Records) newEncoder() encoder {
	const apart = 1 << 10
	return encoder{r.Layout, r.targets, make([]codec.Cell, len(r.targets), len(r.targets)+apart), make([]byte, 0, apart)}
}

// batch is some records, their warnings, and the error that follows them, if any.
type batch struct {
	values   []coltype.Value
	rows     []byte // of the records that are not among those, each after its length; for the others that is 0
	lines    []int64
	warnings []*sql.Warning
	err      error
}

// Records opens the file. Unless the session's settings may change meanwhile, another core can read and convert it ahead.
func (l *Load) Records(ctx *sql.Context, ahead bool) (*Records, error) {
	iter, err := l.begin(ctx)
	if err != nil {
		return nil, err
	}
	r := &Records{recordIter: iter, ctx: ctx, stop: make(chan struct{})}
	if ahead {
		r.Layout, r.batches = l.layout(), make(chan batch, 1)
		go r.readAhead()
	}
	return r, nil
}

func (r *Records) readAhead() {
	defer close(r.batches)
	for b, e := (batch{}), r.newEncoder(); b.err == nil; {
		b = r.readBatch(&e)
		select {
		case r.batches <- b:
		case <-r.stop:
			return
		}
	}
}

func (r *Records) readBatch(e *encoder) (b batch) {
	const mostValues, mostBytes = 4096, 128 << 10
	defer func() {
		if cause := recover(); cause != nil {
			b.err = fmt.Errorf("reading the file panicked: %v", cause)
		}
	}()
	ctx := function.WithWarnings(r.ctx, func(warning *sql.Warning) { b.warnings = append(b.warnings, warning) })
	zone := wallclock.ZoneOf(ctx)
	records, reader := r.recordIter, r.reader
	b.rows, b.lines = make([]byte, 0, 2*mostBytes), make([]int64, 0, mostValues)
	for bytes := 0; len(b.values) < mostValues && bytes < mostBytes && b.err == nil; {
		var fields []Field
		if fields, b.err = records.next(ctx); b.err != nil {
			break
		}
		if b.rows = codec.AppendField(b.rows, e.encode(ctx, fields, zone)); len(e.row) == 0 {
			if b.values, b.err = records.convert(ctx, b.values, fields); b.err != nil {
				break
			}
		}
		for _, field := range fields {
			bytes += 1 + len(field.Text)
		}
		b.lines = append(b.lines, reader.Line())
	}
	return b
}

// layout returns nil unless each field is just the value of a column.
func (l *Load) layout() *codec.Layout {
	var forms []codec.Form
	for _, t := range l.targets {
		if t.column == nil || l.sets || l.charset != sql.CharacterSet_utf8mb4 && l.charset != sql.CharacterSet_binary {
			return nil
		}
		forms = append(forms, t.column.stored.Form)
	}
	return codec.NewLayout(l.layoutNumber, forms)
}

// encode returns a record as a row of the layout, or nothing. That spares the values of its fields, and converting those again.
func (e *encoder) encode(ctx context.Context, fields []Field, zone *wallclock.Zone) []byte {
	e.row = e.row[:0]
	ok := e.layout != nil && len(fields) == len(e.cells)
	for i := 0; i < len(fields) && ok; i++ {
		if e.cells[i].Null = fields[i].Null; !fields[i].Null {
			e.cells[i], ok = e.targets[i].column.cell(ctx, fields[i].Text, zone)
		}
	}
	if ok {
		e.row = e.layout.Encode(e.row, e.cells)
	}
	return e.row
}

// Next sets the variables of a record and returns the values of its columns, or else a row of the Layout, or io.EOF.
func (r *Records) Next() (_ []coltype.Value, row []byte, err error) {
	b := &r.current
	for len(b.lines) == 0 {
		switch {
		case b.err != nil:
			r.Storing = 0
			return nil, nil, b.err
		case r.batches == nil:
			*b = r.readBatch(&encoder{})
		default:
			*b = <-r.batches
		}
		for _, warning := range b.warnings {
			r.ctx.Session.Warn(warning)
		}
	}
	in := codec.NewDecoder(b.rows)
	if r.Storing, b.lines, row, b.rows = b.lines[0], b.lines[1:], in.Field(), in.Rest(); len(row) > 0 {
		return nil, row, nil
	}
	values := b.values[:0]
	for i, t := range r.targets {
		if t.column != nil {
			values = append(values, b.values[i])
		} else if err == nil {
			err = r.ctx.SetUserVariable(r.ctx, t.variable, b.values[i], types.LongText)
		}
	}
	b.values = b.values[len(r.targets):]
	return values, nil, err
}

// Close stops the reading, and closes the file.
func (r *Records) Close() error {
	close(r.stop)
	for more := r.batches != nil; more; {
		_, more = <-r.batches
	}
	return r.file.Close()
}

// ReadyVariables makes those of the load texts, which its SET must know before it is bound.
func (l *Load) ReadyVariables(ctx *sql.Context) (err error) {
	for _, t := range l.targets {
		if t.column == nil && err == nil {
			err = ctx.SetUserVariable(ctx, t.variable, nil, types.LongText)
		}
	}
	return err
}
