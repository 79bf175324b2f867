package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/storage/store"
)

func TestANewNodeTakesItsNamesakesPlaceButNotItsSlot(t *testing.T) {
	s := newSite(t)
	a, old := s.join("a"), s.join("b")
	old.freeze()
	heir := s.join("b")
	members, err := a.Members(t.Context())
	require.NoError(t, err)
	require.Len(t, members, 2)
	require.Equal(t, heir.config.ID, members[1].ID)
	require.Equal(t, []uint32{1, 2, 3}, []uint32{a.Slot(), old.Slot(), heir.Slot()})

	old.access.frozen.Store(false)
	require.ErrorContains(t, old.beat(), "has taken the name b")
}

func TestOnlyANodeThatIsNotAliveCanBeDropped(t *testing.T) {
	s := newSite(t)
	a, b := s.join("a"), s.join("b")
	require.ErrorIs(t, a.Drop(t.Context(), b.config.ID), ErrAlive)
	require.NoError(t, b.leave())
	require.NoError(t, a.Drop(t.Context(), b.config.ID))
	require.ErrorIs(t, a.Drop(t.Context(), b.config.ID), ErrNotRegistered)
}

func TestAnAnswerAboutCapabilitiesHoldsUntilAnotherNodeRegisters(t *testing.T) {
	s := newSite(t)
	a := s.join("a", "NEW")
	lacking, guard, err := a.Lacking(t.Context(), a.access.Peek(), "NEW")
	require.NoError(t, err)
	require.Empty(t, lacking)
	guarded := &store.Batch{Guards: []store.Guard{guard}}
	require.NoError(t, s.Commit(t.Context(), guarded))

	b := s.join("b")
	require.ErrorIs(t, s.Commit(t.Context(), guarded), store.ErrGuardFailed)
	lacking, _, err = a.Lacking(t.Context(), a.access.Peek(), "NEW")
	require.NoError(t, err)
	require.Equal(t, []string{"b (" + b.config.ID.String() + ")"}, lacking)
}
