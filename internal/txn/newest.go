package txn

import (
	"context"
	"fmt"

	"github.com/cqsql/cqsql/internal/store"
)

// Newest returns the transaction's writes over all that is committed now,
// without changing what Latest and Validate go by. Call release once the view's
// iterators are closed.
func (s *Statement) Newest(ctx context.Context) (view *View, release func(), err error) {
	if err := s.usable(); err != nil {
		return nil, nil, err
	}
	if s.latest != nil && !s.latest.snap.Stale() {
		return s.latest, func() {}, nil
	}
	var snap store.Snapshot
	if snap, err = s.txn.cfg.Store.Snapshot(ctx); err != nil {
		return nil, nil, fmt.Errorf("take a snapshot: %w", err)
	}
	return s.view(snap), func() { s.txn.closeSnapshot(snap) }, nil
}
