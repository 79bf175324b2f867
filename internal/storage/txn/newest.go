package txn

import (
	"context"
	"slices"
)

// lent is a snapshot that Newest has taken, and how many still read it.
type lent struct {
	view    *View
	readers int
}

// Newest returns the transaction's writes over all that is committed now,
// without changing what Latest and Validate go by. Call release once, when the
// view's iterators are closed; End does it for those who have not.
func (s *Statement) Newest(ctx context.Context) (view *View, release func(), err error) {
	if err := s.usable(); err != nil {
		return nil, nil, err
	}
	if s.latest != nil && !s.latest.Stale() {
		return s.latest, func() {}, nil
	}
	if len(s.lent) == 0 || s.lent[len(s.lent)-1].view.Stale() {
		s.CloseReleased()
		snap, err := s.takeSnapshot(ctx)
		if err != nil {
			return nil, nil, err
		}
		s.lent = append(s.lent, &lent{view: s.view(snap)})
	}
	newest := s.lent[len(s.lent)-1]
	newest.readers++
	return newest.view, func() { newest.readers-- }, nil
}

// CloseReleased closes the snapshots that Newest has taken and nobody reads.
func (s *Statement) CloseReleased() { s.closeLent(func(l *lent) bool { return l.readers == 0 }) }

func (s *Statement) closeLent(done func(*lent) bool) {
	s.lent = slices.DeleteFunc(s.lent, func(l *lent) bool {
		if !done(l) {
			return false
		}
		s.txn.closeSnapshot(l.view.snap)
		return true
	})
}

// Reread returns what a view would hold under key if its snapshot were taken now.
func (s *Statement) Reread(ctx context.Context, view *View, key []byte) (value []byte, found bool, err error) {
	if !view.Stale() {
		return view.Get(ctx, key)
	}
	if r, own, err := view.buffer.get(key, view.limit); own || err != nil {
		return r.copyValue(err)
	}
	return s.committedNow(ctx, key)
}
