package wire

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

const executeFirstForCursor = firstStatement + "\x01\x01\x00\x00\x00"

func (c *rawClient) fetch(count byte, want ...string) {
	c.t.Helper()
	c.command(comFetch, firstStatement+string([]byte{count, 0, 0, 0}))
	c.expect(want...)
}

func TestCursor(t *testing.T) {
	server := newTestServer(t, script{"abc": func(c call) error { return c.rows("a", "b", "c") }})
	for extra, end := range map[capability]string{0: "EOF", capDeprecateEOF: "END"} {
		open, finished := end+" status=66", end+" status=130"
		c := server.raw(extra)
		c.command(comPrepare, "abc")
		c.expect("PREPARED 1 columns=1 params=0", "COLUMN text")
		if extra == 0 {
			c.expect("EOF status=2")
		}
		for range 2 { // executing again starts over
			c.command(comExecute, executeFirstForCursor)
			c.expect("COUNT 1", "COLUMN text", open)
			c.fetch(2, "BINARY a", "BINARY b", open)
		}
		c.command(comPing, "")
		c.expect("OK 0 status=2")
		c.fetch(2, "BINARY c", finished)
		c.fetch(1, errorPacket(sqlerr.NoOpenCursor))
	}
}

func TestALargeCursorIsOnDisk(t *testing.T) {
	row := strings.Repeat("x", 200)
	rows := func(count int) func(call) error {
		return func(c call) error { return c.rows(slices.Repeat([]string{row}, count)...) }
	}
	server := newTestServer(t, script{"some": rows(400), "many": rows(10_000), "twice": func(c call) error {
		return errors.Join(rows(400)(c), rows(1)(c))
	}}, smallPackets)
	c := server.raw(0)
	c.prepare("some", "PREPARED 1 columns=1 params=0")
	for range mostSpooled + 1 { // each closes the last
		c.command(comExecute, executeFirstForCursor)
		c.expect("COUNT 1", "COLUMN text", "EOF status=66")
	}
	require.Greater(t, server.config.Temp.Used(), int64(400*len(row)))
	c.fetch(250, append(slices.Repeat([]string{"BINARY " + row}, 250), "EOF status=66")...)
	c.fetch(250, append(slices.Repeat([]string{"BINARY " + row}, 150), "EOF status=130")...)
	require.Zero(t, server.config.Temp.Used())

	c.prepare("many", "PREPARED 2 columns=1 params=0")
	c.command(comExecute, "\x02"+executeFirstForCursor[1:])
	c.expect(errorPacket(sqlerr.TempFull))
	require.Zero(t, server.config.Temp.Used())

	c.prepare("twice", "PREPARED 3 columns=1 params=0")
	c.command(comExecute, "\x03"+executeFirstForCursor[1:])
	c.expect("COUNT 1", "COLUMN text", "EOF status=2")
	c.expect(slices.Repeat([]string{"BINARY " + row}, 400)...)
	c.expect("EOF status=10", "COUNT 1", "COLUMN text", "EOF status=2", "BINARY "+row, "EOF status=2")

	c.command(comExecute, executeFirstForCursor) // and is left open
	c.expect("COUNT 1", "COLUMN text", "EOF status=66")
}

func TestOnlyOneRowSetGetsACursor(t *testing.T) {
	server := newTestServer(t, steps)
	for calls, want := range map[string][]string{
		"ok end":                 {"OK 7 status=2"},
		"columns row fail":       {"ERR 1062"},
		"ok end columns row end": {"OK 7 status=10", "COUNT 1", "COLUMN text", "EOF status=2", "BINARY v", "EOF status=2"},
	} {
		c := server.raw(0)
		c.prepare("do "+calls, "PREPARED 1 columns=1 params=0")
		c.command(comExecute, executeFirstForCursor)
		c.expect(want...)
		c.fetch(1, errorPacket(sqlerr.NoOpenCursor))
	}
}
