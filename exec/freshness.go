package exec

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/store"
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

var mentionsViews = regexp.MustCompile("(?i)sys`?\\.|processlist")

// followGrants takes the statement's snapshot. Looking for a runaway must not have to wait for one.
func (st *Statement) followGrants(stmt *parse.Statement) error {
	if st.session.engine.Nodes.Alone() {
		return nil
	}
	var ctx context.Context = st.ctx
	if st.effect == parse.Reads && (mentionsViews.MatchString(truncate(stmt.Text, 1000)) || strings.EqualFold(st.session.GetCurrentDatabase(), SystemSchema)) {
		ctx = store.WithPriority(ctx)
	}
	_, err := st.access.Schema(ctx)
	return err
}
