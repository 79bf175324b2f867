package txn

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"time"

	"github.com/cqsql/cqsql/internal/storage/lock"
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
	return s.Lock(ctx, lock.Request{Object: object, Mode: mode})
}

// LockKey locks a key in mode S or X, and its object in IS or IX, until the
// transaction ends. After lock.ErrDeadlock the caller must roll it back.
func (s *Statement) LockKey(ctx context.Context, object lock.Object, key []byte, mode lock.Mode, wait Wait) error {
	if key == nil {
		key = []byte{}
	}
	return s.Lock(ctx, lock.Request{Object: object, Key: key, Mode: mode, NoWait: wait == NoWait})
}

// Lock asks for any lock. After lock.ErrDeadlock the caller must roll the transaction back.
func (s *Statement) Lock(ctx context.Context, req lock.Request) error {
	if err := s.usable(); err != nil {
		return err
	}
	t := s.txn
	writes := req.Mode.Intention() == lock.IX
	if writes && t.opts.ReadOnly && !s.isPrivate {
		return ErrReadOnly
	}
	if !writes || s.pastGate {
		return s.acquire(ctx, req)
	}
	switch {
	case req.Object == lock.Commits:
	case t.opts.Implicit:
		req.Gate = lock.HoldGate
	default:
		req.Gate, t.writer = lock.PassGate, true
	}
	err := s.opts.banned()
	if err == nil {
		err = s.acquire(ctx, req)
	}
	if err == nil {
		err = s.opts.banned() // a ban begins while the gates are shut
	}
	s.pastGate = err == nil
	return err
}

func (s *Statement) acquire(ctx context.Context, req lock.Request) error {
	t := s.txn
	t.locked = true
	req.Timeout = cmp.Or(req.Timeout, s.opts.timeoutOf(&req))
	return t.cfg.Locks.Acquire(ctx, lock.Owner{ID: t.id, Priority: t.opts.Priority, Started: t.started, Under: t.opts.Under}, req)
}

func (o *StatementOptions) banned() error {
	if o.WriteBan == nil {
		return nil
	}
	return o.WriteBan()
}

func (o *StatementOptions) timeoutOf(req *lock.Request) time.Duration {
	switch {
	case !req.IsWhole() || o.TableTimeout == 0:
		return o.LockTimeout
	case req.Mode == lock.IS || req.Mode == lock.IX || o.LockTimeout == 0:
		return o.TableTimeout
	}
	return min(o.LockTimeout, o.TableTimeout)
}

// Patience returns how long the statement waits to have a table to itself.
func (s *Statement) Patience() time.Duration {
	return cmp.Or(s.opts.timeoutOf(&lock.Request{Mode: lock.X}), math.MaxInt64)
}

// AwaitCommit waits until no FLUSH TABLES WITH READ LOCK is in the way of a commit, and keeps it so.
// Commit does that too, but with no bound, and past killing.
func (t *Txn) AwaitCommit(ctx context.Context, opts StatementOptions) error {
	if t.opts.Implicit {
		return nil // it holds lock.Writes
	}
	s, err := t.BeginStatement(ctx, opts)
	if err != nil {
		return err
	}
	defer s.End()
	if t.writer && !t.writes.empty() {
		err = s.LockObject(ctx, lock.Commits, lock.IX)
		t.writer = err != nil
	}
	return err
}

// Current returns the transaction's own write of key, or else what is committed
// now, whatever the snapshots hold. The answer lasts only if key is locked.
func (s *Statement) Current(ctx context.Context, key []byte) (value []byte, found bool, err error) {
	if err := s.usable(); err != nil {
		return nil, false, err
	}
	if r, own, err := s.ownWrite(ctx, key); own || err != nil {
		return r.copyValue(err)
	}
	return s.committedNow(ctx, key)
}

// Validate returns ErrRestart if key, which must be locked, has changed,
// appeared or vanished since the snapshot that Latest last returned.
func (s *Statement) Validate(ctx context.Context, key []byte) error {
	if err := s.usable(); err != nil || s.latest == nil || !s.latest.snap.Stale() {
		return err
	}
	if _, own, err := s.ownWrite(ctx, key); own || err != nil {
		return err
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
