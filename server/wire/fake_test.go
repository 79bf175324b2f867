package wire

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/spill"
)

func TestMain(m *testing.M) {
	_ = mysql.SetLogger(&mysql.NopLogger{})
	goleak.VerifyTestMain(m)
}

// What MySQL stores for the password "secret".
const nativeSecret = "*14E65567ABDB5135D0CFD9A70B3032C179A49EE7"

var sha2Secret, _ = hex.DecodeString("2441243030412446293A25404C28662A2B5E71572A6B530F470C7C57717555376E536E45" +
	"4637354B74686B67414D6D36726E765430615333667952304A4C2E717A794B2E4434")

var (
	errFailed  = sqlerr.New(sqlerr.DuplicateKey, "failed on purpose")
	textColumn = []Column{{Name: "text", Type: TypeVarString, Charset: CharsetUTF8MB4}}
)

// call is one execution of a scripted statement.
type call struct {
	*Results
	ctx     context.Context
	session *fakeSession
	text    string
	params  []Param
}

// rows writes a whole result of one text column.
func (c call) rows(values ...string) error {
	if err := c.Columns(textColumn); err != nil {
		return err
	}
	for _, value := range values {
		c.String(value)
		if err := c.EndRow(); err != nil {
			return err
		}
	}
	return c.End(0)
}

// script maps the first word of a statement to what it does. Any other
// statement returns its own text.
type script map[string]func(call) error

// fakeHandler runs a script, and counts what is open.
type fakeHandler struct {
	script               script
	idle, read, write    time.Duration
	accounts             sync.Map // user to Credential
	ids                  atomic.Uint32
	sessions, statements atomic.Int32
}

func newFakeHandler(s script) *fakeHandler {
	h := &fakeHandler{script: s}
	h.accounts.Store("open", Credential{Plugin: pluginNative, Account: "open@%"})
	h.accounts.Store("native", Credential{Plugin: pluginNative, Hash: nativeSecret, Account: "native@%"})
	h.accounts.Store("sha2", Credential{Plugin: pluginCachingSHA2, Hash: string(sha2Secret), Account: "sha2@%"})
	h.accounts.Store("nologin", Credential{Plugin: "mysql_no_login", Account: "nologin@%"})
	return h
}

func (h *fakeHandler) NextConnectionID() uint32 { return h.ids.Add(1) }

func (h *fakeHandler) Status() Status { return StatusAutocommit }

func (h *fakeHandler) Credential(_ context.Context, user, _ string) (Credential, bool, error) {
	stored, _ := h.accounts.Load(user)
	credential, found := stored.(Credential)
	return credential, found, nil
}

func (h *fakeHandler) Open(ctx context.Context, conn *Conn, login Login) (Session, error) {
	s := &fakeSession{handler: h, conn: conn, login: login, status: StatusAutocommit}
	if err := s.UseDatabase(ctx, login.Database); err != nil {
		return nil, err
	}
	h.sessions.Add(1)
	return s, nil
}

type fakeSession struct {
	handler *fakeHandler
	conn    *Conn
	login   Login
	status  Status
}

func (s *fakeSession) run(c call) error {
	verb, _, _ := strings.Cut(c.text, " ")
	if run, found := s.handler.script[verb]; found {
		return run(c)
	}
	if verb == "whoami" {
		return c.rows(fmt.Sprintf("%s %s tls=%t", s.login.Account, s.login.Database, s.conn.TLS()))
	}
	return c.rows(c.text)
}

func (s *fakeSession) Query(ctx context.Context, text string, out *Results) error {
	return s.run(call{out, ctx, s, text, nil})
}

func (s *fakeSession) Prepare(_ context.Context, text string) (Prepared, error) {
	if text == "" {
		return nil, errFailed
	}
	s.handler.statements.Add(1)
	return &fakePrepared{s, text}, nil
}

func (s *fakeSession) UseDatabase(_ context.Context, name string) error {
	if name == "missing" {
		return sqlerr.New(sqlerr.UnknownDatabase, "Unknown database")
	}
	s.login.Database = name
	return nil
}

func (s *fakeSession) Fields(_ context.Context, table string) ([]Column, error) {
	if table == "missing" {
		return nil, errFailed
	}
	return []Column{{Name: "a_1"}, {Name: "AB1"}, {Name: "c"}}, nil
}

func (s *fakeSession) Reset(context.Context) error {
	s.status = StatusAutocommit
	return nil
}

func (s *fakeSession) Status() Status { return s.status }
func (s *fakeSession) Timeouts() Timeouts {
	return Timeouts{s.handler.idle, s.handler.read, s.handler.write}
}
func (s *fakeSession) Close() { s.handler.sessions.Add(-1) }

type fakePrepared struct {
	session *fakeSession
	text    string
}

func (p *fakePrepared) Params() int       { return strings.Count(p.text, "?") }
func (p *fakePrepared) Columns() []Column { return textColumn }
func (p *fakePrepared) Close()            { p.session.handler.statements.Add(-1) }

func (p *fakePrepared) Execute(ctx context.Context, params []Param, out *Results) error {
	return p.session.run(call{out, ctx, p.session, p.text, params})
}

// testServer is a server that is checked for leaks when the test ends.
type testServer struct {
	*Server
	*fakeHandler
	t       *testing.T
	address string
}

var sharedKey = sync.OnceValues(newExchangeKey)

func newTestServer(t *testing.T, s script, adjust ...func(*Config)) *testServer {
	secure, err := SelfSignedTLS()
	require.NoError(t, err)
	handler := newFakeHandler(s)
	config := Config{Handler: handler, TLS: secure, Version: "8.0.33-test", Temp: spill.NewSpace(t.TempDir(), func() int64 { return 1 << 20 })}
	for _, change := range adjust {
		change(&config)
	}
	server := &testServer{Server: NewServer(config), fakeHandler: handler, t: t}
	server.key = sharedKey
	t.Cleanup(func() {
		server.Close()
		config.Temp.Wait()
		require.Zero(t, config.Temp.Used(), "temporary files")
		require.Zero(t, handler.sessions.Load(), "open sessions")
		require.Zero(t, handler.statements.Load(), "open statements")
	})
	return server
}

// listen starts a test server on a free loopback port.
func listen(t *testing.T, s script) *testServer {
	server := newTestServer(t, s)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server.address = listener.Addr().String()
	served := make(chan error)
	go func() { served <- server.Serve(listener) }()
	t.Cleanup(func() {
		server.Close()
		require.NoError(t, <-served)
	})
	return server
}

// connect logs in through go-sql-driver. Its path is a database and options.
func (s *testServer) connect(account, path string) (*sql.Conn, error) {
	db, err := sql.Open("mysql", account+"@tcp("+s.address+")/"+path)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = db.Close() })
	conn, err := db.Conn(s.t.Context())
	if err == nil {
		s.t.Cleanup(func() { _ = conn.Close() })
	}
	return conn, err
}

func (s *testServer) driver(path string) *sql.Conn {
	conn, err := s.connect("open", path)
	require.NoError(s.t, err)
	return conn
}

func queryText(t *testing.T, conn *sql.Conn, query string, args ...any) (string, error) {
	var text sql.NullString
	err := conn.QueryRowContext(t.Context(), query, args...).Scan(&text)
	if err == nil && !text.Valid {
		return "NULL", nil
	}
	return text.String, err
}

func requireText(t *testing.T, conn *sql.Conn, want, query string, args ...any) {
	t.Helper()
	got, err := queryText(t, conn, query, args...)
	require.NoError(t, err)
	require.Equal(t, want, got)
}

func requireCode(t *testing.T, want sqlerr.Code, err error) {
	t.Helper()
	var got *mysql.MySQLError
	require.ErrorAs(t, err, &got)
	require.Equal(t, want, sqlerr.Code(got.Number), got.Message)
	require.Equal(t, want.State(), string(got.SQLState[:]))
}
