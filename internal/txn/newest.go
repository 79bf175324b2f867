package txn

import "context"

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
	snap, err := s.takeSnapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	return s.view(snap), func() { s.txn.closeSnapshot(snap) }, nil
}
