package exec

import (
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Sink takes the results of a request. A result is OK, or Columns and its rows,
// and then End. An error may follow at any point.
type Sink interface {
	Columns(ctx *sql.Context, columns sql.Schema) error
	Row(ctx *sql.Context, row sql.Row) error
	OK(result types.OkResult)
	End(warnings int) error
	// LocalFile streams the client's file for LOAD DATA LOCAL.
	LocalFile(name string) (io.ReadCloser, error)
	// Interrupt ends any wait for the client. It is called from other goroutines.
	Interrupt()
}

// Collector is a Sink that keeps the last result.
type Collector struct {
	Schema sql.Schema
	Rows   []sql.Row
	Result types.OkResult
}

// Columns begins a result with rows.
func (c *Collector) Columns(_ *sql.Context, columns sql.Schema) error {
	*c = Collector{Schema: columns}
	return nil
}

// Row keeps a row.
func (c *Collector) Row(_ *sql.Context, row sql.Row) error {
	c.Rows = append(c.Rows, row)
	return nil
}

// OK keeps a result without rows.
func (c *Collector) OK(result types.OkResult) { *c = Collector{Result: result} }

// End does nothing.
func (c *Collector) End(int) error { return nil }

// LocalFile fails: there is no client to ask.
func (c *Collector) LocalFile(string) (io.ReadCloser, error) {
	return nil, sqlerr.New(sqlerr.LocalFileDisabled, "LOAD DATA LOCAL needs a client connection")
}

// Interrupt does nothing: a Collector never waits.
func (c *Collector) Interrupt() {}

// sendTo repeats the result, all but its End.
func (c *Collector) sendTo(ctx *sql.Context, sink Sink) error {
	if c.Schema == nil {
		sink.OK(c.Result)
		return nil
	}
	if err := sink.Columns(ctx, c.Schema); err != nil {
		return err
	}
	for _, row := range c.Rows {
		if err := sink.Row(ctx, row); err != nil {
			return err
		}
	}
	return nil
}
