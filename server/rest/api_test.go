package rest_test

import (
	"crypto/tls"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

type document struct {
	Paths      map[string]map[string]struct{ Responses map[string]response }
	Components struct {
		Schemas map[string]struct{ Properties map[string]json.RawMessage }
	}
}

type response struct {
	Content map[string]struct{ Schema json.RawMessage }
}

// api is a client that holds every answer against the server's OpenAPI document.
type api struct {
	t       *testing.T
	base    string
	doc     document
	touched map[string]bool
}

func (a *api) send(user, method, path string) (status int, contentType string, body []byte) {
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.base+path, nil)
	require.NoError(a.t, err)
	if name, password, ok := strings.Cut(user, ":"); ok {
		request.SetBasicAuth(name, password)
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	answer, err := client.Do(request)
	require.NoError(a.t, err)
	defer answer.Body.Close()
	body, err = io.ReadAll(answer.Body)
	require.NoError(a.t, err)
	return answer.StatusCode, answer.Header.Get("Content-Type"), body
}

// call requires a status, and returns the objects of the answer.
func (a *api) call(want int, user, method, path string) []map[string]any {
	a.t.Helper()
	path = "/management/v1/" + path
	status, contentType, body := a.send(user, method, path)
	require.Equal(a.t, want, status, "%s", body)
	if body[0] != '[' {
		body = []byte("[" + string(body) + "]")
	}
	var objects []map[string]any
	require.NoError(a.t, json.Unmarshal(body, &objects))

	for pattern, operations := range a.doc.Paths {
		if !regexp.MustCompile("^" + regexp.MustCompile(`\{.*\}`).ReplaceAllString(pattern, `[^/]+/`) + `?(\?.*)?$`).MatchString(path) {
			continue
		}
		content, documented := operations[strings.ToLower(method)].Responses[strconv.Itoa(status)].Content[contentType]
		require.True(a.t, documented, "%s %s gave %d, as %s", method, path, status, contentType)
		fields := a.doc.Components.Schemas[regexp.MustCompile(`schemas/(\w+)`).FindStringSubmatch(string(content.Schema))[1]].Properties
		for _, object := range objects {
			require.Equal(a.t, slices.Sorted(maps.Keys(fields)), slices.Sorted(maps.Keys(object)))
			a.touched[strings.ToLower(method)+" "+pattern] = a.touched[strings.ToLower(method)+" "+pattern] || status < 300
		}
		return objects
	}
	require.Fail(a.t, "not documented", path)
	return nil
}

func TestAPI(t *testing.T) {
	const root, plain = "root:", "plain:pw"
	server, admin := sqltest.Fresh(t, cqsql.Config{})
	a := &api{t: t, base: "https://" + server.HTTPAddress, touched: map[string]bool{}}
	_, _, body := a.send(root, "GET", "/management/v1/openapi.json")
	require.NoError(t, json.Unmarshal(body, &a.doc))
	a.base = "http://" + server.HTTPAddress
	status, _, _ := a.send("", "GET", "/health")
	require.Equal(t, 200, status)

	admin.Exec(`CREATE USER plain IDENTIFIED BY 'pw'; CREATE TABLE t (ts TIMESTAMP); INSERT INTO t VALUES (NULL);
		CREATE CQ c BEGIN SELECT COUNT(*) AS n INTO counts FROM t GROUP BY time(1y) END`)
	victim := sqltest.Dial(t, server.Address, "root", "", "test")
	victim.Exec("BEGIN; DELETE FROM t")
	answer := victim.Go("SELECT SLEEP(1000) AS `<b>`")
	query := admin.Await("SELECT QUERY_ID FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL LIKE 'SELECT SLEEP%' AND PHASE = 'EXECUTION'")
	tx := admin.Row("SELECT TX_ID FROM sys.SQL_QUERIES WHERE QUERY_ID = ?", query)

	for _, path := range []string{"sql/queries/", "sql/queries", "transactions/", "locks/", "continuous-queries/", "maintenance/"} {
		require.NotEmpty(t, a.call(200, root, "GET", path))
		require.Empty(t, a.call(200, plain, "GET", path))
		a.call(401, "", "GET", path)
		a.call(401, "plain:wrong", "GET", path)
	}
	require.Len(t, a.call(200, plain, "GET", "nodes/"), len(admin.Rows("SELECT NODE_ID FROM sys.NODES")))
	shown := a.call(200, root, "GET", "sql/queries/"+query)[0]
	require.Subset(t, shown, map[string]any{"id": query, "node": query[:8], "phase": "EXECUTION", "type": "QUERY", "schema": "test", "sql": "SELECT SLEEP(1000) AS `<b>`", "txId": tx})
	require.Regexp(t, `^\d{4}-\d\d-\d\dT[\d:.]+Z$`, shown["startTime"])
	require.Subset(t, a.call(200, root, "GET", "transactions/"+tx)[0], map[string]any{"state": "ACTIVE", "type": "READ_WRITE", "priority": "NORMAL", "implicit": false})

	a.call(400, root, "DELETE", "sql/queries/nonsense")
	a.call(400, root, "DELETE", "sql/queries/"+query+"?wait=perhaps")
	a.call(404, plain, "GET", "sql/queries/"+query)
	a.call(403, plain, "DELETE", "sql/queries/"+query)
	a.call(200, root, "DELETE", "sql/queries/"+query)
	a.call(404, root, "DELETE", "sql/queries/"+query)
	require.Equal(t, 1317, sqltest.Number(<-answer))

	job := admin.Row("SUBMIT JOB UPDATE t SET ts = NOW()") // waits for the victim's lock
	require.Len(t, a.call(200, root, "GET", "compute/jobs/"), 1)
	a.call(202, root, "DELETE", "compute/jobs/"+job+"?wait=false")
	admin.Await("SELECT 1 FROM sys.COMPUTE_JOBS WHERE STATUS = 'CANCELED'")
	require.Equal(t, "CANCELED", a.call(200, root, "GET", "compute/jobs/"+job+"/")[0]["status"])
	a.call(200, root, "DELETE", "transactions/"+tx)
	require.Empty(t, a.call(200, root, "GET", "locks"))
	a.call(409, root, "DELETE", "compute/jobs/"+job)

	for pattern, operations := range a.doc.Paths {
		for method := range operations {
			require.True(t, a.touched[method+" "+pattern], "%s %s is documented, and has not succeeded", method, pattern)
		}
	}
}
