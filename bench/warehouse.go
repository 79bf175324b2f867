package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

//go:embed warehouse.sql
var warehouseQueries string

// race returns the times that two servers take for a query, whose answers must be equal.
func race(ctx context.Context, rounds int, ours, theirs server, ourQuery, theirQuery string) ([]time.Duration, error) {
	var rows [2][]string
	ask := func(i int, s server, query string) func() error {
		return func() (err error) {
			rows[i], err = sqltest.Lines(ctx, s, query)
			return err
		}
	}
	times, err := medians(rounds, ask(0, ours, ourQuery), ask(1, theirs, theirQuery))
	if err == nil && (len(rows[0]) == 0 || !slices.Equal(rows[0], rows[1])) {
		err = fmt.Errorf("%.100s gives %.200s, and in the peer %.200s", ourQuery, fmt.Sprint(rows[0]), fmt.Sprint(rows[1]))
	}
	return times, err
}

// measureWarehouse times 22 queries of TPC-H's kinds beside MySQL.
func measureWarehouse(ctx context.Context, b *bench) error {
	if err := b.loadWarehouse(ctx); err != nil {
		return err
	}
	all, ratios := strings.Split(warehouseQueries, "-- ")[1:], []float64(nil)
	for i, part := range all {
		name, query, _ := strings.Cut(part, "\n")
		times, err := race(ctx, 4, b.ours, b.mysql, query, query)
		if err != nil {
			return err
		}
		ratio := times[0].Seconds() / times[1].Seconds()
		ratios = append(ratios, ratio)
		b.report.check(fmt.Sprint(i+1, ": ", name), fmt.Sprintf("%s, MySQL %s: %.2f of its time", millis(times[0]), millis(times[1]), ratio), "at most 1.5", ratio <= 1.5)
	}
	mean := geometricMean(ratios)
	b.report.check("their geometric mean", fmt.Sprintf("%.2f of MySQL's time", mean), "at most a third", mean <= 1.0/3)
	return measurePlanning(ctx, b)
}

func measurePlanning(ctx context.Context, b *bench) error {
	query := "EXPLAIN SELECT COUNT(*) FROM nation n0"
	for i := 1; i < 18; i++ {
		query += fmt.Sprintf(" JOIN nation n%d ON n%[1]d.n_key = n%d.n_region", i, i/2)
	}
	took, err := median(func() error { return b.ours.run(ctx, query) })
	b.report.check("planning a join of 18 tables", millis(took), "at most 50 ms", took <= 50*time.Millisecond)
	return err
}

// measureAnalytics times, beside PostgreSQL, the usual reports that are more than a rollup.
func measureAnalytics(ctx context.Context, b *bench) error {
	tariffs := "CREATE TABLE tariffs (series INT PRIMARY KEY, zone VARCHAR(10), price INT); INSERT INTO tariffs VALUES (-1, '', 0)"
	for series := range seriesCount {
		tariffs += fmt.Sprintf(", (%d, 'zone %d', %d)", series, series%7, 1+series%5)
	}
	if err := errors.Join(b.loadReadings(ctx), b.loadPostgres(ctx)); err != nil {
		return err
	}
	if err := errors.Join(b.ours.run(ctx, tariffs), b.direct.run(ctx, tariffs+"; ANALYZE tariffs"), b.settle(ctx)); err != nil {
		return err
	}
	for _, work := range []struct{ name, query string }{
		{"GROUP BY with expressions", "SELECT series % 10 AS g, SUM(v * series), MAX(v + 1) FROM readings GROUP BY g ORDER BY g"},
		{"a join to a lookup table", "SELECT zone, SUM(v * price) FROM readings JOIN tariffs USING (series) GROUP BY zone ORDER BY zone"},
		{"the top ten", "SELECT series, v FROM readings ORDER BY v DESC, series LIMIT 10"},
		{"COUNT(DISTINCT)", "SELECT COUNT(DISTINCT v) FROM readings"},
	} {
		times, err := race(ctx, 4, b.ours, b.direct, work.query, work.query)
		if err != nil {
			return err
		}
		b.report.faster(work.name, b.Rows, times[0], times[1], "PostgreSQL", 1)
	}
	return nil
}
