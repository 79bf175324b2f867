package cqsql

import (
	"context"
	"database/sql"
	"errors"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// DB returns a pool of in-process connections as root, in a database unless
// that is empty. Each connection is a session like any client's.
//
// Arguments are written ?. A time.Time is an instant, and dates and times come
// back in the session's zone. A DECIMAL comes back as a string. Text without
// arguments may hold several statements. Cancelling a statement's context kills it.
func (e *Engine) DB(database string) *sql.DB {
	return sql.OpenDB(e.clients.Connector(account.Root, database))
}

// Exec runs a statement, or a script, in a session of its own with no current database.
func (e *Engine) Exec(ctx context.Context, text string, args ...any) (sql.Result, error) {
	db := e.DB("")
	result, err := db.ExecContext(ctx, text, args...)
	return result, errors.Join(err, db.Close())
}

// ErrorNumber returns MySQL's number for the error of a statement, such as 1062
// for a duplicate key or 1317 for a kill. It returns 0 for any other error.
func ErrorNumber(err error) int {
	if numbered, ok := errors.AsType[*sqlerr.Error](err); ok {
		return int(numbered.Code)
	}
	return 0
}
