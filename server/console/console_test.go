package console_test

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/server/rest"
)

type fields map[string]string

// page sends what the console's page does.
type page struct {
	t       *testing.T
	base    string
	headers fields
}

func open(t *testing.T, server *sqltest.Server) page {
	return page{t, "http://" + server.HTTPAddress, fields{}}
}

func (p page) with(header, value string) page {
	p.headers = maps.Clone(p.headers)
	p.headers[header] = value
	return p
}

type answer struct {
	header http.Header
	body   []byte
}

// call requires a status.
func (p page) call(want int, method, path string, body fields) answer {
	p.t.Helper()
	encoded, err := json.Marshal(body)
	require.NoError(p.t, err)
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.base+"/console/api/"+path, bytes.NewReader(encoded))
	require.NoError(p.t, err)
	for name, value := range p.headers {
		request.Header.Set(name, value)
	}
	request.Host = p.headers["Host"]
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	response, err := client.Do(request)
	require.NoError(p.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	require.Equal(p.t, want, response.StatusCode, "%s %s: %s", method, path, text)
	require.Empty(p.t, response.Header.Get("WWW-Authenticate"), "the browser would ask for a password")
	return answer{response.Header, text}
}

func (p page) logIn(user, password string) page {
	p.t.Helper()
	a := p.call(200, "POST", "session", fields{"user": user, "password": password})
	cookie, err := http.ParseSetCookie(a.header.Get("Set-Cookie"))
	require.NoError(p.t, err)
	require.True(p.t, cookie.HttpOnly)
	require.Equal(p.t, http.SameSiteStrictMode, cookie.SameSite)
	require.Equal(p.t, strings.HasPrefix(p.base, "https"), cookie.Secure)
	var session fields
	require.NoError(p.t, json.Unmarshal(a.body, &session))
	return p.with("Cookie", cookie.Name+"="+cookie.Value).with("Cqsql-Session-Key", session["key"])
}

type listing struct {
	Rows           []rest.Member
	Matched, Total int
}

type content struct{ Queries, Blocking, Finished listing }

func (p page) screen(path string) content {
	p.t.Helper()
	var screen struct{ Content content }
	require.NoError(p.t, json.Unmarshal(p.call(200, "GET", "screens/"+path, nil).body, &screen))
	return screen.Content
}

const createCounts = `CREATE TABLE t (ts TIMESTAMP PRIMARY KEY); INSERT INTO t VALUES ('2020-06-01');
	CREATE CQ c BEGIN SELECT COUNT(*) AS n INTO counts FROM t GROUP BY time(1y) END`

var counts = fields{"schema": "test", "name": "c"}

func TestLogin(t *testing.T) {
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	admin.Exec("CREATE USER ann IDENTIFIED BY 'pw'; CREATE USER careful IDENTIFIED BY 'pw' REQUIRE SSL")
	visitor := open(t, server)
	visitor.call(401, "GET", "screens/nodes", nil)
	visitor.call(401, "POST", "session", fields{"user": "ann", "password": "wrong"})
	visitor.call(401, "POST", "session", fields{"user": "nobody"})
	visitor.call(400, "POST", "session", fields{"user": strings.Repeat("x", 20_000)})

	visitor.call(401, "POST", "session", fields{"user": "careful", "password": "pw"})
	page{t, "https://" + server.HTTPAddress, fields{}}.logIn("careful", "pw").screen("nodes")

	byName := visitor.with("Host", "rebound.example")
	byName.call(403, "POST", "session", fields{"user": "root"})
	byName.logIn("ann", "pw").screen("nodes")

	ann := visitor.logIn("ann", "pw")
	ann.with("Cookie", "").call(401, "GET", "screens/nodes", nil)
	ann.with("Cqsql-Session-Key", "").call(401, "GET", "screens/nodes", nil)
	ann.screen("nodes")
	ann.call(204, "DELETE", "session", nil)
	ann.call(401, "GET", "screens/nodes", nil)
}

func TestSessionEndsWithItsAccount(t *testing.T) {
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	const recreate = "DROP USER IF EXISTS ann; CREATE USER ann IDENTIFIED BY 'pw'"
	for _, change := range []string{"ALTER USER ann IDENTIFIED BY 'new'", "DROP USER ann", recreate + " REQUIRE SSL"} {
		admin.Exec(recreate)
		ann := open(t, server).logIn("ann", "pw")
		ann.screen("nodes")
		admin.Exec(change)
		ann.call(401, "GET", "screens/nodes", nil)
		admin.Exec(recreate)
		ann.call(401, "GET", "screens/nodes", nil)
	}
}

func TestOtherOriginsAreRefusedEvenWithASession(t *testing.T) {
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	admin.Exec(createCounts)
	root := open(t, server).logIn("root", "")
	for _, foreign := range []page{
		root.with("Sec-Fetch-Site", "cross-site"), root.with("Sec-Fetch-Site", "same-site"), root.with("Origin", "http://other.example"),
	} {
		foreign.call(403, "POST", "cq/pause", counts)
		foreign.call(403, "POST", "session", fields{"user": "root"})
		foreign.call(403, "DELETE", "session", nil)
	}
	root.call(404, "GET", "cq/pause", counts)
	require.Equal(t, "ACTIVE", admin.Row("SELECT STATE FROM sys.CONTINUOUS_QUERIES"))
}

func TestPrivilegesAreThoseOfSQL(t *testing.T) {
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	admin.Exec(createCounts + "; CREATE USER ann; GRANT SELECT, DELETE ON test.t TO ann")
	holder := sqltest.Dial(t, server.Address, "root", "", "test")
	holder.Exec("BEGIN; DELETE FROM t")
	waiting := sqltest.Dial(t, server.Address, "ann", "", "test").Go("DELETE FROM t")
	blocker := admin.Await("SELECT BLOCKED_BY_TX_ID FROM sys.LOCKS WHERE NOT GRANTED")

	ann := open(t, server).logIn("ann", "")
	require.Subset(t, ann.screen("activity").Blocking.Rows[0], rest.Member{"txId": blocker, "transaction": nil})
	require.Zero(t, ann.screen("cqs").Queries.Total)
	ann.call(404, "GET", "screens/cq?schema=test&name=c", nil)
	for _, action := range []string{"pause", "resume", "refresh"} {
		ann.call(403, "POST", "cq/"+action, counts)
	}

	admin.Exec("GRANT PROCESS ON *.* TO ann; GRANT EVENT ON test.* TO ann")
	require.NotNil(t, ann.screen("activity").Blocking.Rows[0]["transaction"])
	ann.call(403, "DELETE", "transactions/"+blocker, nil)
	ann.call(204, "POST", "cq/pause", counts)
	require.Equal(t, "PAUSED", ann.screen("cqs").Queries.Rows[0].Text("state"))

	open(t, server).logIn("root", "").call(200, "DELETE", "transactions/"+blocker, nil)
	require.NoError(t, <-waiting)
}

func TestNamesAndBoundsAreNeverSQL(t *testing.T) {
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	admin.Exec(createCounts)
	root := open(t, server).logIn("root", "")
	root.call(404, "POST", "cq/pause", fields{"schema": "test", "name": "c` PAUSE; #"})
	root.call(400, "POST", "cq/refresh", fields{"schema": "test", "name": "c", "from": "2020-01-01' NO WAIT; -- "})
	require.Equal(t, "ACTIVE | 0", admin.Row("SELECT STATE, (SELECT COUNT(*) FROM sys.COMPUTE_JOBS WHERE KIND = 'CQ_REFRESH') FROM sys.CONTINUOUS_QUERIES"))
}

func TestLongListsAreCutAndFiltered(t *testing.T) {
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	admin.Exec("CREATE TABLE t (n INT)")
	for i := range 120 {
		admin.Exec(fmt.Sprintf("SUBMIT JOB INSERT INTO t VALUES (%d)", 1000+i))
	}
	admin.Await("SELECT 1 FROM sys.COMPUTE_JOBS WHERE KIND = 'STATEMENT' AND STATUS = 'COMPLETED' HAVING COUNT(*) = 120")
	root := open(t, server).logIn("root", "")
	all := root.screen("jobs?filter=statement").Finished
	require.Equal(t, 120, all.Matched)
	require.Len(t, all.Rows, 100)
	require.Contains(t, all.Rows[0].Text("subject"), "(1119)")
	require.Len(t, root.screen("jobs?filter="+url.QueryEscape("(1000) Completed")).Finished.Rows, 1)

	long := "SELECT SLEEP(1000), '" + strings.Repeat("é", 10_000) + "needle'"
	sqltest.Dial(t, server.Address, "root", "", "").Go(long)
	admin.Await("SELECT 1 FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL LIKE 'SELECT SLEEP%'")
	shown := root.screen("activity?filter=needle").Queries.Rows[0].Text("sql")
	require.Less(t, len(shown), 5000)
	require.True(t, strings.HasSuffix(shown, "é…"))
}

func TestARefreshThatWouldSurpriseIsRefused(t *testing.T) {
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	admin.Exec(createCounts)
	root := open(t, server).logIn("root", "")
	for from, status := range map[string]int{"20200131": 400, "2999-01-01": 400, "2020-01-31": 204} {
		root.call(status, "POST", "cq/refresh", fields{"schema": "test", "name": "c", "from": from})
	}
}

func TestNamesWithDotsHaveTheirOwnRuns(t *testing.T) {
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	admin.Exec("CREATE TABLE t (ts TIMESTAMP PRIMARY KEY); CREATE DATABASE `test.b`;" +
		"CREATE CQ test.`b.c` BEGIN SELECT COUNT(*) AS n INTO one FROM t GROUP BY time(1y) END;" +
		"CREATE CQ `test.b`.c BEGIN SELECT COUNT(*) AS n INTO two FROM test.t GROUP BY time(1y) END; REFRESH CQ `test.b`.c")
	var screen struct {
		Content struct{ Runs map[string][]rest.Member }
	}
	require.NoError(t, json.Unmarshal(open(t, server).logIn("root", "").call(200, "GET", "screens/cqs", nil).body, &screen))
	require.Len(t, screen.Content.Runs["`test.b`.`c`"], 1)
	require.Empty(t, screen.Content.Runs["`test`.`b.c`"])
}
