package console

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"strconv"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/server/rest"
	syntax "github.com/cqsql/cqsql/sql"
)

// order names a continuous query to act on, and for a refresh, the bounds if there are any.
type order struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
	From   string `json:"from"`
	To     string `json:"to"`
}

func (o order) quotedName() string { return syntax.Name{Schema: o.Schema, Name: o.Name}.String() }

type action func(context.Context, *sql.Conn, order) error

func pause(ctx context.Context, db *sql.Conn, o order) error {
	_, err := db.ExecContext(ctx, "ALTER CQ "+o.quotedName()+" PAUSE")
	return err
}

func resume(ctx context.Context, db *sql.Conn, o order) error {
	_, err := db.ExecContext(ctx, "ALTER CQ "+o.quotedName()+" RESUME")
	return err
}

func refresh(ctx context.Context, db *sql.Conn, o order) error {
	text := "REFRESH CQ " + o.quotedName()
	if isNumber(o.From) || isNumber(o.To) { // which SQL takes for milliseconds since 1970
		return sqlerr.New(sqlerr.WrongArguments, "Write a date with dashes, as in 2026-01-31.")
	}
	var bounds []any
	if o.From != "" {
		text, bounds = text+" FROM ?", append(bounds, o.From)
	}
	if o.To != "" {
		text, bounds = text+" TO ?", append(bounds, o.To)
	}
	if _, err := db.ExecContext(ctx, text+" NO WAIT", bounds...); err != nil {
		return err
	}
	var level, warning string
	var code sqlerr.Code
	switch err := db.QueryRowContext(ctx, "SHOW WARNINGS").Scan(&level, &code, &warning); {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return err
	}
	return sqlerr.New(code, "%s", warning) // there is nothing to refresh
}

func isNumber(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil
}

// inSession runs SQL as the viewer, whose privileges so apply as they do to any client.
func (c *Console) inSession(ctx context.Context, viewer account.Viewer, use func(*sql.Conn) error) error {
	pool := sql.OpenDB(c.clients.Connector(viewer.Account, ""))
	defer pool.Close()
	db, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	return use(db)
}

// statusOf has the errors that are the caller's to mend.
var statusOf = map[sqlerr.Code]int{
	sqlerr.DatabaseAccessDenied: http.StatusForbidden,
	sqlerr.NoSuchQuery:          http.StatusNotFound,
	sqlerr.WrongArguments:       http.StatusBadRequest,
	sqlerr.Syntax:               http.StatusBadRequest,
}

func (c *Console) act(do action) rest.ViewerHandler {
	return func(w http.ResponseWriter, r *http.Request, viewer account.Viewer) {
		o, err := readBody[order](w, r)
		if err == nil {
			err = c.inSession(r.Context(), viewer, func(db *sql.Conn) error { return do(r.Context(), db, o) })
		}
		if err == nil {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		if status, ok := statusOf[sqlerr.From(err).Code]; ok {
			err = &rest.Refusal{Status: status, Detail: err.Error()}
		}
		rest.Fail(w, err)
	}
}
