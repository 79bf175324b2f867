package spill

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// statement returns the context of one that has little memory and so much disk, and must give back both.
func statement(t *testing.T, disk int64) context.Context {
	const memory = 1 << 20
	pool, scope := budget.NewPool(memory), &Scope{Space: NewSpace(t.TempDir(), func() int64 { return disk })}
	t.Cleanup(func() {
		scope.Space.Wait()
		require.Zero(t, pool.Used())
		require.Zero(t, scope.Space.Used())
		require.Zero(t, scope.Space.files.Load())
	})
	return context.WithValue(context.WithValue(t.Context(), budget.Key{}, pool.NewBudget(memory)), Key{}, scope)
}

func TestSorterIsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, count := range []int{0, 1, 1000, 120_000} {
		ctx := statement(t, 1<<30)
		s := NewSorter(ctx)
		var want []Record
		var mostOpen int64
		for i := range count {
			key := append(make([]byte, random.IntN(10)*random.IntN(11)), strconv.Itoa(random.IntN(300))[random.IntN(2):]...)
			want = append(want, Record{key, []byte(strconv.Itoa(i))})
			require.NoError(t, s.Add(ctx, key, want[i].Value))
			mostOpen = max(mostOpen, int64(len(s.runs.runs)))
		}
		if count > 1000 {
			require.Greater(t, s.runs.runs[0].merges, 1)
			require.Less(t, mostOpen, int64(12))
			named, err := os.ReadDir(Of(ctx).Space.dir)
			require.NoError(t, err)
			require.Empty(t, named, "a crash would leave them")
		}
		slices.SortStableFunc(want, func(a, b Record) int { return bytes.Compare(a.Key, b.Key) })
		for i := range want {
			got, err := s.Next(ctx)
			if err != nil || !bytes.Equal(got.Key, want[i].Key) || !bytes.Equal(got.Value, want[i].Value) {
				t.Fatalf("record %d of %d is %q (%v), not %q", i, count, got, err, want[i])
			}
		}
		_, err := s.Next(ctx)
		require.ErrorIs(t, err, io.EOF)
		s.Close()
	}
}

// fill adds records until that fails.
func fill(ctx context.Context, each func(i int)) (err error) {
	s := NewSorter(ctx)
	defer s.Close()
	for i := 0; err == nil; i++ {
		each(i)
		err = s.Add(ctx, []byte(strconv.Itoa(i)), make([]byte, 100))
	}
	return err
}

type smallDisk struct {
	vfs.FS
	space *Space
	size  int64
}

func (d smallDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: uint64(d.size - d.space.Used())}, nil
}

func TestWhatStopsASpill(t *testing.T) {
	err := fill(statement(t, 2<<20), func(int) {})
	require.True(t, sqlerr.Is(err, sqlerr.TempFull), err)
	require.ErrorContains(t, err, "2 MiB")

	ctx := statement(t, 1<<40)
	space := Of(ctx).Space
	space.fs = smallDisk{space: space, size: leastFree + 1<<20}
	require.True(t, sqlerr.Is(fill(ctx, func(int) {}), sqlerr.DiskFull))
	space.fs = smallDisk{space: space, size: 10 << 30}
	require.True(t, sqlerr.Is(space.reserve("", 6<<30), sqlerr.DiskFull), "it takes no more than it leaves")

	space.dir += "/missing"
	require.ErrorContains(t, fill(ctx, func(int) {}), "missing")

	ctx, kill := context.WithCancel(statement(t, 1<<30))
	defer kill()
	require.ErrorIs(t, fill(ctx, func(i int) {
		if i == 5000 {
			kill()
		}
	}), context.Canceled)
}

func TestAScopeClosesWhatWasForgotten(t *testing.T) {
	scope := Of(statement(t, 1<<20))
	file, err := scope.Create()
	require.NoError(t, err)
	_, err = file.Write([]byte("abc"))
	require.NoError(t, err)
	require.EqualValues(t, 3, scope.Space.Used())
	scope.Close()
	require.Zero(t, scope.Space.Used())
	file.Close()
}
