package function

import (
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

const (
	maxLockName  = 64
	maxLocksHeld = 10_000 // by one session
)

// namedLocks are the locks of GET_LOCK. The engine's ignore a kill, and take
// the lock after their statement has gone.
//
// A lock is in byName exactly while it is in its owner's held. Waits never form
// a cycle, as the one that would close it is refused.
type namedLocks struct {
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

func newNamedLocks() *namedLocks {
	return &namedLocks{byName: map[string]*namedLock{}, held: map[uint32]map[string]*namedLock{}, waiting: map[uint32]*namedLock{}}
}

func (l *namedLocks) functions() []definition {
	return []definition{
		{"GET_LOCK", 2, 2, returns(types.Int64, l.get), varying, nil},
		{"RELEASE_LOCK", 1, 1, returns(types.Int64, l.release), varying, nil},
		{"RELEASE_ALL_LOCKS", 0, 0, returns(types.Int64, func(a *operands) Value { return l.releaseAll(a.ctx.ID()) }), neverNull | varying, nil},
		{"IS_FREE_LOCK", 1, 1, returns(types.Int64, func(a *operands) Value { return truth(l.owner(a) == nil) }), varying, nil},
		{"IS_USED_LOCK", 1, 1, returns(types.Uint64, l.owner), varying, nil},
	}
}

func (a *operands) lockName() string {
	name := convert(a, 0, a.optional(0), toText)
	if name == "" {
		a.fail(badLockName, "Incorrect user-level lock name '%s'. The name is empty or NULL.", name)
	} else if utf8.RuneCountInString(name) > maxLockName {
		a.fail(lockNameTooLong, "User-level lock name '%.192s' should not exceed %d characters.", name, maxLockName)
	}
	return strings.Clone(strings.ToLower(name))
}

func (l *namedLocks) get(a *operands) Value {
	name, seconds, session := a.lockName(), convert(a, 1, a.optional(1), toFloat), a.ctx.ID()
	if session == 0 {
		return a.fail(sqlerr.NotSupported, "GET_LOCK needs a client's connection to hold the lock")
	}
	timer := time.NewTimer(waitOf(seconds))
	defer timer.Stop()
	for a.alive() {
		busy, err := l.try(name, session, seconds != 0)
		if !a.check(err) || busy == nil {
			return int64(1)
		}
		released := a.await(busy.released, timer)
		l.mu.Lock()
		delete(l.waiting, session)
		l.mu.Unlock()
		if !released {
			break
		}
	}
	return int64(0)
}

// try takes a lock, or else returns it.
func (l *namedLocks) try(name string, session uint32, willWait bool) (busy *namedLock, err error) {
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
func (l *namedLocks) leadsTo(lock *namedLock, session uint32) bool {
	for ; lock != nil && lock.count > 0; lock = l.waiting[lock.owner] {
		if lock.owner == session {
			return true
		}
	}
	return false
}

func (l *namedLocks) create(name string, session uint32) error {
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

func (l *namedLocks) release(a *operands) Value {
	name := a.lockName()
	l.mu.Lock()
	defer l.mu.Unlock()
	switch lock := l.byName[name]; {
	case lock == nil:
		return nil
	case lock.owner != a.ctx.ID():
		return int64(0)
	case lock.count > 1:
		lock.count--
	default:
		l.free(name, lock)
	}
	return int64(1)
}

func (l *namedLocks) releaseAll(session uint32) (count int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for name, lock := range l.held[session] {
		count += lock.count
		l.free(name, lock)
	}
	delete(l.held, session)
	return count
}

func (l *namedLocks) free(name string, lock *namedLock) {
	delete(l.byName, name)
	delete(l.held[lock.owner], name)
	lock.count = 0
	close(lock.released)
}

func (l *namedLocks) owner(a *operands) Value {
	name := a.lockName()
	l.mu.Lock()
	defer l.mu.Unlock()
	if lock := l.byName[name]; lock != nil {
		return uint64(lock.owner)
	}
	return nil
}
