package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

var duckDBTimer = regexp.MustCompile(`real ([\d.]+)`)

// measureDuckDB gives the ceiling: a column store in memory, on months in UTC.
func measureDuckDB(ctx context.Context, b *bench) error {
	path, err := b.readingsFile()
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, "duckdb", "-csv")
	command.Stdin = strings.NewReader(fmt.Sprintf("CREATE TABLE r AS FROM read_csv('%s', delim = '\t', columns = {ts: TIMESTAMP, series: INT, v: DOUBLE});\n.timer on\n%s",
		path, strings.Repeat("SELECT date_trunc('month', ts), series, SUM(v), COUNT(*), MAX(v) FROM r GROUP BY 1, 2 ORDER BY 1, 2;\n", 6)))
	output, err := command.CombinedOutput()
	var times []time.Duration
	for _, found := range duckDBTimer.FindAllSubmatch(output, -1) {
		took, _ := time.ParseDuration(string(found[1]) + "s") // the pattern has only digits
		times = append(times, took)
	}
	if err != nil || len(times) != 6 {
		return fmt.Errorf("DuckDB: %w: %.300s", err, output)
	}
	b.report.note("DuckDB: %.0f M/s", float64(b.Rows)/percentile(times[1:], 50).Seconds()/1e6)
	return nil
}
