package datafile

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
)

// Records gives the arguments of a load's INSERT.
type Records struct {
	*recordIter
	ctx     *sql.Context
	batches chan batch // nil unless it reads ahead
	stop    chan struct{}
	current batch
}

// batch is some records, their warnings, and the error that follows them, if any.
type batch struct {
	values   []coltype.Value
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
		r.batches = make(chan batch, 1)
		go r.readAhead()
	}
	return r, nil
}

func (r *Records) readAhead() {
	defer close(r.batches)
	for b := (batch{}); b.err == nil; {
		b = r.readBatch()
		select {
		case r.batches <- b:
		case <-r.stop:
			return
		}
	}
}

func (r *Records) readBatch() (b batch) {
	const mostValues, mostBytes = 4096, 256 << 10
	defer func() {
		if cause := recover(); cause != nil {
			b.err = fmt.Errorf("reading the file panicked: %v", cause)
		}
	}()
	ctx := function.WithWarnings(r.ctx, func(warning *sql.Warning) { b.warnings = append(b.warnings, warning) })
	b.values = make([]coltype.Value, 0, mostValues+len(r.targets))
	for bytes := 0; len(b.values) < mostValues && bytes < mostBytes; {
		if b.values, b.err = r.next(ctx, b.values); b.err != nil {
			break
		}
		for _, field := range r.reader.fields {
			bytes += len(field.Text)
		}
		b.lines = append(b.lines, r.reader.Line())
	}
	return b
}

// Next sets the variables of a record and returns the values of its columns, or io.EOF.
func (r *Records) Next() (_ []coltype.Value, err error) {
	b := &r.current
	for len(b.lines) == 0 {
		switch {
		case b.err != nil:
			r.Storing = 0
			return nil, b.err
		case r.batches == nil:
			*b = r.readBatch()
		default:
			*b = <-r.batches
		}
		for _, warning := range b.warnings {
			r.ctx.Session.Warn(warning)
		}
	}
	values := b.values[:0]
	for i, t := range r.targets {
		if t.column != nil {
			values = append(values, b.values[i])
		} else if err == nil {
			err = r.ctx.SetUserVariable(r.ctx, t.variable, b.values[i], types.LongText)
		}
	}
	r.Storing, b.lines, b.values = b.lines[0], b.lines[1:], b.values[len(r.targets):]
	return values, err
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
