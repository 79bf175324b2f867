package exec

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/progress"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/spill"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/wallclock"
	"github.com/cqsql/cqsql/kill"
	syntax "github.com/cqsql/cqsql/sql"
)

// Phase is how far a query has come.
type Phase uint32

// The phases.
const (
	Initialization Phase = iota // parsing
	Optimization                // planning
	Execution
)

func (p Phase) String() string { return [...]string{"INITIALIZATION", "OPTIMIZATION", "EXECUTION"}[p] }

var errKilled = sqlerr.New(sqlerr.Interrupted, engineerr.Interrupted)

// query is a running statement or script, as others see and kill it. It is also
// the context of its work.
//
// A kill has a true answer because success has a single gate, seal: a query
// that is stopped before that fails, and after it nothing stops the query.
type query struct {
	context.Context
	cancel  context.CancelCauseFunc
	id      kill.ID
	parent  *query // the script that it belongs to
	session *Session
	sink    Sink
	started time.Time
	mode    syntax.Mode
	done    chan struct{}

	phase    atomic.Uint32
	rowsRead atomic.Int64
	budget   *budget.Budget
	temp     spill.Scope
	meter    progress.Meter

	rows      *parse.Shape // of the INSERT that it runs by its shape
	statement *Statement   // the innermost that is running
	procedure string       // that it calls
	ownWork   bool         // its statements are the server's, and their results reach nobody

	mu            sync.Mutex
	text          string
	schema        string
	kind          string
	txn           *txn.Txn
	writtenBefore int64 // the rows that that had written
	sealed        bool
}

// queryKey is the context key under which a query offers itself.
type queryKey struct{}

// begin registers a query. The caller must end it.
func (s *Session) begin(ctx context.Context, text string, sink Sink) *query {
	e := s.engine
	q := &query{
		id: e.Registry.NewID(), session: s, sink: sink, started: time.Now(), mode: s.Mode(), done: make(chan struct{}),
		budget: e.memory.NewBudget(e.limits.QueryMemory.Load()), temp: spill.Scope{Space: e.Temp}, text: text, schema: s.GetCurrentDatabase(),
	}
	q.Context, q.cancel = context.WithCancelCause(ctx)
	if q.parent = s.running.Load(); q.parent == nil {
		s.running.Store(q)
	} else if script, ok := ctx.Value(queryKey{}).(*query); ok {
		q.parent = script
	}
	e.Registry.Add(kill.Query, q.id, (*queryTarget)(q))
	return q
}

// end frees the query, and then tells those who wait for that.
func (q *query) end() {
	q.mu.Lock()
	q.sealed = true
	q.mu.Unlock()
	q.cancel(nil)
	q.budget.Close()
	q.temp.Close()
	q.session.origins = nil
	if s := q.session; q.parent == nil {
		s.running.Store(nil)
		s.idleSince.Store(time.Now().UnixNano())
	}
	q.session.engine.Registry.Remove(kill.Query, q.id)
	close(q.done)
}

// stop makes the query fail with cause, unless it is sealed.
func (q *query) stop(cause error) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.sealed {
		q.cancel(cause)
		q.sink.Interrupt()
	}
	return !q.sealed
}

// unseal lets a query be stopped again, and reports whether it could not be.
func (q *query) unseal() (wasSealed bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	wasSealed, q.sealed = q.sealed, false
	return wasSealed
}

// seal puts the query past stopping, or returns why it has been stopped.
func (q *query) seal() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.sealed {
		return nil
	}
	cause := context.Cause(q)
	q.sealed = cause == nil
	return cause
}

func (q *query) enter(phase Phase) { q.phase.Store(uint32(phase)) }

func (q *query) setText(text string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.text = text
}

func (q *query) setTransaction(t *txn.Txn, effect parse.Effect) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.txn, q.writtenBefore, q.kind = t, t.RowsWritten(), [...]string{parse.Reads: "QUERY", parse.Writes: "DML", parse.Defines: "DDL"}[effect]
}

const scriptKind = "SCRIPT"

// beginScript marks a query that runs others.
func (q *query) beginScript() {
	q.enter(Execution)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.kind = scriptKind
}

// Value offers the layers below what they need of the statement.
func (q *query) Value(key any) any {
	switch key.(type) {
	case table.AccessKey:
		if q.statement == nil {
			return nil
		}
		return q.statement.access
	case wallclock.ZoneKey:
		return q.session.zone
	case budget.Key:
		return q.budget
	case spill.Key:
		return &q.temp
	case progress.Key:
		return &q.meter
	case function.HostKey:
		return (*functionHost)(q)
	case queryKey:
		return q
	}
	return q.Context.Value(key)
}

// queryTarget is a query as a kill.Target, whose Done is not a context's.
type queryTarget query

func (t *queryTarget) Owner() kill.Account   { return t.session.login.Account }
func (t *queryTarget) Kill() bool            { return (*query)(t).stop(errKilled) }
func (t *queryTarget) Done() <-chan struct{} { return t.done }

// QueryInfo describes a running query.
type QueryInfo struct {
	ID, ParentID, TxID, JobID          kill.ID // the last three may be zero
	Phase                              Phase
	SQL                                string // without passwords
	Type                               string // QUERY, DML, DDL or SCRIPT; empty until it is parsed
	Schema                             string
	Started                            time.Time
	ConnectionID                       uint32 // 0 for the server's own work
	Owner                              kill.Account
	RowsRead, RowsWritten, MemoryBytes int64
	Stage                              string   // of long work; else empty
	Progress                           *float64 // through that, from 0 to 1, if it is known
}

// Queries returns the running queries, in no order.
func (e *Engine) Queries() []QueryInfo {
	targets := kill.List[*queryTarget](e.Registry, kill.Query)
	infos := make([]QueryInfo, len(targets))
	for i, target := range targets {
		infos[i] = (*query)(target).info()
	}
	return infos
}

// maxShownSQL keeps a view of many large INSERTs small and quick.
const maxShownSQL = 64 << 10

func (q *query) info() QueryInfo {
	info := QueryInfo{
		ID: q.id, Phase: Phase(q.phase.Load()), Started: q.started, Owner: q.session.login.Account,
		RowsRead: q.rowsRead.Load(), MemoryBytes: q.budget.Used(),
	}
	q.mu.Lock()
	if info.SQL, info.Type, info.Schema = q.text, q.kind, q.schema; q.txn != nil {
		info.TxID, info.RowsWritten = q.txn.ID(), max(q.txn.RowsWritten()-q.writtenBefore, 0)
	}
	q.mu.Unlock()
	info.Stage, info.Progress = q.meter.Read()
	info.SQL = syntax.Redact(truncate(info.SQL, maxShownSQL), q.mode)
	if q.parent != nil {
		info.ParentID = q.parent.id
	}
	if client := q.session.login.Client; client != nil {
		info.ConnectionID = client.ID
	}
	if job := jobs.FromContext(q.Context); job != nil {
		info.JobID = job.ID()
	}
	return info
}

func truncate(text string, maxLen int) string {
	if len(text) <= maxLen {
		return text
	}
	for maxLen > 0 && text[maxLen]&0xc0 == 0x80 { // inside a character
		maxLen--
	}
	return text[:maxLen]
}
