package exec_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/variable"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/storage/txn/txntest"
)

type unobserved struct{}

func (unobserved) StatementEnded(string, time.Duration, sqlerr.Code, bool) {}
func (unobserved) Killed(string)                                           {}

// newSession returns root's, on an engine with nothing around it, in a database that has a table t (n).
func newSession(t *testing.T) (*exec.Engine, *exec.Session) {
	t.Helper()
	const room = 64 << 20
	env := txntest.New(t)
	group := nodes.New(env.Registry.Node(), nil)
	e, err := exec.New(exec.Config{
		Catalog: catalog.New(chunk.New(env.Store, chunk.Options{}), group, store.NewCounters(env.Store), nil), Txns: env.Manager, Registry: env.Registry, Timestamps: env.Timestamps,
		Nodes: group, Observer: unobserved{}, TimeZone: time.UTC, LongQueryTime: time.Hour,
		Limits: variable.Limits{Memory: 4 * room, QueryMemory: room, Temp: room, TransactionSize: room, Packet: room, NestingDepth: 100, Connections: 1, WindowBuckets: 1},
	})
	require.NoError(t, err)
	require.NoError(t, e.CreateRoot(t.Context(), ""))
	s, err := e.NewSession(exec.Login{Account: account.Root})
	require.NoError(t, err)
	t.Cleanup(s.Close)
	require.NoError(t, s.RunScript(t.Context(), "CREATE DATABASE d; USE d; CREATE TABLE t (n INT PRIMARY KEY)", &exec.Collector{}))
	return e, s
}

func rowsOfT(t *testing.T, s *exec.Session) []sql.Row {
	t.Helper()
	result := &exec.Collector{}
	require.NoError(t, s.Run(t.Context(), "SELECT n FROM t ORDER BY n", result))
	return result.Rows
}

func TestAStatementThatFailsLeavesNothingAndKeepsItsCause(t *testing.T) {
	own := errors.New("our own")
	for name, end := range map[string]func(cancel func()) (returned, want error){
		"an error": func(func()) (error, error) { return own, own },
		"a cancel": func(cancel func()) (error, error) { cancel(); return context.Canceled, context.Canceled },
	} {
		t.Run(name, func(t *testing.T) {
			e, s := newSession(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var want error
			err := s.Do(ctx, name, func(st *exec.Statement) (err error) {
				_, err = st.Query("INSERT INTO t VALUES (1)")
				require.NoError(t, err)
				err, want = end(cancel)
				return err
			})
			require.ErrorIs(t, err, want)
			require.Empty(t, rowsOfT(t, s))
			require.Zero(t, e.MemoryHeld())
		})
	}
}

func TestAStatementThatRunsAgainWritesOnce(t *testing.T) {
	_, s := newSession(t)
	attempts := 0
	require.NoError(t, s.Do(t.Context(), "twice", func(st *exec.Statement) error {
		_, err := st.Query("INSERT INTO t SELECT COUNT(*) FROM t")
		if attempts++; attempts == 1 && err == nil {
			return txn.ErrRestart
		}
		return err
	}))
	require.Equal(t, 2, attempts)
	require.Equal(t, []sql.Row{{int32(0)}}, rowsOfT(t, s))
}

func TestAFailedStatementSparesItsTransaction(t *testing.T) {
	_, s := newSession(t)
	err := s.RunScript(t.Context(), "BEGIN; INSERT INTO t VALUES (1); INSERT INTO t VALUES (2), (1); INSERT INTO t VALUES (3)", &exec.Collector{})
	require.True(t, sqlerr.Is(err, sqlerr.DuplicateKey), "%v", err)
	require.NoError(t, s.Exec(t.Context(), "COMMIT"))
	require.Equal(t, []sql.Row{{int32(1)}}, rowsOfT(t, s))
}

func TestAPanicIsOnlyThatStatementsError(t *testing.T) {
	_, s := newSession(t)
	err := s.Do(t.Context(), "panic", func(*exec.Statement) error { panic("on purpose") })
	require.True(t, sqlerr.Is(err, sqlerr.Internal), "%v", err)
	require.NoError(t, s.Exec(t.Context(), "INSERT INTO t VALUES (1)"))
}
