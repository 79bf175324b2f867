package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

var taken = Manifest{Taken: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), Server: "1.2.3", StoreFormat: store.FirstFormat}

// randomData has values that are empty, and that span blocks.
func randomData(keys, longest int) storetest.Model {
	rng, data := rand.NewChaCha8([32]byte{1}), storetest.Model{"d": ""}
	for i := range keys {
		value := make([]byte, rng.Uint64()%uint64(longest))
		_, _ = rng.Read(value)
		data[fmt.Sprint("d", i)] = string(value)
	}
	return data
}

func holding(t testing.TB, data storetest.Model) store.Store {
	t.Helper()
	s := storetest.InMemory(t)
	var batch store.Batch
	for key, value := range data {
		batch.Put([]byte(key), []byte(value))
	}
	require.NoError(t, s.Commit(t.Context(), &batch))
	return s
}

func backUp(t testing.TB, s store.Store) []byte {
	t.Helper()
	snapshot, err := s.Snapshot(t.Context())
	require.NoError(t, err)
	defer snapshot.Close()
	var file bytes.Buffer
	var progress []float64
	require.NoError(t, Write(t.Context(), snapshot, taken, &file, func(done float64) { progress = append(progress, done) }))
	require.True(t, slices.IsSorted(progress) && progress[len(progress)-1] == 1, "%v", progress)
	return file.Bytes()
}

func contents(t testing.TB, s store.Store) storetest.Model {
	t.Helper()
	all := storetest.ReadNewest(t, s, everything)
	require.Contains(t, all, string(store.FormatKey))
	delete(all, string(store.FormatKey))
	delete(all, string(RestoredKey))
	return all
}

func TestRestoreGivesTheDataAndNothingOfTheProcesses(t *testing.T) {
	data := randomData(40, 2*blockBytes)
	withProcesses := storetest.Model{"nrm1": "a node", "l1": "a lease"}
	maps.Copy(withProcesses, data)
	from, to := holding(t, withProcesses), storetest.InMemory(t)
	require.NoError(t, from.AdvanceFence(t.Context(), 7))
	file := backUp(t, from)
	require.Greater(t, len(file), batchBytes)

	manifest, err := Restore(t.Context(), bytes.NewReader(file), to)
	require.NoError(t, err)
	require.Equal(t, taken, manifest)
	require.Contains(t, storetest.ReadNewest(t, to, everything), string(RestoredKey))
	require.True(t, maps.Equal(data, contents(t, to)))

	_, err = Restore(t.Context(), bytes.NewReader(file), to)
	require.ErrorIs(t, err, ErrNotEmpty)
	require.True(t, maps.Equal(data, contents(t, to)))

	t.Run("unless it fails after a batch", func(t *testing.T) {
		to := storetest.InMemory(t)
		_, err := Restore(t.Context(), bytes.NewReader(file[:len(file)-1]), to)
		require.ErrorIs(t, err, ErrCutOff)
		require.Empty(t, contents(t, to))
	})
}

func TestEveryCutAndEveryChangedByteIsRefused(t *testing.T) {
	file := backUp(t, holding(t, randomData(10, 30)))
	for at := range file {
		_, err := Verify(t.Context(), bytes.NewReader(file[:at]))
		require.ErrorIs(t, err, ErrCutOff, at)
		changed := bytes.Clone(file)
		changed[at] ^= 1 << (at % 8)
		_, err = Verify(t.Context(), bytes.NewReader(changed))
		require.True(t, isRefusal(err), "%d: %v", at, err)
	}
	_, err := Verify(t.Context(), bytes.NewReader(append(file, 0)))
	require.ErrorIs(t, err, ErrDamaged)
}

func isRefusal(err error) bool {
	_, newer := errors.AsType[*store.FormatError](err)
	return newer || errors.Is(err, ErrNotBackup) || errors.Is(err, ErrCutOff) || errors.Is(err, ErrDamaged)
}

type blockList [][]byte

func (l *blockList) Write(block []byte) (int, error) {
	*l = append(*l, bytes.Clone(block))
	return len(block), nil
}

// wrap makes a stream into a file with good checksums, with a block for each part.
func wrap(t testing.TB, parts ...string) (blocks blockList) {
	t.Helper()
	w, err := newBlockWriter(&blocks)
	require.NoError(t, err)
	for _, part := range parts {
		if part != "" {
			require.NoError(t, errors.Join(w.write([]byte(part)), w.flush()))
		}
	}
	require.NoError(t, w.finish())
	return blocks
}

func TestWholeBlocksCannotGoMissing(t *testing.T) {
	blocks := wrap(t, "\x02{}", "\x02da\x011", "\x02db\x012")
	_, err := Verify(t.Context(), bytes.NewReader(bytes.Join(blocks, nil)))
	require.NoError(t, err)
	_, err = Verify(t.Context(), bytes.NewReader(bytes.Join(slices.Delete(blocks, 2, 3), nil)))
	require.ErrorIs(t, err, ErrDamaged)
}

var senseless = map[string]string{
	"":                                     "incomplete",
	"\x01{":                                "manifest",
	"\x11{\"storeFormat\":3}":              "use a newer cqsqld",
	"\x02{}\x02db\x00\x02da\x00":           "out of place",
	"\x02{}\x00\x00":                       "out of place",
	"\x02{}\x0amrestoring\x00":             "out of place",
	"\x02{}\x02da":                         "incomplete",
	"\x02{}\x02da\xff\xff\xff\xff\xff\x7f": "incomplete",
}

func TestGoodChecksumsOverNonsenseAreRefused(t *testing.T) {
	for stream, want := range senseless {
		_, err := Verify(t.Context(), bytes.NewReader(bytes.Join(wrap(t, stream), nil)))
		require.ErrorContains(t, err, want, "%q", stream)
	}
}

func TestAFailureToReadIsNotCalledDamage(t *testing.T) {
	file, failure := backUp(t, holding(t, randomData(1, 10))), errors.New("the disk has failed")
	for at := range len(file) + 1 {
		_, err := Verify(t.Context(), io.MultiReader(bytes.NewReader(file[:at]), iotest.ErrReader(failure)))
		require.ErrorIs(t, err, failure, at)
	}
}

// dying stops taking commits, as if its process had been killed.
type dying struct {
	store.Store
	commits int
}

func (d *dying) Commit(ctx context.Context, batch *store.Batch) error {
	if d.commits--; d.commits < 0 {
		return store.ErrClosed
	}
	return d.Store.Commit(ctx, batch)
}

func TestARestoreThatDiedIsRefusedUntilItIsRunAgain(t *testing.T) {
	to := storetest.InMemory(t)
	_, err := Restore(t.Context(), bytes.NewReader(backUp(t, holding(t, storetest.Model{"dold": "1"}))), &dying{to, 2})
	require.ErrorContains(t, err, "could not be removed")
	require.Contains(t, contents(t, to), "dold")
	require.ErrorIs(t, RefuseUnfinished(t.Context(), to), ErrUnfinished)

	data := storetest.Model{"dnew": "2"}
	_, err = Restore(t.Context(), bytes.NewReader(backUp(t, holding(t, data))), to)
	require.NoError(t, err)
	require.Equal(t, data, contents(t, to))
	require.NoError(t, RefuseUnfinished(t.Context(), to))
}

// FuzzReader reads its input as a file, and as the stream within good checksums.
func FuzzReader(f *testing.F) {
	f.Add(backUp(f, holding(f, randomData(3, 20))))
	f.Add([]byte("\x02{}\x02da\x011\x02db\x00"))
	for stream := range senseless {
		f.Add([]byte(stream))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		split := len(input) / 3
		for _, file := range [][]byte{input, bytes.Join(wrap(t, string(input[:split]), string(input[split:])), nil)} {
			if _, err := Verify(t.Context(), bytes.NewReader(file)); err != nil {
				require.True(t, isRefusal(err), "%v", err)
			}
		}
	})
}
