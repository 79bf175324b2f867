package tso_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a service on a faulty store, with a clock that only the test moves.
type rig struct {
	*tso.Service
	t      *testing.T
	store  *storetest.Faulty
	millis atomic.Int64
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, store: storetest.NewFaulty(storetest.InMemory(t))}
	r.millis.Store(time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
	r.start()
	return r
}

// start opens a new service. Without a Close before it, that is what follows a crash.
func (r *rig) start() {
	s, err := tso.Open(r.t.Context(), tso.Config{Store: r.store, Now: r.now, Log: zerolog.Nop()})
	require.NoError(r.t, err)
	r.t.Cleanup(func() { require.NoError(r.t, s.Close()) })
	r.Service = s
}

func (r *rig) now() time.Time       { return time.UnixMilli(r.millis.Load()) }
func (r *rig) move(d time.Duration) { r.millis.Add(d.Milliseconds()) }

func (r *rig) commit() tso.TSO {
	ts, err := r.Commit(r.t.Context(), newProposal())
	require.NoError(r.t, err)
	return ts
}

func (r *rig) landed() storetest.Model {
	return storetest.ReadNewest(r.t, r.store, store.PrefixSpan([]byte("w")))
}

// proposal writes its witness, and remembers the timestamps that it was given.
type proposal struct {
	tried   []tso.TSO
	settled chan tso.TSO
}

func newProposal() *proposal { return &proposal{settled: make(chan tso.TSO, 1)} }

func witness(ts tso.TSO) string { return fmt.Sprint("w", ts) }

func (p *proposal) Owner() kill.ID            { return kill.ID{} }
func (p *proposal) Witness(ts tso.TSO) []byte { return []byte(witness(ts)) }
func (p *proposal) Settled(ts tso.TSO)        { p.settled <- ts }

func (p *proposal) Batch(ts tso.TSO) *store.Batch {
	p.tried = append(p.tried, ts)
	var batch store.Batch
	batch.Put(p.Witness(ts), nil)
	return &batch
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func TestLayout(t *testing.T) {
	at := time.UnixMilli(1_700_000_000_123).UTC()
	require.EqualValues(t, 445644800032243712, tso.FromTime(at.Add(999*time.Microsecond)))
	require.Equal(t, at, (tso.FromTime(at) + 1<<18 - 1).Time())
	require.Zero(t, tso.FromTime(time.Time{}))
}

func TestWatermarkFollowsTheClockAndNeverFalls(t *testing.T) {
	r := newRig(t)
	require.Equal(t, tso.FromTime(r.now()), r.Watermark())
	r.move(500 * time.Millisecond)
	high := r.Watermark()
	require.Equal(t, tso.FromTime(r.now()), high)

	r.move(-time.Hour)
	require.Equal(t, high, r.Watermark())
	first := r.commit()
	require.GreaterOrEqual(t, first, high)
	require.Greater(t, r.commit(), first)
}

func TestEverythingStaysBelowTheStoredCeiling(t *testing.T) {
	r := newRig(t)
	for range 5 {
		r.move(time.Hour)
		watermark := r.Watermark()
		ceiling, err := store.ReadNumber(t.Context(), r.store, []byte("mceiling"))
		require.NoError(t, err)
		require.Less(t, watermark, tso.TSO(ceiling))

		ts := r.commit()
		require.Equal(t, tso.FromTime(r.now()), ts)
		ceiling, err = store.ReadNumber(t.Context(), r.store, []byte("mceiling"))
		require.NoError(t, err)
		require.Less(t, ts, tso.TSO(ceiling))
	}
}

func TestTimestampsRiseAcrossRestarts(t *testing.T) {
	r := newRig(t)
	last := r.commit()
	require.NoError(t, r.Close())
	r.start()
	require.Equal(t, r.now().UTC(), r.commit().Time(), "a clean stop leaves no lead")

	for range 10 {
		r.start()
		ts := r.commit()
		require.Greater(t, ts, last)
		last = ts
	}
	require.WithinDuration(t, r.now(), last.Time(), 3*time.Second, "the leads of crashes do not add up")

	r.move(-time.Hour)
	r.start()
	require.Greater(t, r.commit(), last)
}

func TestWatermarkWaitsForACommitInFlight(t *testing.T) {
	r := newRig(t)
	arrived, release := r.store.Hold()
	slow, answer := newProposal(), make(chan error)
	go func() {
		_, err := r.Commit(t.Context(), slow)
		answer <- err
	}()
	<-arrived
	r.move(time.Second)
	later := r.commit()
	require.Equal(t, slow.tried[0], r.Watermark())
	require.ErrorIs(t, r.WaitPast(cancelled(), later), context.Canceled)

	go release()
	require.NoError(t, r.WaitPast(t.Context(), later))
	require.Len(t, r.landed(), 2)
	require.NoError(t, <-answer)
}

func TestWaitPastWaitsForTheClock(t *testing.T) {
	r := newRig(t)
	fresh, err := r.Fresh(t.Context())
	require.NoError(t, err)
	require.NoError(t, r.WaitPast(cancelled(), fresh+100), "this millisecond has come")
	require.Greater(t, r.commit(), fresh+100)

	future := tso.FromTime(r.now().Add(time.Minute))
	require.ErrorIs(t, r.WaitPast(cancelled(), future), context.Canceled)
	go r.move(time.Minute)
	require.NoError(t, r.WaitPast(t.Context(), future))
	require.Greater(t, r.Watermark(), future)

	require.NoError(t, r.Close())
	require.ErrorIs(t, r.WaitPast(t.Context(), 2*future), tso.ErrClosed)
	_, err = r.Fresh(t.Context())
	require.ErrorIs(t, err, tso.ErrClosed)
}

// slowStore takes longer over each commit than the ceiling usually leads the clock by.
type slowStore struct{ store.Store }

func (s slowStore) Commit(ctx context.Context, batch *store.Batch) error {
	time.Sleep(3 * time.Second)
	return s.Store.Commit(ctx, batch)
}

func TestASlowStoreStillGivesTimestamps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, err := tso.Open(t.Context(), tso.Config{Store: slowStore{storetest.InMemory(t)}})
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for range 3 {
			_, err := s.Fresh(ctx)
			require.NoError(t, err)
		}
		require.NoError(t, s.Close())
	})
}
