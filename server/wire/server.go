package wire

import (
	"container/list"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/internal/storage/spill"
)

const (
	defaultMaxPacket = 64 << 20
	leastMaxPacket   = 1 << 10
	acceptRetryDelay = 50 * time.Millisecond
	// leastArrivals is how many connections may be logging in at once, however low max_connections is.
	leastArrivals = 1000
)

// Config sets up a Server.
type Config struct {
	Handler    Handler
	TLS        *tls.Config   // nil offers no TLS
	RequireTLS func() bool   // nil never does
	NewMemory  func() Memory // for each connection; nil counts nothing
	Temp       *spill.Space  // for large cursors
	Version    string        // as VERSION() gives it
	MaxPacket  func() int    // max_allowed_packet; nil is 64 MiB
	// MaxConnections, if set, lets so many be logging in at once. The handler counts those that have.
	MaxConnections func() int
	Log            zerolog.Logger
}

// Server serves MySQL clients.
type Server struct {
	config   Config
	started  time.Time
	commands atomic.Uint64
	digests  digestCache
	key      func() (*exchangeKey, error)
	closed   chan struct{}
	serving  sync.WaitGroup

	mu        sync.Mutex
	listeners []net.Listener
	conns     map[*Conn]struct{}
	arrivals  list.List // those of them that have yet to log in, the oldest first
	sweeping  sync.Once
}

// NewServer returns a server that is not yet listening.
func NewServer(config Config) *Server {
	return &Server{
		config:  config,
		started: time.Now(),
		key:     sync.OnceValues(newExchangeKey),
		closed:  make(chan struct{}),
		conns:   make(map[*Conn]struct{}),
	}
}

// Serve accepts clients until Close, and then returns nil. It closes listener.
// A server may serve several listeners at once.
func (s *Server) Serve(listener net.Listener) error {
	defer func() { _ = listener.Close() }()
	if !s.unlessClosed(func() { s.listeners = append(s.listeners, listener) }) {
		return nil
	}
	for {
		raw, err := listener.Accept()
		switch {
		case err == nil:
			s.start(raw)
		case s.isClosed():
			return nil
		case isShortage(err):
			s.config.Log.Warn().Err(err).Msg("cannot accept a client yet")
			time.Sleep(acceptRetryDelay)
		default:
			return fmt.Errorf("accept a client: %w", err)
		}
	}
}

// isShortage reports whether err will pass when other clients leave.
func isShortage(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errno == syscall.EMFILE || errno == syscall.ENFILE || errno == syscall.ENOBUFS || errno == syscall.ENOMEM
}

func (s *Server) start(raw net.Conn) {
	conn := newConn(s, raw)
	started := s.unlessClosed(func() {
		s.sweeping.Do(func() { s.serving.Go(s.sweep) })
		s.conns[conn] = struct{}{}
		arrived := s.arrive(conn)
		s.serving.Go(func() {
			conn.serve(arrived)
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.conns, conn)
		})
	})
	if !started {
		conn.Close()
	}
}

// arrive lists a connection that has yet to log in, and returns what takes it off the list. s.mu is held.
func (s *Server) arrive(conn *Conn) (arrived func()) {
	place, room := s.arrivals.PushBack(conn), leastArrivals
	if s.config.MaxConnections != nil {
		room = max(room, s.config.MaxConnections())
	}
	if s.arrivals.Len() > room { // not the newest, or a crowd of silent ones would keep everybody out
		oldest, _ := s.arrivals.Remove(s.arrivals.Front()).(*Conn)
		oldest.Close()
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.arrivals.Remove(place)
	}
}

// Close stops accepting, closes every connection, and waits until their
// sessions are closed. It may be called more than once.
func (s *Server) Close() {
	s.unlessClosed(func() {
		close(s.closed)
		for _, listener := range s.listeners {
			_ = listener.Close() // Serve may have closed it already
		}
		for conn := range s.conns {
			conn.Close()
		}
	})
	s.serving.Wait()
}

// unlessClosed runs change under the lock, and reports whether it did.
func (s *Server) unlessClosed(change func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed() {
		return false
	}
	change()
	return true
}

func (s *Server) isClosed() bool {
	select {
	case <-s.closed:
		return true
	default:
		return false
	}
}

func (s *Server) maxPacket() int {
	if s.config.MaxPacket == nil {
		return defaultMaxPacket
	}
	return max(s.config.MaxPacket(), leastMaxPacket)
}

// statistics is the line that mysqladmin status and the CLI's \s print.
func (s *Server) statistics() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	uptime, commands := time.Since(s.started).Seconds(), s.commands.Load()
	return fmt.Sprintf("Uptime: %d  Threads: %d  Questions: %d  Queries per second avg: %.3f",
		int64(uptime), len(s.conns), commands, float64(commands)/max(uptime, 1))
}
