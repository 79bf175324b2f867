package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// spilling are queries that hold about as many rows as they read, and give few.
var spilling = []struct{ name, query string }{
	{"ORDER BY", "SELECT * FROM readings ORDER BY v, series LIMIT %d, 10"},
	{"GROUP BY", "SELECT COUNT(*), SUM(n) FROM (SELECT ts, series DIV 2 AS pair, COUNT(*) AS n FROM readings GROUP BY ts, pair LIMIT %d) g"},
	{"DISTINCT", "SELECT COUNT(*), SUM(pair) FROM (SELECT DISTINCT ts, series DIV 2 AS pair FROM readings LIMIT %d) d"},
	{"a join", "SELECT COUNT(*), SUM(b.v) FROM readings a JOIN readings b ON b.ts + INTERVAL 10 MINUTE = a.ts + INTERVAL 0 DAY AND b.series + 0 = a.series + 0 WHERE %d > 0"},
	{"a window", "SELECT MAX(rise) FROM (SELECT v - LAG(v) OVER (PARTITION BY series ORDER BY ts) AS rise FROM readings LIMIT %d) w"},
	{"a common table", "WITH c AS (SELECT * FROM readings LIMIT %d) SELECT SUM(v), MAX(series), MIN(ts) FROM c UNION ALL SELECT MAX(v), MIN(series), MAX(ts) FROM c"},
}

// measureSpill runs them on four times the readings, with little memory and with plenty. It has a store of its own.
func measureSpill(ctx context.Context, b *bench) (err error) {
	const parts, little = 4, 512
	own := &bench{options: b.options, binary: b.binary, dir: filepath.Join(b.dir, "spill")}
	defer func() { err = errors.Join(err, own.close()) }()
	if err := own.startWithTable(ctx, "ts, series"); err != nil {
		return err
	}
	for part := 0; part < parts && err == nil; part++ {
		err = own.loadPart(ctx, part)
	}
	for _, work := range spilling {
		query := fmt.Sprintf(work.query, parts*b.Rows-10)
		var answers [2][]string
		var times [2]time.Duration
		for i, flag := range []string{"--query-memory-limit=12GiB", fmt.Sprintf("--memory-limit=%dMiB", little)} {
			if err = errors.Join(err, own.startOurs(ctx, "128MiB", flag), own.settle(ctx)); err == nil {
				times[i], err = timed(func() (err error) {
					answers[i], err = sqltest.Lines(ctx, own.ours, query)
					return err
				})
			}
		}
		peak, peakErr := own.ours.process.PeakMemory()
		if err := errors.Join(err, peakErr); err != nil {
			return err
		} else if !slices.Equal(answers[0], answers[1]) {
			return fmt.Errorf("%s gives %q with little memory, and %q with plenty", work.name, answers[1], answers[0])
		}
		ratio := times[1].Seconds() / times[0].Seconds()
		b.report.check(work.name+" that spills", fmt.Sprintf("%.1f s in %d MiB, with plenty %.1f s: %.2f x", times[1].Seconds(), peak>>20, times[0].Seconds(), ratio),
			fmt.Sprintf("3 x, in %d MiB", little), ratio <= 3 && peak <= little<<20)
	}
	return nil
}
