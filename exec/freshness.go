package exec

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// A node learns of another's GRANT by reading the schema, so in a cluster each statement does that first.

// followGrants is for a statement that may need no snapshot of its own. One that only
// reads, as KILL does, goes on with the grants that it has if the store is away.
func (q *query) followGrants(effect parse.Effect) error {
	e := q.session.engine
	if e.Nodes.Alone() {
		return nil
	}
	if effect != parse.Reads {
		_, err := e.Catalog.Schema(q)
		return err
	}
	ctx, cancel := context.WithTimeout(q, time.Second)
	defer cancel()
	_, _ = e.Catalog.Schema(ctx)
	return nil
}

// followGrants takes the statement's snapshot.
func (st *Statement) followGrants() (err error) {
	if !st.session.engine.Nodes.Alone() {
		_, err = st.access.Schema(st.ctx)
	}
	return err
}

var mentionsViews = regexp.MustCompile("(?i)sys`?\\.|processlist")

// need ranks a statement's claim on a snapshot. Looking for a runaway must not have to wait for one.
func (q *query) need(effect parse.Effect) store.Need {
	switch s := q.session; {
	case effect != parse.Reads || s.engine.Nodes.Alone():
		return store.Ordinary
	case mentionsViews.MatchString(truncate(q.text, 1000)) || strings.EqualFold(s.GetCurrentDatabase(), account.SystemSchema):
		return store.Urgent
	}
	return store.Reading
}
