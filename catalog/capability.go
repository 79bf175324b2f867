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
	names, err := a.lacking(ctx, capability)
	if err == nil && names != "" {
		err = sqlerr.New(sqlerr.NotSupported, "%s needs the capability %s, which these nodes lack: %s. Upgrade them, or use a utf8mb4_0900 collation", what, capability, names)
	}
	return a.Fail(err)
}

// lacking lists the nodes that lack a capability. The statement commits only if no other has joined by then.
func (a *Access) lacking(ctx context.Context, capability string) (string, error) {
	view, release, err := a.Statement.Newest(ctx)
	if err != nil {
		return "", a.Fail(err)
	}
	defer release()
	names, guards, err := a.catalog.lacking(ctx, view.Committed(), capability)
	for _, guard := range guards {
		a.Statement.Expect(guard.Key, guard.Value)
	}
	return strings.Join(names, ", "), a.Fail(err)
}
