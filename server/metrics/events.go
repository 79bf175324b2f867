// Package metrics counts what a node does, and gives that and its state to Prometheus.
// It serves the server and is not a supported API.
package metrics

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

var secondsBuckets = []float64{0.0001, 0.0005, 0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10, 60, 600}

// Events counts what happens on one node. It is safe for concurrent use.
type Events struct {
	registry *prometheus.Registry

	statements                map[string]prometheus.Observer // by kind; looking a label up costs more than observing
	statementErrors, kills    *prometheus.CounterVec
	jobsEnded, rowsWritten    *prometheus.CounterVec
	lockWaits, jobs           *prometheus.HistogramVec
	commits                   prometheus.Histogram
	lockWaiters               prometheus.Gauge
	slow, cqFailed, notStored prometheus.Counter
}

// NewEvents returns counters at zero. A series that an alert needs exists from the start, or its first event would go unseen.
func NewEvents() *Events {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return with.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: secondsBuckets}, labels)
	}
	e := &Events{
		registry:        registry,
		statements:      map[string]prometheus.Observer{},
		statementErrors: counter("cqsql_statement_errors_total", "Statements that failed, by error number.", "number"),
		slow:            counter("cqsql_slow_statements_total", "Statements that took long_query_time or more.").WithLabelValues(),
		kills:           counter("cqsql_kills_total", "Kills that stopped something on this node.", "kind"),
		lockWaits:       histogram("cqsql_lock_wait_duration_seconds", "Waits for a lock, by how they ended.", "outcome"),
		lockWaiters:     with.NewGauge(prometheus.GaugeOpts{Name: "cqsql_lock_waiters", Help: "Transactions that wait for a lock."}),
		jobs:            histogram("cqsql_job_duration_seconds", "Jobs that have run, from start to end.", "kind"),
		jobsEnded:       counter("cqsql_jobs_ended_total", "Jobs that have ended.", "kind", "status"),
		rowsWritten:     counter("cqsql_job_rows_written_total", "Rows that ended jobs wrote.", "kind"),
		cqFailed:        counter("cqsql_cq_failures_total", "Jobs of continuous queries that failed.").WithLabelValues(),
		commits:         with.NewHistogram(prometheus.HistogramOpts{Name: "cqsql_store_commit_duration_seconds", Help: "Commits that wrote something.", Buckets: secondsBuckets}),
		notStored:       counter("cqsql_store_commit_failures_total", "Commits that the store refused or left in doubt.").WithLabelValues(),
	}
	statements := histogram("cqsql_statement_duration_seconds", "Statements that have ended, failed ones included.", "type")
	for kind, label := range map[string]string{"QUERY": "query", "DML": "dml", "DDL": "ddl", "JOB": "job", "": "other"} {
		e.statements[kind] = statements.WithLabelValues(label)
	}
	for _, kind := range []string{"query", "transaction", "job", "connection"} {
		e.kills.WithLabelValues(kind)
	}
	for _, err := range []error{nil, lock.ErrTimeout, lock.ErrDeadlock, context.Canceled} {
		e.lockWaits.WithLabelValues(waitOutcome(err))
	}
	return e
}

// StatementEnded implements exec.Observer.
func (e *Events) StatementEnded(kind string, took time.Duration, failure sqlerr.Code, slow bool) {
	e.statements[kind].Observe(took.Seconds())
	if failure != 0 {
		e.statementErrors.WithLabelValues(strconv.Itoa(int(failure))).Inc()
	}
	if slow {
		e.slow.Inc()
	}
}

// Killed implements exec.Observer.
func (e *Events) Killed(kind string) { e.kills.WithLabelValues(kind).Inc() }

// LockWait is a lock.Watcher.
func (e *Events) LockWait() (ended func(error)) {
	began := time.Now()
	e.lockWaiters.Inc()
	return func(err error) {
		e.lockWaiters.Dec()
		e.lockWaits.WithLabelValues(waitOutcome(err)).Observe(time.Since(began).Seconds())
	}
}

func waitOutcome(err error) string {
	switch {
	case err == nil:
		return "granted"
	case errors.Is(err, lock.ErrTimeout):
		return "timeout"
	case errors.Is(err, lock.ErrDeadlock):
		return "deadlock"
	}
	return "canceled"
}

// JobEnded counts a job that has ended.
func (e *Events) JobEnded(job jobs.Info) {
	kind := strings.ToLower(job.Kind)
	e.jobsEnded.WithLabelValues(kind, strings.ToLower(job.Status.String())).Inc()
	e.rowsWritten.WithLabelValues(kind).Add(float64(max(job.RowsWritten, 0)))
	if !job.StartTime.IsZero() {
		e.jobs.WithLabelValues(kind).Observe(job.FinishTime.Sub(job.StartTime).Seconds())
	}
	if job.Status == jobs.Failed && strings.HasPrefix(kind, "cq_") {
		e.cqFailed.Inc()
	}
}

// TimeCommits returns timestamps whose commits are counted.
func (e *Events) TimeCommits(timestamps txn.Timestamps) txn.Timestamps {
	return timedCommits{timestamps, e}
}

type timedCommits struct {
	next   txn.Timestamps
	events *Events
}

func (t timedCommits) Commit(ctx context.Context, p tso.Proposal) (tso.TSO, error) {
	began := time.Now()
	at, err := t.next.Commit(ctx, p)
	t.events.commits.Observe(time.Since(began).Seconds())
	if err != nil && !errors.Is(err, store.ErrGuardFailed) { // a failed guard is a race that its loser retries
		t.events.notStored.Inc()
	}
	return at, err
}

func (t timedCommits) Fresh(ctx context.Context) (tso.TSO, error) { return t.next.Fresh(ctx) }
