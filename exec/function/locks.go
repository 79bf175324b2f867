package function

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
)

const maxLockName = 64

// namedLocks is GET_LOCK and its family, whose table is the leader's. A client has no other
// way to learn that its locks are gone than to lose its connection, so then it does.
type namedLocks struct {
	group      *nodes.Group
	table      *lockTable
	method     nodes.Method[lockCall, *int64]
	disconnect func(session uint32)

	mu      sync.Mutex
	holders map[uint32]holder // this node's sessions that may hold locks
}

type holder struct {
	leader kill.NodeID
	locks  int64
}

func newNamedLocks(group *nodes.Group, disconnect func(session uint32)) *namedLocks {
	l := &namedLocks{group: group, table: newLockTable(), disconnect: disconnect, holders: map[uint32]holder{}}
	l.method = nodes.Define(group, "named-lock", l.table.serve)
	group.OnReset(l.forgetLost)
	return l
}

func (l *namedLocks) functions() []definition {
	return []definition{
		{"GET_LOCK", 2, 2, returns(types.Int64, l.get), varying, nil},
		{"RELEASE_LOCK", 1, 1, returns(types.Int64, l.release), varying, nil},
		{"RELEASE_ALL_LOCKS", 0, 0, returns(types.Int64, l.releaseAll), neverNull | varying, nil},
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
	name, seconds := a.lockName(), convert(a, 1, a.optional(1), toFloat)
	if a.ctx.ID() == 0 {
		return a.fail(sqlerr.NotSupported, "GET_LOCK needs a client's connection to hold the lock")
	}
	return l.ask(a, lockCall{Function: "GET_LOCK", Name: name, Wait: waitOf(seconds)}, +1)
}

func (l *namedLocks) release(a *operands) Value {
	return l.ask(a, lockCall{Function: "RELEASE_LOCK", Name: a.lockName()}, -1)
}

func (l *namedLocks) releaseAll(a *operands) Value {
	return l.ask(a, lockCall{Function: "RELEASE_ALL_LOCKS"}, -1)
}

func (l *namedLocks) owner(a *operands) Value {
	if session, held := l.ask(a, lockCall{Function: "IS_USED_LOCK", Name: a.lockName()}, 0).(int64); held {
		return uint64(session)
	}
	return nil
}

// ask makes a call whose answer, times sign, is how many more locks the session then holds.
func (l *namedLocks) ask(a *operands, call lockCall, sign int64) Value {
	if call.Session = a.ctx.ID(); !a.alive() {
		return nil
	}
	leader, ok := l.group.Find(a.ctx, func(p nodes.Peer) bool { return p.Leader })
	if !ok {
		return a.fail(sqlerr.NodeUnreachable, "%s needs the cluster's leader, and there is none just now", call.Function)
	}
	answer, err := l.method.Ask(a.ctx, leader.ID, call)
	switch {
	case answer != nil && err == nil:
		l.count(call.Session, leader.ID, sign**answer)
		return *answer
	case err != nil && sign > 0 && leader.ID != l.group.Self():
		l.count(call.Session, leader.ID, 1) // it may have been granted unseen
	}
	a.check(err)
	return nil
}

func (l *namedLocks) count(session uint32, leader kill.NodeID, more int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holders[session] = (holder{leader, l.holders[session].locks + more}); l.holders[session].locks <= 0 {
		delete(l.holders, session)
	}
}

func (l *namedLocks) endSession(session uint32) {
	l.mu.Lock()
	h, holds := l.holders[session]
	delete(l.holders, session)
	l.mu.Unlock()
	if holds {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		_, _ = l.method.Ask(ctx, h.leader, lockCall{Function: "RELEASE_ALL_LOCKS", Session: session}) // else the leader has gone, and they with it
	}
}

// forgetLost frees the locks of nodes that have died, and disconnects the holders of those that a leader has lost or freed.
func (l *namedLocks) forgetLost() {
	isAlive := func(matches func(nodes.Peer) bool) bool {
		return slices.ContainsFunc(l.group.Peers(), func(p nodes.Peer) bool { return p.State == nodes.Alive && matches(p) })
	}
	leads := func(node kill.NodeID) bool {
		return isAlive(func(p nodes.Peer) bool { return p.Leader && p.ID == node })
	}
	isKept := func(session uint32, by kill.NodeID) bool {
		return leads(by) && isAlive(func(p nodes.Peer) bool { return p.HasConnection(session) })
	}
	l.table.releaseAll(func(session uint32) bool { return !isKept(session, l.group.Self()) })
	l.mu.Lock()
	defer l.mu.Unlock()
	for session, h := range l.holders {
		if !isKept(session, h.leader) {
			go l.disconnect(session)
		}
	}
}
