package exec

import (
	"crypto/tls"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"

	"github.com/cqsql/cqsql/exec/infoschema"
	"github.com/cqsql/cqsql/exec/parse"
	syntax "github.com/cqsql/cqsql/sql"
)

// describeItself puts our information_schema in place of the engine's.
func (e *Engine) describeItself() {
	e.infoSchema = infoschema.New(infoschema.Sources{Catalog: e.analyzer.Catalog, Watermark: e.Timestamps.Watermark, BindView: e.bindView, Status: e.status, Privileges: privilegesIn})
	e.analyzer.Catalog.InfoSchema = e.infoSchema
}

func (e *Engine) bindView(ctx *sql.Context, database, name string) (sql.Node, error) {
	s, ok := ctx.Session.(*Session)
	if !ok {
		return nil, errors.New("a view was read outside a session")
	}
	defer s.restoreDatabase()
	stmt, err := parse.Only(ctx, "SELECT * FROM "+syntax.QuoteName(database)+"."+syntax.QuoteName(name), s.parseOptions())
	if err != nil {
		return nil, err
	}
	builder := planbuilder.New(ctx, e.analyzer.Catalog, nil)
	node, _, err := builder.BindOnly(stmt.AST, stmt.Source, nil)
	return node, err
}

// status gives only what is measured. The engine has hundreds of counters, which all stay at zero.
func (e *Engine) status(ctx *sql.Context) map[string]string {
	values := map[string]string{
		"Uptime":      strconv.Itoa(int(time.Since(e.started).Seconds())),
		"Connections": strconv.Itoa(int(e.sessionsOpened.Load())),
		"Ssl_cipher":  "", "Ssl_version": "",
	}
	if s, ok := ctx.Session.(*Session); ok {
		values["Direct_statements"] = strconv.Itoa(s.direct.used)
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
