package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

const (
	inNewYork = "SET time_zone = 'America/New_York'; "
	monthlyCQ = `CREATE CQ IF NOT EXISTS monthly TIME ZONE 'America/New_York' BEGIN
		SELECT series, SUM(v) AS total, COUNT(*) AS n, MAX(v) AS peak INTO monthly FROM readings GROUP BY time(1mo), series END`
	monthlyTarget  = "SELECT EXTRACT(YEAR_MONTH FROM ts), series, total, n, peak FROM monthly ORDER BY ts, series"
	monthlyGroupBy = "SELECT EXTRACT(YEAR_MONTH FROM ts) AS month, series, SUM(v), COUNT(*), MAX(v) FROM readings GROUP BY month, series ORDER BY month, series"
)

// measureRollup times REFRESH of a monthly rollup beside the same GROUP BY in the peers.
func measureRollup(ctx context.Context, b *bench) error {
	if err := errors.Join(b.loadReadings(ctx), b.loadPostgres(ctx), b.ours.run(ctx, monthlyCQ), b.settle(ctx)); err != nil {
		return err
	}
	var fromMySQL, fromPostgres []string
	times, err := medians(6,
		func() error { return b.ours.run(ctx, "REFRESH CQ monthly") },
		func() (err error) {
			fromMySQL, err = inZone(ctx, b.mysql, monthlyGroupBy)
			return err
		},
		func() (err error) {
			fromPostgres, err = sqltest.Lines(ctx, b.direct, monthlyInPostgres)
			return err
		})
	if err != nil {
		return err
	}
	got, err := inZone(ctx, b.ours, monthlyTarget)
	if err != nil || !slices.Equal(got, fromMySQL) || !slices.Equal(got, fromPostgres) {
		return errors.Join(err, errors.New("the rollup differs from a peer's"))
	}
	b.report.faster("REFRESH of the monthly rollup", b.Rows, times[0], times[1], "MySQL", 5)
	b.report.faster("the same", b.Rows, times[0], times[2], "PostgreSQL", 3)
	return nil
}

// measureReports times the ways in which BI tools write a rollup, with series that are numbers and that are names.
func measureReports(ctx context.Context, b *bench) error {
	const named = `CREATE TABLE named (ts TIMESTAMP NOT NULL, series VARCHAR(20) COLLATE utf8mb4_0900_bin NOT NULL, v DOUBLE, PRIMARY KEY (ts, series));
		LOAD DATA LOCAL INFILE '%s' INTO TABLE named (ts, @n, v) SET series = CONCAT('meter-', @n)`
	path, err := b.readingsFile()
	err = errors.Join(err, b.loadReadings(ctx), b.ours.run(ctx, fmt.Sprintf(named, path)), b.mysql.run(ctx, fmt.Sprintf(named, path)), b.settle(ctx))
	for _, table := range []string{"readings", "named"} {
		for _, period := range []struct{ name, ours, theirs string }{
			{name: "EXTRACT", ours: "EXTRACT(YEAR_MONTH FROM ts)"},
			{name: "DATE_FORMAT", ours: "DATE_FORMAT(ts, '%Y-%m')"},
			{name: "DATE", ours: "DATE(ts)"},
			{name: "UNIX_TIMESTAMP", ours: "FLOOR(UNIX_TIMESTAMP(ts) / 86400)"},
			{name: "TIME_BUCKET", ours: "TIME_BUCKET('1cd', ts)", theirs: "TIMESTAMP(DATE(ts))"},
		} {
			if err != nil {
				return err
			}
			var rows [2][]string
			query := func(i int, s server, period string) func() error {
				return func() (err error) {
					rows[i], err = inZone(ctx, s, "SELECT "+period+" AS p, series, SUM(v), COUNT(*), MAX(v) FROM "+table+" GROUP BY p, series ORDER BY p, series")
					return err
				}
			}
			var times []time.Duration
			if times, err = medians(2, query(0, b.ours, period.ours), query(1, b.mysql, cmp.Or(period.theirs, period.ours))); err != nil {
				return err
			}
			if !slices.Equal(rows[0], rows[1]) {
				return fmt.Errorf("by %s, %s begins %q, and in MySQL %q", period.name, table, rows[0][0], rows[1][0])
			}
			b.report.faster(fmt.Sprintf("GROUP BY %s, of %s", period.name, table), b.Rows, times[0], times[1], "MySQL", 3)
		}
	}
	return errors.Join(b.ours.run(ctx, "DROP TABLE named"), b.mysql.run(ctx, "DROP TABLE named"))
}

// inZone runs a query in New York's zone, on a connection of its own.
func inZone(ctx context.Context, s server, query string) ([]string, error) {
	db := peer.Connect(s.address, "root", "", "bench")
	defer db.Close()
	return sqltest.Lines(ctx, db, inNewYork+query)
}
