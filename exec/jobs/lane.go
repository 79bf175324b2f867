package jobs

import (
	"slices"
	"sync"
	"time"
)

// lane lets a bounded number of jobs run, taking subjects in turn and each
// subject's jobs in order. It is safe for concurrent use.
//
// A job that has run for longer than patience may give its worker up and carry
// on as one of the overflow, so that it holds up no short job.
type lane struct {
	workers  int
	overflow int
	patience time.Duration

	mu      sync.Mutex
	running int
	slow    int // of the running, those past patience
	queued  int
	waiting map[string][]*ticket
	turns   []string // the subjects in waiting, next first
}

// ticket is a job's place in a lane.
type ticket struct {
	subject  string
	admitted chan struct{} // closed when the job may run

	running, slow bool
	timer         *time.Timer
}

func newLane(workers, overflow int, patience time.Duration) *lane {
	return &lane{workers: workers, overflow: overflow, patience: patience, waiting: map[string][]*ticket{}}
}

// join queues a job, which must leave in the end.
func (l *lane) join(subject string) (*ticket, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queued >= maxQueued {
		return nil, errQueueFull
	}
	t := &ticket{subject: subject, admitted: make(chan struct{})}
	if len(l.waiting[subject]) == 0 {
		l.turns = append(l.turns, subject)
	}
	l.waiting[subject] = append(l.waiting[subject], t)
	l.queued++
	l.admit()
	return t, nil
}

// leave gives up a worker, or a place in the queue.
func (l *lane) leave(t *ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !t.running {
		l.dequeue(t)
		return
	}
	if t.timer != nil {
		t.timer.Stop()
	}
	if t.slow {
		l.slow--
	}
	t.running = false
	l.running--
	l.admit()
}

func (l *lane) dequeue(t *ticket) {
	l.queued--
	l.waiting[t.subject] = slices.DeleteFunc(l.waiting[t.subject], func(other *ticket) bool { return other == t })
	if len(l.waiting[t.subject]) == 0 {
		delete(l.waiting, t.subject)
		l.turns = slices.DeleteFunc(l.turns, func(subject string) bool { return subject == t.subject })
	}
}

func (l *lane) admit() {
	for len(l.turns) > 0 && l.running < l.workers+min(l.slow, l.overflow) {
		subject := l.turns[0]
		t, behind := l.waiting[subject][0], l.waiting[subject][1:]
		if l.turns, l.queued = l.turns[1:], l.queued-1; len(behind) > 0 {
			l.waiting[subject], l.turns = behind, append(l.turns, subject)
		} else {
			delete(l.waiting, subject)
		}
		t.running = true
		l.running++
		if l.overflow > 0 {
			t.timer = time.AfterFunc(l.patience, func() { l.outstay(t) })
		}
		close(t.admitted)
	}
}

func (l *lane) outstay(t *ticket) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t.running && !t.slow {
		t.slow = true
		l.slow++
		l.admit()
	}
}
