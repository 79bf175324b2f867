package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

func TestPrefixSpanHoldsExactlyThePrefix(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prefix, key := storetest.ShortKeys("").Draw(t, "prefix"), storetest.ShortKeys("").Draw(t, "key")
		require.Equal(t, bytes.HasPrefix(key, prefix), store.PrefixSpan(prefix).Contains(key))
	})
}

func TestOnlyMarkedErrorsAreSettled(t *testing.T) {
	require.True(t, store.Settled(nil))
	require.True(t, store.Settled(fmt.Errorf("commit: %w", store.ErrFenced)))
	require.False(t, store.Settled(errors.New("unexpected EOF")))
	require.NotErrorIs(t, store.ErrFenced, store.ErrGuardFailed)
}

func TestStoredNumbers(t *testing.T) {
	s := storetest.InMemory(t)
	require.Equal(t, storetest.Model{"mformat": "\x01\x00\x00\x00\x00\x00\x00\x00\x01"}, storetest.ReadNewest(t, s, store.Span{}))

	set := func(value string) error {
		var batch store.Batch
		batch.Put([]byte("mformat"), []byte(value))
		require.NoError(t, s.Commit(t.Context(), &batch))
		return store.CheckFormat(t.Context(), s)
	}
	require.ErrorContains(t, set("\x01\x00\x00\x00\x00\x00\x00\x00\x03"), "the store has format version 3")
	require.ErrorContains(t, set("\x02"), `the number "mformat" has format version 2`)
	require.ErrorIs(t, set("\x01\x00"), codec.ErrCorrupt)
}
