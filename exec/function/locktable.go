package function

import (
	"context"
	"sync"
	"time"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

const maxLocksHeld = 10_000 // by one session

// lockTable holds the locks of GET_LOCK. The engine's ignore a kill, and take
// the lock after their statement has gone.
//
// A lock is in byName exactly while it is in its owner's held. Waits never form
// a cycle, as the one that would close it is refused.
type lockTable struct {
	mu      sync.Mutex
	byName  map[string]*namedLock
	held    map[uint32]map[string]*namedLock // by connection
	waiting map[uint32]*namedLock
}

type namedLock struct {
	owner    uint32
	count    int64 // 0 once it is released
	released chan struct{}
}

func newLockTable() *lockTable {
	return &lockTable{byName: map[string]*namedLock{}, held: map[uint32]map[string]*namedLock{}, waiting: map[uint32]*namedLock{}}
}

// lockCall is a call of one of the functions. Its answer is a number, or nil for NULL.
type lockCall struct {
	Function string
	Name     string
	Session  uint32
	Wait     time.Duration
}

func (l *lockTable) serve(ctx context.Context, call lockCall) (*int64, error) {
	switch call.Function {
	case "GET_LOCK":
		return l.get(ctx, call)
	case "RELEASE_LOCK":
		return l.release(call.Name, call.Session), nil
	case "RELEASE_ALL_LOCKS":
		return new(l.releaseAll(func(session uint32) bool { return session == call.Session })), nil
	}
	return l.owner(call.Name), nil
}

func (l *lockTable) get(ctx context.Context, call lockCall) (*int64, error) {
	timer := time.NewTimer(call.Wait)
	defer timer.Stop()
	for ctx.Err() == nil {
		busy, err := l.try(call.Name, call.Session, call.Wait != 0)
		if busy == nil {
			return new(int64(1)), err
		}
		timedOut := false
		select {
		case <-busy.released:
		case <-timer.C:
			timedOut = true
		case <-ctx.Done():
		}
		l.mu.Lock()
		delete(l.waiting, call.Session)
		l.mu.Unlock()
		if timedOut {
			return new(int64(0)), nil
		}
	}
	return nil, context.Cause(ctx)
}

// try takes a lock, or else returns it.
func (l *lockTable) try(name string, session uint32, willWait bool) (busy *namedLock, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch lock := l.byName[name]; {
	case lock == nil:
		return nil, l.create(name, session)
	case lock.owner == session:
		lock.count++
		return nil, nil
	case !willWait:
		return lock, nil
	case l.leadsTo(lock, session):
		return nil, sqlerr.New(lockDeadlock, "Deadlock found when trying to get user-level lock; try releasing locks and restarting lock acquisition.")
	default:
		l.waiting[session] = lock
		return lock, nil
	}
}

// leadsTo reports whether the owner of a lock waits, through any others, for a session.
func (l *lockTable) leadsTo(lock *namedLock, session uint32) bool {
	for ; lock != nil && lock.count > 0; lock = l.waiting[lock.owner] {
		if lock.owner == session {
			return true
		}
	}
	return false
}

func (l *lockTable) create(name string, session uint32) error {
	if len(l.held[session]) >= maxLocksHeld {
		return sqlerr.New(sqlerr.MemoryLimit, "A session can hold at most %d user-level locks", maxLocksHeld)
	}
	if l.held[session] == nil {
		l.held[session] = map[string]*namedLock{}
	}
	lock := &namedLock{owner: session, count: 1, released: make(chan struct{})}
	l.byName[name], l.held[session][name] = lock, lock
	return nil
}

func (l *lockTable) release(name string, session uint32) *int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch lock := l.byName[name]; {
	case lock == nil:
		return nil
	case lock.owner != session:
		return new(int64(0))
	case lock.count > 1:
		lock.count--
	default:
		l.free(name, lock)
	}
	return new(int64(1))
}

func (l *lockTable) releaseAll(of func(session uint32) bool) (count int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for session, locks := range l.held {
		if !of(session) {
			continue
		}
		for name, lock := range locks {
			count += lock.count
			l.free(name, lock)
		}
		delete(l.held, session)
	}
	return count
}

func (l *lockTable) free(name string, lock *namedLock) {
	delete(l.byName, name)
	delete(l.held[lock.owner], name)
	lock.count = 0
	close(lock.released)
}

func (l *lockTable) owner(name string) *int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if lock := l.byName[name]; lock != nil {
		return new(int64(lock.owner))
	}
	return nil
}
