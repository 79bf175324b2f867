package wire

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// How COM_STMT_EXECUTE starts for statement 1.
const (
	firstStatement = "\x01\x00\x00\x00"
	executeFirst   = firstStatement + "\x00\x01\x00\x00\x00"
)

var showParams = script{"show": func(c call) error { return c.rows(fmt.Sprint(c.params)) }}

// prepare reads the answer as a client without capDeprecateEOF.
func (c *rawClient) prepare(text, want string) {
	c.t.Helper()
	c.command(comPrepare, text)
	c.expect(want)
	if params := strings.Count(text, "?"); params > 0 {
		for range params {
			c.expect("COLUMN ?")
		}
		c.expect("EOF status=2")
	}
	c.expect("COLUMN text", "EOF status=2")
}

func shown(params ...Param) string { return "BINARY " + fmt.Sprint(params) }

func TestParamsFromTheDriver(t *testing.T) {
	want := []Param{
		{}, {Kind: Int, Int: math.MinInt64}, {Kind: Uint, Uint: math.MaxUint64}, {Kind: Float, Float: 0.1}, {Kind: Int, Int: 1},
		{Kind: Text}, {Kind: Text, Text: "é"}, {Kind: Text, Text: strings.Repeat("long", 500)}, {},
	}
	// With so small a limit, the driver sends the long value in pieces.
	requireText(t, listen(t, showParams).driver("?maxAllowedPacket=1000"), fmt.Sprint(want), "show ?????????",
		nil, math.MinInt64, uint64(math.MaxUint64), 0.1, true, "", "é", strings.Repeat("long", 500), nil)
}

func TestParamEncodings(t *testing.T) {
	c := newTestServer(t, showParams).raw(0)
	c.prepare("show ?", "PREPARED 1 columns=1 params=1")
	for typeAndValue, want := range map[string]Param{
		"\x01\x00\xff":                             {Kind: Int, Int: -1},
		"\x01\x80\xff":                             {Kind: Uint, Uint: 255},
		"\x02\x00\x00\x80":                         {Kind: Int, Int: -32768},
		"\x03\x00\xfe\xff\xff\xff":                 {Kind: Int, Int: -2},
		"\x04\x00\x00\x00\xc0\x3f":                 {Kind: Float, Float: 1.5},
		"\x06\x00":                                 {},
		"\xf6\x00\x041.50":                         {Kind: Decimal, Text: "1.50"},
		"\xfc\x00\x02\x00\xff":                     {Kind: Binary, Text: "\x00\xff"},
		"\x0a\x00\x04\xe8\x07\x02\x1d":             {Kind: Date, Text: "2024-02-29"},
		"\x0c\x00\x00":                             {Kind: DateTime, Text: "0000-00-00 00:00:00"},
		"\x07\x00\x07\xe8\x07\x01\x02\x03\x04\x05": {Kind: DateTime, Text: "2024-01-02 03:04:05"},
		"\x0c\x00\x0b\xe8\x07\x01\x02\x0a\x00\x00\x50\xc3\x00\x00": {Kind: DateTime, Text: "2024-01-02 10:00:00.050000"},
		"\x0b\x00\x00": {Kind: Time, Text: "00:00:00"},
		"\x0b\x00\x0c\x01\x22\x00\x00\x00\x16\x3b\x3b\x01\x00\x00\x00": {Kind: Time, Text: "-838:59:59.000001"},
	} {
		c.command(comExecute, executeFirst+"\x00\x01"+typeAndValue)
		c.expectRow(shown(want))
	}
	for _, malformed := range []string{
		"", "\x08", "\x08\x00\x01", "\xfd\x00\x05abc", "\xfd\x00\xfe\xff\xff\xff\xff\xff\xff\xff\xff",
		"\x04\x00\x00\x00\xc0\x7f", "\x0c\x00\x02\xe8\x07", "\x0b\x00\x0c\x00\x00\x00\x00\x00\x00\x00\x00\x40\x42\x0f\x00",
	} {
		c.command(comExecute, executeFirst+"\x00\x01"+malformed)
		c.expect(errorPacket(sqlerr.MalformedPacket))
	}
}

func TestStatementLifeCycle(t *testing.T) {
	server := newTestServer(t, showParams, smallPackets)
	c := server.raw(0)
	execute := func(params string) { c.command(comExecute, executeFirst+params) }
	sendLong := func(data string) { c.command(comSendLongData, firstStatement+"\x00\x00"+data) }
	c.command(comPrepare, "")
	c.expect("ERR 1062")
	c.prepare("show ?", "PREPARED 1 columns=1 params=1")

	execute("\x00\x00\x01a") // no types yet
	c.expect(errorPacket(sqlerr.MalformedPacket))
	sendLong("ab")
	sendLong("cd")
	execute("\x00\x01\xfc\x00")
	c.expectRow(shown(Param{Kind: Binary, Text: "abcd"}))
	execute("\x00\x00\x01a") // the types stay, and the long data does not
	c.expectRow(shown(Param{Kind: Binary, Text: "a"}))

	for _, pieces := range [][]int{{1500, 1500, 1}, {3000}} {
		for _, size := range pieces {
			sendLong(strings.Repeat("x", size))
		}
		execute("\x00\x00")
		c.expect(errorPacket(sqlerr.PacketTooLarge))
	}
	sendLong("dropped")
	c.command(comResetStatement, firstStatement)
	c.expect("OK 0 status=2")
	execute("\x01\x00")
	c.expectRow(shown(Param{}))

	c.command(comCloseStatement, firstStatement)
	execute("\x01\x00")
	c.expect(errorPacket(sqlerr.UnknownStatement))
	require.Zero(t, server.statements.Load())
}

func TestStatementLimits(t *testing.T) {
	server := newTestServer(t, nil)
	c := server.raw(capDeprecateEOF)
	c.command(comPrepare, strings.Repeat("?", 65536))
	c.expect(errorPacket(sqlerr.TooManyPlaceholders))
	for range maxStatements {
		c.command(comPrepare, "a")
		c.receive()
		c.expect("COLUMN text")
	}
	c.command(comPrepare, "a")
	c.expect(errorPacket(sqlerr.TooManyPrepared))
	c.command(comResetConnection, "")
	c.expect("OK 0 status=2")
	require.Zero(t, server.statements.Load())
}
