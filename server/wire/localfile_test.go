package wire

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// load counts the bytes of a file, up to limit, as affected rows.
func load(limit int64) func(call) error {
	return func(c call) error {
		time.Sleep(2 * tick) // so that the watcher has to give the reader back
		file, err := c.LocalFile("Reader::data")
		if err != nil {
			return err
		}
		n, err := io.Copy(io.Discard, io.LimitReader(file, limit))
		if err != nil {
			return err
		}
		c.OK(OK{Affected: uint64(n)})
		return c.End(0)
	}
}

func TestLocalFileFromTheDriver(t *testing.T) {
	const size = 1 << 20
	mysql.RegisterReaderHandler("data", func() io.Reader { return strings.NewReader(strings.Repeat("x", size)) })
	defer mysql.DeregisterReaderHandler("data")
	conn := listen(t, script{"all": load(2 * size), "some": load(10)}).driver("")
	for statement, want := range map[string]int64{"all": size, "some": 10} {
		result, err := conn.ExecContext(t.Context(), statement)
		require.NoError(t, err)
		got, err := result.RowsAffected()
		require.NoError(t, err)
		require.Equal(t, want, got)
	}
}

func TestLocalFileInFullFrames(t *testing.T) {
	c := newTestServer(t, script{"load": load(1 << 30)}).raw(0)
	c.command(comQuery, "load")
	c.expect("FILE Reader::data")
	for _, size := range []int{maxFrame, 0, 3, 0} { // the first empty frame only ends a packet
		c.send(make([]byte, size))
	}
	require.Equal(t, appendCount([]byte{markOK}, maxFrame+3), c.receive()[:10])
}

func TestLocalFileLeftUnread(t *testing.T) {
	c := newTestServer(t, script{"fail": func(c call) error {
		_, _ = c.LocalFile("f")
		return errFailed
	}}).raw(0)
	c.command(comQuery, "fail")
	c.expect("FILE f")
	c.send([]byte("some rows"))
	c.send(nil)
	c.expect(errorPacket(errFailed.Code))
	c.expectAlive()
}

func TestLocalFileNeedsTheCapability(t *testing.T) {
	c := newTestServer(t, script{"load": load(1)}).dial(usualCapabilities &^ capLocalFiles)
	require.Equal(t, "ok", c.logIn("open", "", pluginCachingSHA2, ""))
	c.command(comQuery, "load")
	c.expect(errorPacket(sqlerr.LocalFileDisabled))
}

func TestLocalFileThatStops(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure capability) {
		o, s := observe(load(1000))
		c := newTestServer(t, s).raw(secure)
		file := append(frame(2, []byte("some rows")), frame(3, nil)...)
		sendUpTo := func(cut int) *Conn {
			c.command(comQuery, "run")
			c.expect("FILE Reader::data")
			c.write(file[:cut])
			time.Sleep(time.Minute)
			return <-o.started
		}
		for cut := 1; cut < len(file); cut++ {
			sendUpTo(cut).Interrupt()
			require.ErrorIs(t, <-o.ended, ErrInterrupted)
			c.write(file[cut:])
			c.sequence = 4
			c.expect(errorPacket(sqlerr.Interrupted))
			c.expectAlive()
		}
		sendUpTo(len(file) - headerSize)
		require.NoError(t, c.pipe.Close())
		require.ErrorIs(t, <-o.ended, ErrConnectionLost, "half a file must not pass for a whole one")
	})
}
