package exec

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/budget"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// network is what an engine keeps for its listeners.
type network struct {
	packets     Packets
	requiresTLS atomic.Pointer[bool] // nil until SET GLOBAL says
}

// MaxConnections returns max_connections.
func (e *Engine) MaxConnections() int { return int(e.limits.connections.Load()) }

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

const secureTransport = "require_secure_transport"

func secureTransportVariable() sql.SystemVariable {
	v := variable(secureTransport, sql.SystemVariableScope_Global, types.NewSystemBoolType(secureTransport), int8(0))
	v.NotifyChanged = func(ctx *sql.Context, _ sql.SystemVariableScope, value sql.SystemVarValue) error {
		if ctx == nil {
			return nil
		}
		if s, ok := ctx.Session.(*Session); ok {
			s.engine.network.requiresTLS.Store(new(asInt(value.Val) != 0))
		}
		return nil
	}
	return v
}

// RequireTLS returns whether a listener is to refuse clients without TLS: as it was
// configured, which require_secure_transport then shows, until SET GLOBAL changes that.
func (e *Engine) RequireTLS(configured bool) (required func() bool, err error) {
	if configured {
		e.network.requiresTLS.Store(nil)
		err = sql.SystemVariables.AssignValues(map[string]coltype.Value{secureTransport: int8(1)})
	}
	return func() bool {
		if set := e.network.requiresTLS.Load(); set != nil {
			return *set
		}
		return configured
	}, err
}

// Packets counts what clients have sent against the memory that queries share. It is safe for concurrent use.
type Packets struct {
	*budget.Budget
	engine *Engine
}

func (e *Engine) countPackets() { e.network.packets = Packets{e.memory.NewBudget(math.MaxInt64), e} }

// Packets returns the count of all connections together.
func (e *Engine) Packets() Packets { return e.network.packets }

// Reserve leaves half of the memory to run the statements that have arrived, unless the longest packet alone needs more.
func (p Packets) Reserve(n int64) error {
	const copiesOfLongest = 4 // as it arrives, and as a prepared statement's data
	limit := p.engine.Limits.Memory
	if share := max(limit/2, copiesOfLongest*min(p.engine.limits.packet.Load(), limit)); p.Used()+n > share {
		return sqlerr.New(sqlerr.MemoryLimit, "The long statements that clients are sending need more than their %d MiB of memory: try again, or see --memory-limit", share>>20)
	}
	return p.Budget.Reserve(n)
}
