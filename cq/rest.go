package cq

import (
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/internal/machine"
)

const (
	restFactor = 10 // repairs take one part in so many of a core
	// A query whose tables have fallen quiet has as much again, and may run up a debt of so much work.
	quietCredit = 2 * time.Second
	// They are quiet after a pause that is longer than their recent ones, within these bounds.
	leastQuiet, mostQuiet = 100 * time.Millisecond, 1300 * time.Millisecond
)

// rest keeps a steady flow of changes from keeping a core busy, and yet lets the end of a burst be repaired at once.
type rest struct {
	heardAt    moment       // of the last change
	pause      atomic.Int64 // the longest recent one between changes, as a Duration
	until      moment
	quietUntil moment // for the repairs that did not wait for until
}

// moment is a time on a clock that nobody sets.
type moment struct{ atomic.Int64 }

var started = time.Now()

func (m *moment) left() time.Duration   { return time.Duration(m.Load()) - time.Since(started) }
func (m *moment) setIn(d time.Duration) { m.Store(int64(time.Since(started) + d)) }

// heard notes a change. Two at once may lose one's pause, which does no harm.
func (r *rest) heard() {
	if pause := -r.heardAt.left(); pause < mostQuiet {
		r.pause.Store(max(int64(pause), r.pause.Load()*15/16))
	}
	r.heardAt.setIn(0)
}

// fallQuiet is for when no more changes are known to be coming.
func (r *rest) fallQuiet() { r.heardAt.setIn(-mostQuiet) }

func (r *rest) untilQuiet() time.Duration {
	return r.heardAt.left() + min(max(time.Duration(r.pause.Load())*3/2, leastQuiet), mostQuiet)
}

func (r *rest) isQuiet() bool { return r.untilQuiet() <= 0 }

// left returns how long repairs are to wait, or until it is worth asking again.
func (r *rest) left() time.Duration {
	return min(r.until.left(), max(r.untilQuiet(), r.quietUntil.left()-quietCredit*restFactor))
}

// begin is for the start of a job, and charge for its end, with the time that it has spent on repairs.
func (r *rest) begin() (charge func(spent time.Duration)) {
	account, began, used := &r.until, time.Now(), machine.CPUTime()
	if r.until.left() > 0 {
		account = &r.quietUntil
	}
	return func(spent time.Duration) {
		// A scan takes all the cores that it can get. If others are busy too, it is as well to rest longer.
		cores := max(float64(machine.CPUTime()-used)/float64(max(time.Since(began), 1)), 1)
		account.setIn(max(account.left(), -spent) + time.Duration(float64(spent)*cores*restFactor))
	}
}
