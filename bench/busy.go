package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/runaway"
)

// measureBusy times point reads and kills while a rollup and a runaway join use the cores.
func measureBusy(ctx context.Context, b *bench) error {
	if err := errors.Join(b.loadReadings(ctx), b.settle(ctx)); err != nil {
		return err
	}
	reads, kills, err := b.whileBusy(ctx, b.ours)
	theirReads, theirKills, theirErr := b.whileBusy(ctx, b.mysql)
	if err := errors.Join(err, theirErr); err != nil {
		return err
	}
	b.report.note("on busy cores, a point read's p99: %s, MySQL %s", millis(reads), millis(theirReads))
	b.report.check("on busy cores, KILL's p99", fmt.Sprintf("%s, MySQL %s", millis(kills), millis(theirKills)), "under 100 ms", kills < 100*time.Millisecond)
	return nil
}

// whileBusy returns the two p99s.
func (b *bench) whileBusy(ctx context.Context, s server) (read, kill time.Duration, err error) {
	join := runaway.Shape{SQL: "SELECT SUM(a.series * b.series + c.series) FROM few a, few b, few c"}
	if err := s.run(ctx, "CREATE TABLE few AS SELECT series FROM readings LIMIT 5000"); err != nil {
		return 0, 0, err
	}
	rolling, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	var rollupErr, readErr error
	var reads, kills []time.Duration
	background.Go(func() {
		for rolling.Err() == nil && rollupErr == nil {
			_, rollupErr = inZone(ctx, s, monthlyGroupBy)
		}
	})
	background.Go(func() {
		db := peer.Connect(s.address, "root", "", "bench")
		defer db.Close()
		for readErr == nil && pause(rolling, 2*time.Millisecond) == nil {
			at := b.firstReading().Add(time.Duration(rand.IntN(b.Rows/seriesCount)) * readingStep).Format(time.DateTime)
			var took time.Duration
			took, readErr = timed(func() error {
				return db.QueryRowContext(ctx, fmt.Sprintf("SELECT v FROM readings WHERE ts = '%s' AND series = 7", at)).Scan(new(float64))
			})
			reads = append(reads, took)
		}
	})
	for random := rand.New(rand.NewPCG(5, 6)); len(kills) < 100 && err == nil; {
		var more []time.Duration
		more, err = killShape(ctx, s, join, random)
		kills = append(kills, more...)
	}
	stop()
	background.Wait()
	if err := errors.Join(err, rollupErr, readErr, s.run(ctx, "DROP TABLE few")); err != nil {
		return 0, 0, err
	}
	return percentile(reads, 99), percentile(kills, 99), nil
}
