package main

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/internal/machine"
)

// tuneCollector has Go collect seldom while memory is plentiful, and hard near the limit.
func tuneCollector(config cqsql.Config) {
	if os.Getenv("GOMEMLIMIT") == "" {
		limit := cmp.Or(config.MemoryLimit, cqsql.DefaultMemoryLimit())
		debug.SetMemoryLimit(limit - limit/8) // the rest is for the program's code, and for what a collection overshoots by
		ballast = make([]byte, min(limit/64, 128<<20))
	}
}

// ballast is never touched, and so takes no memory. It spares a small heap a collection every few milliseconds.
var ballast []byte //nolint:unused // it only has to be live

// tuneScheduler keeps threads to spare while there are long statements. When those have all of Go's, it hears of a client
// only every 10 ms or more, whereas the kernel runs a thread that wakes at once. Short statements are a third faster without.
func tuneScheduler(ctx context.Context, engine *cqsql.Engine) {
	const spare, long, period, linger = 2, 20 * time.Millisecond, 100 * time.Millisecond, 2 * time.Second
	// Under a cgroup's quota, more threads would only be throttled.
	if os.Getenv("GOMAXPROCS") != "" || machine.Cores() != runtime.NumCPU() {
		return
	}
	var lastLong time.Time
	for ticks := time.Tick(period); ctx.Err() == nil; <-ticks {
		if engine.LongestRunning() >= long {
			lastLong = time.Now()
		}
		threads := machine.Cores()
		if time.Since(lastLong) < linger {
			threads += spare
		}
		runtime.GOMAXPROCS(threads) // which stops the world only for a change
	}
}
