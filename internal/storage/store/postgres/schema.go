package postgres

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cqsql/cqsql/internal/storage/store"
)

const (
	schemaVersion = 1
	oldestServer  = 15_00_00
)

//go:embed schema.sql
var schema string

// createSchema makes the tables and functions, unless another node has.
func createSchema(ctx context.Context, config *pgxpool.Config) error {
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx) //nolint:errcheck // all is committed by then
	var server, version int
	var exists bool
	if err := conn.QueryRow(ctx, "SELECT current_setting('server_version_num')::int").Scan(&server); err != nil {
		return err
	}
	if server < oldestServer {
		return fmt.Errorf("the server has version %d, and 15 or later is needed", server/1_00_00)
	}
	// IF NOT EXISTS does not arbitrate between sessions. The lock goes with the connection.
	if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock(1668379505, 0)"); err != nil {
		return err
	}
	const made = "SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'cqsql' AND tablename = 'state')"
	if err := conn.QueryRow(ctx, made).Scan(&exists); err != nil {
		return err
	}
	if !exists {
		_, err := conn.Exec(ctx, schema)
		return err
	}
	if err := conn.QueryRow(ctx, "SELECT version FROM cqsql.state").Scan(&version); err != nil {
		return err
	}
	if version > schemaVersion {
		return &store.FormatError{What: "the schema cqsql", Found: uint64(version), Known: schemaVersion}
	}
	return nil
}
