package wire

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

func TestSmallCommands(t *testing.T) {
	c := newTestServer(t, script{
		"begin": func(c call) error {
			c.session.status |= StatusInTransaction
			return nil
		},
		"multi": func(c call) error { return c.rows(fmt.Sprint(c.session.conn.MultiStatements())) },
	}).raw(0)
	row := func(text string) []string {
		return []string{"COUNT 1", "COLUMN text", "EOF status=2", "ROW " + text, "EOF status=2"}
	}
	for _, step := range []struct {
		code byte
		args string
		want []string
	}{
		{comQuery, "begin", []string{"OK 0 status=3"}},
		{comPing, "", []string{"OK 0 status=3"}},
		{comResetConnection, "", []string{"OK 0 status=2"}},
		{comInitDB, "missing", []string{"ERR 1049"}},
		{comInitDB, "other", []string{"OK 0 status=2"}},
		{comQuery, "whoami", row("open@% other tls=false")},
		{comFieldList, "t\x00", []string{"COLUMN a_1", "COLUMN AB1", "COLUMN c", "EOF status=2"}},
		{comFieldList, "t\x00a_%", []string{"COLUMN a_1", "COLUMN AB1", "EOF status=2"}},
		{comFieldList, "t\x00a\\_%", []string{"COLUMN a_1", "EOF status=2"}},
		{comFieldList, "missing\x00", []string{"ERR 1062"}},
		{comProcessKill, "\x01\x01\x00\x00", row("KILL 257")},
		{comProcessKill, "\x01", []string{"ERR 1835"}},
		{comQuery, "multi", row("false")},
		{comSetOption, "\x00\x00", []string{"EOF status=2"}},
		{comQuery, "multi", row("true")},
		{comSetOption, "\x07\x00", []string{"ERR 1047"}},
		{0x12, "", []string{"ERR 1047"}},
	} {
		c.command(step.code, step.args)
		c.expect(step.want...)
	}
	c.command(comStatistics, "")
	require.Contains(t, c.describe(), "Threads: 1  Questions: 18")
	c.command(comQuit, "")
	c.expectClosed()
}

func TestPacketOutOfOrder(t *testing.T) {
	c := newTestServer(t, nil).raw(0)
	c.send([]byte{comPing})
	c.expect(errorPacket(sqlerr.PacketsOutOfOrder))
	c.expectClosed()
}

func TestLargePackets(t *testing.T) {
	conn := listen(t, nil).driver("")
	// A command has one byte before its text, and this row has four.
	for _, size := range []int{maxFrame - 5, maxFrame - 4, maxFrame - 1, 2*maxFrame + 7} {
		text := strings.Repeat("0123456789a", size/11+1)[:size]
		got, err := queryText(t, conn, text)
		require.NoError(t, err)
		require.True(t, text == got, "%d bytes came back changed", size)
	}
}

func smallPackets(c *Config) { c.MaxPacket = func() int { return 2000 } }

func TestOversizedCommandKeepsTheConnection(t *testing.T) {
	c := newTestServer(t, steps, smallPackets).raw(0)
	c.command(comQuery, "do"+strings.Repeat(" ", 1997))
	c.expect("OK 0 status=2")
	c.command(comQuery, "do"+strings.Repeat(" ", 1998))
	require.Equal(t, "\xff\x81\x04#08S01Got a packet bigger than 'max_allowed_packet' bytes (2000)", string(c.receive()))
	c.command(comQuery, strings.Repeat(" ", maxFrame-1))
	c.send([]byte("and a second frame"))
	c.expect(errorPacket(sqlerr.PacketTooLarge))
	c.expectAlive()
}

func TestPanicEndsOnlyItsConnection(t *testing.T) {
	server := newTestServer(t, script{"panic": func(c call) error {
		_ = c.Columns(textColumn)
		c.String("half a row")
		panic("on purpose")
	}})
	victim, other := server.raw(capDeprecateEOF), server.raw(0)
	victim.command(comQuery, "panic")
	victim.expect("COUNT 1", "COLUMN text", errorPacket(sqlerr.Internal))
	victim.expectClosed()
	other.expectAlive()
}
