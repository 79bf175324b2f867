package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// columnRows is how many rows each made-up set has.
func (b *bench) columnRows() int { return 2 * b.Rows }

// columnStores is the bench with the two column stores beside it.
type columnStores struct {
	*bench
	duckDB, clickHouse *piped
	loaded             []string
}

// measureColumns loads the sets into all three, and compares their sizes and the times of a dashboard's queries.
func measureColumns(ctx context.Context, b *bench) (err error) {
	c := &columnStores{bench: b}
	defer func() {
		c.duckDB.close()
		c.clickHouse.close()
	}()
	if c.duckDB, err = startDuckDB(ctx, b.dir); err == nil {
		c.clickHouse, err = startClickHouse(ctx, b.dir)
	}
	for _, set := range []dataset{meters, hosts, weather} {
		if err == nil {
			err = c.load(ctx, set)
		}
	}
	if err != nil {
		return err
	}
	var sites []string
	for meter := range meterCount {
		sites = append(sites, fmt.Sprintf("(%d, 'city %d', 0.%d)", meter, meter*7%40, 15+meter%20))
	}
	create, fill := "CREATE TABLE "+sitesTable, "INSERT INTO sites VALUES "+strings.Join(sites, ",")
	_, duckErr := c.duckDB.ask(create + "; " + fill + "; CHECKPOINT")
	_, clickErr := c.clickHouse.ask(create + " ENGINE = MergeTree; " + fill)
	if err := errors.Join(duckErr, clickErr, b.ours.run(ctx, create+"; "+fill), b.settle(ctx)); err != nil {
		return err
	}
	return errors.Join(c.measureQueries(ctx), b.ours.run(ctx, "DROP TABLE sites, "+strings.Join(c.loaded, ", ")))
}

// loadInDuckDB leaves out the primary key, whose index would take it several times as long and serve none of the queries.
func (d dataset) loadInDuckDB(path string) string {
	return fmt.Sprintf(`DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s (%s); COPY %[1]s FROM '%[3]s' (DELIMITER '\t', NULLSTR '\N', HEADER false); CHECKPOINT`, d.name, d.columns, path)
}

func (c *columnStores) load(ctx context.Context, set dataset) error {
	path, err := set.file(c.dir, c.columnRows())
	if errors.Is(err, errNoSample) {
		c.report.note("the weather is left out: %v", err)
		return nil
	}
	defer os.Remove(path)
	c.loaded = append(c.loaded, set.name)
	_, duckErr := c.duckDB.ask(set.loadInDuckDB(path))
	theirs, clickErr := c.clickHouse.ask(fmt.Sprintf(`CREATE TABLE %s (%s) ENGINE = MergeTree ORDER BY (%s) SETTINGS min_bytes_for_wide_part = 0;
		INSERT INTO %[1]s FROM INFILE '%[4]s' FORMAT TabSeparated; OPTIMIZE TABLE %[1]s FINAL;
		SELECT sum(bytes_on_disk) / sum(rows) FROM system.parts WHERE active AND table = '%[1]s'`, set.name, set.codecs, set.key, path))
	if err := errors.Join(err, duckErr, clickErr, c.ours.run(ctx, set.create()+"; "+set.load(path))); err != nil {
		return err
	}
	var stored, history float64
	err = c.ours.QueryRowContext(ctx, "SELECT (ROW_BYTES + CHUNK_BYTES + INDEX_BYTES) / TABLE_ROWS, HISTORY_BYTES / TABLE_ROWS FROM sys.TABLE_STORAGE WHERE TABLE_NAME = ?", set.name).
		Scan(&stored, &history)
	each, parseErr := strconv.ParseFloat(theirs[len(theirs)-1], 64)
	for _, size := range []struct {
		of          string
		bytes, most float64
	}{{set.name, stored, 1.25}, {set.name + ", with all its history", stored + history, 3}} {
		c.report.check("bytes a row of "+size.of, fmt.Sprintf("%.2f, ClickHouse %.2f: %.2f x", size.bytes, each, size.bytes/each), fmt.Sprintf("at most %g x", size.most), size.bytes <= size.most*each)
	}
	return errors.Join(err, parseErr)
}

func (c *columnStores) measureQueries(ctx context.Context) error {
	var toDuckDB, toClickHouse []float64
	for _, q := range dashboardQueries {
		if strings.Contains(q.text, "FROM weather") && !slices.Contains(c.loaded, weather.name) {
			continue
		}
		var answers [3][]string
		session := peer.Connect(c.ours.address, "root", "", "bench")
		times, err := medians(6,
			func() (err error) { answers[0], err = sqltest.Lines(ctx, session, q.text); return err },
			func() (err error) { answers[1], err = c.duckDB.ask(q.inDuckDB()); return err },
			func() (err error) { answers[2], err = c.clickHouse.ask(q.inClickHouse()); return err })
		if err := errors.Join(err, session.Close()); err != nil {
			return err
		}
		if len(answers[0]) == 0 || !sameAnswer(answers[0], answers[1]) || !sameAnswer(answers[0], answers[2]) {
			return fmt.Errorf("the answers to %q differ: %.200s, in DuckDB %.200s, in ClickHouse %.200s", q.name, fmt.Sprint(answers[0]), fmt.Sprint(answers[1]), fmt.Sprint(answers[2]))
		}
		ratio, most := times[0].Seconds()/times[1].Seconds(), 3.0
		if q.name == zonedRollup {
			most = 1
		}
		toDuckDB, toClickHouse = append(toDuckDB, ratio), append(toClickHouse, times[0].Seconds()/times[2].Seconds())
		c.report.check(q.name, fmt.Sprintf("%s, DuckDB %s, ClickHouse %s: %.2f x", millis(times[0]), millis(times[1]), millis(times[2]), ratio), fmt.Sprintf("at most %g x DuckDB's", most), ratio <= most)
	}
	mean := geometricMean(toDuckDB)
	c.report.check("their geometric mean", fmt.Sprintf("%.2f x DuckDB's time, %.2f x ClickHouse's", mean, geometricMean(toClickHouse)), "at most 1.5 x DuckDB's", mean <= 1.5)
	return nil
}
