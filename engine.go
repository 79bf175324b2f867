// Package cqsql is a MySQL-compatible database for time-stamped data, with
// continuous queries on calendar windows. Open runs it inside a Go program; the
// cqsqld command is the same engine as a server.
package cqsql

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/cluster"
	"github.com/cqsql/cqsql/cq"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/rig"
	"github.com/cqsql/cqsql/internal/storage/backup"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
	"github.com/cqsql/cqsql/internal/storage/store/postgres"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/kill"
	"github.com/cqsql/cqsql/maintain"
	"github.com/cqsql/cqsql/server/inproc"
	"github.com/cqsql/cqsql/server/metrics"
	syntax "github.com/cqsql/cqsql/sql"
	"github.com/cqsql/cqsql/views"
)

// Engine is an open database. It is safe for concurrent use.
type Engine struct {
	config     Config
	exec       *exec.Engine
	views      *views.Schema
	clients    *inproc.Clients
	membership membership
	events     *metrics.Events
	metrics    *metrics.Exporter

	mu      sync.Mutex
	closers []func() error // of the parts, in the order that they were started
	closed  bool
}

// ErrClosed is returned by an Engine that has been closed.
var ErrClosed = inproc.ErrClosed

// Open opens the database in config.DataDir, or joins the one in config.Store, and starts its
// continuous queries. It creates one that is missing. A folder that another Engine has open is refused.
func Open(ctx context.Context, config Config) (*Engine, error) {
	rigged := rig.From(ctx)
	config.now, config.zoneRules, config.freezeAt, config.chunkRows = rigged.Now, rigged.ZoneRules, rigged.FreezeAt, rigged.ChunkRows
	if err := config.complete(); err != nil {
		return nil, err
	}
	zone, err := config.zone()
	if err != nil {
		return nil, err
	}
	s := rigged.Store
	if s == nil {
		if s, err = config.openStore(ctx); err != nil {
			return nil, err
		}
	}
	e := &Engine{config: config, events: metrics.NewEvents(), closers: []func() error{s.Close}}
	if err := e.start(ctx, zone, s); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// chunkCache returns the part of the cache that is for columns. PostgreSQL has its own for the rest.
func (c *Config) chunkCache() int64 {
	if c.Store == "" {
		return c.CacheSize / 2
	}
	return c.CacheSize
}

func (c *Config) openStore(ctx context.Context) (store.Store, error) {
	if c.Store == "" {
		return pebble.Open(c.DataDir, pebble.Options{CacheBytes: c.CacheSize - c.chunkCache(), FirstKey: schema.VersionKey, Log: c.Log})
	}
	return postgres.Open(ctx, c.Store, postgres.Options{Patience: c.Lease, FirstKey: schema.VersionKey, Log: c.Log})
}

func (e *Engine) start(ctx context.Context, zone *time.Location, s store.Store) (err error) {
	if err := store.CheckFormat(ctx, s); err != nil {
		return err
	}
	if err := backup.RefuseUnfinished(ctx, s); err != nil {
		return err
	}
	c, registry := e.config, kill.NewRegistry(kill.NodeID(rand.Uint32N(math.MaxUint32)+1))
	var f footing
	if shared, ok := s.(cluster.Store); ok {
		f, err = e.joinCluster(ctx, shared, registry.Node())
	} else {
		f, err = e.standAlone(ctx, s, registry.Node())
	}
	if err != nil {
		return err
	}
	e.membership = f.membership
	allHave := func(ctx context.Context, from store.Reader, capability string) (bool, []store.Guard, error) {
		lacking, guards, err := f.lacking(ctx, from, capability)
		return len(lacking) == 0, guards, err
	}
	chunks := chunk.New(s, chunk.Options{CacheBytes: c.chunkCache(), Rows: c.chunkRows, AllCanRead: func(ctx context.Context, from store.Reader) (bool, []store.Guard, error) {
		return allHave(ctx, from, chunk.Capability)
	}})
	tables := catalog.New(chunks, f.group, f.sequences, f.lacking)

	var queries *cq.Manager
	var upkeep *maintain.Manager
	changedHere := func(table codec.TableID, at tso.TSO) {
		queries.TableChanged(table, at) // both are set before the first transaction
		upkeep.TableChanged(table)
	}
	tellChanged := nodes.NumberedTopic(f.group, "changed", changedHere)
	txns := txn.NewManager(txn.Config{
		Store: chunks.Whole(), Chunks: chunks, Locks: f.locks, Timestamps: e.events.TimeCommits(f.timestamps), Registry: registry, Log: c.Log, FreezeAt: c.freezeAt,
		CanStage: func(ctx context.Context) (can bool, guards []store.Guard, err error) {
			err = store.View(ctx, s, func(from store.Reader) (err error) {
				can, guards, err = allHave(ctx, from, changelog.StagingCapability)
				return err
			})
			return can, guards, err
		},
		OnCommit: func(changed []codec.TableID, at tso.TSO) {
			for _, table := range changed {
				changedHere(table, at)
				tellChanged(table, at)
			}
		},
	})
	pool, err := jobs.Open(ctx, jobs.Config{Store: s, Registry: registry, Nodes: f.group, Workers: jobWorkers, OnEnd: e.events.JobEnded, Log: c.Log, Now: f.now})
	if err != nil {
		return fmt.Errorf("start the job pool: %w", err)
	}
	e.closers = append(e.closers, always(e.awaitTemp), always(pool.Close))

	e.exec, err = exec.New(exec.Config{
		Catalog: tables, Txns: txns, Registry: registry, Jobs: pool, Timestamps: f.timestamps, Nodes: f.group, Slot: f.slot, Log: c.Log,
		Version: serverVersion(), TimeZone: zone, Collation: c.CollationServer, FileDir: c.FileDir, TempDir: c.DataDir, Limits: c.limits(),
		LongQueryTime: c.LongQueryTime, Observer: e.events,
	})
	if err != nil {
		return err
	}
	exec.Handle(e.exec, exec.Handler[*syntax.DropNode]{Effect: parse.Defines, Run: e.dropNode})
	exec.Handle(e.exec, backupHandler(s, f.now))
	queries = cq.New(cq.Config{
		Engine: e.exec, Store: s, Watermarks: f.timestamps, Log: c.Log, Now: f.now, MinEvery: c.MinEvery, Lacking: f.lacking,
		CheckZoneRules: f.checkZoneRules,
	})
	upkeep = maintain.New(maintain.Config{
		Engine: e.exec, Store: s, Consumers: queries, Log: c.Log, Now: f.now, History: c.History, Interval: c.MaintenanceInterval, Lease: c.Lease,
		SettlesEagerly: c.chunkRows > 0,
	})
	e.closers = append(e.closers, always(queries.Close), always(upkeep.Close))
	e.views = views.New(views.Sources{Engine: e.exec, Queries: queries, Maintenance: upkeep, Nodes: f.nodes})
	e.metrics = &metrics.Exporter{Events: e.events, Engine: e.exec, Queries: queries, Store: s, Nodes: f.nodes, Now: f.now, Version: Version()}
	e.clients = inproc.NewClients(e.exec)
	e.closers = append(e.closers, e.clients.Close)
	e.exec.SetSystemSchema(e.views)
	f.group.Start()
	if err := e.exec.CreateRoot(ctx, c.RootPassword); err != nil {
		return fmt.Errorf("create the root account: %w", err)
	}
	if err := upkeep.Start(ctx); err != nil {
		return err
	}
	return queries.Start(ctx)
}

func (e *Engine) awaitTemp() {
	if e.exec != nil {
		e.exec.Temp.Wait()
		e.exec.Buffered.Wait()
	}
}

// jobWorkers is more than most machines' cores, as a short job mostly waits for its commit.
const jobWorkers = 8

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
