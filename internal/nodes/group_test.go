package nodes_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/kill"
)

// roster is a transport that reaches nobody.
type roster []nodes.Peer

func (r roster) Peers() []nodes.Peer      { return r }
func (roster) LapsedSince(time.Time) bool { return false }
func (roster) Refresh(context.Context)    {}
func (roster) Publish(nodes.Notice)       {}
func (roster) Call(context.Context, kill.NodeID, string, []byte) ([]byte, error) {
	return nil, nodes.ErrUnreachable
}

func three() roster {
	return roster{{ID: 1, Name: "a", State: nodes.Alive}, {ID: 2, Name: "b", State: nodes.Alive}, {ID: 3, Name: "c", State: nodes.Alive}}
}

func ownerOf(t *testing.T, r roster, key string) (owner kill.NodeID) {
	for _, p := range r {
		if p.State == nodes.Alive && nodes.New(p.ID, r).Owns(key) {
			require.Zero(t, owner, "%s has two owners", key)
			owner = p.ID
		}
	}
	require.NotZero(t, owner, "%s has no owner", key)
	return owner
}

func TestWorkIsSpreadEvenlyAndOnlyADeadNodesMoves(t *testing.T) {
	before, after, shares := three(), three(), map[kill.NodeID]int{}
	after[2].State = nodes.Dead
	for i := range 3000 {
		owner := ownerOf(t, before, fmt.Sprint(i))
		if shares[owner]++; owner != 3 {
			require.Equal(t, owner, ownerOf(t, after, fmt.Sprint(i)))
		}
	}
	for _, p := range before {
		require.InEpsilon(t, 1000, shares[p.ID], 0.1)
	}
}

func TestOnlyAWholeAnswerWaitsForTheDead(t *testing.T) {
	r := three()
	r[1].State, r[2].State = nodes.Stopped, nodes.Dead
	method := nodes.Define(nodes.New(1, r), "double", func(_ context.Context, n int) (int, error) { return 2 * n, nil })
	answers, err := method.Gather(t.Context(), 4)
	require.NoError(t, err)
	require.Equal(t, []int{8}, answers)
	_, err = method.GatherAll(t.Context(), 4)
	require.EqualError(t, err, "no answer from node c (00000003)")
}
