package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// scaleFigures are those of a table at one size.
type scaleFigures struct {
	perRow, window time.Duration
	memory         int64
}

// measureScale compares the readings with ten times their history, for each order of the key.
// It has a store of its own, and starts a new process for each measurement of memory.
func measureScale(ctx context.Context, b *bench) error {
	for _, key := range []string{"ts, series", "series, ts"} {
		own := &bench{options: b.options, binary: b.binary, dir: filepath.Join(b.dir, "scale")}
		small, large, err := own.measureSizes(ctx, key)
		if err := errors.Join(err, own.close()); err != nil {
			return err
		}
		ratio := func(large, small time.Duration) float64 { return large.Seconds() / small.Seconds() }
		work := "ten times the rows, key (" + key + "): "
		b.report.check(work+"a row", fmt.Sprintf("%s, then %s: %.2f x", small.perRow, large.perRow, ratio(large.perRow, small.perRow)),
			"1.3 x", ratio(large.perRow, small.perRow) <= 1.3)
		b.report.check(work+"a window", fmt.Sprintf("%s, then %s: %.2f x", millis(small.window), millis(large.window), ratio(large.window, small.window)),
			"1.3 x", ratio(large.window, small.window) <= 1.3)
		b.report.check(work+"memory", fmt.Sprintf("%d MiB, then %d MiB", small.memory>>20, large.memory>>20),
			"under 1 byte for each further row", large.memory-small.memory < 9*int64(b.Rows))
	}
	return nil
}

// startWithTable starts a server on a new store, with no readings yet.
func (b *bench) startWithTable(ctx context.Context, key string) error {
	if err := errors.Join(os.Mkdir(b.dir, 0o700), b.startOurs(ctx, usualCache)); err != nil {
		return err
	}
	return b.ours.run(ctx, "CREATE TABLE readings (ts TIMESTAMP NOT NULL, series INT NOT NULL, v DOUBLE, PRIMARY KEY ("+key+"))")
}

// loadPart loads as many readings again, each part before the last.
func (b *bench) loadPart(ctx context.Context, part int) error {
	path, span := filepath.Join(b.dir, "part.tsv"), time.Duration(b.Rows/seriesCount)*readingStep
	if err := b.writeReadings(path, b.firstReading().Add(-time.Duration(part)*span)); err != nil {
		return err
	}
	return b.ours.run(ctx, "LOAD DATA LOCAL INFILE '"+path+"' INTO TABLE readings")
}

func (b *bench) measureSizes(ctx context.Context, key string) (small, large scaleFigures, err error) {
	if err = b.startWithTable(ctx, key); err == nil {
		err = b.ours.run(ctx, monthlyCQ)
	}
	for part := 0; part < 10 && err == nil; part++ {
		if err = b.loadPart(ctx, part); part == 0 && err == nil {
			small, err = b.measureSize(ctx, b.Rows)
		}
	}
	if err == nil {
		large, err = b.measureSize(ctx, 10*b.Rows)
	}
	return small, large, err
}

// measureSize uses a cache that neither size fits, so that both are read alike, and it cannot hide growth.
func (b *bench) measureSize(ctx context.Context, rows int) (f scaleFigures, err error) {
	if err := errors.Join(b.ours.run(ctx, "MAINTAIN TABLE readings ANALYZE"), b.settle(ctx), b.startOurs(ctx, "8MiB"), b.settle(ctx)); err != nil {
		return f, err
	}
	refresh := func(clauses string) func() error {
		return func() error { return b.ours.run(ctx, "REFRESH CQ monthly"+clauses) }
	}
	all, err := medians(4, refresh(""))
	if err != nil {
		return f, err
	}
	f.perRow = all[0] / time.Duration(rows)
	window, err := medians(16, refresh(" FROM '2024-10-01' TO '2024-11-01'"))
	if err != nil {
		return f, err
	}
	f.window = window[0]
	f.memory, err = b.ours.process.PeakMemory()
	return f, errors.Join(err, b.startOurs(ctx, usualCache))
}
