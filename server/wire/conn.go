package wire

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"runtime/debug"
	"time"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/spill"
)

const (
	// maxSkippedBytes is how much of an oversized command is read and dropped
	// in order to keep the connection: the most that MySQL's clients can send.
	maxSkippedBytes = 1 << 30
	farewellTimeout = time.Second
)

var (
	errQuit = errors.New("the client quit")
	errIdle = sqlerr.New(sqlerr.IdleTooLong, "The client was disconnected by the server because of inactivity. See wait_timeout for configuring this behavior.")
)

// fatalError is an error that ends the connection once the client has been told.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// Conn is one client's connection. MultiStatements is for the session's own
// calls; the other methods may be called from any goroutine.
type Conn struct {
	server *Server
	ctx    context.Context
	cancel context.CancelCauseFunc
	socket socket
	temp   spill.Scope

	// Fixed before the first session opens.
	id           uint32
	tls          *tls.Conn
	capabilities capability

	monitor monitor

	// Only for the connection's goroutine.
	stream          stream
	salt            []byte
	collation       uint16
	session         Session
	status          Status // after the last statement
	multiStatements bool
	results         Results
	statements      statements
}

func newConn(server *Server, raw net.Conn) *Conn {
	c := &Conn{server: server, socket: socket{Conn: raw}, temp: spill.Scope{Space: server.config.Temp}}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	c.stream = stream{in: bufio.NewReaderSize(&c.socket, readBufferSize), reading: &c.socket.reading, writer: &c.socket}
	var memory Memory
	if server.config.NewMemory != nil {
		memory = server.config.NewMemory()
	}
	c.stream.quota = quota{ctx: c.ctx, memory: memory, free: copies * readBufferSize}
	c.statements.quota = quota{ctx: c.ctx, memory: memory, free: keptBufferSize}
	c.monitor = monitor{socket: &c.socket, in: c.stream.in, hungUp: c.Close}
	c.results = Results{conn: c, flushAt: flushSize}
	return c
}

// ID is the number that the client knows the connection by.
func (c *Conn) ID() uint32 { return c.id }

// RemoteAddr is the client's address.
func (c *Conn) RemoteAddr() net.Addr { return c.socket.RemoteAddr() }

// TLS reports whether the connection is encrypted.
func (c *Conn) TLS() bool { return c.tls != nil }

// TLSState describes the encryption, and is zero if there is none.
func (c *Conn) TLSState() tls.ConnectionState {
	if c.tls == nil {
		return tls.ConnectionState{}
	}
	return c.tls.ConnectionState()
}

// MultiStatements reports whether the client allows several statements in one
// query. It can change between commands.
func (c *Conn) MultiStatements() bool { return c.multiStatements }

// FoundRows reports whether the client wants an UPDATE to count the rows that
// it matched rather than those that it changed.
func (c *Conn) FoundRows() bool { return c.can(capFoundRows) }

// Interactive reports whether the client says that a person is typing.
func (c *Conn) Interactive() bool { return c.can(capInteractive) }

// Close cancels the session's context and drops the connection. It does not
// wait for the session to be closed.
func (c *Conn) Close() {
	c.cancel(ErrConnectionLost)
	_ = c.socket.Close() // fails only if it is closed already
}

// Interrupt makes the current command's writes, if they block, and its reads of
// a local file fail with ErrInterrupted. Between commands it does nothing.
//
// The connection lives on. What the client had still to read or send is
// exchanged after the session has returned, under the idle timeout.
func (c *Conn) Interrupt() { c.monitor.interrupt() }

func (c *Conn) can(wanted capability) bool { return c.capabilities&wanted != 0 }

// lost closes the connection after a failed read or write.
func (c *Conn) lost(err error) error {
	c.Close()
	return fmt.Errorf("%w: %s", ErrConnectionLost, err.Error()) // never io.EOF, which a reader takes for success
}

// serve calls arrived once the first login is over, however that went.
func (c *Conn) serve(arrived func()) {
	err := c.guard(func() error {
		err := c.exchange(c.handshake)
		arrived()
		c.stream.quota.free = copies * keptBufferSize
		for err == nil {
			err = c.serveCommand()
		}
		return err
	})
	c.Close()
	c.monitor.stop()
	c.closeSession()
	c.temp.Close()
	c.stream.quota.shrink(0)
	c.statements.quota.shrink(0)
	c.server.config.Log.Debug().Uint32("connection", c.id).AnErr("reason", err).Msg("connection closed")
}

func (c *Conn) serveCommand() error {
	c.stream.restart()
	c.statements.quota.shrink(c.statements.held())
	if _, err := c.stream.in.Peek(1); err != nil { // so that the limit is read when the command comes
		return c.farewell(err)
	}
	limit := c.server.maxPacket()
	payload, err := c.stream.read(limit, maxSkippedBytes)
	switch refused, isRefused := errors.AsType[refusal](err); {
	case err == nil:
		return c.exchange(func() error { return c.dispatch(payload) })
	case isRefused:
		return c.exchange(func() error { return c.refuse(payload, refused.error) })
	case errors.Is(err, errEndless):
		return c.farewell(packetTooLarge(limit))
	default:
		return c.farewell(err)
	}
}

// exchange runs a command and sends the rest of its answer. It returns an error
// only if the connection has to end.
func (c *Conn) exchange(command func() error) error {
	if !c.monitor.begin() {
		return c.farewell(errIdle)
	}
	c.results.reset()
	err := c.guard(command)
	_, fatal := errors.AsType[fatalError](err)
	idle := farewellTimeout
	if !fatal {
		idle = c.followSession().Idle
	}
	c.monitor.end(idle)
	if errors.Is(err, errQuit) {
		return err
	}
	if err := c.answer(err); err != nil {
		return fmt.Errorf("send the answer: %w", err)
	}
	if fatal {
		return err
	}
	return context.Cause(c.ctx)
}

// followSession takes over what a statement may have changed.
func (c *Conn) followSession() Timeouts {
	timeouts := c.session.Timeouts()
	c.status = c.session.Status()
	c.socket.reading.timeout.Store(int64(timeouts.Read))
	c.socket.writing.timeout.Store(int64(timeouts.Write))
	return timeouts
}

func (c *Conn) answer(outcome error) error {
	if err := c.socket.catchUp(); err != nil {
		return err
	}
	if err := c.results.finish(outcome); err != nil {
		return err
	}
	return c.stream.flush()
}

// farewell tells the client why no command could be read, if it may still be
// listening.
func (c *Conn) farewell(reason error) error {
	if c.monitor.hasExpired() {
		reason = errIdle
	}
	if _, tell := errors.AsType[*sqlerr.Error](reason); tell {
		c.socket.limitBoth(time.Now().Add(farewellTimeout))
		c.writeError(reason)
		return errors.Join(reason, c.stream.flush())
	}
	return reason
}

// guard turns a panic into a fatal error.
func (c *Conn) guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			c.server.config.Log.Error().Uint32("connection", c.id).Str("panic", fmt.Sprint(cause)).
				Bytes("stack", debug.Stack()).Msg("closing a connection after a panic")
			err = fatalError{sqlerr.New(sqlerr.Internal, "Internal error: the connection is closed; the server's log has the details")}
		}
	}()
	return call()
}

// closeSession closes the session even if closing a statement panics. Nobody is
// left to tell of a panic, and guard has logged it.
func (c *Conn) closeSession() {
	_ = c.guard(func() error {
		if session := c.session; session != nil {
			c.session = nil
			defer session.Close()
			c.statements.closeAll()
		}
		return nil
	})
}
