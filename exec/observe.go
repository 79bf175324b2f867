package exec

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
)

// Observer is told of what an engine does. It must not block.
type Observer interface {
	// StatementEnded takes a QueryInfo.Type, or JOB for a job's statement, and 0 or the number of its error.
	StatementEnded(kind string, took time.Duration, failure sqlerr.Code, slow bool)
	// Killed takes a kill.Kind's name, or "connection".
	Killed(kind string)
}

// maxLoggedSQL keeps a line of the log readable.
const maxLoggedSQL = 4 << 10

// report counts a query that has run, and logs it if it was slow. A script's statements are counted, and not the script.
func (q *query) report(failure sqlerr.Code) {
	took, kind := time.Since(q.started), q.kind
	slow := took >= q.session.longQueryTime
	if kind != scriptKind {
		if jobs.FromContext(q.Context) != nil {
			kind = "JOB"
		}
		q.session.engine.Observer.StatementEnded(kind, took, failure, slow)
	}
	if !slow {
		return
	}
	if _, logged, _ := sql.SystemVariables.GetGlobal("slow_query_log"); asInt(logged) == 0 {
		return
	}
	info := q.info()
	line := q.session.engine.Log.Warn().Float64("seconds", took.Seconds()).Stringer("id", info.ID).Stringer("account", info.Owner).
		Uint32("connection", info.ConnectionID).Str("schema", info.Schema).Int64("rows_read", info.RowsRead)
	if failure != 0 {
		line.Int("error_number", int(failure))
	}
	line.Str("sql", truncate(info.SQL, maxLoggedSQL)).Msg("slow statement")
}

// Load is how much an engine is doing.
type Load struct {
	Connections, MaxConnections int64
	Queries                     int64
	Memory, MaxMemory           int64 // bytes that queries and transactions hold
}

// Load returns the engine's load now.
func (e *Engine) Load() Load {
	e.mu.Lock()
	connections := len(e.clients)
	e.mu.Unlock()
	return Load{
		Connections: int64(connections), MaxConnections: e.limits.Connections.Load(),
		Queries: int64(len(kill.List[*queryTarget](e.Registry, kill.Query))), Memory: e.memory.Used(), MaxMemory: e.Limits.Memory,
	}
}

// LongestRunning returns the age of the oldest running query, or 0.
func (e *Engine) LongestRunning() (age time.Duration) {
	for _, q := range kill.List[*queryTarget](e.Registry, kill.Query) {
		age = max(age, time.Since(q.started))
	}
	return age
}
