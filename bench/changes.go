package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// measureChanges reads a window of the same size from the readings and from a tenth of them.
func measureChanges(ctx context.Context, b *bench) error {
	const changedSteps = 10 // of 100 rows each
	at := func(step int) string {
		return b.firstReading().Add(time.Duration(step) * readingStep).Format("'" + time.DateTime + "'")
	}
	err := errors.Join(b.loadReadings(ctx),
		b.ours.run(ctx, "CREATE TABLE tenth LIKE readings; INSERT INTO tenth SELECT * FROM readings WHERE ts < "+at(b.Rows/seriesCount/10)))
	var reads [2]func() error
	for i, table := range []string{"tenth", "readings"} {
		var start, end uint64
		err = errors.Join(err, b.ours.QueryRowContext(ctx, "SELECT COMMIT_WATERMARK()").Scan(&start),
			b.ours.run(ctx, "UPDATE "+table+" SET v = v + 1 WHERE ts < "+at(changedSteps)),
			b.ours.QueryRowContext(ctx, "SELECT COMMIT_WATERMARK()").Scan(&end),
			b.ours.run(ctx, "UPDATE "+table+" SET v = v - 1 WHERE ts < "+at(changedSteps)))
		reads[i] = func() error {
			rows, err := sqltest.Lines(ctx, b.ours, fmt.Sprintf("SELECT * FROM %s@incr('startTso' = %d, 'endTso' = %d)", table, start, end))
			if err == nil && len(rows) != 2*changedSteps*seriesCount {
				err = fmt.Errorf("the window has %d rows", len(rows))
			}
			return err
		}
	}
	var times [2][]time.Duration
	for turn := 0; turn < 200 && err == nil; turn++ {
		var took time.Duration
		took, err = timed(reads[turn%2])
		times[turn%2] = append(times[turn%2], took)
	}
	if err != nil {
		return err
	}
	small, large := percentile(times[0], 50), percentile(times[1], 50)
	ratio := large.Seconds() / small.Seconds()
	b.report.check("a window of 1,000 changes", fmt.Sprintf("%s, and %s on a tenth of the rows: %.2f x", millis(large), millis(small), ratio), "at most 1.5 x", ratio <= 1.5)
	return b.ours.run(ctx, "DROP TABLE tenth")
}

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

// measureMaintenance times sys.MAINTENANCE, which makes the survey of a pass, and then its rows.
func measureMaintenance(ctx context.Context, b *bench) error {
	const tables = 10_000
	err := b.ours.inParallel(ctx, tables, func(i int) string {
		return fmt.Sprintf("CREATE TABLE idle%d (id INT PRIMARY KEY); INSERT INTO idle%[1]d VALUES (1); MAINTAIN TABLE idle%[1]d", i)
	})
	if err != nil {
		return err
	}
	took, err := median(func() error {
		var idle int
		err := b.ours.QueryRowContext(ctx, "SELECT COUNT(*) FROM sys.MAINTENANCE WHERE STATE = 'IDLE' AND TABLE_NAME LIKE 'idle%'").Scan(&idle)
		if err == nil && idle != 5*tables {
			err = fmt.Errorf("%d activities are idle", idle)
		}
		return err
	})
	if err == nil {
		b.report.check("a pass over 10,000 idle tables", millis(took), "under 1 s", took < time.Second)
	}
	return err
}
