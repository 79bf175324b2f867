package wire

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	vitess "github.com/dolthub/vitess/go/mysql"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

func TestLoginThroughTheDriver(t *testing.T) {
	for _, secure := range []string{"false", "skip-verify"} {
		server := listen(t, nil)
		for range 2 { // the second time, the cache is warm
			for _, account := range []string{"open", "native:secret", "sha2:secret"} {
				conn, err := server.connect(account, "db?tls="+secure)
				require.NoError(t, err, account)
				user, _, _ := strings.Cut(account, ":")
				requireText(t, conn, fmt.Sprintf("%s@%% db tls=%t", user, secure != "false"), "whoami")
			}
			for _, account := range []string{"open:x", "native", "native:x", "sha2", "sha2:x", "nobody", "nobody:secret", "nologin"} {
				_, err := server.connect(account, "?tls="+secure)
				requireCode(t, sqlerr.AccessDenied, err)
			}
		}
		_, err := server.connect("open", "missing?tls="+secure)
		requireCode(t, sqlerr.UnknownDatabase, err)
	}
}

func scramble(plugin string, salt []byte, password string) []byte {
	if plugin == pluginNative {
		return vitess.ScrambleMysqlNativePassword(salt, []byte(password))
	}
	return vitess.ScrambleCachingSha2Password(salt, []byte(password))
}

func (c *rawClient) logIn(user, password, plugin, library string) string {
	c.send(c.hello(user, plugin, scramble(plugin, c.salt, password), library))
	return c.followLogin(password)
}

// followLogin answers whatever the server asks, and returns the steps that it took.
func (c *rawClient) followLogin(password string) string {
	for steps := ""; ; {
		switch p := c.receive(); {
		case p[0] == markOK:
			return steps + "ok"
		case p[0] == markError:
			return steps + string(p[3:9])
		case p[0] == markSwitch:
			plugin, _, _ := strings.Cut(string(p[1:]), "\x00")
			steps += plugin + " "
			if plugin == pluginSHA256 {
				c.send([]byte{sha256WantsKey})
			} else {
				c.send(scramble(plugin, c.salt, password))
			}
		case p[1] == cachingProofIsGood:
			steps += "cached "
		case p[1] == cachingSendInFull && c.capabilities&capTLS != 0:
			steps += "clear "
			c.send(appendTerminated(nil, password))
		case p[1] == cachingSendInFull:
			c.send([]byte{cachingWantsKey})
		default:
			steps += "rsa "
			c.send(c.encrypt(password, p[1:]))
		}
	}
}

func (c *rawClient) encrypt(password string, publicKey []byte) []byte {
	block, _ := pem.Decode(publicKey)
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	require.NoError(c.t, err)
	message, err := vitess.EncryptPasswordWithPublicKey(c.salt, []byte(password), key.(*rsa.PublicKey))
	require.NoError(c.t, err)
	return message
}

func TestLoginUsesWhatTheClientHas(t *testing.T) {
	for _, c := range []struct {
		user, plugin, library string
		extra                 capability
		steps                 string
	}{
		{"native", pluginCachingSHA2, "libmysql", capTLS, "clear "},
		{"native", pluginCachingSHA2, "libmysql", 0, "sha256_password rsa "},
		{"native", pluginCachingSHA2, "jdbc", 0, "mysql_native_password "},
		{"native", pluginNative, "old", 0, ""},
		{"native", "client_ed25519", "libmariadb", 0, "mysql_native_password "},
		{"native", "mysql_clear_password", "libmysql", capTLS, "caching_sha2_password clear "},
		{"sha2", pluginCachingSHA2, "jdbc", 0, "rsa "},
		{"sha2", pluginNative, "old", 0, "caching_sha2_password rsa "},
		{"sha2", pluginNative, "libmysql", 0, "sha256_password rsa "},
	} {
		server := newTestServer(t, nil)
		logIn := func(user, password string) string {
			return server.dial(usualCapabilities|c.extra).logIn(user, password, c.plugin, c.library)
		}
		require.Equal(t, c.steps+"ok", logIn(c.user, "secret"), c)
		require.Equal(t, c.steps+"#28000", logIn(c.user, "wrong"), c)
		if c.user == "native" {
			require.Equal(t, c.steps+"#28000", logIn("nobody", "secret"), c)
		}
	}
}

func TestCachedLoginEndsWithThePassword(t *testing.T) {
	server := newTestServer(t, nil)
	logIn := func(password string) string {
		return server.dial(usualCapabilities|capTLS).logIn("native", password, pluginCachingSHA2, "")
	}
	require.Equal(t, "clear ok", logIn("secret"))
	require.Equal(t, "cached ok", logIn("secret"))
	server.accounts.Store("native", Credential{Hash: NativeHash("new"), Account: "native@%"})
	require.Equal(t, "clear #28000", logIn("secret"))
	require.Equal(t, "clear ok", logIn("new"))
}

func TestLoginWithoutPlugins(t *testing.T) {
	server := newTestServer(t, nil)
	require.Equal(t, "ok", server.dial(capProtocol41|capSecureConnection).logIn("native", "secret", pluginNative, ""))
	require.Equal(t, "#28000", server.dial(capProtocol41|capSecureConnection).logIn("sha2", "secret", pluginNative, ""))
}

func TestVerify(t *testing.T) {
	require.Equal(t, nativeSecret, NativeHash("secret"))
	for _, hash := range []string{nativeSecret, strings.ToLower(nativeSecret), string(sha2Secret)} {
		require.True(t, Credential{Hash: hash}.Verify("secret"))
		for _, wrong := range []string{"", "Secret", hash, strings.Repeat("secret", 1<<20)} {
			require.False(t, Credential{Hash: hash}.Verify(wrong))
		}
	}
	require.True(t, Credential{}.Verify(""))
	require.False(t, Credential{}.Verify("secret"))
	for _, damaged := range []Credential{
		{Plugin: "auth_socket"}, {Hash: "*"}, {Hash: "$A$"}, {Hash: "$A$000" + string(sha2Secret[6:])}, {Hash: "$A$xyz" + string(sha2Secret[6:])},
	} {
		require.False(t, damaged.Verify(""))
		require.False(t, damaged.Verify("secret"))
	}
}

func TestRequireTLS(t *testing.T) {
	server := newTestServer(t, nil, func(c *Config) { c.RequireTLS = func() bool { return true } })
	server.raw(capTLS).expectAlive()
	plain := server.dial(usualCapabilities)
	plain.send(plain.hello("open", pluginCachingSHA2, nil, ""))
	plain.expect(errorPacket(sqlerr.TLSRequired))
	plain.expectClosed()
}

func TestBadHandshakes(t *testing.T) {
	server := newTestServer(t, nil)
	for _, sent := range [][]byte{
		frame(1, nil),
		frame(1, make([]byte, 40)), // from before protocol 4.1
		frame(1, server.dial(usualCapabilities).hello("open", pluginNative, nil, "x")[:36]),
		{0xff, 0xff, 0xff, 1},
		[]byte("GET\x01/ HTTP/1.1\r\n\r\n"),
	} {
		c := server.dial(usualCapabilities)
		c.write(sent)
		c.sequence++
		c.expect(errorPacket(sqlerr.BadHandshake))
		c.expectClosed()
	}
}

func TestSilentClientIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		newTestServer(t, nil).dial(usualCapabilities).expectClosed()
	})
}

func TestChangeUser(t *testing.T) {
	server := newTestServer(t, nil)
	c := server.raw(0)
	changeUser := func(password string) {
		proof := appendCounted(nil, scramble(pluginNative, c.salt, password))
		c.command(comChangeUser, "native\x00"+string(proof)+"other\x00\xff\x00"+pluginNative+"\x00")
	}
	c.prepare("a", "PREPARED 1 columns=1 params=0")
	changeUser("secret")
	c.expect("OK 0 status=2")
	require.EqualValues(t, 1, server.sessions.Load())
	require.Zero(t, server.statements.Load())
	c.command(comQuery, "whoami")
	c.expectRow("ROW native@% other tls=false")

	c.command(comChangeUser, "sha2\x00\x00other\x00\xff\x00"+pluginCachingSHA2+"\x00")
	require.Equal(t, "caching_sha2_password rsa ok", c.followLogin("secret"))

	changeUser("wrong")
	c.expect(errorPacket(sqlerr.AccessDenied))
	c.expectClosed()
}

func TestLoginDescribesTheClient(t *testing.T) {
	seen := make(chan *fakeSession, 1)
	server := listen(t, script{"look": func(c call) error {
		seen <- c.session
		return nil
	}})
	_, err := server.driver("db?tls=skip-verify&clientFoundRows=true&connectionAttributes=app:meter").ExecContext(t.Context(), "look")
	require.NoError(t, err)
	s := <-seen
	require.Equal(t, "meter", s.login.Attributes["app"])
	require.Equal(t, Login{"open", "127.0.0.1", "db", "open@%", 45, s.login.Attributes}, s.login)
	require.True(t, s.conn.FoundRows())
	require.True(t, s.conn.TLSState().HandshakeComplete)
	require.EqualValues(t, 1, s.conn.ID())
}
