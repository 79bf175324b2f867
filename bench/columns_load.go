package main

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"
)

// measureLoads times LOAD DATA of the meters in both orders, and then reads of single rows.
func measureLoads(ctx context.Context, b *bench) error {
	duckDB, err := startDuckDB(ctx, b.dir)
	defer duckDB.close()
	for _, order := range []string{"time", "key"} {
		set, path := meters, ""
		set.write = func(out *bufio.Writer, rows int) error { return writeMeters(out, rows, order == "key") }
		if err == nil {
			path, err = set.file(b.dir, b.columnRows())
		}
		var times [3]time.Duration
		for i, s := range []server{b.ours, b.mysql} {
			if err = errors.Join(err, s.run(ctx, "DROP TABLE IF EXISTS meters; "+set.create()), b.settle(ctx)); err == nil {
				times[i], err = timed(func() error { return s.run(ctx, set.load(path)) })
			}
		}
		if err = errors.Join(err, b.settle(ctx)); err == nil {
			times[2], err = duckDB.time(set.loadInDuckDB(path))
		}
		if err != nil {
			return err
		}
		b.report.faster("LOAD DATA in "+order+" order", b.columnRows(), times[0], times[1], "MySQL", 6)
		b.report.faster("the same", b.columnRows(), times[0], times[2], "DuckDB", 0.5)
	}
	var rates [2][]float64
	for round := 0; round < 6 && err == nil; round++ {
		var own float64
		own, err = rate(ctx, []*sql.DB{[]server{b.ours, b.mysql}[round%2].DB}, "SELECT * FROM meters WHERE meter = ? AND ts = ?", func() []any {
			return []any{rand.IntN(meterCount), firstMeasure.Add(time.Duration(rand.IntN(b.columnRows()/meterCount)) * meterStep).Format(time.DateTime)}
		})
		rates[round%2] = append(rates[round%2], own)
	}
	if err != nil {
		return err
	}
	b.report.more("reads of one settled row", slices.Sorted(slices.Values(rates[0]))[1], slices.Sorted(slices.Values(rates[1]))[1], 1)
	return errors.Join(b.ours.run(ctx, "DROP TABLE meters"), b.mysql.run(ctx, "DROP TABLE meters"))
}

// measureAppends adds a reading to each of many series, and settles after every round, which is as often as can be.
func measureAppends(ctx context.Context, b *bench) error {
	const series, total = 10_000, "SELECT meter, SUM(kwh) FROM meters GROUP BY meter ORDER BY meter"
	rounds, written := b.columnRows()/series, 0
	err := b.ours.run(ctx, meters.create()+"; ALTER TABLE meters SET MAINTENANCE (min_interval = '1h')")
	for round := 0; round < rounds && err == nil; round++ {
		values, at := make([]string, series), firstMeasure.Add(time.Duration(round)*meterStep).Format(time.DateTime)
		for meter := range values {
			values[meter] = fmt.Sprintf("(%d,'%s',0.%03d,%d,0)", meter, at, rand.IntN(1000), 225+rand.IntN(10))
		}
		var job string
		var rows int
		err = cmp.Or(b.ours.run(ctx, "INSERT INTO meters VALUES "+strings.Join(values, ",")), b.ours.QueryRowContext(ctx, "MAINTAIN TABLE meters SETTLE").Scan(&job),
			b.ours.QueryRowContext(ctx, "SELECT ROWS_WRITTEN FROM sys.COMPUTE_JOBS WHERE ID = ?", &job).Scan(&rows))
		written += rows
	}
	if err != nil {
		return err
	}
	each := float64(written) / float64(rounds*series)
	b.report.check("writes of a row, under appends to 10,000 series", fmt.Sprintf("%.1f", each), "at most 10", each <= 10)
	for _, state := range []string{"DO 0", "OPTIMIZE TABLE meters"} {
		var runs int
		var stored, history float64
		err = cmp.Or(err, b.ours.run(ctx, state), b.settle(ctx), b.ours.QueryRowContext(ctx,
			"SELECT RUNS, (ROW_BYTES + CHUNK_BYTES) / TABLE_ROWS, HISTORY_BYTES / TABLE_ROWS FROM sys.TABLE_STORAGE WHERE TABLE_NAME = 'meters'").Scan(&runs, &stored, &history))
		took, queryErr := median(func() error { return b.ours.run(ctx, total) })
		err = cmp.Or(err, queryErr)
		b.report.note("in %d runs a row takes %.2f bytes and its history %.2f, and the total of each series %s", runs, stored, history, millis(took))
	}
	return errors.Join(err, b.ours.run(ctx, "DROP TABLE meters"))
}

// measureDepth times one day of the meters, and of ten times as many days, each in a server that has just started.
func measureDepth(ctx context.Context, b *bench) error {
	var times [2]time.Duration
	var memory [2]int64
	for i, rows := range []int{b.columnRows(), 10 * b.columnRows()} {
		path, err := meters.file(b.dir, rows)
		if err := cmp.Or(err, b.ours.run(ctx, meters.create()+"; "+meters.load(path)), os.Remove(path), b.ours.run(ctx, "MAINTAIN TABLE meters"),
			b.startOurs(ctx, usualCache), b.settle(ctx)); err != nil {
			return err
		}
		middle, err := medians(100, func() error { return b.ours.run(ctx, oneDayQuery) })
		if err == nil {
			times[i] = middle[0]
			memory[i], err = b.ours.process.PeakMemory()
		}
		if err := cmp.Or(err, b.ours.run(ctx, "DROP TABLE meters")); err != nil {
			return err
		}
	}
	ratio := times[1].Seconds() / times[0].Seconds()
	b.report.check("one day, of ten times as many", fmt.Sprintf("%s, and then %s: %.2f x", millis(times[0]), millis(times[1]), ratio), "at most 1.5 x", ratio <= 1.5)
	b.report.check("the server's peak memory by then", fmt.Sprintf("%d MiB, and then %d MiB", memory[0]>>20, memory[1]>>20), "at most 1.25 x", 4*memory[1] <= 5*memory[0])
	return nil
}
