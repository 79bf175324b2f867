package exec

import (
	"crypto/tls"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/infoschema"
	"github.com/cqsql/cqsql/exec/plan"
)

// describeItself puts our information_schema in place of the engine's.
func (e *Engine) describeItself() {
	e.infoSchema = infoschema.New(infoschema.Sources{Catalog: e.analyzer.Catalog, Watermark: e.Timestamps.Watermark, Bind: bindUnchecked, Status: e.status, Privileges: privilegesIn})
	e.analyzer.Catalog.InfoSchema = e.infoSchema
}

func bindUnchecked(ctx *sql.Context, text string) (*plan.Statement, error) {
	q, ok := ctx.Value(queryKey{}).(*query)
	if !ok || q.statement == nil {
		return nil, table.ErrNoStatement
	}
	stmt, err := q.statement.parse(text)
	if err != nil {
		return nil, err
	}
	return q.statement.bind(stmt, stmt.AST, bind.Options{Unchecked: true})
}

// status gives only what is measured. The engine has hundreds of counters, which all stay at zero.
func (e *Engine) status(ctx *sql.Context) map[string]string {
	values := map[string]string{
		"Uptime":      strconv.Itoa(int(time.Since(e.started).Seconds())),
		"Connections": strconv.Itoa(int(e.sessionsOpened.Load())),
		"Ssl_cipher":  "", "Ssl_version": "",
	}
	if s, ok := ctx.Session.(*Session); ok {
		values["Direct_statements"] = strconv.Itoa(s.cache.reused)
	}
	if s, ok := ctx.Session.(*Session); ok && s.login.Client != nil && s.login.Client.TLS != nil {
		state := s.login.Client.TLS
		values["Ssl_cipher"], values["Ssl_version"] = tls.CipherSuiteName(state.CipherSuite), strings.Replace(tls.VersionName(state.Version), " ", "v", 1)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	running := 0
	for _, s := range e.clients {
		if s.running.Load() != nil {
			running++
		}
	}
	values["Threads_connected"], values["Threads_running"] = strconv.Itoa(len(e.clients)), strconv.Itoa(running)
	return values
}
