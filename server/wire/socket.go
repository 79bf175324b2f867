package wire

import (
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// writeGrace is how long a write may block once its command is interrupted.
const writeGrace = 2 * time.Millisecond

// longAgo is a deadline that wakes a blocked call at once.
var longAgo = time.Unix(1, 0)

// socket is a connection whose writes can be interrupted without losing bytes:
// what the client has not taken waits in a backlog until the command is over.
// It sits below TLS, which cannot go on after a write has timed out.
type socket struct {
	net.Conn
	unread      []byte // the start of a TLS handshake, read ahead as plain text
	interrupted atomic.Bool

	reading, writing progress

	mu      sync.Mutex // held across a write: TLS also writes while it reads
	backlog []byte
}

func (s *socket) Read(p []byte) (int, error) {
	if len(s.unread) == 0 {
		defer s.reading.advance()
		return s.Conn.Read(p)
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rest := p
	if len(s.backlog) == 0 {
		if s.interrupted.Load() {
			s.limitWrite()
		}
		n, err := s.send(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) || !s.interrupted.Load() {
			return n, err
		}
		rest = p[n:]
	}
	s.backlog = append(s.backlog, rest...)
	return len(p), nil
}

// send writes in pieces, so that a client which is slow over a long row is not taken for one that has stopped.
func (s *socket) send(p []byte) (sent int, err error) {
	const piece = 128 << 10
	s.writing.begin()
	defer s.writing.end()
	for sent < len(p) && err == nil {
		var n int
		n, err = s.Conn.Write(p[sent:min(sent+piece, len(p))])
		sent += n
		s.writing.advance()
	}
	return sent, err
}

func (s *socket) interrupt() {
	s.interrupted.Store(true)
	s.limitWrite()
}

// Setting a deadline fails only on a closed socket, which the next read or
// write reports anyway.
func (s *socket) limitWrite()            { _ = s.SetWriteDeadline(time.Now().Add(writeGrace)) }
func (s *socket) limitRead(t time.Time)  { _ = s.SetReadDeadline(t) }
func (s *socket) limitBoth(at time.Time) { _ = s.SetDeadline(at) }

// stalled reports whether an interrupt has cut a write short.
func (s *socket) stalled() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.backlog) > 0
}

// catchUp sends the backlog.
func (s *socket) catchUp() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.backlog) == 0 {
		return nil
	}
	_, err := s.send(s.backlog)
	s.backlog = nil
	return err
}
