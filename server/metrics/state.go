package metrics

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/cqsql/cqsql/cq"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
	"github.com/cqsql/cqsql/kill"
	"github.com/cqsql/cqsql/views"
)

// scrapeTimeout leaves time to answer within Prometheus's default of 10 s, which matters most when the store is away.
const scrapeTimeout = 5 * time.Second

// Exporter answers a scrape with the events so far and the state now.
type Exporter struct {
	Events  *Events
	Engine  *exec.Engine
	Queries *cq.Manager
	Store   store.Store
	Nodes   func(context.Context) ([]views.Node, error)
	Now     func() time.Time
	Version string

	scraping sync.Mutex // as a scrape needs no login, many at once must not take every core
}

// Serve answers with totals, and with series by name for the continuous queries that viewer may see.
func (e *Exporter) Serve(w http.ResponseWriter, r *http.Request, viewer account.Viewer) {
	ctx, cancel := context.WithTimeout(store.WithNeed(r.Context(), store.Urgent), scrapeTimeout)
	defer cancel()
	state := prometheus.NewRegistry()
	state.MustRegister(e.read(ctx, viewer))
	promhttp.HandlerFor(prometheus.Gatherers{e.Events.registry, state}, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}).ServeHTTP(w, r)
}

func (e *Exporter) read(ctx context.Context, viewer account.Viewer) *samples {
	e.scraping.Lock()
	defer e.scraping.Unlock()
	s := &samples{}
	e.readNode(s)
	complete := true
	for _, err := range []error{e.readStore(ctx, s), e.readNodes(ctx, s), e.readQueries(ctx, s, viewer)} {
		complete = complete && err == nil
	}
	s.gauge("cqsql_store_up", "Whether the store answered this scrape.", map[bool]float64{true: 1}[complete], nil)
	return s
}

func (e *Exporter) readNode(s *samples) {
	load, now := e.Engine.Load(), e.Now()
	s.gauge("cqsql_build_info", "Always 1.", 1, labels{"version": e.Version})
	s.gauge("cqsql_connections", "Connected clients.", float64(load.Connections), nil)
	s.gauge("cqsql_connections_limit", "The variable max_connections.", float64(load.MaxConnections), nil)
	s.gauge("cqsql_running_queries", "Running statements and scripts.", float64(load.Queries), nil)
	s.gauge("cqsql_query_memory_bytes", "Memory that queries and transactions hold.", float64(load.Memory), nil)
	s.gauge("cqsql_query_memory_limit_bytes", "Memory that they may hold together.", float64(load.MaxMemory), nil)
	s.gauge("cqsql_watermark_lag_seconds", "How far the watermark is behind the clock.", max(now.Sub(e.Engine.Timestamps.Watermark().Time()), 0).Seconds(), nil)

	open, oldest := e.Engine.Txns.List(), time.Duration(0)
	if len(open) > 0 {
		oldest = time.Since(open[0].StartTime)
	}
	s.gauge("cqsql_open_transactions", "Open transactions.", float64(len(open)), nil)
	s.gauge("cqsql_oldest_transaction_age_seconds", "Age of the oldest of them.", oldest.Seconds(), nil)

	statuses := map[jobs.Status]int{jobs.Queued: 0, jobs.Executing: 0, jobs.Canceling: 0}
	for _, job := range kill.List[*jobs.Job](e.Engine.Registry, kill.Job) {
		if status := job.Info().Status; !status.Finished() {
			statuses[status]++
		}
	}
	countBy(s, "cqsql_jobs", "Jobs that have not ended.", "status", statuses)
}

func (e *Exporter) readStore(ctx context.Context, s *samples) error {
	embedded, ok := e.Store.(*pebble.Store)
	if !ok {
		size, err := e.Store.Size(ctx, store.Span{Start: []byte{}})
		if err == nil {
			s.gauge(sizeName, sizeHelp, float64(size), nil)
		}
		return err
	}
	usage, err := embedded.Usage()
	if err != nil {
		return err
	}
	s.gauge(sizeName, sizeHelp, float64(usage.Bytes), nil)
	s.gauge("cqsql_store_disk_free_bytes", "Free space on the data folder's disk.", float64(usage.FreeBytes), nil)
	s.gauge("cqsql_store_compaction_debt_bytes", "What compactions have yet to rewrite.", float64(usage.CompactionDebt), nil)
	s.add(prometheus.CounterValue, "cqsql_store_cache_hits_total", "Blocks found in the cache.", float64(usage.CacheHits), nil)
	s.add(prometheus.CounterValue, "cqsql_store_cache_misses_total", "Blocks read from files.", float64(usage.CacheMisses), nil)
	return nil
}

const sizeName, sizeHelp = "cqsql_store_size_bytes", "The embedded store's files, or an estimate of the data in PostgreSQL."

func (e *Exporter) readNodes(ctx context.Context, s *samples) error {
	members, err := e.Nodes(ctx)
	if err != nil {
		return err
	}
	states := map[nodes.State]int{nodes.Alive: 0, nodes.Stopped: 0, nodes.Dead: 0}
	for _, member := range members {
		states[member.State]++
	}
	countBy(s, "cqsql_nodes", "Nodes of the cluster.", "state", states)
	return nil
}

func (e *Exporter) readQueries(ctx context.Context, s *samples, viewer account.Viewer) error {
	all, err := e.Queries.ListAll(ctx)
	if err != nil && !nodes.IsSilence(err) {
		return err
	}
	states, worst := map[cq.State]int{cq.Active: 0, cq.Paused: 0, cq.Waiting: 0, cq.Failing: 0}, time.Duration(0)
	var owed int64
	for _, q := range all {
		named, isShown := labels{"schema": q.Schema, "name": q.Name}, viewer.Has(sql.PrivilegeType_Event, q.Schema, "")
		if owed += q.BucketsOwed; isShown {
			s.debtsOf(q, named)
		}
		if states[q.State]++; q.State == cq.Paused {
			continue
		}
		if worst = max(worst, q.Lag); isShown {
			s.gauge("cqsql_cq_lag_seconds", "Time since this continuous query's next run was due.", q.Lag.Seconds(), named)
			s.gauge("cqsql_cq_failing", "Whether this continuous query is failing.", map[cq.State]float64{cq.Failing: 1}[q.State], named)
		}
	}
	countBy(s, "cqsql_cqs", "Continuous queries.", "state", states)
	s.gauge("cqsql_cq_max_lag_seconds", "The greatest lag of a continuous query that is not paused.", worst.Seconds(), nil)
	s.gauge("cqsql_cq_all_buckets_owed", "Buckets that all continuous queries have yet to compute or repair.", float64(owed), nil)
	return nil
}

func (s *samples) debtsOf(q cq.Info, named labels) {
	policy, _, _ := strings.Cut(strings.ToLower(q.LateData), " ")
	s.gauge("cqsql_cq_late_data", "Always 1.", 1, labels{"schema": q.Schema, "name": q.Name, "policy": policy})
	s.gauge("cqsql_cq_buckets_owed", "Buckets that this continuous query has yet to compute or repair.", float64(q.BucketsOwed), named)
	s.add(prometheus.CounterValue, "cqsql_cq_changes_ignored_total", "Changes that this continuous query has left out of its target.", float64(q.ChangesIgnored), named)
	if !q.CompleteUntil.IsZero() {
		s.gauge("cqsql_cq_complete_until_seconds", "The Unix time up to which this continuous query owes nothing.", float64(q.CompleteUntil.Unix()), named)
	}
}

func countBy[Value ~string](s *samples, name, help, label string, counts map[Value]int) {
	for value, count := range counts {
		s.gauge(name, help, float64(count), labels{label: strings.ToLower(string(value))})
	}
}

type labels = prometheus.Labels

// samples is a prometheus.Collector of values that have been read already.
type samples []prometheus.Metric

func (s *samples) gauge(name, help string, value float64, with labels) {
	s.add(prometheus.GaugeValue, name, help, value, with)
}

func (s *samples) add(kind prometheus.ValueType, name, help string, value float64, with labels) {
	// It fails only for a name that is not UTF-8, which Prometheus cannot take.
	if sample, err := prometheus.NewConstMetric(prometheus.NewDesc(name, help, nil, with), kind, value); err == nil {
		*s = append(*s, sample)
	}
}

func (s *samples) Describe(chan<- *prometheus.Desc) {}

func (s *samples) Collect(to chan<- prometheus.Metric) {
	for _, sample := range *s {
		to <- sample
	}
}
