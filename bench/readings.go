package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

const (
	seriesCount     = 100
	readingsColumns = "(ts TIMESTAMP NOT NULL, series INT NOT NULL, v DOUBLE, PRIMARY KEY (ts, series))"
	readingStep     = 10 * time.Minute
)

// firstReading is early enough for every month of the readings to have ended.
func (b *bench) firstReading() time.Time {
	return time.Date(2024, 12, 1, 0, 0, 0, 0, time.UTC).Add(-time.Duration(b.Rows/seriesCount) * readingStep)
}

// loadReadings gives both servers the same table of readings, once.
func (b *bench) loadReadings(ctx context.Context) error {
	if b.haveReadings {
		return nil
	}
	var times [2]time.Duration
	for i, s := range []server{b.ours, b.mysql} {
		err := b.settle(ctx)
		if err != nil {
			return err
		}
		if times[i], err = b.loadInto(ctx, s); err != nil {
			return err
		}
	}
	b.haveReadings = true
	b.report.faster("LOAD DATA of the readings", b.Rows, times[0], times[1], "MySQL", 6)
	peak, err := b.ours.process.PeakMemory()
	b.report.check("the server's peak memory by then", fmt.Sprintf("%d MiB with the cache", peak>>20), "2 GiB beyond the cache", peak <= 3<<30)
	return err
}

// loadInto creates the table of readings, and times its load.
func (b *bench) loadInto(ctx context.Context, s server) (time.Duration, error) {
	path, err := b.readingsFile()
	if err == nil {
		err = s.run(ctx, "CREATE TABLE readings "+readingsColumns)
	}
	if err != nil {
		return 0, err
	}
	return timed(func() error { return s.run(ctx, "LOAD DATA LOCAL INFILE '"+path+"' INTO TABLE readings") })
}

func (b *bench) readingsFile() (string, error) {
	path := filepath.Join(b.dir, "readings.tsv")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, b.writeReadings(path, b.firstReading())
}

func (b *bench) writeReadings(path string, first time.Time) error {
	return writeReadings(path, first, b.Rows, 1)
}

// writeReadings writes values in quarters, whose sums are exact in any order. Each row is stride keys after the last.
func writeReadings(path string, first time.Time, rows, stride int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		key := i * stride % rows
		line := first.Add(time.Duration(key/seriesCount)*readingStep).AppendFormat(out.AvailableBuffer(), time.DateTime)
		line = strconv.AppendInt(append(line, '\t'), int64(key%seriesCount), 10)
		line = strconv.AppendFloat(append(line, '\t'), float64(random.IntN(40_000))/4, 'g', -1, 64)
		_, _ = out.Write(append(line, '\n')) // an error sticks
	}
	return errors.Join(out.Flush(), file.Close())
}
