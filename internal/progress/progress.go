// Package progress lets long work say how far it has come. It serves the server and is not a supported API.
package progress

import (
	"context"
	"sync/atomic"
)

// Meter shows the stage that one statement is in. The zero value shows none, and is safe for concurrent use.
type Meter struct{ current atomic.Pointer[stage] }

type stage struct {
	name  string
	total int64
	done  func() int64
}

// Key is the context key under which a statement offers its *Meter.
type Key struct{}

// Follow begins a stage, which is over when done comes to total. That is 0 if it is not known. Any goroutine may call done.
func Follow(ctx context.Context, name string, total int64, done func() int64) {
	if m, ok := ctx.Value(Key{}).(*Meter); ok {
		m.current.Store(&stage{name, total, done})
	}
}

// Begin is Follow for work that adds what it has done to the counter returned.
func Begin(ctx context.Context, name string, total int64) *atomic.Int64 {
	done := new(atomic.Int64)
	Follow(ctx, name, total, done.Load)
	return done
}

// Read returns the stage, if there is one, and the share of it that is done, if that is known.
func (m *Meter) Read() (name string, share *float64) {
	s := m.current.Load()
	switch {
	case s == nil:
		return "", nil
	case s.total <= 0:
		return s.name, nil
	}
	return s.name, new(min(float64(s.done())/float64(s.total), 1))
}
