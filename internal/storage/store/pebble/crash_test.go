package pebble_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

// onLogSync calls hook before each sync of Pebble's log.
func onLogSync(fs vfs.FS, hook func() error) vfs.FS {
	return errorfs.Wrap(fs, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) && strings.HasSuffix(op.Path, ".log") {
			return hook()
		}
		return nil
	}))
}

func TestUnsyncedCommitsAreInvisibleAndShareASync(t *testing.T) {
	const writers = 16
	var (
		holding          atomic.Bool
		syncs            atomic.Int64
		stalled, release = make(chan struct{}), make(chan struct{})
	)
	disk := vfs.NewCrashableMem()
	s := open(t, onLogSync(disk, func() error {
		if syncs.Add(1); holding.Swap(false) {
			close(stalled)
			<-release
		}
		return nil
	}))
	require.NoError(t, s.Commit(t.Context(), put("t-synced")))
	syncs.Store(0)
	holding.Store(true)

	var group errgroup.Group
	before := s.Applied()
	for i := range writers {
		group.Go(func() error { return s.Commit(t.Context(), put(fmt.Sprint("t", i))) })
	}
	<-stalled
	for s.Applied() < before+writers {
		runtime.Gosched()
	}
	visible := storetest.ReadNewest(t, s, rows)
	crashed := disk.CrashClone(vfs.CrashCloneCfg{})
	close(release)
	require.NoError(t, group.Wait())

	require.Equal(t, storetest.Model{"t-synced": ""}, visible)
	require.Equal(t, visible, storetest.ReadNewest(t, open(t, crashed), rows))
	require.Len(t, storetest.ReadNewest(t, s, rows), 1+writers)
	require.LessOrEqual(t, syncs.Load(), int64(2))
}

// pair writes two keys that must survive together. Only a stream can be ingested.
func pair(name string, streamed bool) *store.Batch {
	if !streamed {
		batch := put("t" + name)
		batch.Put([]byte("u"+name), nil)
		return batch
	}
	return &store.Batch{StreamBytes: 1, Stream: func(w store.Writer) error {
		return errors.Join(w.Put([]byte("t"+name), nil), w.Put([]byte("u"+name), nil))
	}}
}

func TestCrashKeepsAllThatWasAcknowledgedOrSeen(t *testing.T) {
	const writers, crashes = 4, 25
	disk := storetest.NewDisk()
	s := open(t, disk)
	s.IngestEverything()

	var (
		mu           sync.Mutex
		acknowledged = storetest.Model{}
		group        errgroup.Group
		permits      = make(chan int, 4*writers)
	)
	for range writers {
		group.Go(func() error {
			for i := range permits {
				if err := s.Commit(t.Context(), pair(fmt.Sprint(i), i%5 == 0)); err != nil {
					return err
				}
				mu.Lock()
				acknowledged[fmt.Sprint("t", i)] = ""
				mu.Unlock()
			}
			return nil
		})
	}
	defer func() {
		close(permits)
		require.NoError(t, group.Wait())
	}()

	for crash := range crashes {
		for i := range 2 * cap(permits) {
			permits <- crash*2*cap(permits) + i
		}
		promised := storetest.ReadNewest(t, s, rows)
		mu.Lock()
		maps.Copy(promised, acknowledged)
		mu.Unlock()
		recovered := open(t, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: crash % 2 * 50, RNG: rand.New(rand.NewPCG(1, uint64(crash)))}))
		kept := storetest.ReadNewest(t, recovered, store.Span{Start: rows.Start})
		require.NoError(t, recovered.Close())
		for key := range promised {
			_, ok := kept[key]
			require.True(t, ok, "%s was lost", key)
		}
		for key := range kept {
			_, first := kept["t"+key[1:]]
			_, second := kept["u"+key[1:]]
			require.True(t, first && second, "half of batch %s survived", key[1:])
		}
	}
}
