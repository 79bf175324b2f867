package cluster

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/nodes"
)

func TestNodesCallEachOtherUntilOneLeaves(t *testing.T) {
	s := newSite(t)
	a, b := s.join("a"), s.join("b")
	nodes.Define(b.group, "shout", func(_ context.Context, word string) (string, error) { return strings.ToUpper(word), nil })
	b.group.Start()
	reply, err := a.Call(t.Context(), b.config.ID, "shout", []byte(`"hi"`))
	require.NoError(t, err)
	require.JSONEq(t, `"HI"`, string(reply))

	require.NoError(t, b.leave())
	require.NoError(t, a.beat())
	_, err = a.Call(t.Context(), b.config.ID, "shout", []byte(`"hi"`))
	require.ErrorIs(t, err, nodes.ErrGone)
}

func TestAGreetingMustNameTheRightNodeAndTerm(t *testing.T) {
	s := newSite(t)
	a, b := s.join("a"), s.join("b")
	leader := b.roster.Load().member(a.config.ID)
	_, err := b.dial(t.Context(), leader, 2)
	require.ErrorContains(t, err, "does not lead in term 2")
	leader.ID = 99
	_, err = b.dial(t.Context(), leader, 0)
	require.ErrorContains(t, err, "the address now belongs to node")
}

func TestTheAdvertisedAddressIsCompletedFromTheListeners(t *testing.T) {
	listening := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 4000}
	for given, want := range map[string]string{"": "127.0.0.1:4000", "db1": "db1:4000", "db1:5000": "db1:5000", "::1": "[::1]:4000"} {
		got, err := advertised(given, listening)
		assert.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, given := range []string{"db1:0", "db1:70000", "db1:sql"} {
		_, err := advertised(given, listening)
		assert.ErrorContains(t, err, "is not a port")
	}
}
