package pebble

import (
	"sync"
	"sync/atomic"
	"time"
)

// stallPatience is how long a write may wait for background work that keeps failing.
const stallPatience = 5 * time.Second

// stallWatch spots a write that will never end. Once its memory is full, Pebble holds a write until a
// flush succeeds, and tries that for ever. Nothing can cancel the write, and all others queue behind it.
type stallWatch struct {
	moves atomic.Uint64 // odd while a write, or recovery, is in Pebble, which they enter one at a time

	mu       sync.Mutex
	failedIn uint64    // moves at the last failure
	since    time.Time // the first failure at that count
}

func (w *stallWatch) enter() { w.moves.Add(1) }
func (w *stallWatch) leave() { w.moves.Add(1) }

// hopeless notes a failure of background work, and reports whether one write has waited through too long a run of them.
func (w *stallWatch) hopeless(now time.Time) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if moves := w.moves.Load(); moves != w.failedIn {
		w.failedIn, w.since = moves, now
	}
	return w.failedIn%2 == 1 && now.Sub(w.since) >= stallPatience
}
