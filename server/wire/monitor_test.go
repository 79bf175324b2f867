package wire

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// observed runs a statement named "run", and reports when it starts and ends.
type observed struct {
	started chan *Conn
	ended   chan error
}

func observe(run func(call) error) (observed, script) {
	o := observed{make(chan *Conn, 1), make(chan error, 1)}
	return o, script{"run": func(c call) error {
		o.started <- c.session.conn
		err := run(c)
		o.ended <- err
		return err
	}}
}

func untilCancelled(c call) error {
	<-c.ctx.Done()
	return context.Cause(c.ctx)
}

func endlessRows(c call) error {
	err := c.Columns(textColumn)
	for err == nil {
		c.String("row")
		err = c.EndRow()
	}
	return err
}

// withAndWithoutTLS runs test on a driven clock.
func withAndWithoutTLS(t *testing.T, test func(t *testing.T, secure capability)) {
	for name, secure := range map[string]capability{"plain": 0, "tls": capTLS} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, secure) }) })
	}
}

func TestEndOfConnectionReachesTheCommand(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure capability) {
		for _, run := range []func(call) error{untilCancelled, endlessRows} {
			for _, end := range []func(*testServer, *rawClient, *Conn){
				func(_ *testServer, c *rawClient, _ *Conn) { _ = c.pipe.Close() },
				func(_ *testServer, c *rawClient, _ *Conn) { c.command(comQuit, ""); _ = c.pipe.Close() },
				func(_ *testServer, _ *rawClient, conn *Conn) { conn.Close() },
				func(s *testServer, _ *rawClient, _ *Conn) { s.Close() },
			} {
				o, s := observe(run)
				server := newTestServer(t, s)
				c := server.raw(secure)
				time.Sleep(time.Hour)
				c.command(comQuery, "run")
				end(server, c, <-o.started)
				require.ErrorIs(t, <-o.ended, ErrConnectionLost)
			}
		}
	})
}

func TestCommandSentAheadSurvivesTheWatcher(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure capability) {
		c := newTestServer(t, script{"sleep": func(c call) error {
			time.Sleep(time.Minute)
			return c.ctx.Err()
		}}).raw(secure)
		c.command(comQuery, "sleep")
		c.command(comQuery, "ahead")
		c.expect("OK 0 status=2")
		c.sequence = 1
		c.expectRow("ROW ahead")
	})
}

func TestInterruptFreesACommandWhoseClientStoppedReading(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure capability) {
		o, s := observe(endlessRows)
		c := newTestServer(t, s).raw(secure)
		for _, blockFirst := range []bool{true, false} {
			c.command(comQuery, "run")
			conn := <-o.started
			if blockFirst {
				c.expect("COUNT 1") // leaving a write half done
				time.Sleep(time.Minute)
			}
			conn.Interrupt()
			require.ErrorIs(t, <-o.ended, ErrInterrupted)

			time.Sleep(time.Minute)
			if !blockFirst {
				c.expect("COUNT 1")
			}
			c.expect("COLUMN text", "EOF status=2")
			packet := c.describe()
			for packet == "ROW row" {
				packet = c.describe()
			}
			require.Equal(t, errorPacket(sqlerr.Interrupted), packet)
			c.expectAlive()
		}
	})
}

func TestInterruptSparesReadersAndLaterCommands(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure capability) {
		large := strings.Repeat("x", 2*flushSize)
		o, s := observe(func(c call) error {
			time.Sleep(time.Second)
			return c.rows(large)
		})
		c := newTestServer(t, s).raw(secure)
		readAll := func() {
			c.expect("COUNT 1", "COLUMN text", "EOF status=2")
			require.Contains(t, string(c.receive()), large)
			c.expect("EOF status=2")
			require.NoError(t, <-o.ended)
		}
		c.command(comQuery, "run")
		conn := <-o.started
		conn.Interrupt()
		readAll()

		conn.Interrupt()
		c.command(comQuery, "run")
		time.Sleep(time.Minute)
		readAll()
	})
}

func TestIdleTimeout(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure capability) {
		server := newTestServer(t, script{"sleep": func(call) error {
			time.Sleep(3 * time.Hour)
			return errors.New("woke")
		}})
		server.idle = time.Hour
		c, deaf := server.raw(secure), server.raw(secure)
		deaf.command(comPing, "")
		for range 3 {
			time.Sleep(59 * time.Minute)
			c.expectAlive()
		}
		require.EqualValues(t, 1, server.sessions.Load(), "a client that never reads its answer is idle too")
		c.command(comQuery, "sleep")
		c.expect(errorPacket(sqlerr.Unknown))

		idleSince := time.Now()
		c.sequence = 0
		c.expect(errorPacket(sqlerr.IdleTooLong))
		require.WithinDuration(t, idleSince.Add(time.Hour), time.Now(), tick)
		c.expectClosed()
	})
}
