package sqltest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/peer"
)

// Patience is how long a test waits for what should happen at once.
const Patience = time.Minute

// Client is one connection. Its methods that return no error fail the test.
type Client struct {
	*sql.Conn
	t  testing.TB
	db *sql.DB
}

// Dial connects, until the test ends.
func Dial(t testing.TB, address, user, password, database string) *Client {
	t.Helper()
	return Use(t, peer.Connect(address, user, password, database))
}

// Use takes one connection of a pool, and closes both when the test ends.
func Use(t testing.TB, db *sql.DB) *Client {
	t.Helper()
	conn, err := db.Conn(t.Context())
	require.NoError(t, err)
	c := &Client{Conn: conn, t: t, db: db}
	t.Cleanup(c.Hangup)
	return c
}

// Hangup closes the connection.
func (c *Client) Hangup() {
	c.Close()
	c.db.Close()
}

// Exec runs statements, and returns how many rows the last has changed.
func (c *Client) Exec(text string, args ...any) int64 {
	c.t.Helper()
	result, err := c.ExecContext(c.t.Context(), text, args...)
	require.NoError(c.t, err, "%.500s", text)
	affected, err := result.RowsAffected()
	require.NoError(c.t, err)
	return affected
}

// Try runs statements, and returns all their rows, each with its values joined by " | ".
func (c *Client) Try(text string, args ...any) ([]string, error) {
	return Lines(c.t.Context(), c.Conn, text, args...)
}

// Rows is Try for statements that must succeed.
func (c *Client) Rows(text string, args ...any) []string {
	c.t.Helper()
	lines, err := c.Try(text, args...)
	require.NoError(c.t, err, "%.500s", text)
	return lines
}

// Row is Rows for a query with one row.
func (c *Client) Row(text string, args ...any) string {
	c.t.Helper()
	lines := c.Rows(text, args...)
	require.Len(c.t, lines, 1, "%.500s", text)
	return lines[0]
}

// Fails runs statements that must fail with that number, and returns the message.
func (c *Client) Fails(number int, text string, args ...any) string {
	c.t.Helper()
	_, err := c.Try(text, args...)
	require.Equal(c.t, number, Number(err), "%.500s: %v", text, err)
	return err.Error()
}

// Go runs statements in the background. The channel gets their error.
func (c *Client) Go(text string, args ...any) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := c.Try(text, args...)
		done <- err
	}()
	return done
}

// Await repeats a query until it has a row, and returns the first.
func (c *Client) Await(text string, args ...any) string {
	c.t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(5 * time.Millisecond) {
		if lines := c.Rows(text, args...); len(lines) > 0 {
			return lines[0]
		}
		require.True(c.t, time.Now().Before(deadline), "still no row: %s", text)
	}
}

// Querier is a pool, a connection or a transaction.
type Querier interface {
	QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error)
}

// Lines is Client.Try for any Querier.
func Lines(ctx context.Context, q Querier, text string, args ...any) (lines []string, err error) {
	rows, err := q.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for more := true; more; more = rows.NextResultSet() {
		for rows.Next() {
			line, err := format(rows)
			if err != nil {
				return nil, err
			}
			lines = append(lines, line)
		}
	}
	return lines, rows.Err()
}

func format(rows *sql.Rows) (string, error) {
	columns, err := rows.Columns()
	if err != nil {
		return "", err
	}
	values, texts := make([]any, len(columns)), make([]string, len(columns))
	for i := range values {
		values[i] = (*cell)(&texts[i])
	}
	err = rows.Scan(values...)
	return strings.Join(texts, " | "), err
}

// cell is a value as text. The driver has parsed floats, which are written as MySQL does in their usual range.
type cell string

func (c *cell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		*c = "NULL"
	case []byte:
		*c = cell(v)
	case float64:
		*c = cell(strconv.FormatFloat(v, floatStyle(v), -1, 64))
	case float32:
		*c = cell(strconv.FormatFloat(float64(v), floatStyle(float64(v)), -1, 32))
	case time.Time:
		*c = cell(v.Format(time.RFC3339Nano))
	default:
		*c = cell(fmt.Sprint(v))
	}
	return nil
}

func floatStyle(x float64) byte {
	if x != 0 && (math.Abs(x) >= 1e15 || math.Abs(x) < 1e-15) {
		return 'g'
	}
	return 'f'
}

// Number returns the number of an error from the server, or 0.
func Number(err error) int {
	if numbered, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return int(numbered.Number)
	}
	return cqsql.ErrorNumber(err)
}
