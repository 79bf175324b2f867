package cqsql_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/kill"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// openScratch opens an engine on a folder that done deletes.
func openScratch(ctx context.Context) (engine *cqsql.Engine, done func()) {
	dir := must(os.MkdirTemp("", "cqsql-example-"))
	engine = must(cqsql.Open(ctx, cqsql.Config{DataDir: dir, TimeZone: "Europe/Berlin"}))
	return engine, func() {
		engine.Close()
		os.RemoveAll(dir)
	}
}

func Example() {
	ctx := context.Background()
	engine, done := openScratch(ctx)
	defer done()
	must(engine.Exec(ctx, `CREATE DATABASE energy; USE energy;
		CREATE TABLE readings (ts TIMESTAMP PRIMARY KEY, kwh DECIMAL(6,2));
		CREATE CQ monthly BEGIN SELECT SUM(kwh) AS kwh INTO monthly_usage FROM readings GROUP BY time(1mo) END`))

	db := engine.DB("energy")
	defer db.Close()
	// In Berlin, this is already April.
	must(db.ExecContext(ctx, "INSERT INTO readings VALUES (?, ?)", time.Date(2024, 3, 31, 22, 30, 0, 0, time.UTC), 1.5))
	must(db.ExecContext(ctx, "REFRESH CQ monthly"))

	var month time.Time
	var kwh string
	if err := db.QueryRowContext(ctx, "SELECT ts, kwh FROM monthly_usage").Scan(&month, &kwh); err != nil {
		log.Print(err)
	}
	fmt.Println(month, kwh)
	// Output: 2024-04-01 00:00:00 +0200 CEST 1.50
}

func ExampleEngine_Submit() {
	ctx := context.Background()
	engine, done := openScratch(ctx)
	defer done()

	job := must(engine.Submit(ctx, "set up", func(ctx context.Context) error {
		cqsql.SetProgress(ctx, 0.5)
		_, err := engine.Exec(ctx, "DROP DATABASE missing")
		return err
	}))
	fmt.Println(cqsql.ErrorNumber(job.Wait(ctx)))
	// Output: 1008
}

func Example_cancelHandle() {
	ctx := context.Background()
	engine, done := openScratch(ctx)
	defer done()

	handle := kill.NewHandle()
	job := must(engine.Submit(handle.Token(ctx), "nap", func(ctx context.Context) error {
		_, err := engine.Exec(ctx, "SELECT SLEEP(3600)")
		return err
	}))
	handle.Cancel() // returns once the job and its statement have ended

	fmt.Println(job.Wait(ctx))
	_, err := engine.Exec(handle.Token(ctx), "SELECT 1")
	fmt.Println(err != nil)
	// Output:
	// the job was killed
	// true
}
