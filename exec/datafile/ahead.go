package datafile

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// IsPlain reports whether each field goes to a column as it is.
func (l *Load) IsPlain() bool { return !l.computes && len(l.Fields) == len(l.targets) }

// Records gives the values of a plain load. It reads and converts them ahead, on another core,
// and may raise warnings as it does, so the statement must raise none of its own until Close.
type Records struct {
	load    *Load
	ctx     *sql.Context
	iter    sql.RowIter
	batches chan batch
	stop    chan struct{}
	current batch
}

// batch is some records, and the error that follows them, if any.
type batch struct {
	values []coltype.Value
	lines  []int64
	err    error
}

// Records opens the file.
func (l *Load) Records(ctx *sql.Context) (*Records, error) {
	iter, err := l.begin()
	if err != nil {
		return nil, err
	}
	r := &Records{load: l, ctx: ctx, iter: iter, batches: make(chan batch, 1), stop: make(chan struct{})}
	go r.readAhead()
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
	b.values = make([]coltype.Value, 0, mostValues+len(r.load.targets))
	for bytes := 0; len(b.values) < mostValues && bytes < mostBytes; {
		if _, b.err = r.iter.Next(r.ctx); b.err != nil {
			break
		}
		for i, t := range r.load.targets {
			b.values, bytes = append(b.values, t.column.value), bytes+len(r.load.reader.fields[i].Text)
		}
		b.lines = append(b.lines, r.load.reader.Line())
	}
	return b
}

// Next returns a record's values, or io.EOF.
func (r *Records) Next() (values []coltype.Value, _ error) {
	b, width := &r.current, len(r.load.targets)
	for len(b.lines) == 0 {
		if b.err != nil {
			r.load.storing = 0
			return nil, b.err
		}
		*b = <-r.batches
	}
	values, b.values = b.values[:width], b.values[width:]
	r.load.storing, b.lines = b.lines[0], b.lines[1:]
	return values, nil
}

// Close stops the reading, and closes the file.
func (r *Records) Close() error {
	close(r.stop)
	for range r.batches {
		continue
	}
	return r.iter.Close(r.ctx)
}
