// Package cqsql is a MySQL-compatible database for time-stamped data, with
// continuous queries on calendar windows. Open runs it inside a Go program; the
// cqsqld command is the same engine as a server.
package cqsql

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	_ "time/tzdata" // zones must not depend on the machine

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/cq"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/codec"
	"github.com/cqsql/cqsql/internal/inproc"
	"github.com/cqsql/cqsql/internal/jobs"
	"github.com/cqsql/cqsql/internal/lock"
	"github.com/cqsql/cqsql/internal/maintain"
	"github.com/cqsql/cqsql/internal/store"
	"github.com/cqsql/cqsql/internal/store/pebble"
	"github.com/cqsql/cqsql/internal/tso"
	"github.com/cqsql/cqsql/internal/txn"
	"github.com/cqsql/cqsql/kill"
	"github.com/cqsql/cqsql/views"
)

// Engine is an open database. It is safe for concurrent use.
type Engine struct {
	config     Config
	exec       *exec.Engine
	views      *views.Schema
	clients    *inproc.Clients
	sqlAddress atomic.Pointer[string]

	mu      sync.Mutex
	closers []func() error // of the parts, in the order that they were started
	closed  bool
}

// ErrClosed is returned by an Engine that has been closed.
var ErrClosed = inproc.ErrClosed

// Open opens the database in config.DataDir, or creates it, and starts its
// continuous queries. A folder that another Engine has open is refused.
func Open(ctx context.Context, config Config) (*Engine, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	zone, err := config.zone()
	if err != nil {
		return nil, err
	}
	s, err := pebble.Open(config.DataDir, pebble.Options{CacheBytes: config.CacheSize, Log: config.Log})
	if err != nil {
		return nil, err
	}
	return openOn(ctx, config, zone, s)
}

// openOn starts the parts on a store, which the Engine then owns.
func openOn(ctx context.Context, config Config, zone *time.Location, s store.Store) (*Engine, error) {
	e := &Engine{config: config, closers: []func() error{s.Close}}
	if err := e.start(ctx, zone, s); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e *Engine) start(ctx context.Context, zone *time.Location, s store.Store) error {
	c, registry := e.config, kill.NewRegistry(kill.NodeID(rand.Uint32()))
	timestamps, err := tso.Open(ctx, tso.Config{Store: s, Now: c.now, Log: c.Log})
	if err != nil {
		return fmt.Errorf("start the timestamp service: %w", err)
	}
	tables := catalog.New(s)
	e.closers = append(e.closers, timestamps.Close, func() error { return tables.Close(context.Background()) })

	var queries *cq.Manager
	var upkeep *maintain.Manager
	txns := txn.NewManager(txn.Config{
		Store: s, Locks: lock.NewTable(), Timestamps: timestamps, Registry: registry, Log: c.Log,
		OnCommit: func(changed []codec.TableID, at tso.TSO) {
			queries.TablesChanged(changed, at) // both are set before the first transaction
			upkeep.TablesChanged(changed)
		},
	})
	pool, err := jobs.Open(ctx, jobs.Config{Store: s, Registry: registry, Workers: jobWorkers, Log: c.Log, Now: c.now})
	if err != nil {
		return fmt.Errorf("start the job pool: %w", err)
	}
	e.closers = append(e.closers, always(pool.Close))

	e.exec, err = exec.New(exec.Config{
		Catalog: tables, Txns: txns, Registry: registry, Jobs: pool, Timestamps: timestamps, Log: c.Log,
		Version: serverVersion(), TimeZone: zone, FileDir: c.FileDir, Limits: c.limits(),
	})
	if err != nil {
		return err
	}
	queries = cq.New(cq.Config{
		Engine: e.exec, Store: s, Watermarks: timestamps, Log: c.Log, Now: c.now, MinEvery: c.MinEvery, LackingCalendar: e.lackingCalendar,
	})
	upkeep = maintain.New(maintain.Config{
		Engine: e.exec, Store: s, Consumers: queries, Log: c.Log, Now: c.now, History: c.History, Interval: c.MaintenanceInterval, Lease: c.Lease,
	})
	e.closers = append(e.closers, always(queries.Close), always(upkeep.Close))
	e.views = views.New(views.Sources{Engine: e.exec, Queries: queries, Maintenance: upkeep, Nodes: e.nodes})
	e.clients = inproc.NewClients(e.exec)
	e.closers = append(e.closers, e.clients.Close)
	e.exec.SetSystemSchema(e.views)
	if slices.Contains(c.DisabledCapabilities, cq.CalendarCapability) {
		if err := queries.RequireFormat1(ctx); err != nil {
			return err
		}
	}
	if err := e.exec.CreateRoot(ctx, c.RootPassword); err != nil {
		return fmt.Errorf("create the root account: %w", err)
	}
	upkeep.Start()
	return queries.Start(ctx)
}

// jobWorkers is more than most machines' cores, as a short job mostly waits for its commit.
const jobWorkers = 8

func (e *Engine) lackingCalendar(context.Context, store.Reader) ([]string, error) {
	if slices.Contains(e.config.DisabledCapabilities, cq.CalendarCapability) {
		return []string{e.config.NodeName}, nil
	}
	return nil, nil
}

func (e *Engine) nodes(context.Context) ([]views.Node, error) {
	self := views.Node{ID: e.exec.Registry.Node(), Name: e.config.NodeName, Leader: true, State: "ALIVE", Version: Version(), LastSeen: e.config.now()}
	if address := e.sqlAddress.Load(); address != nil {
		self.SQLAddress = *address
	}
	if !slices.Contains(e.config.DisabledCapabilities, cq.CalendarCapability) {
		self.Capabilities = []string{cq.CalendarCapability}
	}
	return []views.Node{self}, nil
}

func always(stop func()) func() error {
	return func() error {
		stop()
		return nil
	}
}

// onClose has Close stop a part, before those that were started earlier.
func (e *Engine) onClose(stop func() error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return ErrClosed
	}
	e.closers = append(e.closers, stop)
	return nil
}

// Close stops serving, cancels all work, waits for it, and closes the store. A second call does nothing.
func (e *Engine) Close() error {
	e.mu.Lock()
	closers := e.closers
	e.closers, e.closed = nil, true
	e.mu.Unlock()
	var errs []error
	for _, stop := range slices.Backward(closers) {
		errs = append(errs, stop())
	}
	return errors.Join(errs...)
}
