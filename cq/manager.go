// Package cq keeps continuous queries and runs them. It serves the server and
// is not a supported API; its calendar package is.
//
// What is owed follows from the stored record, the change log and the time alone.
// Every write to a target is a transaction that locks that record, checks it, reads
// one snapshot, replaces whole buckets and stores the progress, so nothing is missed
// whatever crashes, and doing a piece of work twice is harmless.
//
// The record has the definition, the next occurrence, a position in the change log, and a ledger of the buckets owed.
// FILL keeps each group's buckets that are not empty beside it, so that it can look past a purge. Each query has a
// goroutine of its own, so none waits for another.
package cq

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/machine"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	syntax "github.com/cqsql/cqsql/sql"
)

// The abilities to read a record.
const (
	CalendarCapability = "CQ_CALENDAR_DURATION_V1" // in format 2
	LedgerCapability   = "CQ_LEDGER_V1"            // in format 3
)

// maxBackfills leaves most of the job pool's workers to scheduled runs.
const maxBackfills = 3

// Config is what a Manager needs.
type Config struct {
	Engine     *exec.Engine
	Store      store.Store
	Watermarks exec.Timestamps
	Log        zerolog.Logger
	Now        func() time.Time
	MinEvery   calendar.Duration
	Lacking    catalog.Lacking
	// CheckZoneRules fails if a node with newer time zone rules than this one's is registered.
	CheckZoneRules func(context.Context) error
}

// Manager runs the statements about continuous queries, and a runner for each query.
type Manager struct {
	Config
	ctx       context.Context
	stop      context.CancelFunc
	running   sync.WaitGroup
	peers     peers
	summaries summaryQueue
	backlog   chan struct{} // a place for each catch-up that may start
	backfills chan struct{} // and for each job that fills in history

	mu      sync.RWMutex
	runners map[key]*runner
	byTable map[codec.TableID]map[*runner]struct{}
}

// New returns a manager that serves the engine's CQ statements. Nothing runs until Start.
func New(config Config) *Manager {
	m := &Manager{
		Config:    config,
		backlog:   make(chan struct{}, max(machine.Cores()/2, 1)),
		backfills: make(chan struct{}, maxBackfills),
		runners:   map[key]*runner{},
		byTable:   map[codec.TableID]map[*runner]struct{}{},
	}
	m.summaries.woken = make(chan struct{}, 1)
	m.ctx, m.stop = context.WithCancel(context.Background())
	e := config.Engine
	exec.Handle(e, exec.Handler[*syntax.CreateCQ]{Effect: parse.Defines, Run: m.create})
	exec.Handle(e, exec.Handler[*syntax.DropCQ]{Effect: parse.Defines, Run: m.drop})
	exec.Handle(e, exec.Handler[*syntax.AlterCQ]{Effect: parse.Defines, Run: m.alter})
	exec.Handle(e, exec.Handler[*syntax.RefreshCQ]{Effect: parse.Defines, Columns: refreshColumns, Run: m.refresh})
	exec.Handle(e, exec.Handler[*syntax.WaitForCQ]{Effect: parse.Defines, Run: m.waitFor})
	exec.Handle(e, exec.Handler[*syntax.ExplainCQ]{Columns: explainColumns, Run: m.explain})
	exec.Handle(e, exec.Handler[*syntax.ShowCQs]{Columns: showColumns, Run: m.show})
	exec.Handle(e, exec.Handler[*syntax.ShowCreateCQ]{Columns: showCreateColumns, Run: m.showCreate})
	e.Catalog.SetDependents(m)
	e.FollowAlters(m.followAlter)
	m.meetPeers(e.Nodes)
	return m
}

// Start runs the stored queries.
func (m *Manager) Start(ctx context.Context) error {
	m.running.Go(m.watchClock)
	m.running.Go(m.followResets)
	m.running.Go(m.keepSummaries)
	return m.startStored(ctx)
}

func (m *Manager) startStored(ctx context.Context) error {
	return eachStored(ctx, m.Store, func(k key, encoded []byte) error {
		if r := m.runnerOf(k); r.known.Load() == nil {
			q, _ := decode(encoded) // its runner says what is wrong
			m.know(r, q)
		}
		return nil
	})
}

// watchClock wakes the runners when the clock has jumped or drifted, so that an idle one need never wake to look.
func (m *Manager) watchClock() {
	const interval, tolerance = 5 * time.Second, 100 * time.Millisecond
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for since, shown := time.Now(), m.Now().Round(0); ; {
		select {
		case <-m.ctx.Done():
			return
		case <-ticker.C:
		}
		if (m.Now().Round(0).Sub(shown) - time.Since(since)).Abs() < tolerance {
			continue
		}
		since, shown = time.Now(), m.Now().Round(0)
		m.mu.RLock()
		for _, r := range m.runners {
			r.signal()
		}
		m.mu.RUnlock()
	}
}

// RequireReadable fails if the store holds a query that a node without some capabilities could not run.
func RequireReadable(ctx context.Context, s store.Store, withheld []string) error {
	return eachStored(ctx, s, func(k key, encoded []byte) error {
		for format, capability := range map[int]string{calendarFormat: CalendarCapability, ledgerFormat: LedgerCapability} {
			if formatOf(encoded) >= format && slices.Contains(withheld, capability) {
				return sqlerr.New(sqlerr.NotSupported, "The store holds continuous query %s in format %d, which needs capability %s", k, formatOf(encoded), capability)
			}
		}
		return nil
	})
}

// Close stops the runners. Their jobs end with the pool.
func (m *Manager) Close() {
	m.mu.Lock() // no runner starts after this
	m.stop()
	m.mu.Unlock()
	m.running.Wait()
}

// runnerOf wakes and returns a query's runner, which it starts if there is none.
func (m *Manager) runnerOf(k key) *runner {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.runnerLocked(k)
}

func (m *Manager) runnerLocked(k key) *runner {
	r, ok := m.runners[k]
	if !ok {
		r = newRunner(m, k)
		m.runners[k] = r
		if m.ctx.Err() == nil {
			m.running.Go(func() { r.loop(m.ctx) })
		}
	}
	r.signal()
	return r
}

// retire forgets the runner of a query that is gone, unless it has been woken since it looked.
func (m *Manager) retire(r *runner) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(r.woken) > 0 || r.isSuspended() || r.settling.Load() {
		return false
	}
	delete(m.runners, r.key)
	m.unwatch(r)
	return true
}

// know has a runner told of what happens to the tables of its query, which may be nil. A runner that so comes
// to watch another table begins afresh anyway, as the token has changed.
func (m *Manager) know(r *runner, q *query) {
	if q != nil {
		q = new(*q) // which nobody changes
		if _, err := q.parseBody(); err != nil {
			q = nil
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unwatch(r)
	if r.known.Store(q); q == nil {
		return
	}
	for _, table := range q.watched() {
		if m.byTable[table] == nil {
			m.byTable[table] = map[*runner]struct{}{}
		}
		m.byTable[table][r] = struct{}{}
	}
}

func (m *Manager) unwatch(r *runner) {
	if q := r.known.Load(); q != nil {
		for _, table := range q.watched() {
			if delete(m.byTable[table], r); len(m.byTable[table]) == 0 {
				delete(m.byTable, table)
			}
		}
	}
}

// knownReaders returns the queries that follow a table, as this node last saw them.
func (m *Manager) knownReaders(table codec.TableID) (queries []*query) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for r := range m.byTable[table] {
		queries = append(queries, r.known.Load())
	}
	return queries
}

// TableChanged tells the queries that read a table of a commit. It does not block.
func (m *Manager) TableChanged(table codec.TableID, at tso.TSO) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for r := range m.byTable[table] {
		r.sourceChanged(at)
	}
}

// wakeReaders wakes the queries that may be waiting for the one that writes table.
func (m *Manager) wakeReaders(table codec.TableID) {
	m.wakeReadersHere(table)
	m.peers.wrote(table, 0)
}

// repaired tells the queries that read a target not to wait for more of a repair's writes.
func (m *Manager) repaired(target codec.TableID) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for r := range m.byTable[target] {
		r.rest.fallQuiet()
		r.signal()
	}
}

func (m *Manager) wakeReadersHere(table codec.TableID) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for r := range m.byTable[table] {
		r.signal()
	}
}
