package main

import (
	"context"
	"errors"
	"os"

	"github.com/jackc/pgx/v5"

	"github.com/cqsql/cqsql/e2e/harness/peer"
)

const monthlyInPostgres = `SELECT to_char(month, 'YYYYMM'), series, total, n, peak FROM (
	SELECT date_trunc('month', ts) AS month, series, SUM(v) AS total, COUNT(*) AS n, MAX(v) AS peak FROM readings GROUP BY 1, 2) AS m ORDER BY 1, 2`

// loadPostgres starts PostgreSQL, in New York's zone, and gives it the readings, once.
func (b *bench) loadPostgres(ctx context.Context) (err error) {
	if b.postgres != nil {
		return nil
	}
	if b.postgres, err = peer.StartPostgres(ctx, "shared_buffers=1GB", "timezone=America/New_York"); err != nil {
		return err
	}
	b.direct = server{DB: b.postgres.Connect("postgres")}
	path, err := b.readingsFile()
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	conn, err := pgx.Connect(ctx, b.postgres.URL("postgres")+"&timezone=UTC")
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := b.direct.run(ctx, "CREATE TABLE readings (ts timestamptz, series int, v float8, PRIMARY KEY (ts, series))"); err != nil {
		return err
	}
	b.copyTime, err = timed(func() error {
		_, err := conn.PgConn().CopyFrom(ctx, file, "COPY readings FROM STDIN")
		return err
	})
	b.report.note("PostgreSQL %s copied %d readings in %.1f s", conn.PgConn().ParameterStatus("server_version"), b.Rows, b.copyTime.Seconds())
	return errors.Join(err, b.direct.run(ctx, "VACUUM ANALYZE readings"))
}
