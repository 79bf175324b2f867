package pebble

import (
	"fmt"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/internal/storage/store"
)

const (
	// reserveBytes is left free for flushes and compactions.
	reserveBytes = 256 << 20
	// deleteReserveBytes is what deletions leave. They first take space, and the maintenance that gives it back must still run.
	deleteReserveBytes = 64 << 20
	// essentialReserveBytes, which is room for a log and a flush, is what essential batches leave, and what it takes to start.
	essentialReserveBytes = 32 << 20
	// diskReadingLife is how long a reading of the free space is trusted.
	diskReadingLife = 100 * time.Millisecond
)

// diskGuard refuses writes before the disk is full, because a flush that finds
// no room makes Pebble spin and block every writer.
type diskGuard struct {
	fs  vfs.FS
	dir string
	log zerolog.Logger

	mu     sync.Mutex
	free   int64 // at the last reading, less what was admitted since
	readAt time.Time
	full   bool // as the log was last told
}

// reserveOf returns the free space that a batch must leave.
func reserveOf(batch *store.Batch) int64 {
	switch {
	case batch.Essential:
		return essentialReserveBytes
	case batch.Deletes:
		return deleteReserveBytes
	}
	return reserveBytes
}

func (g *diskGuard) admit(size, reserve int64) error {
	needed := size + reserve
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.free < needed || time.Since(g.readAt) > diskReadingLife {
		usage, err := g.fs.GetDiskUsage(g.dir)
		if err != nil {
			return nil //nolint:nilerr // a file system that cannot tell its size is not refused for that
		}
		g.free, g.readAt = int64(usage.AvailBytes), time.Now()
		g.logChange()
	}
	if g.free < needed {
		return fmt.Errorf("%w: %s has %d MiB free, and writes stop below %d MiB",
			store.ErrDiskFull, g.dir, g.free>>20, needed>>20)
	}
	g.free -= size
	return nil
}

func (g *diskGuard) logChange() {
	switch full := g.free < reserveBytes; {
	case full && !g.full:
		g.log.Error().Int64("free_mib", g.free>>20).Msg("the disk is nearly full: writes are refused")
		g.full = true
	case g.full && g.free > reserveBytes+essentialReserveBytes: // with a margin, or it would flap
		g.log.Info().Int64("free_mib", g.free>>20).Msg("the disk has room again")
		g.full = false
	}
}
