package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

const soakClients, soakSeries = 1000, 100

// Everything in it is kept for two minutes or less, so that the data has its final size early on.
const soakSchema = `
	CREATE TABLE readings (ts TIMESTAMP(6), series INT, v DOUBLE, note VARCHAR(40), PRIMARY KEY (ts, series), KEY (series));
	CREATE TABLE meters (id INT PRIMARY KEY, seen BIGINT);
	CREATE CQ by_second LATE DATA REPAIR WITHIN 30s BEGIN SELECT series, SUM(v) AS v INTO seconds FROM readings GROUP BY time(1s), series END;
	CREATE CQ by_ten PARTIAL RESULTS EVERY 2s BEGIN SELECT series, SUM(v) AS v INTO tens FROM seconds GROUP BY time(10s), series END;
	ALTER TABLE readings SET MAINTENANCE (retention = '2m');
	ALTER TABLE seconds SET MAINTENANCE (retention = '2m');
	ALTER TABLE tens SET MAINTENANCE (retention = '2m')`

// soak is a server of its own under steady, mixed work.
type soak struct {
	server
	started    *peer.Server
	statements atomic.Int64
}

// measureSoak holds the most connections that the server takes by default, and sees whether what it uses levels off.
func measureSoak(ctx context.Context, b *bench) error {
	dir := filepath.Join(b.dir, "soak")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	flags := []string{"--data-dir", filepath.Join(dir, "data"), "--cache-size=64MiB", "--history=1m", "--maintenance-interval=5s", "--time-zone=UTC"}
	started, err := peer.StartServer(exec.Command(b.binary, flags...), dir)
	if err != nil {
		return err
	}
	defer started.Kill()
	s := &soak{started: started}
	if err := s.open(ctx, started.Process, started.Address); err != nil {
		return err
	}
	defer s.Close()
	if err := s.run(ctx, soakSchema); err != nil {
		return err
	}
	s.SetMaxIdleConns(0) // so that a client which closes its connection really leaves

	working, stop := context.WithCancel(ctx)
	group, working := errgroup.WithContext(working)
	for id := range soakClients - 1 {
		group.Go(func() error { return s.client(working, time.Second, id, s.query) })
	}
	group.Go(func() error { return s.client(working, 50*time.Millisecond, 0, s.insert) })
	samples, err := s.watch(working, b.Soak)
	stop()
	if err := errors.Join(group.Wait(), err); err != nil {
		return err
	}
	s.judge(&b.report, samples)
	return nil
}

// client takes a step in each period on average, and now and then connects anew.
func (s *soak) client(ctx context.Context, period time.Duration, id int, step func(context.Context, *sql.Conn, int) error) (err error) {
	for err == nil && pause(ctx, rand.N(period)) == nil {
		var conn *sql.Conn
		if conn, err = s.Conn(ctx); err != nil {
			break
		}
		for range 60 + rand.IntN(60) {
			if err = errors.Join(step(ctx, conn, id), pause(ctx, rand.N(2*period))); err != nil {
				break
			}
			s.statements.Add(1)
		}
		conn.Close()
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (*soak) insert(ctx context.Context, conn *sql.Conn, _ int) error {
	at, rows := time.Now().UTC(), make([]string, soakSeries)
	if rand.IntN(20) == 0 {
		at = at.Add(-rand.N(20 * time.Second))
	}
	for series := range rows {
		rows[series] = fmt.Sprintf("('%s', %d, %g, '%x')", at.Format("2006-01-02 15:04:05.000000"), series, rand.Float64(), rand.Uint64())
	}
	_, err := conn.ExecContext(ctx, "INSERT IGNORE INTO readings VALUES "+strings.Join(rows, ", "))
	return err
}

func (*soak) query(ctx context.Context, conn *sql.Conn, id int) (err error) {
	switch dice := rand.IntN(1000); {
	case dice < 100:
		_, err = conn.ExecContext(ctx, "INSERT INTO meters VALUES (?, 1) ON DUPLICATE KEY UPDATE seen = seen + 1", id)
	case dice < 120:
		_, err = conn.ExecContext(ctx, fmt.Sprintf("SELECT series, AVG(v) FROM tens WHERE ts > NOW() - INTERVAL %d SECOND GROUP BY series", rand.IntN(60)))
	case dice < 122:
		_, err = conn.ExecContext(ctx, fmt.Sprintf("SUBMIT JOB UPDATE meters SET seen = seen + 1 WHERE id = %d", id%10))
	case dice < 124:
		_, err = conn.ExecContext(ctx, "SELECT /*+ MAX_EXECUTION_TIME(5) */ COUNT(*) FROM readings a, readings b WHERE a.v < b.v")
		if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == uint16(sqlerr.StatementTimeout) {
			return nil
		}
	default:
		_, err = conn.ExecContext(ctx, fmt.Sprintf("SELECT seen FROM meters WHERE id = %d", rand.IntN(soakClients)))
	}
	return err
}

// watch scrapes the server 240 times in the span.
func (s *soak) watch(ctx context.Context, span time.Duration) (samples []map[string]float64, _ error) {
	const count = 240
	for range count {
		if pause(ctx, span/count) != nil {
			return nil, context.Cause(ctx)
		}
		sample, err := s.started.Metrics(ctx, "")
		if err != nil {
			return nil, err
		}
		samples = append(samples, sample)
	}
	return samples, nil
}

// judge compares the peak of the last quarter with that of the second. The first is for filling up.
func (s *soak) judge(r *report, samples []map[string]float64) {
	peaks := func(name string) (quarters []float64) {
		for quarter := range slices.Chunk(samples, len(samples)/4) {
			peak := 0.0
			for _, sample := range quarter {
				peak = max(peak, sample[name])
			}
			quarters = append(quarters, peak)
		}
		return quarters
	}
	connections, failed := slices.Max(peaks("cqsql_connections")), slices.Max(peaks("cqsql_cq_failures_total"))
	r.check("soak: connections at once", fmt.Sprintf("%.0f, with %d statements and no error", connections, s.statements.Load()), "1,000", connections >= soakClients)
	r.check("soak: continuous queries", fmt.Sprintf("%.0f failed, lag at most %.1f s", failed, slices.Max(peaks("cqsql_cq_max_lag_seconds"))), "none failed", failed == 0)
	for _, level := range []struct {
		what, name string
		unit       float64
	}{
		{"resident MiB", "process_resident_memory_bytes", 1 << 20},
		{"goroutines", "go_goroutines", 1},
		{"open files", "process_open_fds", 1},
		{"MiB on disk", "cqsql_store_size_bytes", 1 << 20},
	} {
		p := peaks(level.name)
		measured := fmt.Sprintf("%.0f, %.0f, %.0f, %.0f", p[0]/level.unit, p[1]/level.unit, p[2]/level.unit, p[3]/level.unit)
		r.check("soak: "+level.what+", by quarter", measured, "the last within 1.15 x the second", p[3] <= 1.15*p[1])
	}
}
