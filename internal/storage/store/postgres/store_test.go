package postgres_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/postgres"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

func open(t *testing.T, url string) *postgres.Store {
	t.Helper()
	s, err := postgres.Open(t.Context(), url, postgres.Options{FirstKey: []byte("t")})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func put(key string, tso uint64) *store.Batch {
	batch := &store.Batch{TSO: tso}
	batch.Put([]byte(key), []byte("v"))
	return batch
}

func holds(t *testing.T, s store.Store, key string) bool {
	t.Helper()
	_, found, err := store.Get(t.Context(), s, []byte(key))
	require.NoError(t, err)
	return found
}

func TestConformance(t *testing.T) {
	pgtest.Database(t) // keeps the server between the parts
	storetest.Run(t, func(t *testing.T) storetest.Opener {
		url := pgtest.Database(t)
		return func() store.Store { return open(t, url) }
	})
}

func TestNodesThatStartTogetherMakeOneSchema(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			s, err := postgres.Open(t.Context(), url, postgres.Options{})
			if err != nil {
				return err
			}
			return errors.Join(store.CheckFormat(t.Context(), s), s.Close())
		})
	}
	require.NoError(t, group.Wait())

	_, err := pgtest.Connect(t, url).Exec(t.Context(), "UPDATE cqsql.state SET version = 2")
	require.NoError(t, err)
	_, err = postgres.Open(t.Context(), url, postgres.Options{})
	require.ErrorContains(t, err, "the schema cqsql has format version 2")
}

func TestASpoiltCommitIsUnsettledUntilItIsFenced(t *testing.T) {
	t.Parallel()
	for fault, lands := range map[pgtest.Fault]bool{pgtest.DropCommit: false, pgtest.DropAnswer: true, pgtest.CutAtAnswer: true} {
		proxy := pgtest.NewProxy(t, pgtest.Database(t), 0)
		s, spoilt := open(t, proxy.URL), make(chan struct{})
		go func() {
			proxy.Spoil(fault)
			close(spoilt)
		}()
		key, tso, err := "", uint64(0), error(nil)
		for err == nil {
			key, tso = key+"k", tso+1
			err = s.Commit(t.Context(), put(key, tso))
		}
		<-spoilt
		require.False(t, store.Settled(err), "fault %d: %v", fault, err)
		require.NoError(t, s.AdvanceFence(t.Context(), tso), "a backend that is left waiting must not stop the fence")
		require.Equal(t, lands, holds(t, s, key), "fault %d", fault)
	}
}

func TestAKillCancelsTheQueryAndSparesTheSnapshot(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	s, admin := open(t, url), pgtest.Connect(t, url)
	// A policy makes reading one key wait for a lock that the test holds.
	_, err := admin.Exec(t.Context(), `INSERT INTO cqsql.kv VALUES ('slow', 'old');
		CREATE ROLE slowed LOGIN; GRANT USAGE ON SCHEMA cqsql TO slowed; GRANT ALL ON cqsql.kv, cqsql.state TO slowed;
		ALTER TABLE cqsql.kv ENABLE ROW LEVEL SECURITY;
		CREATE POLICY wait ON cqsql.kv USING (pg_advisory_xact_lock_shared(7) IS NOT NULL);
		SELECT pg_advisory_lock(7)`)
	require.NoError(t, err)
	snap, err := open(t, url+"&user=slowed").Snapshot(t.Context())
	require.NoError(t, err)
	defer snap.Close()
	require.NoError(t, s.Commit(t.Context(), put("slow", 1)))

	ctx, cancel := context.WithCancelCause(t.Context())
	killed, answer := errors.New("killed"), make(chan error, 1)
	go func() {
		_, _, err := snap.Get(ctx, []byte("slow"))
		answer <- err
	}()
	waiting := func() (n int) {
		require.NoError(t, admin.QueryRow(t.Context(), "SELECT count(*) FROM pg_locks WHERE objid = 7 AND NOT granted").Scan(&n))
		return n
	}
	for waiting() == 0 {
		require.Empty(t, answer)
	}
	cancel(killed)
	require.ErrorIs(t, <-answer, killed)
	require.Zero(t, waiting())

	_, err = admin.Exec(t.Context(), "SELECT pg_advisory_unlock(7)")
	require.NoError(t, err)
	require.Equal(t, storetest.Model{"slow": "old"}, storetest.Read(t, snap, store.Span{}))
}

func TestSnapshotsAreBoundedAndStarveNobody(t *testing.T) {
	t.Parallel()
	s := open(t, pgtest.Database(t)+"&pool_max_conns=1")
	take := func(ctx context.Context) store.Snapshot {
		snap, err := s.Snapshot(ctx)
		require.NoError(t, err)
		t.Cleanup(func() { snap.Close() })
		return snap
	}
	require.NoError(t, store.Pin(t.Context(), take(t.Context())))
	err := store.Pin(t.Context(), take(t.Context()))
	require.ErrorIs(t, err, store.ErrExhausted)
	require.ErrorContains(t, err, "open transactions (pool_max_conns")
	_, err = s.Snapshot(t.Context())
	require.ErrorIs(t, err, store.ErrExhausted)

	take(store.WithNeed(t.Context(), store.Urgent))
	require.NoError(t, s.Commit(t.Context(), put("k", 1)))
	require.True(t, holds(t, s, "k"))
}

func TestItRecoversWhenPostgreSQLDoes(t *testing.T) {
	t.Parallel()
	server := pgtest.Private(t)
	s := open(t, server.URL("postgres"))
	require.NoError(t, s.Commit(t.Context(), put("k", 1)))
	server.Crash()
	_, err := s.Snapshot(t.Context())
	require.ErrorIs(t, err, store.ErrUnavailable)
	require.ErrorIs(t, s.Commit(t.Context(), put("lost", 2)), store.ErrUnavailable)
	require.NoError(t, server.Start(t.Context()))
	require.Equal(t, storetest.Model{"k": "v"}, storetest.ReadNewest(t, s, store.Span{}))
	require.NoError(t, s.Commit(t.Context(), put("k", 3)))
}

func TestTheLongestKey(t *testing.T) {
	t.Parallel()
	s, key := open(t, pgtest.Database(t)), make([]byte, 2691)
	_, _ = rand.NewChaCha8([32]byte{}).Read(key) // so that it does not compress
	require.NoError(t, s.Commit(t.Context(), put(string(key[1:]), 1)))
	err := s.Commit(t.Context(), put(string(key), 1))
	require.ErrorIs(t, err, store.ErrKeyTooLong)
	require.True(t, store.Settled(err))
}
