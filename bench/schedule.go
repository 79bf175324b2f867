package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// measureLateRow times one late row from its INSERT to its place in a daily rollup and a monthly one of that.
func measureLateRow(ctx context.Context, b *bench) error {
	err := errors.Join(b.loadReadings(ctx), b.ours.run(ctx, `
		CREATE CQ by_day BEGIN SELECT series, SUM(v) AS total INTO days FROM readings GROUP BY time(1d), series END;
		CREATE CQ by_month BEGIN SELECT series, SUM(total) AS total INTO months FROM days GROUP BY time(1mo), series END;
		WAIT FOR CQ by_month`))
	var times []time.Duration
	for i := 0; i < 10 && err == nil; i++ {
		at, series := b.firstReading().Add(time.Duration(i*b.Rows/seriesCount/10)*readingStep), seriesCount+i
		var took time.Duration
		took, err = timed(func() error {
			err := b.ours.run(ctx, fmt.Sprintf("INSERT INTO readings VALUES ('%s', %d, 1)", at.Format(time.DateTime), series))
			return errors.Join(err, b.ours.await(ctx, fmt.Sprintf("SELECT COUNT(*) FROM months WHERE series = %d", series)))
		})
		times = append(times, took)
	}
	if err != nil {
		return err
	}
	worst := percentile(times, 100)
	b.report.check("a late row, into daily and monthly rollups", millis(worst)+" at worst", "within 1 s", worst <= time.Second)
	var most float64
	err = b.ours.QueryRowContext(ctx, `SELECT MAX(TIMESTAMPDIFF(HOUR, RANGE_START, RANGE_END)) FROM sys.COMPUTE_JOBS
		WHERE KIND = 'CQ_REPAIR' AND SUBJECT = 'bench.by_day'`).Scan(&most)
	b.report.check("the readings that its repair covers", fmt.Sprintf("%g hours", most), "one day", most == 24)
	return errors.Join(err, b.ours.run(ctx, fmt.Sprintf("DROP CQ by_month; DROP CQ by_day; DROP TABLE months, days; DELETE FROM readings WHERE series >= %d", seriesCount)))
}

// measureSchedule measures many queries that are all due, and then many that are not.
func measureSchedule(ctx context.Context, b *bench) error {
	create := func(count int, name, period string) error {
		return b.ours.inParallel(ctx, count, func(i int) string {
			return fmt.Sprintf("CREATE CQ %s%d BEGIN SELECT COUNT(*) AS n INTO %[1]s%[2]d FROM ticks GROUP BY time(%s) END", name, i, period)
		})
	}
	const busy, idle = 3000, 10_000
	err := errors.Join(b.ours.run(ctx, "CREATE TABLE ticks (ts TIMESTAMP(3) PRIMARY KEY)"), create(busy, "busy", "1s"))
	if err == nil {
		err = measureLag(ctx, b, busy)
	}
	err = errors.Join(err, b.ours.inParallel(ctx, busy, func(i int) string { return fmt.Sprintf("DROP CQ busy%d; DROP TABLE busy%[1]d", i) }))
	if err := errors.Join(err, create(idle, "yearly", "1y")); err != nil {
		return err
	}
	const watch = time.Minute // with one maintenance pass, and one look at the clock by each query
	err = pause(ctx, watch/4)
	before, beforeErr := b.ours.process.CPUTime()
	err = errors.Join(err, beforeErr, pause(ctx, watch))
	after, afterErr := b.ours.process.CPUTime()
	share := 100 * (after - before).Seconds() / watch.Seconds()
	b.report.check("10,000 idle continuous queries", fmt.Sprintf("%.2f%% of a core", share), "under 1%", share < 1)
	return errors.Join(err, afterErr)
}

// measureLag gives every window a row, and takes the lag of the last runs from the history of jobs.
func measureLag(ctx context.Context, b *bench, queries int) error {
	const settle, seconds = 5, 20
	start := time.Now().Truncate(time.Second)
	for second := range settle + seconds {
		if err := b.ours.run(ctx, "INSERT INTO ticks VALUES ("+start.Add(time.Duration(second+2)*time.Second).UTC().Format("'"+time.DateTime+"')")); err != nil {
			return err
		}
	}
	if err := pause(ctx, (settle+seconds+3)*time.Second); err != nil {
		return err
	}
	rows, err := b.ours.QueryContext(ctx, `SELECT TIMESTAMPDIFF(MICROSECOND, RANGE_START, COALESCE(START_TIME, NOW(6))) - 1000000 FROM sys.COMPUTE_JOBS
		WHERE KIND = 'CQ_RUN' AND SUBJECT LIKE 'bench.busy%' AND UNIX_TIMESTAMP(RANGE_START) BETWEEN ? AND ?`, start.Unix()+settle+1, start.Unix()+settle+seconds)
	if err != nil {
		return err
	}
	defer rows.Close()
	var lags []time.Duration
	for rows.Next() {
		var micros int64
		if err := rows.Scan(&micros); err != nil {
			return err
		}
		lags = append(lags, time.Duration(micros)*time.Microsecond)
	}
	if len(lags) == 0 {
		return errors.Join(rows.Err(), errors.New("no query has run"))
	}
	p99 := percentile(lags, 99)
	b.report.check("3,000 continuous queries, each second", fmt.Sprintf("p99 lag %s, p50 %s, in %d runs", millis(p99), millis(percentile(lags, 50)), len(lags)),
		"at most 500 ms", p99 <= 500*time.Millisecond && len(lags) == queries*seconds)
	return rows.Err()
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
