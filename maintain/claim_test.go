package maintain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/kill"
)

// flightOn returns a node's flight, yet to claim, for the duty as it is stored now.
func flightOn(t *testing.T, s store.Store, node kill.NodeID) *flight {
	t.Helper()
	m := &Manager{Config: Config{Store: s, Now: func() time.Time { return noon }, Lease: time.Minute}, node: node}
	f := &flight{Manager: m, duty: settledDuty(compact)}
	var err error
	f.encoded, _, err = store.Get(t.Context(), s, stateKey(f.table.ID, compact))
	require.NoError(t, err)
	f.state, err = store.DecodeRecord[state]("a state", f.encoded)
	require.NoError(t, err)
	return f
}

func TestOfTwoClaimsOnOneStateTheFirstWins(t *testing.T) {
	s := storetest.InMemory(t)
	first, second := flightOn(t, s, 1), flightOn(t, s, 2)
	require.NoError(t, first.claim(t.Context()))
	require.ErrorIs(t, second.claim(t.Context()), errClaimLost)
	require.Nil(t, second.Claim)
	require.Equal(t, first.Claim, flightOn(t, s, 3).Claim)
}

func TestAClaimThatIsTakenUpKeepsItsKeyAndSilencesItsOldHolder(t *testing.T) {
	s := storetest.InMemory(t)
	old := flightOn(t, s, 1)
	require.NoError(t, old.claim(t.Context()))
	require.NoError(t, old.commit(t.Context(), old.guarded()))

	heir := flightOn(t, s, 2)
	require.NoError(t, heir.claim(t.Context()))
	require.Equal(t, &claimant{Node: 2, Key: old.Claim.Key}, heir.Claim)
	require.ErrorIs(t, old.commit(t.Context(), old.guarded()), errClaimLost)
	require.ErrorIs(t, old.save(t.Context(), state{}), errClaimLost)
	require.NoError(t, heir.save(t.Context(), state{Mark: 5}))
	require.Equal(t, state{Mark: 5}, flightOn(t, s, 3).state)
}

func TestClaimsRenewTheLeaseOnlyOnceItHasAged(t *testing.T) {
	s := storetest.InMemory(t)
	f := flightOn(t, s, 1)
	expiryAfterClaimAt := func(since time.Duration) (expiry time.Duration) {
		f.Now = func() time.Time { return noon.Add(since) }
		require.NoError(t, f.claim(t.Context()))
		require.NoError(t, store.View(t.Context(), s, func(from store.Reader) error {
			leases, err := jobs.Leases(t.Context(), from)
			expiry = leases[1].Expiry.Sub(noon)
			return err
		}))
		return expiry
	}
	require.Equal(t, time.Minute, expiryAfterClaimAt(0))
	require.Equal(t, time.Minute, expiryAfterClaimAt(9*time.Second))
	require.Equal(t, 70*time.Second, expiryAfterClaimAt(10*time.Second))
	require.Equal(t, -59*time.Minute, expiryAfterClaimAt(-time.Hour), "the clock has been set back")
}
