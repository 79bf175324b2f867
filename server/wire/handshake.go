package wire

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// capability is a set of protocol features.
type capability uint32

const (
	capLongPassword     capability = 1 << 0
	capFoundRows        capability = 1 << 1
	capLongFlag         capability = 1 << 2
	capConnectWithDB    capability = 1 << 3
	capLocalFiles       capability = 1 << 7
	capProtocol41       capability = 1 << 9
	capInteractive      capability = 1 << 10
	capTLS              capability = 1 << 11
	capTransactions     capability = 1 << 13
	capSecureConnection capability = 1 << 15
	capMultiStatements  capability = 1 << 16
	capMultiResults     capability = 1 << 17
	capPSMultiResults   capability = 1 << 18
	capPluginAuth       capability = 1 << 19
	capAttributes       capability = 1 << 20
	capLongAuthData     capability = 1 << 21
	capDeprecateEOF     capability = 1 << 24

	serverCapabilities = capLongPassword | capFoundRows | capLongFlag | capConnectWithDB | capLocalFiles |
		capProtocol41 | capInteractive | capTransactions | capSecureConnection | capMultiStatements | capMultiResults |
		capPSMultiResults | capPluginAuth | capAttributes | capLongAuthData | capDeprecateEOF
)

const (
	protocolVersion = 10
	saltSize        = 20
	// maxLoginPacket leaves room for the 64 KiB of attributes that MySQL allows.
	maxLoginPacket = 128 << 10
	loginTimeout   = 10 * time.Second
)

var (
	errBadHandshake = sqlerr.New(sqlerr.BadHandshake, "Bad handshake")
	errTLSRequired  = sqlerr.New(sqlerr.TLSRequired, "Connections using insecure transport are prohibited: this server requires TLS")
)

// hello is a client's request to log in.
type hello struct {
	Login
	plugin string // the method that made proof
	proof  []byte
}

func (c *Conn) handshake() error {
	return c.logIn(func() (hello, error) {
		c.id, c.salt = c.server.config.Handler.NextConnectionID(), []byte(rand.Text()[:saltSize])
		payload, err := c.ask(c.greeting())
		if err == nil && c.server.config.TLS != nil && capabilitiesIn(payload)&capTLS != 0 {
			payload, err = c.startTLS()
		}
		if err != nil {
			return hello{}, err
		}
		c.capabilities = capabilitiesIn(payload) & serverCapabilities
		c.multiStatements = c.can(capMultiStatements)
		return decodeHello(payload)
	})
}

func (c *Conn) changeUser(args *decoder) error {
	return c.logIn(func() (hello, error) {
		c.closeSession()
		return decodeChangeUser(args, c.capabilities, c.collation)
	})
}

// logIn opens a session for the client whose request is returned by request.
// Any failure ends the connection.
func (c *Conn) logIn(request func() (hello, error)) error {
	c.monitor.pause()
	c.socket.limitBoth(time.Now().Add(loginTimeout))
	h, err := request()
	if required := c.server.config.RequireTLS; err == nil && !c.TLS() && required != nil && required() {
		err = errTLSRequired
	}
	if err == nil {
		h.Host, c.collation = hostOf(c.RemoteAddr()), h.Collation
		h.Account, err = c.authenticate(h)
	}
	if err != nil {
		return fatalError{err}
	}
	c.socket.limitBoth(time.Time{})
	c.monitor.resume()
	session, err := c.server.config.Handler.Open(c.ctx, c, h.Login)
	if err != nil {
		return fatalError{err}
	}
	c.session = session
	return nil
}

func hostOf(address net.Addr) string {
	if host, _, err := net.SplitHostPort(address.String()); err == nil && address.Network() != "unix" {
		return host
	}
	return "localhost"
}

func (c *Conn) greeting() []byte {
	const saltHead, reserved = 8, 10
	offered := serverCapabilities
	if c.server.config.TLS != nil {
		offered |= capTLS
	}
	b := appendTerminated([]byte{protocolVersion}, c.server.config.Version)
	b = binary.LittleEndian.AppendUint32(b, c.id)
	b = appendTerminated(b, string(c.salt[:saltHead]))
	b = append(binary.LittleEndian.AppendUint16(b, uint16(offered)), CharsetUTF8MB4)
	b = binary.LittleEndian.AppendUint16(b, uint16(c.server.config.Handler.Status()))
	b = append(binary.LittleEndian.AppendUint16(b, uint16(offered>>16)), saltSize+1)
	b = append(b, make([]byte, reserved)...)
	return appendTerminated(appendTerminated(b, string(c.salt[saltHead:])), pluginCachingSHA2)
}

// ask sends a packet of the login and returns the client's answer.
func (c *Conn) ask(question []byte) ([]byte, error) {
	c.stream.write(question)
	if err := c.stream.flush(); err != nil {
		return nil, c.lost(err)
	}
	return c.readLoginPacket()
}

func (c *Conn) readLoginPacket() ([]byte, error) {
	payload, err := c.stream.read(maxLoginPacket, 0)
	switch refused, isRefused := errors.AsType[refusal](err); {
	case isRefused:
		return nil, refused.error
	case errors.Is(err, errEndless), errors.Is(err, errOutOfOrder):
		return nil, errBadHandshake
	case err != nil:
		return nil, c.lost(err)
	default:
		return bytes.Clone(payload), nil
	}
}

// startTLS returns the first packet that the client sends encrypted.
func (c *Conn) startTLS() ([]byte, error) {
	ahead, _ := c.stream.in.Peek(c.stream.in.Buffered())
	c.socket.unread = bytes.Clone(ahead)
	secure := tls.Server(&c.socket, c.server.config.TLS)
	if err := secure.HandshakeContext(c.ctx); err != nil {
		return nil, c.lost(fmt.Errorf("start TLS: %w", err))
	}
	c.tls, c.stream.writer = secure, secure
	c.stream.in.Reset(secure)
	return c.readLoginPacket()
}

func capabilitiesIn(payload []byte) capability {
	return capability((&decoder{rest: payload}).uint(4))
}

func decodeHello(payload []byte) (hello, error) {
	const reserved = 23
	var h hello
	d := &decoder{rest: payload}
	can := capability(d.uint(4))
	d.uint(4) // the largest packet that the client accepts, which it enforces itself
	h.Collation = uint16(d.uint(1))
	d.bytes(reserved)
	h.User = d.terminated()
	h.proof = decodeProof(d, can)
	if can&capConnectWithDB != 0 {
		h.Database = d.terminated()
	}
	if can&capProtocol41 == 0 {
		return hello{}, errBadHandshake
	}
	return h.withTail(d, can)
}

func decodeChangeUser(d *decoder, can capability, collation uint16) (hello, error) {
	var h hello
	h.User = d.terminated()
	h.proof = decodeProof(d, can&^capLongAuthData)
	h.Database, h.Collation = d.terminated(), collation
	if len(d.rest) > 0 {
		h.Collation = uint16(d.uint(2))
	}
	h, err := h.withTail(d, can)
	if len(h.proof) == 0 {
		h.plugin = "" // libmysql proves nothing until it is told which plugin to use
	}
	return h, err
}

func decodeProof(d *decoder, can capability) []byte {
	switch {
	case can&capLongAuthData != 0:
		return bytes.Clone(d.counted())
	case can&capSecureConnection != 0:
		return bytes.Clone(d.bytes(d.uint(1)))
	default:
		return []byte(d.terminated())
	}
}

// withTail reads the fields that a client may leave out.
func (h hello) withTail(d *decoder, can capability) (hello, error) {
	h.plugin = pluginNative
	if can&capPluginAuth != 0 && len(d.rest) > 0 {
		h.plugin = d.terminated()
	}
	var pairs decoder
	if can&capAttributes != 0 && len(d.rest) > 0 {
		pairs.rest = d.counted()
	}
	if d.failed || len(pairs.rest) > maxLoginPacket {
		return hello{}, errBadHandshake
	}
	h.Attributes = make(map[string]string)
	for len(pairs.rest) > 0 {
		// Like MySQL, admit a client whose attributes are cut short.
		if name, value := pairs.counted(), pairs.counted(); !pairs.failed {
			h.Attributes[string(name)] = string(value)
		}
	}
	return h, nil
}
