// Package txntest wires a transaction manager together for tests.
package txntest

import (
	"testing"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/kill"
)

// Env is a Manager and the parts under it.
type Env struct {
	*txn.Manager
	Store      store.Store
	Timestamps *tso.Service
	Registry   *kill.Registry
}

// New returns a Manager on an empty store in memory, which is closed when the
// test ends. The test fails if it leaves a snapshot open.
func New(t testing.TB) *Env {
	t.Helper()
	return On(t, storetest.InMemory(t))
}

// On returns a Manager on s, which must stay open until the test's cleanup.
func On(t testing.TB, s store.Store) *Env {
	t.Helper()
	timestamps, err := tso.Open(t.Context(), tso.Config{Store: s, Log: zerolog.Nop()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, timestamps.Close()) })
	registry := kill.NewRegistry(1)
	manager := txn.NewManager(txn.Config{
		Store: s, Locks: lock.NewTable(), Timestamps: timestamps, Registry: registry, Log: zerolog.Nop(),
	})
	return &Env{Manager: manager, Store: s, Timestamps: timestamps, Registry: registry}
}
