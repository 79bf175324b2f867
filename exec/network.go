package exec

import (
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/variable"
	"github.com/cqsql/cqsql/internal/budget"
)

// network is what an engine keeps for its listeners.
type network struct {
	intake      *budget.Intake
	requiresTLS atomic.Pointer[bool] // nil until SET GLOBAL says
}

// MaxConnections returns max_connections.
func (e *Engine) MaxConnections() int { return int(e.limits.Connections.Load()) }

// netTimeouts are the settings that bound a wait for the client within a command.
type netTimeouts struct{ readTimeout, writeTimeout time.Duration }

// NetTimeouts returns net_read_timeout and net_write_timeout.
func (s *Session) NetTimeouts() (read, write time.Duration) { return s.readTimeout, s.writeTimeout }

// takeInteractiveTimeout makes interactive_timeout the wait_timeout of a new session that a person types in.
func (s *Session) takeInteractiveTimeout(ctx *sql.Context) error {
	const longestWait = 365 * 24 * 60 * 60
	if client := s.login.Client; client == nil || !client.Interactive {
		return nil
	}
	seconds, err := s.GetSessionVariable(ctx, "interactive_timeout")
	if err != nil {
		return err
	}
	return s.SetSessionVariable(ctx, "wait_timeout", min(asInt(seconds), longestWait))
}

// SessionDefaults returns what the global variables would give a session that opened now.
func (e *Engine) SessionDefaults() (autocommit, noBackslashEscapes bool) {
	_, commits, _ := sql.SystemVariables.GetGlobal("autocommit")
	_, mode, _ := sql.SystemVariables.GetGlobal("sql_mode")
	return asInt(commits) != 0, parse.ModeOf(asText(mode)).NoBackslashEscapes
}

// RequireTLS returns whether a listener is to refuse clients without TLS: as it was
// configured, which require_secure_transport then shows, until SET GLOBAL changes that.
func (e *Engine) RequireTLS(configured bool) (required func() bool, err error) {
	if configured {
		e.network.requiresTLS.Store(nil)
		err = sql.SystemVariables.AssignValues(map[string]coltype.Value{variable.SecureTransport: int8(1)})
	}
	return func() bool {
		if set := e.network.requiresTLS.Load(); set != nil {
			return *set
		}
		return configured
	}, err
}

// NewSender returns what counts the packets of a new connection against the memory that queries share.
func (e *Engine) NewSender() *budget.Sender { return e.network.intake.NewSender() }
