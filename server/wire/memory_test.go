package wire

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

type fakeMemory struct {
	mu          sync.Mutex
	used, limit int64
}

func (m *fakeMemory) Reserve(_ context.Context, n int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.used+n > m.limit {
		return sqlerr.New(sqlerr.MemoryLimit, "no memory")
	}
	m.used += n
	return nil
}

func (m *fakeMemory) Release(n int64) { _ = m.Reserve(context.Background(), -n) }

// held returns the bytes in use once the server has done all that it can.
func (m *fakeMemory) held() int64 {
	synctest.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.used
}

func withMemory(t *testing.T, limit int64, test func(*testing.T, *testServer, *fakeMemory)) {
	synctest.Test(t, func(t *testing.T) {
		memory := &fakeMemory{limit: limit}
		s := newTestServer(t, script{"ok": func(call) error { return nil }}, func(c *Config) { c.NewMemory = func() Memory { return memory } })
		test(t, s, memory)
		s.Close()
		require.Zero(t, memory.held())
	})
}

var megabyte = "ok " + strings.Repeat("x", 1<<20)

func TestPacketsAreCountedAsTheyArrive(t *testing.T) {
	withMemory(t, 3<<20, func(t *testing.T, s *testServer, memory *fakeMemory) {
		first, second, packet := s.raw(0), s.raw(0), frame(0, append([]byte{comQuery}, megabyte...))
		first.write(packet[:100])
		require.Zero(t, memory.held(), "a header's word costs nothing")
		first.write(packet[100 : len(packet)-1])
		one := memory.held()
		require.Greater(t, one, int64(1<<20))

		second.write(packet[:len(packet)-1])
		require.Equal(t, one, memory.held(), "a packet that is refused holds nothing while it is skipped")
		second.write(packet[len(packet)-1:])
		second.sequence = 1
		second.expect(errorPacket(sqlerr.MemoryLimit))
		second.expectAlive()

		first.write(packet[len(packet)-1:])
		first.sequence = 1
		first.expect("OK 0 status=2")
		require.Zero(t, memory.held())
		second.command(comQuery, megabyte)
		second.expect("OK 0 status=2")
		first.write(packet[:len(packet)-1]) // and hangs up
	})
}

func TestLongDataIsCountedUntilItIsUsed(t *testing.T) {
	withMemory(t, 3<<20, func(t *testing.T, s *testServer, memory *fakeMemory) {
		const statement, execute = "\x01\x00\x00\x00", "\x00\x01\x00\x00\x00\x00\x01\xfc\x00"
		send := func() *rawClient {
			c := s.raw(capDeprecateEOF)
			c.command(comPrepare, "ok ?")
			c.expect("PREPARED 1 columns=1 params=1", "COLUMN ?", "COLUMN text")
			for range 16 {
				c.command(comSendLongData, statement+"\x00\x00"+megabyte[:64<<10])
			}
			return c
		}
		first := send()
		one := memory.held()
		require.Greater(t, one, int64(1<<20))
		second := send()
		require.Equal(t, one, memory.held())
		second.command(comExecute, statement+execute)
		second.expect(errorPacket(sqlerr.MemoryLimit))
		first.command(comExecute, statement+execute)
		first.expect("OK 0 status=2")
		require.Zero(t, memory.held())
		send() // and never executes
	})
}

func TestAFullServerTakesSmallLoginsAndCommands(t *testing.T) {
	withMemory(t, 0, func(_ *testing.T, s *testServer, _ *fakeMemory) {
		c := s.raw(0)
		c.command(comQuery, megabyte[:100_000])
		c.expect("OK 0 status=2")
		c = s.dial(usualCapabilities)
		c.send(c.hello("open", pluginCachingSHA2, nil, megabyte[:100_000]))
		c.expect(errorPacket(sqlerr.MemoryLimit))
		c.expectClosed()
	})
}

func TestSilentArrivalsMakeWayForNewOnes(t *testing.T) {
	withMemory(t, 0, func(t *testing.T, s *testServer, _ *fakeMemory) {
		loggedIn := s.raw(0)
		loggedIn.expectAlive()
		oldest, began := s.dial(usualCapabilities), time.Now()
		for range leastArrivals - 1 {
			s.dial(usualCapabilities)
		}
		s.raw(0).expectAlive()
		oldest.expectClosed()
		require.Less(t, time.Since(began), loginTimeout)
		loggedIn.expectAlive()
	})
}
