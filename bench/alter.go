package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"
)

// measureAlter changes the readings' definition while a client inserts as fast as it can.
func measureAlter(ctx context.Context, b *bench) (err error) {
	own := &bench{options: b.options, binary: b.binary, dir: filepath.Join(b.dir, "alter")}
	defer func() { err = errors.Join(err, own.close()) }()
	if err := own.startWithTable(ctx, "ts, series"); err != nil {
		return err
	}
	if err := errors.Join(own.loadPart(ctx, 0), own.settle(ctx)); err != nil {
		return err
	}
	for i, change := range []struct {
		clauses   string
		isInstant bool
	}{
		{"ADD a INT DEFAULT 7, ADD b DECIMAL(9, 2) DEFAULT 1, ADD c VARCHAR(9)", true},
		{"MODIFY a BIGINT, MODIFY b DECIMAL(30, 2), MODIFY c VARCHAR(999)", true},
		{"RENAME COLUMN a TO d, ALTER c SET DEFAULT 'x'", true},
		{"DROP b", true},
		{"ADD INDEX (v)", false},
		{"ADD UNIQUE (series, ts)", false},
		{"MODIFY v DECIMAL(12, 2)", false},
		{"DROP PRIMARY KEY, ADD PRIMARY KEY (series, ts)", false},
	} {
		took, wait, err := own.ours.beside(ctx, "ALTER TABLE readings "+change.clauses, 0, func(n int) string {
			return fmt.Sprintf("INSERT INTO readings (ts, series, v) VALUES (FROM_UNIXTIME(%d), %d, 1)", 1_700_000_000+n, seriesCount+i)
		})
		if err != nil {
			return err
		}
		b.report.check(fmt.Sprintf("%.44s", change.clauses), fmt.Sprintf("%s; the longest insert %s", millis(took), millis(wait)), "inserts within 1 s",
			wait <= time.Second && (!change.isInstant || took <= time.Second))
	}
	return own.ours.expect(ctx, "CHECK TABLE readings", "bench.readings | check | status | OK")
}
