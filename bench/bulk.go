package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// bulkMemory is in MiB.
const bulkMemory = 512

// bulkSteps each come to every row. A file named is written first, with that stride.
var bulkSteps = []struct {
	name, before, statement string
	stride                  int
}{
	{"LOAD DATA, scattered", "CREATE TABLE scattered " + readingsColumns, "LOAD DATA LOCAL INFILE '%s' INTO TABLE scattered", 15_485_863},
	{"LOAD DATA, in key order", "DROP TABLE scattered", "LOAD DATA LOCAL INFILE '%s' INTO TABLE readings", 1},
	{"UPDATE of all", "DO 0", "UPDATE readings SET v = v + 1", 0},
	{"DELETE of half", "DO 0", "DELETE FROM readings WHERE series % 2 = 0", 0},
	{"INSERT ... SELECT of the rest", "CREATE TABLE copied " + readingsColumns, "INSERT INTO copied SELECT * FROM readings", 0},
	{"CREATE INDEX", "DO 0", "CREATE INDEX v ON readings (v)", 0},
}

type bulkFigure struct {
	took, held time.Duration
	memory     int64
}

// measureBulk runs each step as one statement, on the readings and on ten times as many, with little memory.
func measureBulk(ctx context.Context, b *bench) error {
	var figures [2][]bulkFigure
	for i, rows := range []int{b.Rows, 10 * b.Rows} {
		own := &bench{options: b.options, binary: b.binary, dir: filepath.Join(b.dir, "bulk")}
		own.Rows = rows
		var err error
		if figures[i], err = own.runBulk(ctx, b); errors.Join(err, own.close()) != nil {
			return cmp.Or(err, errors.New("the store could not be removed"))
		}
	}
	var held time.Duration
	for i, step := range bulkSteps {
		small, large := figures[0][i], figures[1][i]
		ratio := large.took.Seconds() / small.took.Seconds() / 10
		b.report.check(step.name, fmt.Sprintf("%.1f s, and for ten times the rows %.1f s: %.2f x, in %d MiB", small.took.Seconds(), large.took.Seconds(), ratio, large.memory>>20),
			fmt.Sprintf("1.5 x, in %d MiB", bulkMemory), ratio <= 1.5 && max(small.memory, large.memory) <= bulkMemory<<20)
		held = max(held, small.held, large.held)
	}
	b.report.check("another table's insert and incremental read", millis(held)+" at worst", "1 s", held <= time.Second)
	return nil
}

func (b *bench) runBulk(ctx context.Context, parent *bench) (figures []bulkFigure, err error) {
	if err := b.startWithTable(ctx, "ts, series"); err != nil {
		return nil, err
	}
	if err := b.ours.run(ctx, "CREATE TABLE other (id INT AUTO_INCREMENT PRIMARY KEY)"); err != nil {
		return nil, err
	}
	for _, step := range bulkSteps {
		statement, path := step.statement, filepath.Join(b.dir, "bulk.tsv")
		if step.stride > 0 {
			statement, err = fmt.Sprintf(statement, path), writeReadings(path, b.firstReading(), b.Rows, step.stride)
		}
		if err := errors.Join(err, b.startOurs(ctx, "128MiB", fmt.Sprintf("--memory-limit=%dMiB", bulkMemory)), b.ours.run(ctx, step.before), b.settle(ctx)); err != nil {
			return nil, err
		}
		parent.httpAddress.Store(b.httpAddress.Load())
		var f bulkFigure
		f.took, f.held, err = b.ours.beside(ctx, statement, 100*time.Millisecond, func(int) string { return "INSERT INTO other VALUES (); SELECT COUNT(*) FROM other@incr()" })
		if err == nil {
			f.memory, err = b.ours.process.PeakMemory()
		}
		if err != nil {
			return nil, err
		}
		b.report.note("%s, %d rows: %.1f s in %d MiB; the other table waited %s", step.name, b.Rows, f.took.Seconds(), f.memory>>20, millis(f.held))
		figures = append(figures, f)
	}
	return figures, b.ours.expect(ctx, "SELECT COUNT(*) FROM copied", fmt.Sprint(b.Rows/2))
}

// beside times a statement, and returns also the longest time of the others that a second client sends meanwhile.
func (s *server) beside(ctx context.Context, statement string, rest time.Duration, other func(n int) string) (took, longest time.Duration, err error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	var group errgroup.Group
	group.Go(func() error {
		for n := 0; pause(running, rest) == nil; n++ {
			own, err := timed(func() error { return s.run(ctx, other(n)) })
			if longest = max(longest, own); err != nil {
				return err
			}
		}
		return nil
	})
	took, err = timed(func() error { return s.run(ctx, statement) })
	stop()
	err = errors.Join(err, group.Wait())
	return took, longest, err
}

func (s *server) expect(ctx context.Context, query, wanted string) error {
	lines, err := sqltest.Lines(ctx, s, query)
	if got := strings.Join(lines, "\n"); err == nil && got != wanted {
		err = fmt.Errorf("%s gives %q, not %q", query, got, wanted)
	}
	return err
}
