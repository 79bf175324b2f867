package wire

import (
	"bufio"
	"errors"
	"os"
	"sync"
	"time"
)

// tick is how long a command runs, at most, before its socket is watched.
const tick = 10 * time.Millisecond

// monitor notices a client that hangs up during a command or stays idle for too
// long after one, and confines an interrupt to the command that it was meant for.
//
// Setting a timer or a deadline for each command can wake another thread, which
// costs more than a short command. So one timer serves both ends, and a busy
// connection sets it only once per tick. If it fires during a command, its
// goroutine watches the socket until that command ends. If it fires between
// commands, it is set again for the idle timeout.
type monitor struct {
	socket *socket
	in     *bufio.Reader // the watcher's while watching is open, else the connection's
	hungUp func()

	mu        sync.Mutex
	timer     *time.Timer
	ticking   bool          // the timer is set for a tick
	running   bool          // between begin and end
	paused    bool          // the command itself reads from the client
	watching  chan struct{} // closed when the watcher has gone
	idle      time.Duration
	idleUntil time.Time
	expired   bool
}

// begin starts a command, unless the idle timeout came first.
func (m *monitor) begin() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running = !m.expired
	m.arm()
	return m.running
}

// end finishes a command and starts to count idle time.
func (m *monitor) end(idle time.Duration) {
	m.pause()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running, m.paused, m.idle = false, false, idle
	if m.socket.interrupted.Swap(false) {
		m.socket.limitBoth(time.Time{})
	}
	m.arm()
}

// pause takes the reader back from the watcher.
func (m *monitor) pause() {
	m.mu.Lock()
	watching := m.watching
	m.paused, m.watching = true, nil
	m.mu.Unlock()
	if watching != nil {
		m.socket.limitRead(longAgo)
		<-watching
		m.socket.limitRead(time.Time{})
	}
}

func (m *monitor) resume() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.paused = false
	m.arm()
}

func (m *monitor) interrupt() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.running {
		return
	}
	m.socket.interrupt()
	if m.paused {
		m.socket.limitRead(longAgo)
	}
}

func (m *monitor) hasExpired() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.expired
}

// stop ends the monitor for good.
func (m *monitor) stop() {
	m.pause()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running, m.idle = false, 0
	if m.timer != nil {
		m.timer.Stop()
	}
}

func (m *monitor) arm() {
	switch {
	case m.timer == nil:
		m.timer = time.AfterFunc(tick, m.fire)
	case !m.ticking:
		m.timer.Reset(tick)
	}
	m.ticking = true
}

func (m *monitor) fire() {
	if watching := m.decide(time.Now()); watching != nil {
		defer close(watching)
		m.watch()
	}
}

// decide returns a channel if the caller is to become the watcher. It may be
// called late, for a setting of the timer that has since been replaced.
func (m *monitor) decide(now time.Time) chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	ticked := m.ticking
	m.ticking = false
	switch {
	case m.running && !m.paused && m.watching == nil:
		m.watching = make(chan struct{})
		return m.watching
	case m.running, m.idle <= 0, m.expired:
	case ticked:
		m.idleUntil = now.Add(m.idle)
		m.timer.Reset(m.idle)
	case !now.Before(m.idleUntil):
		m.expired = true
		m.socket.limitBoth(longAgo)
	}
	return nil
}

// watch looks past any commands that the client has sent ahead, as far as the
// buffer allows, and leaves them there.
func (m *monitor) watch() {
	for {
		_, err := m.in.Peek(m.in.Buffered() + 1)
		if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, bufio.ErrBufferFull) {
			return
		}
		if err != nil {
			m.hungUp()
			return
		}
	}
}
