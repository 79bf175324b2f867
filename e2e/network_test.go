package e2e

import (
	"database/sql"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/testtool"
)

// bareClient speaks in packets, as root.
type bareClient struct {
	net.Conn
	t                 *testing.T
	greeted, loggedIn uint16 // the status flags
}

const interactive, noBackslashEscapes = 1 << 10, 0x200

func dialBare(t *testing.T, address string, extra uint32) *bareClient {
	t.Helper()
	const localFiles, protocol41, secure, multiStatements, multiResults, plugins = 1 << 7, 1 << 9, 1 << 15, 1 << 16, 1 << 17, 1 << 19
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	c := &bareClient{Conn: conn, t: t}
	_, fields, _ := strings.Cut(string(c.receive()), "\x00")
	c.greeted = binary.LittleEndian.Uint16([]byte(fields[16:]))
	hello := binary.LittleEndian.AppendUint32(nil, localFiles|protocol41|secure|multiStatements|multiResults|plugins|extra)
	c.send(1, string(hello)+"\x00\x00\x00\x01\x2d"+strings.Repeat("\x00", 23)+"root\x00\x00caching_sha2_password\x00")
	c.loggedIn = c.status()
	return c
}

func (c *bareClient) send(sequence uint32, payload string) {
	_, err := c.Write(append(binary.LittleEndian.AppendUint32(nil, sequence<<24|uint32(len(payload))), payload...))
	require.NoError(c.t, err)
}

func (c *bareClient) query(text string) { c.send(0, "\x03"+text) }

func (c *bareClient) receive() []byte {
	var header uint32
	require.NoError(c.t, binary.Read(c, binary.LittleEndian, &header))
	payload := make([]byte, header&0xffffff)
	_, err := io.ReadFull(c, payload)
	require.NoError(c.t, err)
	return payload
}

// status returns the flags of the next OK or EOF, and passes over columns and rows.
func (c *bareClient) status() uint16 {
	for {
		p := c.receive()
		require.NotEqual(c.t, byte(0xff), p[0], "%s", p)
		if p[0] == 0 || p[0] == 0xfe {
			return binary.LittleEndian.Uint16(p[3:])
		}
	}
}

func (c *bareClient) value(query string) string {
	c.query(query)
	c.status()
	defer c.status()
	return string(c.receive()[1:])
}

// TestNetworkSettingsAsMySQL has servers of its own, as it changes global variables.
func TestNetworkSettingsAsMySQL(t *testing.T) {
	t.Parallel()
	t.Run("cqsql", func(t *testing.T) {
		t.Parallel()
		checkNetworkSettings(t, serve(t, t.TempDir()).Address)
	})
	t.Run("MySQL", func(t *testing.T) {
		t.Parallel()
		testtool.Program(t, "mysqld")
		m, err := peer.StartMySQL(t.Context(), t.TempDir(), "--skip-log-bin", "--innodb-flush-method=nosync")
		require.NoError(t, err)
		t.Cleanup(m.Kill)
		checkNetworkSettings(t, m.Address)
	})
}

func checkNetworkSettings(t *testing.T, address string) {
	admin := sqltest.Dial(t, address, "root", "", "")
	admin.Exec("CREATE DATABASE test; USE test; CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0); SET GLOBAL local_infile = 1")
	rows := "SELECT REPEAT('x', 1000000) FROM (" + repeated(" UNION ALL ", "SELECT %d", 60) + ") AS many"
	for _, stall := range []string{"SET net_read_timeout = 1; LOAD DATA LOCAL INFILE 'f' INTO TABLE t", "SET net_write_timeout = 1; " + rows} {
		c := dialBare(t, address, 0)
		for _, text := range []string{"USE test", "BEGIN", "UPDATE t SET n = n + 100"} {
			c.query(text)
			c.status()
		}
		c.query(stall)
		admin.Exec("SET innodb_lock_wait_timeout = 25; UPDATE t SET n = n + 1")
	}
	require.Equal(t, "2", admin.Row("SELECT n FROM t"))

	admin.Exec("SET GLOBAL interactive_timeout = 77, GLOBAL wait_timeout = 88")
	require.Equal(t, "77", dialBare(t, address, interactive).value("SELECT @@wait_timeout"))
	require.Equal(t, "88", dialBare(t, address, 0).value("SELECT @@wait_timeout"))

	const autocommit, moreResults, told = 2, 8, 2 | 8 | noBackslashEscapes
	c := dialBare(t, address, 0)
	require.Equal(t, []uint16{autocommit, autocommit}, []uint16{c.greeted, c.loggedIn})
	c.query("SET sql_mode = 'NO_BACKSLASH_ESCAPES'; SELECT 1")
	require.Equal(t, []uint16{autocommit | noBackslashEscapes | moreResults, autocommit | noBackslashEscapes, autocommit | noBackslashEscapes},
		[]uint16{c.status() & told, c.status() & told, c.status() & told})
	admin.Exec("SET GLOBAL sql_mode = 'ansi_quotes,no_backslash_escapes'")
	c = dialBare(t, address, 0)
	c.send(0, "\x1f") // resets the connection
	require.Equal(t, []uint16{noBackslashEscapes, noBackslashEscapes, noBackslashEscapes},
		[]uint16{c.greeted & noBackslashEscapes, c.loggedIn & noBackslashEscapes, c.status() & noBackslashEscapes})

	logIn := func(tls string) error {
		db, err := sql.Open("mysql", "root@tcp("+address+")/?tls="+tls)
		require.NoError(t, err)
		defer db.Close()
		return db.PingContext(t.Context())
	}
	admin.Exec("SET GLOBAL require_secure_transport = ON")
	require.Equal(t, 3159, sqltest.Number(logIn("false")))
	require.NoError(t, logIn("skip-verify"))
	admin.Exec("SET GLOBAL require_secure_transport = OFF")
	require.NoError(t, logIn("false"))
}

func TestRequireSecureTransportStartsAsTheFlagAndCoversHTTP(t *testing.T) {
	t.Parallel()
	s := serve(t, t.TempDir(), "--require-tls")
	db, err := sql.Open("mysql", "root@tcp("+s.Address+")/?tls=skip-verify")
	require.NoError(t, err)
	admin, health := sqltest.Use(t, db), strings.Replace(s.HTTPAddress, "https", "http", 1)+"/health"
	require.Equal(t, "1", admin.Row("SELECT @@require_secure_transport"))
	require.Equal(t, http.StatusForbidden, statusOf(t, http.MethodGet, health))
	admin.Exec("SET GLOBAL require_secure_transport = OFF")
	require.Equal(t, "0", s.root("").Row("SELECT @@require_secure_transport"))
	require.Equal(t, http.StatusOK, statusOf(t, http.MethodGet, health))
}

func TestLongPacketsStayWithinTheMemoryLimit(t *testing.T) {
	t.Parallel()
	const limit, clients, size = 512 << 20, 60, 12 << 20
	s := serve(t, t.TempDir(), "--memory-limit", "512MiB")
	admin, ping := s.root(""), "\x0e"+strings.Repeat("x", size) // which takes no time to run
	packet := append(binary.LittleEndian.AppendUint32(nil, uint32(len(ping))), ping...)
	var sending sync.WaitGroup
	var unsent atomic.Int32
	unsent.Store(clients)
	allSent, goOn := make(chan struct{}), make(chan struct{})
	for range clients {
		c := dialBare(t, s.Address, 0)
		sending.Go(func() {
			_, _ = c.Write(packet[:len(packet)-1]) // if a write fails, so does the read
			if unsent.Add(-1) == 0 {
				close(allSent)
			}
			<-goOn
			_, _ = c.Write(packet[len(packet)-1:])
			assert.Equal(t, "\x00\x00\x00\x02\x00\x00\x00", string(c.receive()))
		})
	}
	select {
	case <-allSent:
		t.Error("the server has taken in more than its limit")
	case <-time.After(2 * time.Second):
	}
	victim := s.root("")
	id, sleeping := victim.Row("SELECT CONNECTION_ID()"), victim.Go("SELECT 1 FROM (SELECT SLEEP(1000)) AS s")
	admin.Await("SELECT 1 FROM sys.SQL_QUERIES WHERE CONNECTION_ID = " + id)
	admin.Exec("KILL QUERY " + id)
	requireInterrupted(t, sleeping)
	close(goOn)
	sending.Wait()
	if runtime.GOOS == "linux" {
		peak, err := s.PeakMemory()
		require.NoError(t, err)
		require.Less(t, peak, int64(limit))
	}
}
