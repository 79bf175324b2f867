package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cqsql/cqsql/internal/peer"
	"github.com/cqsql/cqsql/internal/sqltest"
)

const (
	inNewYork = "SET time_zone = 'America/New_York'; "
	monthlyCQ = `CREATE CQ monthly TIME ZONE 'America/New_York' BEGIN
		SELECT series, SUM(v) AS total, COUNT(*) AS n, MAX(v) AS peak INTO monthly FROM readings GROUP BY time(1mo), series END`
	monthlyTarget  = "SELECT EXTRACT(YEAR_MONTH FROM ts), series, total, n, peak FROM monthly ORDER BY ts, series"
	monthlyGroupBy = "SELECT EXTRACT(YEAR_MONTH FROM ts) AS month, series, SUM(v), COUNT(*), MAX(v) FROM readings GROUP BY month, series ORDER BY month, series"
)

// measureRollup times REFRESH of a monthly rollup beside the same GROUP BY in MySQL.
func measureRollup(ctx context.Context, b *bench) error {
	if err := errors.Join(b.loadReadings(ctx), b.ours.run(ctx, monthlyCQ)); err != nil {
		return err
	}
	refresh := func() error { return b.ours.run(ctx, "REFRESH CQ monthly") }
	ours, err := median(refresh)
	if err != nil {
		return err
	}
	var want []string
	mysql, err := median(func() (err error) {
		want, err = inZone(ctx, b.mysql, monthlyGroupBy)
		return err
	})
	if err != nil {
		return err
	}
	got, err := inZone(ctx, b.ours, monthlyTarget)
	if err != nil || !slices.Equal(got, want) {
		return errors.Join(err, errors.New("the rollup differs from MySQL's"))
	}
	b.report.faster("REFRESH of the monthly rollup", b.Rows, ours, mysql, "MySQL", 2)

	return errors.Join(measureRollupMemory(ctx, b), b.startOurs(ctx, usualCache))
}

// measureRollupMemory checks that all of the rows take no more memory than half of them.
// A new process has no freed heap to hide growth in, and the half fills a small cache.
func measureRollupMemory(ctx context.Context, b *bench) error {
	if err := b.startOurs(ctx, "8MiB"); err != nil {
		return err
	}
	middle := b.firstReading().Add(time.Duration(b.Rows/seriesCount/2) * readingStep)
	var peaks [2]int64
	for i, statement := range []string{"REFRESH CQ monthly FROM '" + middle.Format(time.DateTime) + "'", "REFRESH CQ monthly"} {
		_, err := median(func() error { return b.ours.run(ctx, statement) })
		if err != nil {
			return err
		}
		if peaks[i], err = b.ours.process.PeakMemory(); err != nil {
			return err
		}
	}
	b.report.check("peak memory for it", fmt.Sprintf("%d MiB, and %d MiB for half of the rows", peaks[1]>>20, peaks[0]>>20),
		"under 8 bytes for each further row", peaks[1]-peaks[0] < 8*int64(b.Rows/2))
	return nil
}

// inZone runs a query in New York's zone, on a connection of its own.
func inZone(ctx context.Context, s server, query string) ([]string, error) {
	db := peer.Connect(s.address, "root", "", "bench")
	defer db.Close()
	return sqltest.Lines(ctx, db, inNewYork+query)
}
