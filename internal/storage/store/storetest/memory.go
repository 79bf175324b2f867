// Package storetest holds what tests need of a store: one in memory, one that
// fails on demand, and the suite that every implementation must pass.
package storetest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
)

// InMemory returns an empty store that is closed when the test ends. The test
// fails if it leaves a snapshot or an iterator open.
func InMemory(t testing.TB) store.Store {
	t.Helper()
	s, err := pebble.OpenInMemory()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}
