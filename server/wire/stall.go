package wire

import (
	"sync/atomic"
	"time"
)

// sweepInterval is how late a stalled client may be noticed.
const sweepInterval = 250 * time.Millisecond

// progress shows whether a wait for a client, in one direction, is getting anywhere.
//
// A deadline for each read and write would slow every command, and would race with those by which
// the monitor interrupts them. So a wait only counts, and one goroutine looks at all the counts.
type progress struct {
	count   atomic.Uint64 // odd during a wait; it changes whenever bytes have passed
	timeout atomic.Int64  // zero for none

	// Only for the sweeper.
	seen  uint64
	since time.Time
}

func (p *progress) begin()   { p.count.Add(1) }
func (p *progress) advance() { p.count.Add(2) }
func (p *progress) end()     { p.count.Add(1) }

func (p *progress) isStalled(now time.Time) bool {
	count, timeout := p.count.Load(), time.Duration(p.timeout.Load())
	if count != p.seen {
		p.seen, p.since = count, now
	}
	return count%2 == 1 && timeout > 0 && now.Sub(p.since) >= timeout
}

// sweep drops the clients that stall in the middle of a command, which frees its locks and memory, until Close.
func (s *Server) sweep() {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.closed:
			return
		case <-ticker.C:
		}
		now := time.Now()
		s.unlessClosed(func() {
			for c := range s.conns {
				if c.socket.reading.isStalled(now) {
					c.drop("net_read_timeout")
				} else if c.socket.writing.isStalled(now) {
					c.drop("net_write_timeout")
				}
			}
		})
	}
}

func (c *Conn) drop(limit string) {
	c.server.config.Log.Warn().Stringer("client", c.RemoteAddr()).Str("limit", limit).Msg("dropped a client that had stalled")
	c.Close()
}
