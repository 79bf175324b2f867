package txn

import (
	"bytes"
	"context"

	"github.com/cqsql/cqsql/internal/lock"
)

// Wait says what a request does when its lock is taken.
type Wait uint8

// Block waits. NoWait fails with lock.ErrWouldWait.
const (
	Block Wait = iota
	NoWait
)

// LockObject locks a whole object until the transaction ends. After
// lock.ErrDeadlock the caller must roll the transaction back.
func (s *Statement) LockObject(ctx context.Context, object lock.Object, mode lock.Mode) error {
	return s.lock(ctx, lock.Request{Object: object, Mode: mode})
}

// LockKey locks a key in mode S or X, and its object in IS or IX, until the
// transaction ends. After lock.ErrDeadlock the caller must roll it back.
func (s *Statement) LockKey(ctx context.Context, object lock.Object, key []byte, mode lock.Mode, wait Wait) error {
	if key == nil {
		key = []byte{}
	}
	return s.lock(ctx, lock.Request{Object: object, Key: key, Mode: mode, NoWait: wait == NoWait})
}

func (s *Statement) lock(ctx context.Context, req lock.Request) error {
	if err := s.usable(); err != nil {
		return err
	}
	t := s.txn
	if t.opts.ReadOnly && (req.Mode == lock.X || req.Mode == lock.IX) {
		return ErrReadOnly
	}
	t.locked = true
	req.Timeout = s.opts.LockTimeout
	return t.cfg.Locks.Acquire(ctx, lock.Owner{ID: t.id, Priority: t.opts.Priority, Started: t.started}, req)
}

// Current returns the transaction's own write of key, or else what is committed
// now, whatever the snapshots hold. The answer lasts only if key is locked.
func (s *Statement) Current(ctx context.Context, key []byte) (value []byte, found bool, err error) {
	if err := s.usable(); err != nil {
		return nil, false, err
	}
	if r, ok := s.txn.writes.buffer.prepare(key); ok {
		return r.copyValue()
	}
	return s.committedNow(ctx, key)
}

// Validate returns ErrRestart if key, which must be locked, has changed,
// appeared or vanished since the snapshot that Latest last returned.
func (s *Statement) Validate(ctx context.Context, key []byte) error {
	if err := s.usable(); err != nil || s.latest == nil || !s.latest.snap.Stale() {
		return err
	}
	if _, own := s.txn.writes.buffer.prepare(key); own {
		return nil
	}
	before, existed, err := s.latest.snap.Get(ctx, key)
	if err != nil {
		return err
	}
	now, exists, err := s.committedNow(ctx, key)
	if err == nil && (exists != existed || !bytes.Equal(now, before)) {
		return ErrRestart
	}
	return err
}
