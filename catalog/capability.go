package catalog

import (
	"context"
	"strings"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Lacking returns the names of the registered nodes that lack a capability, and guards that hold while that answer does.
type Lacking func(ctx context.Context, from store.Reader, capability string) ([]string, []store.Guard, error)

// require keeps the statement from committing what some node could not read.
func (a *Access) require(ctx context.Context, capability, what string) error {
	view, release, err := a.Statement.Newest(ctx)
	if err != nil {
		return a.Fail(err)
	}
	defer release()
	names, guards, err := a.catalog.lacking(ctx, view.Committed(), capability)
	for _, guard := range guards {
		a.Statement.Expect(guard.Key, guard.Value)
	}
	if err == nil && len(names) > 0 {
		err = sqlerr.New(sqlerr.NotSupported, "%s needs the capability %s, which these nodes lack: %s. Upgrade them, or use a utf8mb4_0900 collation",
			what, capability, strings.Join(names, ", "))
	}
	return a.Fail(err)
}
