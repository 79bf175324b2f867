package txn_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/storage/txn/txntest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	table  = lock.Object{ID: 1, Name: "db.t"}
	prefix = string(codec.SpaceID(1).Prefix())
	rows   = store.PrefixSpan([]byte(prefix))
)

func rowKey(name string) []byte { return []byte(prefix + name) }

// begin starts a transaction and a statement in it, which the test may leave open.
func begin(t *testing.T, env *txntest.Env, opts txn.Options) (*txn.Txn, *txn.Statement) {
	tx := env.Begin(opts)
	t.Cleanup(tx.Rollback)
	return tx, statement(t, tx)
}

func statement(t *testing.T, tx *txn.Txn) *txn.Statement {
	s, err := tx.BeginStatement(t.Context(), txn.StatementOptions{})
	require.NoError(t, err)
	t.Cleanup(s.End)
	return s
}

func insert(t *testing.T, s *txn.Statement, name, value string) {
	require.NoError(t, s.LockKey(t.Context(), table, rowKey(name), lock.X, txn.NoWait))
	require.NoError(t, s.WriteRow(txn.RowWrite{Table: 1, NewKey: rowKey(name), After: []byte(value)}))
}

// set commits one write in a transaction of its own. An empty value deletes.
func set(t *testing.T, env *txntest.Env, name, value string) {
	tx, s := begin(t, env, txn.Options{})
	if value == "" {
		require.NoError(t, s.Delete(rowKey(name)))
	} else {
		require.NoError(t, s.Put(rowKey(name), []byte(value)))
	}
	s.End()
	_, err := tx.Commit(t.Context())
	require.NoError(t, err)
}

func valueIn(t *testing.T, view func(context.Context) (*txn.View, error), name string) string {
	v, err := view(t.Context())
	require.NoError(t, err)
	value, _, err := v.Get(t.Context(), rowKey(name))
	require.NoError(t, err)
	return string(value)
}

func TestIsolationLevels(t *testing.T) {
	for level, later := range map[txn.Isolation]string{txn.RepeatableRead: "2", txn.ReadCommitted: "3"} {
		env := txntest.New(t)
		tx, s := begin(t, env, txn.Options{Isolation: level})
		set(t, env, "k", "2") // nothing is pinned before the first read
		require.Equal(t, "2", valueIn(t, s.Latest, "k"))
		set(t, env, "k", "3")
		require.Equal(t, "2", valueIn(t, s.Consistent, "k"))
		s.End()

		s = statement(t, tx)
		require.Equal(t, later, valueIn(t, s.Consistent, "k"))
		require.Equal(t, "3", valueIn(t, s.Latest, "k"))
		insert(t, s, "k", "own")
		require.Equal(t, "own", valueIn(t, s.Consistent, "k"))
	}
}

func TestRefreshKeepsWritesAndOldViews(t *testing.T) {
	env := txntest.New(t)
	_, s := begin(t, env, txn.Options{})
	old, err := s.Latest(t.Context())
	require.NoError(t, err)
	insert(t, s, "own", "1")
	set(t, env, "other", "2")
	s.Refresh()
	require.Equal(t, "21", valueIn(t, s.Latest, "other")+valueIn(t, s.Latest, "own"))
	require.Equal(t, storetest.Model{prefix + "own": "1"}, storetest.Read(t, old, rows))
	require.Empty(t, storetest.Read(t, old.Committed(), rows))
}

func TestRestartUnpinsOnlyItsOwnSnapshot(t *testing.T) {
	env := txntest.New(t)
	tx, s := begin(t, env, txn.Options{})
	require.Empty(t, valueIn(t, s.Consistent, "k"))
	insert(t, s, "own", "1")
	set(t, env, "k", "1")
	s.Restart()
	require.Equal(t, "1", valueIn(t, s.Consistent, "k"))
	require.Empty(t, valueIn(t, s.Latest, "own"))
	require.NotEmpty(t, env.Locks())
	s.End()

	s = statement(t, tx)
	set(t, env, "k", "2")
	s.Restart()
	require.Equal(t, "1", valueIn(t, s.Consistent, "k"))
}

func TestValidateAndCurrent(t *testing.T) {
	env := txntest.New(t)
	for _, name := range []string{"same", "changed", "vanished", "own"} {
		set(t, env, name, "old")
	}
	_, s := begin(t, env, txn.Options{})
	require.Equal(t, "old", valueIn(t, s.Latest, "same"))
	for name, value := range map[string]string{"changed": "new", "appeared": "new", "vanished": "", "own": "new"} {
		set(t, env, name, value)
	}
	insert(t, s, "own", "mine")

	for name, want := range map[string]struct {
		current string
		err     error
	}{
		"same": {"old", nil}, "absent": {"", nil}, "own": {"mine", nil},
		"changed": {"new", txn.ErrRestart}, "appeared": {"new", txn.ErrRestart}, "vanished": {"", txn.ErrRestart},
	} {
		require.Equal(t, want.err, s.Validate(t.Context(), rowKey(name)), name)
		value, found, err := s.Current(t.Context(), rowKey(name))
		require.NoError(t, err)
		require.Equal(t, want.current, string(value), name)
		require.Equal(t, want.current != "", found, name)
	}
}

func TestReadOnly(t *testing.T) {
	env := txntest.New(t)
	tx, s := begin(t, env, txn.Options{ReadOnly: true})
	for _, err := range []error{
		s.Put(rowKey("k"), nil),
		s.Delete(rowKey("k")),
		s.WriteRow(txn.RowWrite{Table: 1, NewKey: rowKey("k")}),
		s.LogTruncate(1),
		s.LockObject(t.Context(), table, lock.IX),
		s.LockKey(t.Context(), table, rowKey("k"), lock.X, txn.Block),
	} {
		require.ErrorIs(t, err, txn.ErrReadOnly)
	}
	require.NoError(t, s.LockKey(t.Context(), table, rowKey("k"), lock.S, txn.Block))
	s.DeleteRangeOnCommit(rows)
	_, err := tx.Commit(t.Context())
	require.ErrorIs(t, err, txn.ErrReadOnly)
	require.Empty(t, env.Locks())
}

func TestSizeLimit(t *testing.T) {
	_, s := begin(t, txntest.New(t), txn.Options{MaxBytes: 100})
	require.NoError(t, s.Put([]byte("k"), make([]byte, 99)))
	tooLarge, ok := errors.AsType[*txn.TooLargeError](s.Delete([]byte("k")))
	require.True(t, ok)
	require.ErrorContains(t, tooLarge, "limit of 100 bytes")
	s.Undo()
	require.NoError(t, s.Put([]byte("k"), make([]byte, 99)))
	require.ErrorContains(t, &txn.TooLargeError{Limit: 512 << 20}, "limit of 512 MiB")
}

func TestRowsNeedFullKeys(t *testing.T) {
	_, s := begin(t, txntest.New(t), txn.Options{})
	require.Error(t, s.WriteRow(txn.RowWrite{Table: 1}))
	require.Error(t, s.WriteRow(txn.RowWrite{Table: 1, NewKey: []byte("short")}))
}

func TestHooksRunAfterTheCommitAndBeforeTheLocksGo(t *testing.T) {
	env := txntest.New(t)
	tx, s := begin(t, env, txn.Options{})
	insert(t, s, "k", "v")
	var got tso.TSO
	s.AfterCommit(func(ts tso.TSO) {
		got = ts
		require.Len(t, storetest.ReadNewest(t, env.Store, rows), 1)
		require.NotEmpty(t, env.Locks())
	})
	inner := statement(t, tx)
	inner.AfterCommit(func(tso.TSO) { t.Error("an undone hook ran") })
	inner.Undo()

	ts, err := tx.Commit(t.Context())
	require.NoError(t, err)
	require.NotZero(t, ts)
	require.Equal(t, ts, got)
	require.Empty(t, env.Locks())
}

func TestOnCommitNamesTheChangedTables(t *testing.T) {
	env := txntest.New(t)
	var signals [][]codec.TableID
	env.Manager = txn.NewManager(txn.Config{
		Store: env.Store, Locks: lock.NewTable(), Timestamps: env.Timestamps, Registry: env.Registry,
		OnCommit: func(tables []codec.TableID, _ tso.TSO) { signals = append(signals, tables) },
	})
	set(t, env, "no row", "v")
	tx, s := begin(t, env, txn.Options{})
	insert(t, s, "a", "v")
	require.NoError(t, s.LogTruncate(7))
	insert(t, s, "b", "v")
	_, err := tx.Commit(t.Context())
	require.NoError(t, err)
	require.Equal(t, [][]codec.TableID{{1, 7}}, signals)
}

func TestEndingInsideAStatement(t *testing.T) {
	env := txntest.New(t)
	tx, s := begin(t, env, txn.Options{})
	view, err := s.Consistent(t.Context())
	require.NoError(t, err)
	insert(t, s, "k", "v")
	_, err = tx.Commit(t.Context())
	require.NoError(t, err)
	<-tx.Done()

	s.Undo()
	require.Len(t, storetest.Read(t, view, rows), 1)
	require.ErrorIs(t, s.Put(rowKey("late"), nil), txn.ErrEnded)
	_, err = tx.Commit(t.Context())
	require.ErrorIs(t, err, txn.ErrEnded)
	require.False(t, tx.Kill())
	require.NoError(t, tx.Err())
}

func TestCancelledContextCommitsNothing(t *testing.T) {
	env := txntest.New(t)
	tx, s := begin(t, env, txn.Options{})
	insert(t, s, "k", "v")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := tx.Commit(ctx)
	require.ErrorIs(t, err, context.Canceled)
	require.Empty(t, storetest.ReadNewest(t, env.Store, rows))
	require.Empty(t, env.List())
}
