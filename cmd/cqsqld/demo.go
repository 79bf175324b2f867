package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
)

type demoCommand struct{ serverFlags }

const demoZone = "America/New_York"

var demoMeters = []string{"bakery", "library", "workshop"}

func (c *demoCommand) Run(ctx context.Context) (err error) {
	ctx, stop := alsoEndedByHangup(ctx)
	defer stop()
	dir, err := os.MkdirTemp("", "cqsql-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	config := c.config(dir)
	if config.TimeZone == "" {
		config.TimeZone = demoZone
	}
	return c.serve(ctx, config, func(r *running) error {
		db := r.DB("demo")
		defer db.Close()
		if err := setUpDemo(ctx, r, db); err != nil {
			return fmt.Errorf("set up the demo: %w", err)
		}
		return feedDemo(ctx, db)
	})
}

const (
	demoMonthly = `CREATE CONTINUOUS QUERY monthly RESAMPLE EVERY 1mo
BEGIN
  SELECT meter, SUM(kwh) AS kwh, COUNT(*) AS readings INTO monthly_usage
  FROM readings GROUP BY time(1mo), meter
END`
	demoEverySecond = `CREATE CONTINUOUS QUERY every_second RESAMPLE EVERY 1s
BEGIN
  SELECT AVG(watts) AS watts, COUNT(*) AS samples INTO power_1s FROM power GROUP BY time(1s)
END`
	demoReport = `SELECT DATE_FORMAT(ts, '%Y-%m') AS month, meter, kwh, readings FROM monthly_usage ORDER BY ts, meter`
	demoTips   = `
Each month is a true calendar month: see its hourly readings change with the clocks.
A second query, every_second, is averaging live samples. Connect, and try:

  %s demo

  SELECT * FROM power_1s ORDER BY ts DESC LIMIT 5;
  EXPLAIN CQ monthly LIMIT 3;
  SELECT NAME, STATE, NEXT_EXECUTION_TIME FROM sys.CONTINUOUS_QUERIES;
  SUBMIT JOB UPDATE readings SET kwh = kwh + SLEEP(1);
  SELECT QUERY_ID, ORIGINAL_SQL, JOB_ID FROM sys.SQL_QUERIES;
  KILL COMPUTE '<the JOB_ID>';

Press Ctrl-C to stop. The demo's data is then deleted.
`
)

func setUpDemo(ctx context.Context, r *running, db *sql.DB) error {
	admin := r.DB("")
	defer admin.Close()
	if _, err := admin.ExecContext(ctx, "CREATE DATABASE demo"); err != nil {
		return err
	}
	for _, statement := range []string{
		"CREATE TABLE readings (ts TIMESTAMP, meter VARCHAR(20), kwh DECIMAL(8,3), PRIMARY KEY (ts, meter))",
		"CREATE TABLE power (ts TIMESTAMP(6), watts INT, KEY (ts))",
		demoReadings(time.Now()), demoMonthly, "WAIT FOR CQ monthly", demoEverySecond,
	} {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	fmt.Printf("\nA year of hourly readings is in demo.readings, rolled up by:\n\n%s;\n\n", demoMonthly)
	if err := printRows(ctx, db, demoReport); err != nil {
		return err
	}
	fmt.Printf(demoTips, r.mysqlCommand())
	return nil
}

// demoReadings returns an INSERT of made-up hourly readings, from the start of this month a year ago.
func demoReadings(now time.Time) string {
	zone, _ := calendar.LoadZone(demoZone) // the zones are built in
	year, month, _ := now.In(zone).Date()
	var rows []string
	for t := time.Date(year-1, month, 1, 0, 0, 0, 0, zone); t.Before(now); t = t.Add(time.Hour) {
		winter, daytime := math.Cos(2*math.Pi*float64(t.YearDay())/365), math.Sin(math.Pi*float64(t.Hour())/24)
		for i, meter := range demoMeters {
			rows = append(rows, fmt.Sprintf("('%s', '%s', %.3f)", t.Format(time.RFC3339), meter, float64(i+1)*(1+0.4*winter+daytime)))
		}
	}
	return "INSERT INTO readings VALUES " + strings.Join(rows, ", ")
}

// feedDemo inserts live samples until ctx ends.
func feedDemo(ctx context.Context, db *sql.DB) error {
	for tick := time.Tick(100 * time.Millisecond); ; <-tick {
		if _, err := db.ExecContext(ctx, "INSERT INTO power VALUES (NOW(6), 900 + 200 * RAND())"); err != nil {
			if ctx.Err() == nil {
				fmt.Println("The live samples have stopped:", err)
			}
			return nil
		}
	}
}

func printRows(ctx context.Context, db *sql.DB, query string) error {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(out, "month\tmeter\tkwh\treadings\t")
	for rows.Next() {
		var month, meter, kwh, readings string
		if err := rows.Scan(&month, &meter, &kwh, &readings); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\t\n", month, meter, kwh, readings)
	}
	return errors.Join(rows.Err(), out.Flush())
}
