package txn

import (
	"bytes"
	"cmp"
	"context"

	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// View reads a transaction's writes over a snapshot, until its statement ends.
// Any number of goroutines may use it while the transaction is not writing.
type View struct {
	snap    store.Snapshot
	buffer  *buffer
	limit   ref  // only the writes below it show
	isLoose bool // its scans show what it has removed as tombstones
}

var _ store.Reader = (*View)(nil)

// AsOf returns a view that shows only the writes made before m.
func (v *View) AsOf(m Mark) *View {
	return &View{snap: v.snap, buffer: v.buffer, limit: min(v.limit, m.end)}
}

// On returns a view that shows the same writes over the snapshot of another.
func (v *View) On(other *View) *View {
	return &View{snap: other.snap, buffer: v.buffer, limit: v.limit}
}

// Committed returns the snapshot without the transaction's writes.
func (v *View) Committed() store.Reader { return v.snap }

// Apart returns the snapshot with its chunks, and a reader whose scans give what lies over those: loose keys and tombstones, with
// the transaction's own among them. The first is nil if the store has no chunks.
func (v *View) Apart() (settled *chunk.Snapshot, loose store.Reader) {
	settled, ok := v.snap.(*chunk.Snapshot)
	if !ok {
		return nil, v
	}
	return settled, &View{snap: settled.Snapshot, buffer: v.buffer, limit: v.limit, isLoose: true}
}

// Stale reports whether something may have been committed since the view's snapshot.
func (v *View) Stale() bool { return v.snap.Stale() }

// Dirty reports whether the view shows any write of the transaction.
func (v *View) Dirty() bool { return v.end() > 0 }

// HasWritten reports whether it shows any write of the transaction in a span.
func (v *View) HasWritten(span store.Span) bool {
	if !v.Dirty() {
		return false
	}
	own := v.buffer.cursor(span, store.Forward, v.end())
	own.first()
	return own.valid || own.err != nil
}

func (v *View) end() ref { return min(v.limit, v.buffer.arena.end()) }

// Split is store.Snapshot's. The transaction's writes do not weigh in it.
func (v *View) Split(ctx context.Context, span store.Span, n int) ([]store.Span, error) {
	return v.snap.Split(ctx, span, n)
}

// Get implements store.Reader.
func (v *View) Get(ctx context.Context, key []byte) (value []byte, found bool, err error) {
	if r, own, err := v.buffer.get(key, v.limit); own || err != nil {
		return r.copyValue(err)
	}
	return v.snap.Get(ctx, key)
}

// Scan implements store.Reader. The iterator does not show writes made after
// it was opened. If writes that it shows are undone, it goes on without them,
// and may then show those made in their place.
func (v *View) Scan(ctx context.Context, span store.Span, dir store.Direction) store.Iterator {
	committed := v.snap.Scan(ctx, span, dir)
	if !v.Dirty() {
		return committed
	}
	own := v.buffer.cursor(span, dir, v.end())
	if own.first(); !own.valid && own.err == nil {
		return committed
	}
	return &mergeIterator{ctx: ctx, committed: committed, own: own, isLoose: v.isLoose}
}

// mergeIterator lays the buffer's entries over the snapshot's.
type mergeIterator struct {
	ctx          context.Context
	committed    store.Iterator
	hasCommitted bool
	own          cursor
	isLoose      bool

	started     bool
	valid       bool
	fromOwn     bool
	key         []byte // a copy, to find the place again after a truncation
	truncations uint64 // the buffer's, at the last seek
	err         error
}

func (m *mergeIterator) Next() bool {
	switch {
	case !m.started:
		m.started, m.truncations = true, m.own.memory.buffer.truncations
		m.own.first()
		m.hasCommitted = m.committed.Next()
	case !m.valid:
		return false
	case m.truncations != m.own.memory.buffer.truncations && m.own.memory.backward:
		return m.Seek(bytes.Clone(m.key))
	case m.truncations != m.own.memory.buffer.truncations:
		return m.Seek(store.Successor(m.key))
	case m.fromOwn:
		m.own.next()
	default:
		m.hasCommitted = m.committed.Next()
	}
	return m.settle()
}

func (m *mergeIterator) Seek(key []byte) bool {
	m.started, m.truncations = true, m.own.memory.buffer.truncations
	m.own.seek(key)
	m.hasCommitted = m.committed.Seek(key)
	return m.settle()
}

// settle stops at whichever side comes first, passing over what the buffer hides.
func (m *mergeIterator) settle() bool {
	for ; m.own.valid; m.own.next() {
		if m.ctx.Err() != nil {
			m.err = context.Cause(m.ctx)
		}
		order := m.order()
		if order > 0 && m.err == nil {
			break
		}
		if order == 0 {
			m.hasCommitted = m.committed.Next()
		}
		if m.err != nil || (!m.hasCommitted && m.committed.Err() != nil) {
			return m.stop(false, false, nil)
		}
		if !m.own.removes() || m.isLoose {
			return m.stop(true, true, m.own.key)
		}
	}
	if m.err = cmp.Or(m.err, m.own.err); m.err != nil || !m.hasCommitted {
		return m.stop(false, false, nil)
	}
	return m.stop(true, false, m.committed.Key())
}

// order is negative if the buffer's entry comes first, and positive if the snapshot's does.
func (m *mergeIterator) order() int {
	switch {
	case !m.hasCommitted:
		return -1
	case m.own.memory.backward:
		return bytes.Compare(m.committed.Key(), m.own.key)
	}
	return bytes.Compare(m.own.key, m.committed.Key())
}

func (m *mergeIterator) stop(valid, fromOwn bool, key []byte) bool {
	m.valid, m.fromOwn, m.key = valid, fromOwn, append(m.key[:0], key...)
	return valid
}

func (m *mergeIterator) Key() []byte { return m.key }

func (m *mergeIterator) Value() []byte {
	switch {
	case !m.fromOwn:
		return m.committed.Value()
	case m.own.removes():
		return []byte{}
	}
	return m.own.value
}

func (m *mergeIterator) Err() error {
	if m.err != nil {
		return m.err
	}
	return m.committed.Err()
}

func (m *mergeIterator) Close() error { return m.committed.Close() }

// GetMany returns the values of some keys in order, nil for an absent one.
func (v *View) GetMany(ctx context.Context, keys [][]byte) ([][]byte, error) {
	values, err := v.snap.GetMany(ctx, keys)
	for i := 0; i < len(keys) && err == nil; i++ {
		if r, own, ownErr := v.buffer.get(keys[i], v.limit); own || ownErr != nil {
			values[i], _, err = r.copyValue(ownErr)
		}
	}
	return values, err
}

// Probe returns the same view for many small reads by one goroutine, and what frees that.
func (v *View) Probe() (probe *View, release func()) {
	prober, ok := v.snap.(store.Prober)
	if !ok {
		return v, func() {}
	}
	snap := prober.Probe()
	return &View{snap: snap, buffer: v.buffer, limit: v.limit}, func() { _ = snap.Close() } // it only reads
}
