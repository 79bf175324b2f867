package inproc

import (
	"context"
	"database/sql/driver"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec"
)

// statement is text to run, which may have been prepared.
type statement struct {
	conn     *Conn
	text     string
	prepared *exec.Prepared
}

// Prepare parses a statement.
func (c *Conn) Prepare(text string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), text)
}

// PrepareContext parses a statement.
func (c *Conn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	s := &statement{conn: c, text: text}
	err := c.use(ctx, func(ctx context.Context) (err error) {
		s.prepared, err = c.session.Prepare(ctx, text)
		return err
	})
	return s, err
}

// ExecContext runs a statement, or without arguments a script, and drops its rows.
func (c *Conn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	return (&statement{conn: c, text: text}).ExecContext(ctx, args)
}

// QueryContext runs a statement, or without arguments a script, and streams its results.
func (c *Conn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	return (&statement{conn: c, text: text}).QueryContext(ctx, args)
}

func (s *statement) run(ctx context.Context, args []driver.NamedValue, sink exec.Sink) error {
	return s.conn.use(ctx, func(ctx context.Context) (err error) {
		session, prepared := s.conn.session, s.prepared
		if prepared == nil && len(args) == 0 {
			return session.RunScript(ctx, s.text, sink)
		}
		if prepared == nil {
			if prepared, err = session.Prepare(ctx, s.text); err != nil {
				return err
			}
		}
		literals := make([]sql.Expression, len(args))
		for i, arg := range args {
			literals[i] = literal(arg.Value)
		}
		return prepared.Execute(ctx, literals, sink)
	})
}

func (s *statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	var counts counter
	return &counts, s.run(ctx, args, &counts)
}

func (s *statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return stream(ctx, func(ctx context.Context, sink exec.Sink) error { return s.run(ctx, args, sink) })
}

func (s *statement) NumInput() int { return s.prepared.Params }
func (s *statement) Close() error  { return nil }

// database/sql calls only the forms with a context.

func (s *statement) Exec([]driver.Value) (driver.Result, error) { return nil, driver.ErrSkip }
func (s *statement) Query([]driver.Value) (driver.Rows, error)  { return nil, driver.ErrSkip }

// counter is a sink that keeps only the last result's counts.
type counter struct{ exec.Collector }

func (c *counter) Row(*sql.Context, sql.Row) error { return nil }
func (c *counter) LastInsertId() (int64, error)    { return int64(c.Result.InsertID), nil }
func (c *counter) RowsAffected() (int64, error)    { return int64(c.Result.RowsAffected), nil }
