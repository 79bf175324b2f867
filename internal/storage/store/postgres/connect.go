package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	applicationName  = "cqsql"
	defaultSnapshots = 32
	// A page is mostly read before a cancel request could arrive, so that is sent after a grace.
	cancelGrace, cancelDeadline = 10 * time.Millisecond, 500 * time.Millisecond
)

// applySettings is a statement because a pooler refuses settings at login, and a server those that it is too old to know.
//
// Every statement here has one good plan, through the index, whatever the statistics say. A snapshot lasts as long as its
// client wants. Warnings must arrive, for noteUnreplicated. A synchronous_commit that is stricter than off is kept.
const applySettings = `SELECT set_config(name, value, false) FROM (VALUES
	('default_transaction_isolation', 'read committed'), ('client_min_messages', 'warning'),
	('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'), ('enable_sort', 'off'), ('jit', 'off'),
	('plan_cache_mode', 'force_generic_plan'), ('max_parallel_workers_per_gather', '0'),
	('statement_timeout', '0'), ('lock_timeout', '0'), ('transaction_timeout', '0'),
	('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'),
	('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'))
) AS wanted (name, value) WHERE current_setting(name, true) IS NOT NULL`

func configure(url string, patience time.Duration) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("the store's URL: %w", err)
	}
	if !strings.Contains(url, "pool_max_conns=") {
		config.MaxConns = defaultSnapshots
	}
	config.MaxConnIdleTime, config.HealthCheckPeriod, config.PingTimeout = 20*time.Second, 10*time.Second, patience
	conn := config.ConnConfig
	conn.RuntimeParams["application_name"] = applicationName
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = 2 * patience
	}
	conn.BuildContextWatcherHandler = func(c *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: c, CancelRequestDelay: cancelGrace, DeadlineDelay: cancelDeadline}
	}
	conn.OnNotice = noteUnreplicated
	fromURL := conn.ValidateConnect
	// A standby has stale rows. When this fails, pgx goes on to the URL's next host.
	conn.ValidateConnect = func(ctx context.Context, c *pgconn.PgConn) error {
		err := c.Exec(ctx, applySettings).Close()
		if err == nil {
			err = pgconn.ValidateConnectTargetSessionAttrsPrimary(ctx, c)
		}
		if err == nil && fromURL != nil {
			err = fromURL(ctx, c)
		}
		return err
	}
	return config, nil
}

const unreplicatedMark = "unreplicated"

// noteUnreplicated marks a connection whose commit has stopped waiting for a synchronous standby, as it does when
// anybody cancels it. PostgreSQL then answers success, with only a warning, though a failover would lose the commit.
func noteUnreplicated(conn *pgconn.PgConn, notice *pgconn.Notice) {
	if notice.Routine == "SyncRepWaitForLSN" { // the message may be translated, and has no code of its own
		conn.CustomData()[unreplicatedMark] = true
	}
}

// wasUnreplicated takes the mark off a connection, and reports whether it had one.
func wasUnreplicated(conn *pgconn.PgConn) bool {
	_, marked := conn.CustomData()[unreplicatedMark]
	delete(conn.CustomData(), unreplicatedMark)
	return marked
}
