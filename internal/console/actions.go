package console

import (
	"context"
	"database/sql"
	"net/http"

	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/rest"
	"github.com/cqsql/cqsql/internal/sqlerr"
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

type action func(context.Context, *sql.DB, order) error

func pause(ctx context.Context, db *sql.DB, o order) error {
	_, err := db.ExecContext(ctx, "ALTER CQ "+o.quotedName()+" PAUSE")
	return err
}

func resume(ctx context.Context, db *sql.DB, o order) error {
	_, err := db.ExecContext(ctx, "ALTER CQ "+o.quotedName()+" RESUME")
	return err
}

func refresh(ctx context.Context, db *sql.DB, o order) error {
	text := "REFRESH CQ " + o.quotedName()
	var bounds []any
	if o.From != "" {
		text, bounds = text+" FROM ?", append(bounds, o.From)
	}
	if o.To != "" {
		text, bounds = text+" TO ?", append(bounds, o.To)
	}
	_, err := db.ExecContext(ctx, text+" NO WAIT", bounds...)
	return err
}

// connect returns a pool that runs SQL as the viewer, whose privileges so apply as they do to any client.
func (c *Console) connect(viewer exec.Viewer) *sql.DB {
	return sql.OpenDB(c.clients.Connector(viewer.Account, ""))
}

// statusOf has the errors that are the caller's to mend.
var statusOf = map[sqlerr.Code]int{
	sqlerr.DatabaseAccessDenied: http.StatusForbidden,
	sqlerr.NoSuchQuery:          http.StatusNotFound,
	sqlerr.WrongArguments:       http.StatusBadRequest,
	sqlerr.Syntax:               http.StatusBadRequest,
}

func (c *Console) act(do action) rest.ViewerHandler {
	return func(w http.ResponseWriter, r *http.Request, viewer exec.Viewer) {
		o, err := readBody[order](w, r)
		if err == nil {
			db := c.connect(viewer)
			defer db.Close()
			err = do(r.Context(), db, o)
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
