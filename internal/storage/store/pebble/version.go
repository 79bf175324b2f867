package pebble

import (
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// version is the state of the store after one batch, shared by its readers.
// Its first reference is its writer's, and then that of Store.current.
type version struct {
	store   *Store
	snap    *pebble.Snapshot
	number  uint64
	refs    atomic.Int64
	first   atomic.Pointer[[]byte] // the value of Options.FirstKey, once it has been found
	pending sync.WaitGroup         // done once readers can have this version or a newer one
}

// newVersion captures what Pebble holds now. No batch may be entering it.
func (s *Store) newVersion(number uint64) *version {
	v := &version{store: s, snap: s.db.NewSnapshot(), number: number}
	v.refs.Store(1)
	v.pending.Add(1)
	s.versions.Add(1)
	return v
}

// publish shows a durable version to readers, unless a newer one came first.
func (s *Store) publish(v *version) {
	defer v.pending.Done()
	for {
		old := s.current.Load()
		if old != nil && old.number > v.number {
			v.release()
			return
		}
		if s.current.CompareAndSwap(old, v) {
			if old != nil {
				old.release()
			}
			return
		}
	}
}

// acquire returns the current version, which the caller must release.
func (s *Store) acquire() (*version, error) {
	for {
		v := s.current.Load()
		if v == nil {
			return nil, store.ErrClosed
		}
		if refs := v.refs.Load(); refs > 0 && v.refs.CompareAndSwap(refs, refs+1) {
			return v, nil
		}
	}
}

func (v *version) release() {
	if v.refs.Add(-1) > 0 {
		return
	}
	s := v.store
	err := v.snap.Close()
	if s.versions.Add(-1) == 0 {
		err = s.db.Close()
	}
	if err != nil {
		s.log.Errorf("close a snapshot: %v", err)
	}
}
