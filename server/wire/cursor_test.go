package wire

import (
	"strings"
	"testing"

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

func TestCursorsHaveAnAllowance(t *testing.T) {
	row := strings.Repeat("x", 200)
	c := newTestServer(t, script{"rows": func(c call) error { return c.rows(row, row, row, row, row, row) }}, smallPackets).raw(0)
	c.prepare("rows", "PREPARED 1 columns=1 params=0")
	c.prepare("rows", "PREPARED 2 columns=1 params=0")
	second := "\x02" + executeFirstForCursor[1:]
	c.command(comExecute, executeFirstForCursor)
	c.expect("COUNT 1", "COLUMN text", "EOF status=66")

	c.command(comExecute, second)
	c.expect("COUNT 1", "COLUMN text", "EOF status=2")
	for range 6 {
		c.expect("BINARY " + row)
	}
	c.expect("EOF status=2")

	c.command(comCloseStatement, firstStatement)
	c.command(comExecute, second)
	c.expect("COUNT 1", "COLUMN text", "EOF status=66")
}

func TestOnlyOneRowSetGetsACursor(t *testing.T) {
	server := newTestServer(t, steps)
	for calls, want := range map[string][]string{
		"ok end":                 {"OK 7 status=2"},
		"columns row fail":       {"COUNT 1", "COLUMN text", "EOF status=2", "BINARY v", "ERR 1062"},
		"ok end columns row end": {"OK 7 status=10", "COUNT 1", "COLUMN text", "EOF status=2", "BINARY v", "EOF status=2"},
	} {
		c := server.raw(0)
		c.prepare("do "+calls, "PREPARED 1 columns=1 params=0")
		c.command(comExecute, executeFirstForCursor)
		c.expect(want...)
		c.fetch(1, errorPacket(sqlerr.NoOpenCursor))
	}
}
