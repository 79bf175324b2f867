package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	syntax "github.com/cqsql/cqsql/sql"
)

// markup is a name that would run a script if it were taken for HTML, and break a statement or an address if left unquoted.
const markup = "<img src=x onerror=injected=1>`'\"&?#%/wwwwwwwwwwwwwwwwwwwwwww"

// consoleTest is a server, and a browser on its console.
type consoleTest struct {
	browser
	server server
	admin  *sqltest.Client
}

func TestConsole(t *testing.T) {
	t.Parallel()
	c := consoleTest{browser: openBrowser(t)}
	c.server, c.admin = fresh(t, "--time-zone", "UTC")
	c.admin.Exec(`CREATE USER ann IDENTIFIED BY 'secret'; GRANT ALL ON *.* TO ann;
		CREATE TABLE t (ts TIMESTAMP PRIMARY KEY, n INT); INSERT INTO t VALUES ('2020-06-01', 1), ('2021-06-01', 1), ('2022-06-01', 1000)`)
	c.admin.Exec("CREATE CQ " + syntax.QuoteName(markup) + " BEGIN SELECT SUM(n) AS n INTO sums FROM t GROUP BY time(1y) END")

	// Each step goes on from the one before.
	c.logsIn()
	c.killsAQueryOnlyWhenConfirmed()
	c.killsABlockerAndAJob()
	c.controlsAContinuousQuery()
	c.showsAFailingQuery()
	c.showsMaintenanceAndNodes()
	c.ignoresOtherSites()
	c.endsSessions()
	c.reportsALostServer()
}

func (c consoleTest) requireOnlyText() {
	c.t.Helper()
	require.False(c.t, evaluate[bool](c.browser, `"injected" in window || !!document.querySelector("img[src=x]")`))
}

func (c consoleTest) logsIn() {
	c.logIn(c.server, "ann", "wrong")
	c.await(element("#login [role=alert]", "password is wrong"))
	c.checkLooks("login")
	c.keys("secret" + kb.Enter) // over the wrong one, which is selected
	c.await(element("#account", "ann@%"))
	perform(c.browser, chromedp.Reload())
	c.await(element("#screen", "Nothing is waiting for a lock"))
	require.Empty(c.t, evaluate[string](c.browser, "document.cookie"))
}

func (c consoleTest) killsAQueryOnlyWhenConfirmed() {
	slow := "SELECT SLEEP(1000) AS " + syntax.QuoteName(markup) + ", '" + strings.Repeat("x", 300) + "'"
	const earlier = "SELECT SLEEP(999)"
	earlierAnswer := c.server.root("test").Go(earlier)
	earlierID := awaitQuery(c.admin, earlier)
	answer := c.server.root("test").Go(slow)
	id := awaitQuery(c.admin, slow)

	c.press(row("Queries", "<img src=x"), "Kill")
	c.await(element("dialog pre", slow))
	c.requireOnlyText()
	c.checkLooks("kill")
	c.keys(kb.Enter) // Cancel has the focus
	c.await("!" + element("dialog", ""))
	require.Equal(c.t, id, awaitQuery(c.admin, slow))

	// A poll that removes the row above leaves the focus and the selection.
	evaluate[chromedp.Void](c.browser, "getSelection().selectAllChildren("+element("tbody code", id)+")")
	c.admin.Exec("KILL QUERY ?", earlierID)
	requireInterrupted(c.t, earlierAnswer)
	c.await("!" + row("Queries", earlier))
	require.Equal(c.t, id, evaluate[string](c.browser, "getSelection().toString()"))
	c.keys(kb.Enter)
	c.await(element("dialog", id))
	c.click(element("dialog button", "Kill query"))
	requireInterrupted(c.t, answer)
	c.await(element("#toast", "The query was killed") + " && !" + row("Queries", id))
}

func (c consoleTest) killsABlockerAndAJob() {
	holder := c.server.root("test")
	holder.Exec("BEGIN; DELETE FROM t")
	job := c.admin.Row("SUBMIT JOB UPDATE t SET n = 0")
	blocker := c.admin.Await("SELECT BLOCKED_BY_TX_ID FROM sys.LOCKS WHERE NOT GRANTED")
	c.show("jobs", job)
	c.await(row("Running", job) + `?.querySelector("progress")`)
	c.checkLooks("jobs")
	c.press(row("Running", job), "Kill")
	c.click(element("dialog button", "Kill job"))
	c.await(row("History", job) + `?.textContent.includes("Canceled")`)

	waiting := c.server.root("test").Go("SELECT n FROM t FOR UPDATE")
	c.admin.Await("SELECT 1 FROM sys.LOCKS WHERE NOT GRANTED")
	c.show("activity", "FOR UPDATE")
	c.await(row("Who blocks whom", blocker) + `?.nextElementSibling?.textContent.includes("FOR UPDATEWants X on test.t")`)
	c.checkLooks("activity")
	c.press(row("Who blocks whom", blocker), "Kill")
	c.click(element("dialog button", "Kill transaction"))
	require.NoError(c.t, <-waiting)
	holder.Fails(1317, "COMMIT")
	c.await(element("#screen", "Nothing is waiting for a lock") + " && !" + element("dialog", ""))
}

func (c consoleTest) state() string {
	return c.admin.Row("SELECT STATE FROM sys.CONTINUOUS_QUERIES WHERE NAME = ?", markup)
}

func (c consoleTest) controlsAContinuousQuery() {
	c.show("cqs", markup)
	c.press(row("Queries", markup), "Pause")
	c.await(element(".badge", "Paused"))
	require.Equal(c.t, "PAUSED", c.state())
	c.keys(kb.Enter) // the button is now Resume, and has kept the focus
	c.await(element(".badge", "Active"))
	require.Equal(c.t, "ACTIVE", c.state())

	c.click(element("tbody a", markup))
	c.await(row("Next windows", c.admin.Row("SELECT CONCAT(YEAR(NOW()), '-01-01 → ', YEAR(NOW()) + 1, '-01-01')")))
	c.click(element("button", "Refresh"))
	c.keys("2021-01-01" + kb.Tab + "2020-01-01" + kb.Enter)
	c.await(element("dialog [role=alert]", "FROM must be before TO"))
	c.checkLooks("refresh")
	c.keys(kb.Tab + "2022-01-01" + kb.Enter)
	c.await(element(".chart rect.good", "CQ refresh: Completed") + " && !" + element("dialog", ""))
	require.Equal(c.t, "2021 | 2022", c.admin.Row("SELECT YEAR(RANGE_START), YEAR(RANGE_END) FROM sys.COMPUTE_JOBS WHERE KIND = 'CQ_REFRESH' AND STATUS = 'COMPLETED'"))
	c.requireOnlyText()
	c.checkLooks("query")
}

func (c consoleTest) showsAFailingQuery() {
	c.admin.Exec(`CREATE TABLE live (ts TIMESTAMP(6) PRIMARY KEY); CREATE TABLE tiny (ts TIMESTAMP(6) PRIMARY KEY, n TINYINT);
		CREATE CQ overflows RESAMPLE EVERY 1s RANGE 1h BEGIN SELECT 1000 * COUNT(*) AS n INTO tiny FROM live END`)
	c.admin.Exec("INSERT INTO live VALUES (NOW(6) - INTERVAL 1 MINUTE)")
	c.admin.Await("SELECT 1 FROM sys.CONTINUOUS_QUERIES WHERE STATE = 'FAILING'")
	c.show("cqs", "Out of range")
	c.await(row("Queries", "overflows") + `.querySelector("rect.bad")`)
	c.checkLooks("queries")
	c.click(element("#filter", ""))
	c.keys("failing")
	c.await(element(".count", "1 of 2") + " && !" + row("Queries", markup))
	c.click(element("tbody a", "overflows"))
	c.await(element(".notice", "Last error: Column n of test.tiny"))
	c.checkLooks("failing")
	c.admin.Exec("DROP CQ overflows")
	c.await(element("#screen", "It has been dropped"))
}

func (c consoleTest) showsMaintenanceAndNodes() {
	c.admin.Exec("CREATE TABLE " + syntax.QuoteName(markup) + " (ts TIMESTAMP); ALTER TABLE " + syntax.QuoteName(markup) + " SET MAINTENANCE (retention = '13mo')")
	c.show("maintenance", markup)
	c.await(row("Tables", markup) + `.textContent.includes("13mo")`)
	c.requireOnlyText()
	c.checkLooks("maintenance")
	c.show("nodes", c.server.Address)
	c.checkLooks("nodes")
}

// ignoresOtherSites uses another port of the same host, the hardest case: the browser sends the cookie with its requests.
func (c consoleTest) ignoresOtherSites() {
	console := "http://" + c.server.HTTPAddress
	c.admin.Exec("CREATE CQ plain BEGIN SELECT COUNT(*) AS n INTO counts FROM t GROUP BY time(1y) END")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method=post enctype=text/plain action="%s/console/api/cq/pause">
			<input name='{"schema": "test", "name": "plain", "padding": "' value='"}'><button>Send</button></form>`, console)
	}))
	defer other.Close()
	perform(c.browser, chromedp.Navigate(other.URL))
	response, err := chromedp.RunResponse(c.tab, chromedp.Click(chromedp.CSS("button")))
	require.NoError(c.t, err)
	require.EqualValues(c.t, http.StatusForbidden, response.Status)
	require.Equal(c.t, "ACTIVE", c.admin.Row("SELECT STATE FROM sys.CONTINUOUS_QUERIES WHERE NAME = 'plain'"))

	response = perform(c.browser, chromedp.NavigateResponse(console))
	require.Contains(c.t, fmt.Sprint(response.Headers), "frame-ancestors 'none'")
	c.await(element("#account", "ann@%"))
	require.Equal(c.t, "TypeError", evaluate[string](c.browser, `try { document.createElement("p").innerHTML = "<b>"; } catch (e) { e.name }`))
}

func (c consoleTest) endsSessions() {
	c.admin.Exec("ALTER USER ann IDENTIFIED BY 'changed'")
	c.await(element("#login", "Your session has ended"))
	c.keys("root" + kb.Enter)
	c.await(element("#account", "root@%"))
	c.click(element("button", "Log out"))
	c.await(element("#login", ""))
	c.logIn(c.server, "ann", "changed")
	c.await(element("#account", "ann@%"))
}

func (c consoleTest) reportsALostServer() {
	c.server.Kill()
	c.await(element("#trouble", "The server cannot be reached") + " && " + element("#live", "Offline"))
	c.checkLooks("offline")
}

func TestConsoleOfACluster(t *testing.T) {
	t.Parallel()
	b, url := openBrowser(t), pgtest.Database(t)
	near, far := join(t, url, "near", "--lease", "1m"), join(t, url, "far", "--lease", "1m")
	const slow = "SELECT SLEEP(1000)"
	answer := far.root("").Go(slow)
	awaitQuery(near.root(""), slow)

	b.logIn(near, "root", "")
	b.await(row("Queries", slow) + `?.querySelector("[data-label=Node]").textContent === "far"`)
	b.checkLooks("cluster")
	b.press(row("Queries", slow), "Kill")
	b.click(element("dialog button", "Kill query"))
	requireInterrupted(t, answer)

	require.NoError(t, far.Signal(syscall.SIGSTOP))
	b.await(element("#trouble", "no answer from node far"))
	b.checkLooks("silent-node")
	require.NoError(t, far.Signal(syscall.SIGCONT))
	b.await("!" + element("#trouble", "far"))
}
