package rest

import (
	"bufio"
	"crypto/tls"
	"errors"
	stdlog "log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

const headerTimeout = 10 * time.Second

// Server serves HTTP and HTTPS on one port, as the MySQL listener does its protocol.
type Server struct {
	http   *http.Server
	tls    *tls.Config
	ready  chan net.Conn
	closed chan struct{}
}

// NewServer returns a server. While requireTLS says so, it refuses every request in the clear.
func NewServer(handler http.Handler, config *tls.Config, requireTLS func() bool, log zerolog.Logger) *Server {
	guarded := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.TLS != nil || !requireTLS():
			handler.ServeHTTP(w, r)
		case r.URL.Path == "/": // a browser; a program is refused, so that its owner learns of the password in the clear
			http.Redirect(w, r, "https://"+r.Host+"/", http.StatusTemporaryRedirect)
		default:
			refuse(w, http.StatusForbidden, "This server requires TLS: use https.")
		}
	})
	errorLog := stdlog.New(writerFunc(func(line []byte) { log.Debug().Bytes("error", line).Msg("HTTP connection failed") }), "", 0)
	return &Server{
		http: &http.Server{Handler: guarded, ReadHeaderTimeout: headerTimeout, IdleTimeout: 2 * time.Minute, ErrorLog: errorLog},
		tls:  config, ready: make(chan net.Conn), closed: make(chan struct{}),
	}
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) {
	f(p)
	return len(p), nil
}

// Serve serves until Close. It is called once.
func (s *Server) Serve(listener net.Listener) error {
	var sorting sync.WaitGroup
	sorting.Go(func() {
		for {
			conn, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil: // such as too many open files
				time.Sleep(50 * time.Millisecond)
			default:
				sorting.Go(func() { s.sort(conn) })
			}
		}
	})
	err := s.http.Serve(sorted{listener, s})
	sorting.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// sort hands a connection on, in TLS if its first byte begins a handshake.
func (s *Server) sort(conn net.Conn) {
	const handshakeRecord = 0x16
	reader, peeked := bufio.NewReaderSize(conn, 1), make(chan bool, 1)
	go func() {
		first, err := reader.Peek(1)
		peeked <- err == nil && first[0] == handshakeRecord
	}()
	select {
	case isTLS := <-peeked:
		if conn = (peekedConn{conn, reader}); isTLS {
			conn = tls.Server(conn, s.tls)
		}
		select {
		case s.ready <- conn:
			return
		case <-s.closed:
		}
	case <-time.After(headerTimeout):
	case <-s.closed:
	}
	conn.Close()
}

// Close stops the server and drops its connections.
func (s *Server) Close() {
	close(s.closed)
	s.http.Close()
}

// sorted is the listener whose connections have been through sort.
type sorted struct {
	net.Listener
	server *Server
}

func (l sorted) Accept() (net.Conn, error) {
	select {
	case conn := <-l.server.ready:
		return conn, nil
	case <-l.server.closed:
		return nil, http.ErrServerClosed
	}
}

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
