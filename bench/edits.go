package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// measureEdits times an UPDATE and a DELETE of a million rows beside MySQL, and the importer beside LOAD DATA.
func measureEdits(ctx context.Context, b *bench) error {
	const rows = 1_000_000
	path := filepath.Join(b.dir, "edits.tsv")
	if err := writeReadings(path, b.firstReading(), rows, 1); err != nil {
		return err
	}
	statements := []string{"LOAD DATA LOCAL INFILE '" + path + "' INTO TABLE edited", "UPDATE edited SET v = v + 1", "DELETE FROM edited WHERE v > 0"}
	var times [2][3][]time.Duration
	for round := range 3 * 2 {
		s := []server{b.ours, b.mysql}[round%2]
		err := s.run(ctx, "DROP TABLE IF EXISTS edited; CREATE TABLE edited "+readingsColumns)
		for i := 0; i < len(statements) && err == nil; i++ {
			var took time.Duration
			if err = b.settle(ctx); err == nil {
				took, err = timed(func() error { return s.run(ctx, statements[i]) })
			}
			times[round%2][i] = append(times[round%2][i], took)
		}
		if err != nil {
			return err
		}
	}
	b.report.faster("UPDATE of 1 M rows", rows, percentile(times[0][1], 50), percentile(times[1][1], 50), "MySQL", 1)
	b.report.faster("DELETE of 1 M rows", rows, percentile(times[0][2], 50), percentile(times[1][2], 50), "MySQL", 1)
	return b.measureImport(ctx, path, rows, percentile(times[0][0], 50))
}

func (b *bench) measureImport(ctx context.Context, tsv string, rows int, load time.Duration) error {
	text, err := os.ReadFile(tsv)
	path := filepath.Join(b.dir, "imported.csv")
	if err == nil {
		err = os.WriteFile(path, append([]byte("ts,series,v\n"), bytes.ReplaceAll(text, []byte("\t"), []byte(","))...), 0o600)
	}
	var times []time.Duration
	for i := 0; i < 3 && err == nil; i++ {
		var took time.Duration
		if err = errors.Join(b.ours.run(ctx, "DROP TABLE IF EXISTS imported"), b.settle(ctx)); err == nil {
			took, err = timed(func() error {
				if output, err := exec.CommandContext(ctx, b.binary, "import", "--server", b.ours.address, "--table", "bench.imported", "--time-zone", "UTC", path).CombinedOutput(); err != nil {
					return fmt.Errorf("import: %w\n%s", err, output)
				}
				return nil
			})
		}
		times = append(times, took)
	}
	if err != nil {
		return err
	}
	b.report.faster("cqsqld import into a new table", rows, percentile(times, 50), load, "LOAD DATA", 0.5)
	return b.ours.expect(ctx, "SELECT COUNT(*) FROM imported", fmt.Sprint(rows))
}
