package wire

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func upload(c call) error {
	file, err := c.LocalFile("f")
	if err == nil {
		_, err = io.Copy(io.Discard, file)
	}
	c.OK(OK{})
	return err
}

func TestAClientThatStallsInACommandIsDropped(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure capability) {
		const read, write = 30 * time.Second, time.Minute
		for name, c := range map[string]struct {
			stall func(*rawClient)
			after time.Duration
		}{
			"in a header":   {func(c *rawClient) { c.write([]byte{9, 0}) }, read},
			"in a packet":   {func(c *rawClient) { c.write(frame(0, []byte("\x03query"))[:7]) }, read},
			"in a file":     {func(c *rawClient) { c.command(comQuery, "upload"); c.expect("FILE f"); c.send([]byte("part")) }, read},
			"in the rows":   {func(c *rawClient) { c.command(comQuery, "endless") }, write},
			"at the answer": {func(c *rawClient) { c.command(comPing, "") }, write},
		} {
			s := newTestServer(t, script{"upload": upload, "endless": endlessRows})
			s.read, s.write = read, write
			c.stall(s.raw(secure))
			time.Sleep(c.after - time.Millisecond)
			require.EqualValues(t, 1, s.sessions.Load(), name)
			time.Sleep(time.Second)
			require.Zero(t, s.sessions.Load(), name)
		}
	})
}

// slowMemory has room for anything, after a wait.
type slowMemory struct{}

func (slowMemory) Release(int64) {}

func (slowMemory) Reserve(context.Context, int64) error {
	time.Sleep(time.Minute)
	return nil
}

func TestAClientThatIsIdleOrSlowOrWaitingIsKept(t *testing.T) {
	withAndWithoutTLS(t, func(t *testing.T, secure capability) {
		const pause, long = 900 * time.Millisecond, 1 << 20
		s := newTestServer(t, script{"long": func(c call) error {
			time.Sleep(time.Minute)
			return c.rows(strings.Repeat("x", long))
		}, "ok": func(call) error { return nil }}, func(c *Config) { c.NewMemory = func() Memory { return slowMemory{} } })
		s.read, s.write = time.Second, time.Second
		c := s.raw(secure)
		c.command(comQuery, megabyte)
		c.expect("OK 0 status=2")
		time.Sleep(time.Minute)
		for _, b := range frame(0, []byte("\x03long")) {
			time.Sleep(pause)
			c.write([]byte{b})
		}
		for range 8 {
			_, err := io.CopyN(io.Discard, c, long/8)
			require.NoError(t, err)
			time.Sleep(pause)
		}
	})
}
