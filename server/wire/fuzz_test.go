package wire

import (
	"bytes"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
)

// replay is a client that sends fixed bytes, and then hangs up.
type replay struct {
	net.Conn
	input io.Reader
}

func (r replay) Read(p []byte) (int, error)     { return r.input.Read(p) }
func (replay) Write(p []byte) (int, error)      { return len(p), nil }
func (replay) Close() error                     { return nil }
func (replay) RemoteAddr() net.Addr             { return &net.UnixAddr{Net: "unix"} }
func (replay) SetDeadline(time.Time) error      { return nil }
func (replay) SetReadDeadline(time.Time) error  { return nil }
func (replay) SetWriteDeadline(time.Time) error { return nil }

// requireSurvives fails if input causes a panic, which is logged, or leaves anything open.
func requireSurvives(t *testing.T, input []byte) {
	var log bytes.Buffer
	handler := newFakeHandler(showParams)
	server := NewServer(Config{Handler: handler, Log: zerolog.New(&log).Level(zerolog.ErrorLevel)})
	server.key = sharedKey
	newConn(server, replay{input: bytes.NewReader(input)}).serve(func() {})
	require.Empty(t, log.String())
	require.Zero(t, handler.sessions.Load())
	require.Zero(t, handler.statements.Load())
}

func helloOf(user, library string) []byte {
	var proof []byte
	if user != "open" {
		proof = make([]byte, 32)
	}
	return (&rawClient{capabilities: usualCapabilities}).hello(user, pluginCachingSHA2, proof, library)
}

func FuzzLogin(f *testing.F) {
	f.Add(helloOf("open", ""), []byte{}, []byte{})
	f.Add(helloOf("native", ""), make([]byte, 20), []byte{})
	f.Add(helloOf("sha2", "libmysql"), []byte{sha256WantsKey}, []byte("not RSA"))
	f.Fuzz(func(t *testing.T, hello, second, third []byte) {
		requireSurvives(t, slices.Concat(frame(1, hello), frame(3, second), frame(5, third)))
	})
}

func FuzzCommands(f *testing.F) {
	f.Add([]byte("\x18"+firstStatement+"\x00\x00long"),
		[]byte("\x17"+executeFirst+"\x00\x01\xfc\x00\x0c\x00\x0b\x00\x04\xe8\x07\x01\x02\x08\x00\x01\x00\x00\x00\x02\x03\x04"), []byte{})
	f.Add([]byte("\x17"+executeFirstForCursor+"\x07\x01\x06\x00\x06\x00\x06\x00"), []byte("\x1c"+firstStatement+"\x01\x00\x00\x00"), []byte{})
	f.Add([]byte("\x04t\x00a%"), []byte("\x11open\x00\x00db\x00\xff\x00caching_sha2_password\x00\x04\x01a\x01b"), frame(0, []byte{comPing}))
	f.Fuzz(func(t *testing.T, first, second, unframed []byte) {
		requireSurvives(t, slices.Concat(frame(1, helloOf("open", "")), frame(0, []byte("\x16show ???")), frame(0, first), frame(0, second), unframed))
	})
}
