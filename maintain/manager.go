// Package maintain keeps tables in shape: it settles their rows, compacts them, expires their history,
// removes orphans, analyzes them and applies their retention. It serves the server
// and is not a supported API.
//
// What is owed follows from stored state and the time alone (see duty), so a signal
// is only a hint to look, and doing a job twice is harmless. A job runs under a
// stored claim, on which each of its writes depends (see claim).
package maintain

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
)

// Consumers are the continuous queries, which may still need what is old.
type Consumers interface {
	// RowsNeeded returns where, not after cutoff, a table can be cut, and the rows to spare. Those include what is owed for changes from since on.
	RowsNeeded(st *exec.Statement, def *schema.Table, by timecol.Column, cutoff time.Time, since tso.TSO) (time.Time, []table.Hold, error)
	CatchUpReaders(ctx context.Context, def *schema.Table, by kill.Account) error
	// TimeColumnOf returns how a query reads a table's time, if one does.
	TimeColumnOf(ctx context.Context, reader store.Reader, table codec.TableID) (*timecol.Column, error)
	ChangesNeeded(ctx context.Context, reader store.Reader, table codec.TableID) (from tso.TSO, by string, err error)
}

// Config is what a Manager needs.
type Config struct {
	Engine         *exec.Engine
	Store          store.Store
	Consumers      Consumers
	Log            zerolog.Logger
	Now            func() time.Time
	History        calendar.Duration // of a table with no policy
	Interval       time.Duration     // between passes
	Lease          time.Duration
	SettlesEagerly bool // for tests
}

// Manager is one node's scheduler of maintenance.
type Manager struct {
	Config
	node    kill.NodeID
	started time.Time
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	places  chan struct{} // one for each scheduled job that may be in flight

	claiming sync.Mutex // held from reading a state until its flight is known
	flights  flights
	renewed  time.Time // guarded by claiming

	eager   chan codec.TableID // nil unless it settles eagerly
	woken   chan struct{}
	mu      sync.Mutex
	changed map[codec.TableID]struct{}
}

// scheduledAtOnce leaves most of the job pool to continuous queries.
const scheduledAtOnce = 3

// New returns a manager that serves the engine's statements about maintenance. No pass is made until Start.
func New(config Config) *Manager {
	m := &Manager{
		Config: config, node: config.Engine.Registry.Node(), started: config.Now(),
		places: make(chan struct{}, scheduledAtOnce), woken: make(chan struct{}, 1), changed: map[codec.TableID]struct{}{},
	}
	m.ctx, m.stop = context.WithCancel(context.Background())
	if config.SettlesEagerly {
		m.eager = make(chan codec.TableID, 16)
	}
	m.handleStatements()
	config.Engine.Nodes.OnReset(func() { // a pass covers all between the tables that are signalled
		m.TableChanged(0)
		m.TableChanged(lastTable)
	})
	return m
}

// Start begins the passes.
func (m *Manager) Start(ctx context.Context) error {
	if err := m.grantReprieves(ctx); err != nil {
		return err
	}
	m.running.Go(m.schedule)
	m.running.Go(m.keepLease)
	if m.SettlesEagerly {
		m.running.Go(m.settleEagerly)
	}
	return nil
}

// Close stops the passes and the jobs, and gives up their claims.
func (m *Manager) Close() {
	m.claiming.Lock() // no job starts after this
	m.stop()
	m.claiming.Unlock()
	m.running.Wait()
}

// TableChanged hints that a table may be owed work. It does not block.
func (m *Manager) TableChanged(table codec.TableID) {
	select {
	case m.eager <- table:
	default:
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.changed) == 0 {
		select {
		case m.woken <- struct{}{}:
		default:
		}
	}
	m.changed[table] = struct{}{}
}

// takeChanged returns the range of the tables that have been signalled.
func (m *Manager) takeChanged() (first, last codec.TableID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	tables := slices.Collect(maps.Keys(m.changed))
	if clear(m.changed); len(tables) == 0 {
		return 0, 0
	}
	return slices.Min(tables), slices.Max(tables)
}

const lastTable = math.MaxUint64

func (m *Manager) schedule() {
	nextPass, due := time.NewTimer(0), time.Now()
	defer nextPass.Stop()
	for {
		var began time.Time
		select {
		case <-m.ctx.Done():
			return
		case <-nextPass.C:
			began = time.Now()
			again := m.pass(0, lastTable)
			due = began.Add(again)
			nextPass.Reset(again)
		case <-m.woken:
			began = time.Now()
			if again := m.pass(m.takeChanged()); began.Add(again).Before(due) {
				due = began.Add(again)
				nextPass.Reset(again)
			}
		}
		m.rest(began)
	}
}

// rest lets signals gather, and keeps a busy server from spending its time on them.
func (m *Manager) rest(began time.Time) {
	const shortest, share = 200 * time.Millisecond, 20
	select {
	case <-time.After(min(max(shortest, share*time.Since(began)), m.Interval/2)):
	case <-m.ctx.Done():
	}
}

// pass starts the work that is due for some tables, and returns how soon to look again.
func (m *Manager) pass(first, last codec.TableID) time.Duration {
	began, again := time.Now(), m.Interval
	duties, err := m.survey(m.ctx, first, last)
	if first != last {
		m.Log.Debug().Int("duties", len(duties)).Dur("took", time.Since(began)).Msg("maintenance pass")
	}
	for i := 0; i < len(duties) && m.ctx.Err() == nil; i++ {
		switch d := &duties[i]; {
		case d.inFlight() && d.Claim.Node != m.node:
			again = min(again, d.lease.Expiry.Sub(d.now))
		case d.isDue() && m.Engine.Nodes.Owns(strconv.FormatUint(uint64(d.table.ID), 10)):
			if startErr := m.startInTurn(d); startErr != nil && !errors.Is(startErr, errTableGone) {
				err = startErr
			}
		}
	}
	if err != nil && m.ctx.Err() == nil {
		m.Log.Error().Err(err).Msg("maintenance is put off until the next pass")
	}
	return again
}

func (m *Manager) startInTurn(d *duty) error {
	select {
	case m.places <- struct{}{}:
	case <-m.ctx.Done():
		return nil
	}
	leave := func() { <-m.places }
	f, _, err := m.start(m.ctx, d.table, d.activity, request{onEnd: leave})
	if f == nil {
		leave()
	}
	return err
}
