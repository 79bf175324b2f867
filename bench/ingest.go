package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/internal/sqltest"
)

const (
	chain = `CREATE CQ hours BEGIN SELECT series, SUM(v) AS v, COUNT(*) AS n INTO hours FROM live GROUP BY time(1h), series END;
		CREATE CQ days BEGIN SELECT series, SUM(v) AS v, SUM(n) AS n INTO days FROM hours GROUP BY time(1cd), series END;
		CREATE CQ months BEGIN SELECT series, SUM(v) AS v, SUM(n) AS n INTO months FROM days GROUP BY time(1mo), series END`
	dropChain = "DROP CQ IF EXISTS months; DROP CQ IF EXISTS days; DROP CQ IF EXISTS hours; DROP TABLE IF EXISTS months, days, hours, live"
)

// measureIngestion loads readings in the order of time, as fast as it can, but for 1% that are up to a week late.
// All their buckets have ended, so the chain has to follow every row while it comes.
func measureIngestion(ctx context.Context, b *bench) error {
	const rounds = 5
	var times [2][]time.Duration
	var lags []time.Duration
	for round := range 2 * rounds {
		setUp := []string{"DO 0", chain}[round%2]
		err := errors.Join(b.ours.run(ctx, dropChain+"; CREATE TABLE live "+readingsColumns+"; "+setUp), b.settle(ctx))
		took, loadErr := timed(func() error { return b.ingest(ctx) })
		if err = errors.Join(err, loadErr); err != nil {
			return err
		}
		if times[round%2] = append(times[round%2], took); round%2 == 0 {
			continue
		}
		lag, err := timed(func() error {
			return b.ours.await(ctx, fmt.Sprintf("SELECT COALESCE(SUM(n), 0) = %d FROM months", b.Rows/seriesCount*seriesCount))
		})
		if err = errors.Join(err, b.requireSame(ctx, "SELECT EXTRACT(YEAR_MONTH FROM ts) AS m, series, SUM(v) FROM %s GROUP BY m, series ORDER BY m, series", "live", "months")); err != nil {
			return err
		}
		lags = append(lags, lag)
	}
	alone, chained := percentile(times[0], 50), percentile(times[1], 50)
	share, worst := 100*alone.Seconds()/chained.Seconds(), percentile(lags, 100)
	b.report.check("ingestion into a chain of three, 1% late", fmt.Sprintf("%.0f k rows/s, with no query %.0f k: %.0f%%",
		float64(b.Rows)/chained.Seconds()/1000, float64(b.Rows)/alone.Seconds()/1000, share), "80%", share >= 80)
	b.report.check("the chain is right after the last write", millis(worst)+" at worst", "within 2 s", worst <= 2*time.Second)
	return b.ours.run(ctx, dropChain)
}

func (b *bench) ingest(ctx context.Context) error {
	const stepsEach, mostLate = 10, 7 * 24 * time.Hour
	steps, errs := b.Rows/seriesCount, make([]error, 4)
	var next atomic.Int64
	var clients sync.WaitGroup
	for client := range errs {
		clients.Go(func() {
			for from := int(next.Add(stepsEach)) - stepsEach; from < steps && errs[client] == nil; from = int(next.Add(stepsEach)) - stepsEach {
				var rows []string
				random := rand.New(rand.NewPCG(uint64(from), 3))
				for step := from; step < min(from+stepsEach, steps); step++ {
					at := b.firstReading().Add(time.Duration(step) * readingStep)
					onTime := at.Format(time.DateTime)
					for series := range seriesCount {
						ts, id := onTime, series
						if random.IntN(100) == 0 { // its seconds and its series tell it from every other row
							back := random.IntN(int(mostLate / readingStep))
							ts = at.Add(-time.Duration(back+1)*readingStep + time.Duration(1+back%512)*time.Second).Format(time.DateTime)
							id += back / 512 * seriesCount
						}
						rows = append(rows, fmt.Sprintf("('%s',%d,%d)", ts, id, random.IntN(10_000)))
					}
				}
				errs[client] = b.ours.run(ctx, "INSERT INTO live VALUES "+strings.Join(rows, ","))
			}
		})
	}
	clients.Wait()
	return errors.Join(errs...)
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
	err := errors.Join(b.loadReadings(ctx), b.ours.run(ctx, "CREATE TABLE live (ts TIMESTAMP(3) NOT NULL, series INT NOT NULL, v DOUBLE, PRIMARY KEY (ts, series))"))
	for from := b.firstReading(); from.Year() < 2025 && err == nil; from = from.AddDate(0, 1, 0) {
		err = b.ours.run(ctx, fmt.Sprintf(`INSERT INTO live SELECT FROM_UNIXTIME(1704067200 + (UNIX_TIMESTAMP(ts) - %[1]d) / %[3]d), series, v FROM readings
			WHERE ts >= FROM_UNIXTIME(%[2]d) AND ts < FROM_UNIXTIME(%[4]d)`, b.firstReading().Unix(), from.Unix(), 1+b.Rows/400_000, from.AddDate(0, 1, 0).Unix()))
	}
	err = errors.Join(err, b.ours.run(ctx, `CREATE CQ months BEGIN SELECT series, SUM(v) AS v INTO months FROM live GROUP BY time(1mo), series END;
		WAIT FOR CQ months`), b.settle(ctx))
	before, beforeErr := b.ours.process.CPUTime()
	began := time.Now()
	for i := 0; time.Since(began) < watch && err == nil; i++ {
		err = errors.Join(b.ours.run(ctx, fmt.Sprintf("INSERT INTO live VALUES (FROM_UNIXTIME(%d), %d, 1)", 1704067199+86400*30+i, i%seriesCount)), pause(ctx, interval))
	}
	after, afterErr := b.ours.process.CPUTime()
	share := 100 * (after - before).Seconds() / time.Since(began).Seconds()
	err = errors.Join(err, beforeErr, afterErr, b.ours.run(ctx, "WAIT FOR CQ months"))
	if err = errors.Join(err, b.requireSame(ctx, "SELECT series, SUM(v) FROM %s GROUP BY series ORDER BY series", "live", "months")); err != nil {
		return err
	}
	b.report.check("20 late rows a second, into one large month", fmt.Sprintf("%.0f%% of a core", share), "under 25%", share < 25)
	return b.ours.run(ctx, dropChain)
}
