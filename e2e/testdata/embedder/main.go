// Command embedder is a user's program: it rolls up readings through the Go API, from a module of its own.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/kill"
)

func main() {
	if err := rollUp(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func rollUp(ctx context.Context) error {
	engine, err := cqsql.Open(ctx, cqsql.Config{DataDir: "data", TimeZone: "Europe/Berlin"})
	if err != nil {
		return err
	}
	defer engine.Close()

	handle := kill.NewHandle()
	defer handle.Cancel()
	if _, err := engine.Exec(handle.Token(ctx), `CREATE DATABASE energy; USE energy;
		CREATE TABLE readings (ts TIMESTAMP PRIMARY KEY, kwh DECIMAL(6,2));
		INSERT INTO readings VALUES ('2024-02-01', 1.5), ('2024-02-29', 2);
		CREATE CQ monthly BEGIN SELECT SUM(kwh) AS kwh INTO monthly_usage FROM readings GROUP BY time(1mo) END;
		REFRESH CQ monthly`); err != nil {
		return err
	}

	db := engine.DB("energy")
	defer db.Close()
	var month, kwh string
	if err := db.QueryRowContext(ctx, "SELECT MONTHNAME(ts), kwh FROM monthly_usage").Scan(&month, &kwh); err != nil {
		return err
	}
	fmt.Println(cqsql.Version(), month, kwh)
	return nil
}
