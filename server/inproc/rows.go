package inproc

import (
	"context"
	"database/sql/driver"
	"io"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec"
)

// event is the start of a result, or else one of its rows.
type event struct {
	columns []string
	row     []driver.Value
}

// rows hands a running statement's results to the goroutine that reads them.
type rows struct {
	exec.Collector // for what a sink need not pass on
	events         chan event
	abandoned      chan struct{} // closed when the reader wants no more
	cancel         context.CancelFunc
	err            error // set before events is closed

	columns []string
	next    *event // the start of the following result, once it has been met
}

var _ driver.RowsNextResultSet = (*rows)(nil)

// stream starts run, and returns once it has begun its first result with rows, or has ended.
func stream(ctx context.Context, run func(context.Context, exec.Sink) error) (driver.Rows, error) {
	const rowsAhead = 64
	r := &rows{events: make(chan event, rowsAhead), abandoned: make(chan struct{})}
	ctx, r.cancel = context.WithCancel(ctx)
	go func() {
		defer close(r.events)
		r.err = run(ctx, (*rowSink)(r))
	}()
	first, ok := <-r.events
	if !ok && r.err != nil {
		r.cancel()
		return nil, r.err
	}
	r.columns = first.columns
	return r, nil
}

func (r *rows) Columns() []string { return r.columns }

func (r *rows) Next(into []driver.Value) error {
	if r.next != nil {
		return io.EOF
	}
	e, ok := <-r.events
	switch {
	case !ok && r.err != nil:
		return r.err
	case !ok:
		return io.EOF
	case e.row == nil:
		r.next = &e
		return io.EOF
	}
	copy(into, e.row)
	return nil
}

func (r *rows) HasNextResultSet() bool { return r.next != nil }

func (r *rows) NextResultSet() error {
	var err error
	for err == nil {
		err = r.Next(nil)
	}
	if r.next == nil {
		return err
	}
	r.columns, r.next = r.next.columns, nil
	return nil
}

// Close lets the statement run to its end, as one that is sent over a network
// does, for a script may have more to do. Cancelling its context stops it.
func (r *rows) Close() error {
	close(r.abandoned)
	for range r.events {
		continue
	}
	r.cancel()
	return r.err
}

// rowSink is rows as the statement sees it.
type rowSink rows

func (s *rowSink) Columns(ctx *sql.Context, schema sql.Schema) error {
	s.Schema = schema
	names := make([]string, len(schema))
	for i, column := range schema {
		names[i] = column.Name
	}
	return s.send(ctx, event{columns: names})
}

func (s *rowSink) Row(ctx *sql.Context, row sql.Row) (err error) {
	values := make([]driver.Value, len(s.Schema))
	for i, column := range s.Schema {
		if values[i], err = goValue(ctx, column.Type, row[i]); err != nil {
			return err
		}
	}
	return s.send(ctx, event{row: values})
}

func (s *rowSink) send(ctx context.Context, e event) error {
	select {
	case s.events <- e:
	case <-s.abandoned:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}
