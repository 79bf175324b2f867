// Package lock is the lock table: locks on objects, and on keys and ranges of
// keys under them, that a transaction holds until it ends.
//
// It knows keys by hash, to meet each other, and in a bounded ordered set, to meet ranges. A range waits in line
// with the keys that it overlaps, so writers cannot starve it; whoever that line would put in a deadlock jumps it.
//
// It serves the server and is not a supported API.
package lock

import (
	"errors"
	"math"
	"time"

	"github.com/cqsql/cqsql/kill"
)

// The ways, besides its context, in which a request fails. The owner keeps the locks it had.
var (
	ErrTimeout   = errors.New("lock wait timeout exceeded")
	ErrDeadlock  = errors.New("deadlock found when trying to get a lock")
	ErrWouldWait = errors.New("the lock could not be had without waiting")
)

// ErrLost means that a transaction's locks have gone with the leader that granted them. As after a deadlock, it must start again.
var ErrLost error = lostError{}

type lostError struct{}

func (lostError) Error() string {
	return "the transaction's locks were lost, as its node lost touch with the leader"
}
func (lostError) Unwrap() error { return ErrDeadlock }

// Mode is the strength of a lock. Keys and ranges take only S and X.
type Mode uint8

// The modes. IS and IX announce S and X locks on keys under an object.
const (
	IS Mode = iota
	IX
	S
	X
	modeCount
)

func (m Mode) String() string { return [...]string{"IS", "IX", "S", "X"}[m] }

// Covers reports whether the holder of m on an object needs no lock in mode other, on it or under it.
func (m Mode) Covers(other Mode) bool { return coveredBy[other].has(m) }

// Intention returns what an object needs for a lock in mode m under it.
func (m Mode) Intention() Mode {
	if m == X || m == IX {
		return IX
	}
	return IS
}

// modeSet has bit m set for each Mode m in it.
type modeSet uint8

// conflicts gives the modes that others cannot hold beside a mode, and
// coveredBy those that make it needless to ask for it.
var (
	conflicts = [modeCount]modeSet{IS: 1 << X, IX: 1<<S | 1<<X, S: 1<<IX | 1<<X, X: 1<<IS | 1<<IX | 1<<S | 1<<X}
	coveredBy = [modeCount]modeSet{IS: 1<<IS | 1<<IX | 1<<S | 1<<X, IX: 1<<IX | 1<<X, S: 1<<S | 1<<X, X: 1 << X}
)

func (s modeSet) has(m Mode) bool     { return s&(1<<m) != 0 }
func (s modeSet) with(m Mode) modeSet { return s | 1<<m }
func (s modeSet) blocks(m Mode) bool  { return s&conflicts[m] != 0 }
func (s modeSet) covers(m Mode) bool  { return s&coveredBy[m] != 0 }

// Priority decides who survives a deadlock.
type Priority int8

// The priorities.
const (
	Low Priority = iota - 1
	Normal
	High
)

func (p Priority) String() string { return [...]string{"LOW", "NORMAL", "HIGH"}[p-Low] }

// Object is a table, an index, or anything else that heads a set of keys.
type Object struct {
	// ID alone identifies the object, so that it survives a rename.
	ID uint64
	// Name is what List shows: db.table or db.table.index.
	Name string
}

// Writers pass two gates, which FLUSH TABLES WITH READ LOCK shuts by taking them in mode S. A transaction of one
// statement holds Writes in IX. A longer one only passes it, so that nobody waits for it while it is idle, and holds Commits as it ends.
var (
	Writes  = Object{ID: math.MaxUint64, Name: "*.*"}
	Commits = Object{ID: math.MaxUint64 - 1, Name: "*.* (commits)"}
)

// Gate is what a request first does about Writes.
type Gate uint8

// The uses of the gate.
const (
	NoGate Gate = iota
	PassGate
	HoldGate
)

// Owner is the transaction that asks. It makes one request at a time.
type Owner struct {
	ID       kill.ID
	Priority Priority
	Started  time.Time
	// Under is the holder of its session's LOCK TABLES, whose locks are not in its way.
	Under kill.ID `json:",omitzero"`
}

// Request asks for a lock on an object, or with Key, Keys or Range, under it. The object then gets IS or IX.
//
// Its JSON passes between releases. A leader that knows neither Keys nor Range locks the whole object, which is safe.
type Request struct {
	Object Object
	Mode   Mode
	Key    []byte
	// Keys are locked in turn. In mode IX they are new entries of an index that is not
	// unique, which no other writer can have: only ranges conflict with them.
	Keys [][]byte `json:",omitzero"`
	// Existing says that the keys are not about to be inserted, and so need not wait for gaps.
	Existing bool  `json:",omitzero"`
	Range    *Span `json:",omitzero"`
	// Gap says that Range, in mode S, is empty. It keeps inserts out, and conflicts with no other range.
	Gap bool `json:",omitzero"`
	// Brief waits until the object or the range could be had, and then does not take it.
	Brief bool `json:",omitzero"`
	Gate  Gate `json:",omitzero"`
	// Timeout, unless zero, ends a wait with ErrTimeout.
	Timeout time.Duration
	// NoWait gives ErrWouldWait in place of a wait.
	NoWait bool
}

// IsWhole reports whether the request is for the object itself.
func (r *Request) IsWhole() bool { return r.Key == nil && r.Keys == nil && r.Range == nil }
