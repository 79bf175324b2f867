package wire

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

const usualCapabilities = capProtocol41 | capSecureConnection | capPluginAuth | capConnectWithDB |
	capAttributes | capMultiResults | capLocalFiles

// rawClient speaks in single packets. It talks over a pipe, which has no buffer:
// the server blocks as soon as the client stops reading.
type rawClient struct {
	net.Conn
	t            *testing.T
	pipe         net.Conn
	sequence     byte
	salt         []byte
	capabilities capability
}

// dial reads the greeting, and starts TLS if the capabilities ask for it.
func (s *testServer) dial(capabilities capability) *rawClient {
	near, far := net.Pipe()
	s.start(far)
	c := &rawClient{Conn: near, t: s.t, pipe: near, capabilities: capabilities}
	_, fields, _ := bytes.Cut(c.receive(), []byte{0})
	c.salt = slices.Concat(fields[4:12], fields[31:43])
	if capabilities&capTLS != 0 {
		c.send(c.hello("", "", nil, "")[:32])
		c.Conn = tls.Client(near, &tls.Config{InsecureSkipVerify: true}) //nolint:gosec // the test's own certificate
	}
	return c
}

// raw returns a client that is logged in.
func (s *testServer) raw(extra capability) *rawClient {
	c := s.dial(usualCapabilities | extra)
	c.send(c.hello("open", pluginCachingSHA2, nil, ""))
	require.Equal(s.t, "OK 0 status=2", c.describe())
	return c
}

func (c *rawClient) hello(user, plugin string, proof []byte, library string) []byte {
	b := binary.LittleEndian.AppendUint32(nil, uint32(c.capabilities))
	b = append(append(b, 0, 0, 0, 1, 45), make([]byte, 23)...)
	b = appendCounted(appendTerminated(b, user), proof)
	b = appendTerminated(appendTerminated(b, "db"), plugin)
	return appendCounted(b, appendCounted(appendCounted(nil, "_client_name"), library))
}

func frame(sequence byte, payload []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(payload))|uint32(sequence)<<24), payload...)
}

func (c *rawClient) write(b []byte) {
	c.t.Helper()
	_, err := c.Write(b)
	require.NoError(c.t, err)
}

func (c *rawClient) send(payload []byte) {
	c.t.Helper()
	c.write(frame(c.sequence, payload))
	c.sequence++
}

func (c *rawClient) command(code byte, args string) {
	c.t.Helper()
	c.sequence = 0
	c.send(append([]byte{code}, args...))
}

func (c *rawClient) receive() []byte {
	c.t.Helper()
	var header uint32
	require.NoError(c.t, binary.Read(c, binary.LittleEndian, &header))
	require.Equal(c.t, c.sequence, byte(header>>24), "sequence number")
	c.sequence++
	payload := make([]byte, header&maxFrame)
	_, err := io.ReadFull(c, payload)
	require.NoError(c.t, err)
	return payload
}

// describe receives a packet and sums it up. It takes the counts in an OK to be
// small, and a row to be one short string.
func (c *rawClient) describe() string {
	c.t.Helper()
	switch p := c.receive(); {
	case p[0] == markError:
		return errorPacket(sqlerr.Code(binary.LittleEndian.Uint16(p[1:])))
	case p[0] == markOK && len(p) == 12:
		return fmt.Sprintf("PREPARED %d columns=%d params=%d", p[1], p[5], p[7])
	case p[0] == markOK && p[1] == 0 && int(p[2]) == len(p)-3:
		return "BINARY " + string(p[3:])
	case p[0] == markOK:
		return fmt.Sprintf("OK %d status=%d", p[1], p[3])
	case p[0] == markEOF && len(p) == 5:
		return fmt.Sprintf("EOF status=%d", p[3])
	case p[0] == markEOF:
		return fmt.Sprintf("END status=%d", p[3])
	case p[0] == markLocalFile:
		return "FILE " + string(p[1:])
	case bytes.HasPrefix(p, []byte("\x03def\x00\x00\x00")):
		return "COLUMN " + string(p[8:8+p[7]])
	case len(p) == 1:
		return fmt.Sprintf("COUNT %d", p[0])
	case int(p[0]) == len(p)-1:
		return "ROW " + string(p[1:])
	default:
		return string(p)
	}
}

func errorPacket(code sqlerr.Code) string { return fmt.Sprintf("ERR %d", code) }

func (c *rawClient) expect(packets ...string) {
	c.t.Helper()
	for _, want := range packets {
		require.Equal(c.t, want, c.describe())
	}
}

// expectRow reads a result of one row, for a client without capDeprecateEOF.
func (c *rawClient) expectRow(row string) {
	c.t.Helper()
	c.expect("COUNT 1", "COLUMN text", "EOF status=2", row, "EOF status=2")
}

func (c *rawClient) expectAlive() {
	c.t.Helper()
	c.command(comQuery, "alive")
	c.expectRow("ROW alive")
}

func (c *rawClient) expectClosed() {
	c.t.Helper()
	_, err := c.Read(make([]byte, 1))
	require.ErrorIs(c.t, err, io.EOF)
}
