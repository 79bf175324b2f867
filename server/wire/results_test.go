package wire

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// steps runs the calls that the words of a statement name, and ignores their errors.
var steps = script{"do": func(c call) error {
	for _, word := range strings.Fields(c.text)[1:] {
		switch word {
		case "ok":
			c.OK(OK{Affected: 7})
		case "columns":
			_ = c.Columns(textColumn)
		case "value":
			c.String("v")
		case "row":
			c.String("v")
			_ = c.EndRow()
		case "end":
			_ = c.End(0)
		case "discard":
			c.Discard()
		case "begin":
			c.session.status |= StatusInTransaction
		case "fail":
			return errFailed
		}
	}
	return nil
}}

func TestShapesOfAnswers(t *testing.T) {
	const (
		header, internal = "COUNT 1,COLUMN text,", "ERR 1815"
		okAndMore        = "OK 7 status=10,"
	)
	server := newTestServer(t, steps)
	for calls, want := range map[string]string{
		"":                               "OK 0 status=2",
		"ok":                             "OK 7 status=2",
		"ok end begin":                   "OK 7 status=3",
		"ok end begin ok end":            okAndMore + "OK 7 status=3",
		"columns end":                    header + "END status=2",
		"columns row":                    header + "ROW v,END status=2",
		"columns row end ok end":         header + "ROW v,END status=10,OK 7 status=2",
		"ok fail":                        "ERR 1062",
		"ok end fail":                    okAndMore + "ERR 1062",
		"columns row value fail":         header + "ROW v,ERR 1062",
		"columns row value discard fail": "ERR 1062",
		"ok end columns row discard":     "OK 7 status=2",
		"ok end discard ok discard fail": okAndMore + "ERR 1062",
		"columns value row discard columns row end": header + "ROW v,END status=2",
		"value":                     internal,
		"end":                       internal,
		"ok columns":                internal,
		"columns value":             header + internal,
		"columns value end":         header + internal,
		"columns value row row end": header + internal,
	} {
		t.Log(calls)
		c := server.raw(capDeprecateEOF)
		c.command(comQuery, "do "+calls)
		c.expect(strings.Split(want, ",")...)
		c.command(comResetConnection, "")
		c.expect("OK 0 status=2")
	}
}

func TestSecondResultNeedsTheCapability(t *testing.T) {
	c := newTestServer(t, steps).dial(usualCapabilities &^ capMultiResults)
	require.Equal(t, "ok", c.logIn("open", "", pluginCachingSHA2, ""))
	c.command(comQuery, "do ok end ok end")
	c.expect(errorPacket(sqlerr.NoMultipleResults))
	c.expectAlive()
}

func TestOKPacket(t *testing.T) {
	c := newTestServer(t, script{"ok": func(c call) error {
		c.OK(OK{Affected: 300, InsertID: 1 << 24, Info: "note"})
		return c.End(5)
	}}).raw(0)
	c.command(comQuery, "ok")
	require.Equal(t, "\x00\xfc\x2c\x01\xfe\x00\x00\x00\x01\x00\x00\x00\x00\x02\x00\x05\x00\x04note", string(c.receive()))
}

func TestErrorAfterManyRows(t *testing.T) {
	const count = 20_000
	conn := listen(t, script{"many": func(c call) error {
		_ = c.Columns(textColumn)
		for i := range count {
			c.Int(int64(i))
			_ = c.EndRow()
		}
		if c.Discard() {
			return errors.New("rows that were sent were taken back")
		}
		return errFailed
	}}).driver("")
	for _, args := range [][]any{nil, {0}} {
		rows, err := conn.QueryContext(t.Context(), "many "+strings.Repeat("?", len(args)), args...)
		require.NoError(t, err)
		read := 0
		for got := 0; rows.Next(); read++ {
			require.NoError(t, rows.Scan(&got))
			require.Equal(t, read, got)
		}
		require.Equal(t, count, read)
		requireCode(t, sqlerr.DuplicateKey, rows.Err())
		require.NoError(t, rows.Close())
	}
	requireText(t, conn, "alive", "alive")
}

// sink is a client that reads everything at once.
type sink struct {
	net.Conn
	writes int
}

func (s *sink) Write(p []byte) (int, error) {
	s.writes++
	return io.Discard.Write(p)
}

func TestSmallAnswerIsOneWrite(t *testing.T) {
	client := &sink{}
	conn := newConn(NewServer(Config{}), client)
	conn.capabilities, conn.session = capMultiResults, &fakeSession{handler: newFakeHandler(steps)}
	require.NoError(t, conn.answer(conn.dispatch([]byte("\x03do ok end columns row row end"))))
	require.Equal(t, 1, client.writes)
}
