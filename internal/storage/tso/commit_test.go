package tso_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

func TestEveryAnswerOfTheStore(t *testing.T) {
	type faults = []storetest.Fault
	for name, c := range map[string]struct {
		faults  faults
		tries   int
		wantErr error
		late    []error // the store's answers to what reaches it afterwards
	}{
		"committed":              {tries: 1},
		"refused":                {faults: faults{storetest.Refuse}, tries: 1, wantErr: storetest.ErrRefused},
		"fenced twice":           {faults: faults{storetest.FenceFirst, storetest.FenceFirst}, tries: 3},
		"fenced without end":     {faults: slices.Repeat(faults{storetest.FenceFirst}, 100), tries: 64, wantErr: store.ErrFenced},
		"timed out but landed":   {faults: faults{storetest.LoseAnswer}, tries: 1},
		"timed out, comes later": {faults: faults{storetest.Delay}, tries: 1, wantErr: storetest.ErrTimeout, late: []error{store.ErrFenced}},
	} {
		t.Run(name, func(t *testing.T) {
			r, p := newRig(t), newProposal()
			r.store.Inject(c.faults...)
			ts, err := r.Commit(t.Context(), p)
			require.ErrorIs(t, err, c.wantErr)
			require.True(t, store.Settled(err))
			require.Len(t, p.tried, c.tries)
			last := p.tried[c.tries-1]
			require.Greater(t, r.Watermark(), last)

			want := storetest.Model{}
			if err == nil {
				require.Equal(t, last, ts)
				want[witness(ts)] = ""
			}
			require.Equal(t, c.late, r.store.Deliver(t.Context()))
			require.Equal(t, want, r.landed())
			require.Empty(t, p.settled)
		})
	}
}

func TestFailedFenceDeactivatesUntilCalibration(t *testing.T) {
	for name, landsInTime := range map[string]bool{"lands before the calibration": true, "comes after it": false} {
		t.Run(name, func(t *testing.T) {
			r, p := newRig(t), newProposal()
			before := r.commit()
			r.store.Inject(storetest.Delay)
			r.store.SetFenceDown(true)
			_, err := r.Commit(t.Context(), p)
			require.ErrorIs(t, err, tso.ErrUnknownOutcome)
			require.ErrorIs(t, err, storetest.ErrFenceDown)

			r.move(time.Second)
			_, err = r.Commit(t.Context(), newProposal())
			require.ErrorIs(t, err, tso.ErrInactive)
			require.LessOrEqual(t, r.Watermark(), p.tried[0])
			require.ErrorIs(t, r.WaitPast(cancelled(), before), context.Canceled)
			require.Empty(t, p.settled)

			var want tso.TSO
			if landsInTime {
				require.Equal(t, []error{nil}, r.store.Deliver(t.Context()))
				want = p.tried[0]
			}
			r.store.SetFenceDown(false)
			require.Equal(t, want, <-p.settled)
			require.NoError(t, r.WaitPast(t.Context(), p.tried[0]))
			admitted := r.landed()
			r.store.Deliver(t.Context())
			require.Equal(t, admitted, r.landed())
			require.Greater(t, r.commit(), p.tried[0])
		})
	}
}

func TestStartFencesWhatTheLastProcessLeftInFlight(t *testing.T) {
	r, p := newRig(t), newProposal()
	r.store.Inject(storetest.Delay)
	r.store.SetFenceDown(true)
	_, err := r.Commit(t.Context(), p)
	require.ErrorIs(t, err, tso.ErrUnknownOutcome)
	require.NoError(t, r.Close())
	require.Zero(t, <-p.settled)

	_, err = tso.Open(t.Context(), tso.Config{Store: r.store})
	require.ErrorIs(t, err, storetest.ErrFenceDown)
	r.store.SetFenceDown(false)
	r.start()
	require.Equal(t, []error{store.ErrFenced}, r.store.Deliver(t.Context()))
}

func TestCancellationDoesNotStopTheSettling(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	r.store.Inject(storetest.LoseAnswer)
	ts, err := r.Commit(ctx, cancelWhenAsked{newProposal(), cancel})
	require.NoError(t, err)
	require.Equal(t, storetest.Model{witness(ts): ""}, r.landed())
}

// cancelWhenAsked cancels its commit just after the store's answer.
type cancelWhenAsked struct {
	*proposal
	cancel func()
}

func (c cancelWhenAsked) Witness(ts tso.TSO) []byte {
	c.cancel()
	return c.proposal.Witness(ts)
}
