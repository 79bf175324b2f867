package pgtest

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Fault is what a Proxy does to a COMMIT.
type Fault uint8

// The faults. After all but the last two, nothing more passes, and neither side is told.
const (
	DropCommit  Fault = iota // the server is left waiting, with the transaction's locks
	DelayCommit              // it arrives after the delay
	DropAnswer               // it lands
	DelayAnswer              // it lands, and the answer comes after the delay
	CutAtAnswer              // it lands, and the client's connection is closed
	FaultCount
)

// The messages that bind the store's prepared statements of these names.
var fenceMark, commitMark = []byte("\x00pass_fence\x00"), []byte("\x00commit\x00")

// Proxy passes on connections to a database, and spoils the commits of transactions on demand.
type Proxy struct {
	// URL is the database's, through the proxy.
	URL    string
	delay  time.Duration
	faults chan Fault
}

// NewProxy serves on loopback until the test ends.
func NewProxy(t testing.TB, database string, delay time.Duration) *Proxy {
	t.Helper()
	address, err := url.Parse(database)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	target := address.Host
	address.Host = listener.Addr().String()
	p := &Proxy{URL: address.String(), delay: delay, faults: make(chan Fault)}
	var running sync.WaitGroup
	ended := make(chan struct{})
	t.Cleanup(func() {
		close(ended)
		listener.Close()
		running.Wait()
	})
	running.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			running.Go(func() { p.serve(client, target, ended) })
		}
	})
	return p
}

// Spoil returns when a commit has met the fault.
func (p *Proxy) Spoil(fault Fault) { p.faults <- fault }

func (p *Proxy) serve(client net.Conn, target string, ended <-chan struct{}) {
	defer client.Close()
	server, err := net.Dial("tcp", target) //nolint:noctx // on loopback
	if err != nil {
		return
	}
	defer server.Close()
	var answers atomic.Pointer[Fault]
	over := make(chan struct{}, 2)
	go func() {
		p.passAnswers(client, server, &answers)
		over <- struct{}{}
	}()
	go func() {
		if p.passRequests(client, server, &answers) {
			over <- struct{}{}
		}
	}()
	select {
	case <-over:
	case <-ended:
	}
}

// passRequests reports whether the server is to learn that the client has gone.
func (p *Proxy) passRequests(client, server net.Conn, answers *atomic.Pointer[Fault]) bool {
	buffer := make([]byte, 1<<17)
	for {
		n, err := client.Read(buffer)
		if err != nil {
			return true
		}
		data, at := buffer[:n], bytes.Index(buffer[:n], commitMark)
		if at > 0 && bytes.Contains(data[:at], fenceMark) {
			select {
			case fault := <-p.faults:
				answers.Store(&fault)
				if fault == DropCommit || fault == DelayCommit {
					p.holdBack(server, data[:at], data[at:], fault)
					return false
				}
			default:
			}
		}
		if _, err := server.Write(data); err != nil {
			return true
		}
	}
}

func (p *Proxy) holdBack(server net.Conn, before, commit []byte, fault Fault) {
	if _, err := server.Write(before); err == nil && fault == DelayCommit {
		time.Sleep(p.delay)
		_, _ = server.Write(commit) // the backend may have been ended by now
	}
}

func (p *Proxy) passAnswers(client, server net.Conn, answers *atomic.Pointer[Fault]) {
	buffer := make([]byte, 1<<16)
	for {
		n, err := server.Read(buffer)
		if err != nil {
			return
		}
		switch fault := answers.Swap(nil); {
		case fault == nil:
		case *fault == CutAtAnswer:
			return
		case *fault == DelayAnswer:
			time.Sleep(p.delay)
		default:
			_, _ = io.Copy(io.Discard, server)
			return
		}
		if _, err := client.Write(buffer[:n]); err != nil {
			return
		}
	}
}
