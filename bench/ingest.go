package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

const (
	chain = `CREATE CQ hours BEGIN SELECT series, SUM(v) AS v, COUNT(*) AS n INTO hours FROM live GROUP BY time(1h), series END;
		CREATE CQ days BEGIN SELECT series, SUM(v) AS v, SUM(n) AS n INTO days FROM hours GROUP BY time(1cd), series END;
		CREATE CQ months BEGIN SELECT series, SUM(v) AS v, SUM(n) AS n INTO months FROM days GROUP BY time(1mo), series END`
	dropChain = "DROP CQ IF EXISTS months; DROP CQ IF EXISTS days; DROP CQ IF EXISTS hours; DROP TABLE IF EXISTS months, days, hours"
)

const (
	liveTable = "CREATE TABLE live (ts TIMESTAMP(6) NOT NULL, series INT NOT NULL, v DOUBLE, PRIMARY KEY (ts, series))"
	history   = 35 * 24 * time.Hour // which always has a month that has ended
)

// measureIngestion writes rows stamped with the present as fast as it can, but for 1% that fall anywhere in the history.
func measureIngestion(ctx context.Context, b *bench) error {
	const rounds = 3
	now := time.Now().UTC()
	err := b.fillLive(ctx, now.Add(-history), history)
	var times [2][]time.Duration
	var lags []time.Duration
	for round := 0; round < 2*rounds && err == nil; round++ {
		var took time.Duration
		err = errors.Join(b.ours.run(ctx, dropChain+[]string{"", "; " + chain + "; WAIT FOR CQ months"}[round%2]), b.settle(ctx))
		if err == nil {
			took, err = timed(func() error { return b.ingest(ctx, round) })
		}
		if times[round%2] = append(times[round%2], took); round%2 == 1 && err == nil {
			took, err = b.timeUntilRight(ctx)
			lags = append(lags, took)
		}
	}
	if err != nil {
		return err
	}
	alone, chained := percentile(times[0], 50), percentile(times[1], 50)
	share, worst := 100*alone.Seconds()/chained.Seconds(), percentile(lags, 100)
	b.report.check("ingestion into a chain of three, 1% late", fmt.Sprintf("%.0f k rows/s, with no query %.0f k: %.0f%%",
		rowsEach/chained.Seconds()/1000, rowsEach/alone.Seconds()/1000, share), "80%", share >= 80)
	b.report.check("the chain is right after the last write", millis(worst)+" at worst, "+millis(percentile(lags, 50))+" usually", "within 2 s", worst <= 2*time.Second)
	return b.ours.run(ctx, dropChain+"; DROP TABLE live")
}

// fillLive makes a table whose readings are spread evenly over some time.
func (b *bench) fillLive(ctx context.Context, from time.Time, over time.Duration) error {
	steps := b.Rows / seriesCount
	return errors.Join(b.ours.run(ctx, liveTable), b.ours.inParallel(ctx, steps/stepsEach, func(i int) string {
		return insertOf(rand.New(rand.NewPCG(uint64(i), 1)), func(step int) time.Time {
			return from.Add(over / time.Duration(steps) * time.Duration(i*stepsEach+step))
		})
	}))
}

const stepsEach, rowsEach = 10, 5_000_000 // of a statement, and of a round

// insertOf returns an INSERT of some steps of every series.
func insertOf(random *rand.Rand, timeOf func(step int) time.Time) string {
	text := []byte("INSERT INTO live VALUES ")
	for row := range stepsEach * seriesCount {
		text = timeOf(row/seriesCount).AppendFormat(append(text, "('"...), "2006-01-02 15:04:05.000000")
		text = fmt.Appendf(text, "',%d,%d),", row%seriesCount, random.IntN(10_000))
	}
	return string(text[:len(text)-1])
}

func (b *bench) ingest(ctx context.Context, round int) error {
	began := time.Now().UTC()
	return b.ours.inParallel(ctx, rowsEach/stepsEach/seriesCount, func(i int) string {
		random := rand.New(rand.NewPCG(uint64(i), uint64(round)))
		return insertOf(random, func(step int) time.Time {
			if random.IntN(100) == 0 {
				return began.Add(-time.Duration(random.Int64N(int64(history))))
			}
			return began.Add(time.Duration(i*stepsEach+step) * time.Microsecond)
		})
	})
}

// timeUntilRight returns when the chain, which it does not hurry, last changed, and checks what it had by then.
func (b *bench) timeUntilRight(ctx context.Context) (time.Duration, error) {
	const stillFor = 5 * time.Second
	var took time.Duration
	var err error
	for began, last := time.Now(), ""; time.Since(began) < took+stillFor && err == nil; {
		var now string
		err = errors.Join(pause(ctx, 50*time.Millisecond), b.ours.QueryRowContext(ctx, "SELECT CONCAT((SELECT SUM(n) FROM days), (SELECT SUM(n) FROM months))").Scan(&now))
		var owed int
		if time.Since(began) >= took+stillFor && err == nil { // it may only be resting
			err = b.ours.QueryRowContext(ctx, "SELECT SUM(BUCKETS_OWED) FROM sys.CONTINUOUS_QUERIES").Scan(&owed)
		}
		if now != last || owed > 0 {
			took, last = time.Since(began), now
		}
	}
	err = errors.Join(err, b.ours.run(ctx, "ALTER CQ hours PAUSE; ALTER CQ days PAUSE; ALTER CQ months PAUSE"))
	for target, width := range map[string]string{"hours": "1h", "days": "1cd", "months": "1mo"} {
		ended := fmt.Sprintf("TIME_BUCKET('%s', TIMESTAMP '%s')", width, time.Now().UTC().Add(-time.Minute).Format(time.DateTime))
		err = errors.Join(err, b.requireSame(ctx, "SELECT TIME_BUCKET('"+width+"', ts) AS t, series, SUM(v) FROM %s WHERE ts < "+ended+" GROUP BY t, series ORDER BY t, series", "live", target))
	}
	return took, err
}

// requireSame fails unless a query gives the same rows of two tables.
func (b *bench) requireSame(ctx context.Context, query, source, target string) error {
	want, wantErr := sqltest.Lines(ctx, b.ours, fmt.Sprintf(query, source))
	got, err := sqltest.Lines(ctx, b.ours, fmt.Sprintf(query, target))
	if err = errors.Join(err, wantErr); err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("%s differs from %s", target, source)
	}
	return err
}

// measureTrickle sends 20 late rows each second into one month that has all the readings.
func measureTrickle(ctx context.Context, b *bench) error {
	const watch, interval = 30 * time.Second, 50 * time.Millisecond
	january := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	err := b.fillLive(ctx, january, 30*24*time.Hour)
	err = errors.Join(err, b.ours.run(ctx, `CREATE CQ months BEGIN SELECT series, SUM(v) AS v INTO months FROM live GROUP BY time(1mo), series END;
		WAIT FOR CQ months`), b.settle(ctx))
	before, beforeErr := b.ours.process.CPUTime()
	began := time.Now()
	for i := 0; time.Since(began) < watch && err == nil; i++ {
		err = errors.Join(b.ours.run(ctx, fmt.Sprintf("INSERT INTO live VALUES (FROM_UNIXTIME(%d), %d, 1)", january.AddDate(0, 0, 30).Unix()+int64(i), i%seriesCount)), pause(ctx, interval))
	}
	after, afterErr := b.ours.process.CPUTime()
	share := 100 * (after - before).Seconds() / time.Since(began).Seconds()
	err = errors.Join(err, beforeErr, afterErr, b.ours.run(ctx, "WAIT FOR CQ months"))
	if err = errors.Join(err, b.requireSame(ctx, "SELECT series, SUM(v) FROM %s GROUP BY series ORDER BY series", "live", "months")); err != nil {
		return err
	}
	b.report.check("20 late rows a second, into one large month", fmt.Sprintf("%.0f%% of a core", share), "under 25%", share < 25)
	return b.ours.run(ctx, dropChain+"; DROP TABLE live")
}
