package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cqsql/cqsql/internal/peer"
	"github.com/cqsql/cqsql/internal/sqltest"
)

const (
	inNewYork = "SET time_zone = 'America/New_York'; "
	monthlyCQ = `CREATE CQ monthly TIME ZONE 'America/New_York' BEGIN
		SELECT series, SUM(v) AS total, COUNT(*) AS n, MAX(v) AS peak INTO monthly FROM readings GROUP BY time(1mo), series END`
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
	got, err := inZone(ctx, b.ours, "SELECT EXTRACT(YEAR_MONTH FROM ts), series, total, n, peak FROM monthly ORDER BY ts, series")
	if err != nil || !slices.Equal(got, want) {
		return errors.Join(err, errors.New("the rollup differs from MySQL's"))
	}
	b.report.faster("REFRESH of the monthly rollup", b.Rows, ours, mysql, "MySQL", 2)

	// Holding even one word for each row would break this.
	growth, err := memoryGrowth(b.ours.process, refresh)
	b.report.check("memory for it", fmt.Sprintf("%.1f MiB more for %d groups", float64(growth)/(1<<20), len(want)),
		"under 8 bytes a row", growth < 8*int64(b.Rows))
	return err
}

// inZone runs a query in New York's zone, on a connection of its own.
func inZone(ctx context.Context, s server, query string) ([]string, error) {
	db := peer.Connect(s.address, "root", "", "bench")
	defer db.Close()
	return sqltest.Lines(ctx, db, inNewYork+query)
}

// memoryGrowth returns how far a process's resident memory rises during work.
func memoryGrowth(p *peer.Process, work func() error) (int64, error) {
	before, err := p.ResetPeakMemory()
	if err := errors.Join(err, work()); err != nil {
		return 0, err
	}
	peak, err := p.PeakMemory()
	return peak - before, err
}
