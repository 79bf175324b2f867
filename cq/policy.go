package cq

import (
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
)

// Policy says what becomes of the windows that a late query has missed. The words reach disk.
type Policy string

// The policies.
const (
	Blocked Policy = "BLOCKED" // they all run
	Discard Policy = "DISCARD" // they are skipped
)

// next returns the occurrence to run after n has succeeded.
func (p Policy) next(s calendar.Schedule, n int64, now time.Time) (int64, error) {
	if p == Blocked {
		return n + 1, nil
	}
	first, err := s.FirstNotBefore(now)
	return max(n+1, first), err
}

// outlook is what a schedule asks for at one moment.
type outlook struct {
	due       windows   // that can run now; may be none
	execution time.Time // of the next occurrence
	waiting   bool      // that is due, but its source is not complete
	// Of what else is owed, something can be paid now, or else all waits for its source.
	payable, blocked bool
}

// outlook returns what is owed at now, if the source is complete up to a time.
func (q *query) outlook(now, sourceComplete time.Time) (o outlook, err error) {
	o.due = windows{q.next, q.next - 1}
	if o.execution, err = q.schedule.Execution(q.next); err != nil || o.execution.After(now) {
		return o, err
	}
	notYet, err := q.schedule.FirstNotBefore(now.Add(time.Nanosecond))
	if err != nil {
		return o, err
	}
	ready, err := lastEnded(q.schedule, sourceComplete)
	o.due.Last, o.waiting = min(notYet-1, ready), ready < q.next
	if q.Policy == Discard {
		o.due.Last = min(o.due.Last, q.next)
	}
	return o, err
}

const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 20 * time.Second
)

// setback is the failures of one kind of work since it last succeeded.
type setback struct {
	err      error
	killed   bool
	failures int
	timeouts int
	retryAt  time.Time
}

// failed returns the setback after one more failure.
func (s setback) failed(err error, timedOut bool, now time.Time) setback {
	const maxDoublings = 20
	s.err, s.killed, s.retryAt = err, false, now.Add(min(firstBackoff<<s.failures, maxBackoff))
	s.failures = min(s.failures+1, maxDoublings)
	if timedOut {
		s.timeouts = min(s.timeouts+1, maxDoublings)
	}
	return s
}

// wasKilled returns the setback of work that is to wait for the next scheduled time.
func (s setback) wasKilled(err error, schedule calendar.Schedule, now time.Time) setback {
	s.err, s.killed, s.retryAt = err, true, latest
	if n, err := schedule.FirstNotBefore(now.Add(time.Nanosecond)); err == nil {
		s.retryAt, _ = schedule.Execution(n) // FirstNotBefore has computed it already
	}
	return s
}

// timeout returns how long some windows may take, which doubles with each time that they have taken longer.
func (s setback) timeout(schedule calendar.Schedule, w windows) (time.Duration, error) {
	const longest = 100 * 365 * 24 * time.Hour
	each, err := schedule.Timeout(w.First)
	return time.Duration(min(float64(each)*float64(w.count()<<s.timeouts), float64(longest))), err
}
