package postgres_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/postgres"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

func TestACommitThatTheStandbyLacksIsUnsettled(t *testing.T) {
	t.Parallel()
	primary := pgtest.Private(t)
	standby, admin := pgtest.Standby(t, primary), pgtest.Connect(t, primary.URL("postgres"))
	_, err := admin.Exec(t.Context(), "ALTER ROLE cqsql SET client_min_messages = error")
	require.NoError(t, err)
	s := open(t, primary.URL("postgres"))
	require.NoError(t, s.Commit(t.Context(), put("kept", 1)))
	standby.Crash()

	require.False(t, store.Settled(s.Commit(t.Context(), put("timed out", 2))))
	require.ErrorContains(t, s.AdvanceFence(t.Context(), 2), "synchronous standby")
	answer := make(chan error, 1)
	go func() { answer <- s.Commit(t.Context(), put("cancelled by another", 3)) }()
	pgtest.Await(t, admin, "SELECT FROM pg_stat_activity WHERE CASE WHEN wait_event = 'SyncRep' THEN pg_cancel_backend(pid) END")
	err = <-answer
	require.ErrorContains(t, err, "synchronous standby")
	require.False(t, store.Settled(err))

	require.NoError(t, standby.Start(t.Context()))
	require.Eventually(t, func() bool { return s.AdvanceFence(t.Context(), 3) == nil }, time.Minute, time.Millisecond)
	primary.Crash()
	pgtest.Promote(t, standby)
	require.Len(t, storetest.ReadNewest(t, open(t, standby.URL("postgres")), store.Span{}), 3, "the fence vouches for all before it")
}

func TestOnlyThePrimaryOfAURLIsUsed(t *testing.T) {
	t.Parallel()
	primary := pgtest.Private(t)
	standby := pgtest.Standby(t, primary)
	_, err := postgres.Open(t.Context(), standby.URL("postgres"), postgres.Options{})
	require.ErrorContains(t, err, "standby")
	both := func(first, second string) store.Store {
		return open(t, "postgres://cqsql@"+first+","+second+"/postgres?sslmode=disable")
	}
	stores := []store.Store{both(primary.Address, standby.Address), both(standby.Address, primary.Address)}
	require.NoError(t, stores[0].Commit(t.Context(), put("k", 1)))
	primary.Crash()
	for _, s := range stores {
		_, err := s.Snapshot(t.Context())
		require.ErrorIs(t, err, store.ErrUnavailable)
		_, _, err = store.Get(t.Context(), s, []byte("k"))
		require.ErrorIs(t, err, store.ErrUnavailable)
	}
	pgtest.Promote(t, standby)
	for _, s := range stores {
		require.True(t, holds(t, s, "k"))
		require.NoError(t, s.AdvanceFence(t.Context(), 2))
	}
}

func TestItWorksThroughAPoolerInSessionMode(t *testing.T) {
	t.Parallel()
	server := pgtest.Private(t)
	url, admin := pgtest.Pooled(t, server, "postgres"), pgtest.Connect(t, server.URL("postgres"))
	s := open(t, url)
	require.NoError(t, s.Commit(t.Context(), put("k", 1)))
	require.NoError(t, s.Close())

	s = open(t, url) // on backends that have been used
	snap, err := s.Snapshot(t.Context())
	require.NoError(t, err)
	defer snap.Close()
	require.NoError(t, s.AdvanceFence(t.Context(), 2))
	require.ErrorIs(t, s.Commit(t.Context(), put("fenced", 2)), store.ErrFenced)
	require.NoError(t, s.Commit(t.Context(), put("later", 3)))
	require.Equal(t, storetest.Model{"k": "v"}, storetest.Read(t, snap, store.Span{}))
	pgtest.Await(t, admin, "SELECT FROM pg_stat_activity WHERE application_name = 'cqsql' AND state = 'idle in transaction'")
}

func TestASnapshotOutlastsTheDatabasesTimeouts(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	admin := pgtest.Connect(t, url)
	_, err := admin.Exec(t.Context(), `DO $$ DECLARE setting text; BEGIN
		FOR setting IN SELECT name FROM pg_settings WHERE name IN ('transaction_timeout', 'idle_in_transaction_session_timeout') LOOP
			EXECUTE format('ALTER DATABASE %I SET %I = 1000', current_database(), setting);
		END LOOP; END $$`)
	require.NoError(t, err)
	snap, err := open(t, url).Snapshot(t.Context())
	require.NoError(t, err)
	defer snap.Close()
	other := pgtest.Connect(t, url)
	_, err = other.Exec(t.Context(), "BEGIN")
	require.NoError(t, err)
	pgtest.Await(t, admin, fmt.Sprintf("SELECT WHERE NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = %d)", other.PgConn().PID()))
	require.Empty(t, storetest.Read(t, snap, store.Span{}))
}

func TestLongValuesAfterShortOnesFitInPages(t *testing.T) {
	t.Parallel()
	const short, long, length = 1360, 3700, 300_000 // the fifth page would pass an array's 1 GB
	url := pgtest.Database(t)
	s := open(t, url)
	_, err := pgtest.Connect(t, url).Exec(t.Context(), fmt.Sprintf(`CREATE TABLE filler AS SELECT repeat('x', %d)::bytea AS v;
		INSERT INTO cqsql.kv SELECT int4send(i), CASE WHEN i BETWEEN %d AND %[2]d + %[3]d - 1 THEN v ELSE '' END FROM generate_series(0, 2 * %[2]d + %[3]d - 1) AS i, filler`,
		length, short, long))
	require.NoError(t, err)
	for _, direction := range []store.Direction{store.Forward, store.Backward} {
		it := s.Peek().Scan(t.Context(), store.Span{}, direction)
		for i := range short + 100 {
			require.True(t, it.Next(), "%d: %v", i, it.Err())
			require.Equal(t, i >= short, len(it.Value()) == length, i)
		}
		require.NoError(t, it.Close())
	}
}

func TestAScanMissesNoValueOfAnyLength(t *testing.T) {
	t.Parallel()
	s, want, batch := open(t, pgtest.Database(t)), storetest.Model{}, &store.Batch{}
	for i := range 3000 {
		key, value := fmt.Sprintf("%04d", i), strings.Repeat("x", map[int]int{0: 9 << 20, 7: 600_000, 1500: 20_000, 1501: 3 << 20, 2999: 1 << 20}[i])
		want[key] = value
		batch.Put([]byte(key), []byte(value))
	}
	require.NoError(t, s.Commit(t.Context(), batch))
	for _, direction := range []store.Direction{store.Forward, store.Backward} {
		it, seen := s.Peek().Scan(t.Context(), store.Span{}, direction), 0
		for ; it.Next(); seen++ {
			key := fmt.Sprintf("%04d", map[store.Direction]int{store.Forward: seen, store.Backward: len(want) - 1 - seen}[direction])
			require.True(t, string(it.Key()) == key && bytes.Equal(it.Value(), []byte(want[key])), key)
		}
		require.NoError(t, it.Err())
		require.Len(t, want, seen)
	}
}

func TestADamagedPageIsCorruption(t *testing.T) {
	t.Parallel()
	server := pgtest.Private(t)
	s, admin := open(t, server.URL("postgres")), pgtest.Connect(t, server.URL("postgres"))
	require.NoError(t, s.Commit(t.Context(), put("k", 1)))
	var file string
	require.NoError(t, admin.QueryRow(t.Context(), "SELECT current_setting('data_directory') || '/' || pg_relation_filepath('cqsql.kv')").Scan(&file))
	_, err := admin.Exec(t.Context(), "CHECKPOINT")
	require.NoError(t, err)
	server.Crash()
	require.NoError(t, os.WriteFile(file, bytes.Repeat([]byte{0xff}, 8192), 0o600))
	require.NoError(t, server.Start(t.Context()))
	_, _, err = store.Get(t.Context(), s, []byte("k"))
	require.ErrorIs(t, err, codec.ErrCorrupt)
}
