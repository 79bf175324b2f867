package pebble_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var rows = store.PrefixSpan([]byte("t"))

func open(t testing.TB, fs vfs.FS) *pebble.Store {
	t.Helper()
	s, err := pebble.Open("store", pebble.Options{FS: fs, FirstKey: []byte("ta"), Log: zerolog.Nop()})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

func put(key string) *store.Batch {
	var batch store.Batch
	batch.Put([]byte(key), nil)
	return &batch
}

func TestConformance(t *testing.T) {
	for name, ingest := range map[string]bool{"logged": false, "ingested": true} {
		t.Run(name, func(t *testing.T) {
			storetest.Run(t, func(t *testing.T) storetest.Opener {
				fs := vfs.NewMem()
				return func() store.Store {
					s := open(t, fs)
					if ingest {
						s.IngestEverything()
					}
					return s
				}
			})
		})
	}
}

func TestTinyBatchThatFailsBeforeItsFirstWrite(t *testing.T) {
	s := open(t, vfs.NewMem())
	var batch store.Batch
	batch.DeleteRange(store.Span{Start: []byte("t")})
	// Two collections empty Pebble's pool, whose used batches would hide the fault.
	runtime.GC()
	runtime.GC()
	require.ErrorContains(t, s.Commit(t.Context(), &batch), "has no end")
}

func TestNewerFormatIsRefused(t *testing.T) {
	fs := vfs.NewMem()
	s := open(t, fs)
	var batch store.Batch
	batch.Put([]byte("mformat"), store.EncodeNumber(store.FormatVersion+1))
	require.NoError(t, s.Commit(t.Context(), &batch))
	require.NoError(t, s.Close())

	_, err := pebble.Open("store", pebble.Options{FS: fs})
	require.ErrorContains(t, err, "the store has format version 3")
}

func TestSnapshotOutlivesClose(t *testing.T) {
	fs := vfs.NewMem()
	s := open(t, fs)
	require.NoError(t, s.Commit(t.Context(), put("t")))
	snap, err := s.Snapshot(t.Context())
	require.NoError(t, err)
	require.False(t, snap.Stale())

	require.ErrorContains(t, s.Close(), "snapshots are still open")
	require.Equal(t, storetest.Model{"t": ""}, storetest.Read(t, snap, rows))
	require.NoError(t, snap.Close())
	_, _, err = snap.Get(t.Context(), []byte("t"))
	require.ErrorContains(t, err, "the snapshot is closed")
	open(t, fs) // the folder is free again
}

const childVariable = "CQSQL_TEST_CHILD"

// runAsChild runs the calling test again in a new process, with childVariable set.
func runAsChild(t *testing.T, value string) (output string, err error) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"="+value)
	out, err := child.CombinedOutput()
	return string(out), err
}

func TestSecondProcessIsRefused(t *testing.T) {
	if dir := os.Getenv(childVariable); dir != "" {
		_, err := pebble.Open(dir, pebble.Options{})
		require.ErrorIs(t, err, pebble.ErrInUse)
		require.ErrorContains(t, err, dir)
		return
	}
	dir := t.TempDir()
	s, err := pebble.Open(dir, pebble.Options{})
	require.NoError(t, err)
	defer s.Close()
	output, err := runAsChild(t, dir)
	require.NoError(t, err, output)
}

func TestFailedSyncEndsTheProcess(t *testing.T) {
	if os.Getenv(childVariable) != "" {
		var broken atomic.Bool
		fs := onLogSync(vfs.NewMem(), func() error {
			if broken.Load() {
				return errorfs.ErrInjected
			}
			return nil
		})
		s, err := pebble.Open("store", pebble.Options{FS: fs, Log: zerolog.New(os.Stderr)})
		require.NoError(t, err)
		broken.Store(true)
		t.Fatal("Commit returned", s.Commit(t.Context(), put("t")))
	}
	output, err := runAsChild(t, "yes")
	require.Error(t, err)
	require.Contains(t, output, `"level":"fatal"`)
	require.NotContains(t, output, "Commit returned")
}

func TestARecoveryThatCannotFlushEndsTheProcess(t *testing.T) {
	if os.Getenv(childVariable) != "" {
		disk := storetest.NewDisk()
		require.NoError(t, open(t, disk).Commit(t.Context(), put("t")))
		noTables := errorfs.Wrap(disk.CrashClone(vfs.CrashCloneCfg{}), errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind == errorfs.OpCreate && filepath.Ext(op.Path) == ".sst" {
				return syscall.ENOSPC
			}
			return nil
		}))
		_, err := pebble.Open("store", pebble.Options{FS: noTables, Log: zerolog.New(os.Stderr).Level(zerolog.FatalLevel)})
		t.Fatal("Open returned", err)
	}
	output, err := runAsChild(t, "yes")
	require.Error(t, err)
	require.Contains(t, output, `"level":"fatal"`)
	require.Contains(t, output, syscall.ENOSPC.Error())
}

type smallDisk struct {
	vfs.FS
	free atomic.Uint64
}

func (d *smallDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: d.free.Load()}, nil
}

func TestWritesStopBeforeTheDiskIsFull(t *testing.T) {
	disk := &smallDisk{FS: vfs.NewMem()}
	disk.free.Store(200 << 20)
	s := open(t, disk)
	err := s.Commit(t.Context(), put("t1"))
	require.ErrorIs(t, err, store.ErrDiskFull)
	require.ErrorContains(t, err, "200 MiB free")
	require.True(t, store.Settled(err))

	essential := put("t2")
	essential.Essential = true
	require.NoError(t, s.Commit(t.Context(), essential))

	deletion := &store.Batch{Deletes: true, StreamBytes: 150 << 20}
	require.ErrorIs(t, s.Commit(t.Context(), deletion), store.ErrDiskFull, "it would leave too little for maintenance")

	disk.free.Store(300 << 20)
	require.NoError(t, s.Commit(t.Context(), put("t3")))
	large := put("t4")
	large.StreamBytes = 100 << 20
	require.ErrorIs(t, s.Commit(t.Context(), large), store.ErrDiskFull)
	require.Equal(t, storetest.Model{"t2": "", "t3": ""}, storetest.ReadNewest(t, s, rows))

	disk.free.Store(30 << 20)
	require.NoError(t, s.Close())
	_, err = pebble.Open("store", pebble.Options{FS: disk})
	require.ErrorIs(t, err, store.ErrDiskFull)
	disk.free.Store(40 << 20)
	require.NoError(t, open(t, disk).Commit(t.Context(), essential))
}

func TestAClosedStoreIsPrivateAndDoesNotNeedItsLog(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	s, err := pebble.Open(dir, pebble.Options{})
	require.NoError(t, err)
	require.NoError(t, errors.Join(s.Commit(t.Context(), put("t1")), s.Close()))
	info, err := os.Stat(dir)
	require.NoError(t, err)
	require.Equal(t, "drwx------", info.Mode().String())
	logs, err := filepath.Glob(filepath.Join(dir, "*.log"))
	require.NoError(t, err)
	for _, log := range logs {
		require.NoError(t, os.Truncate(log, 0))
	}
	s, err = pebble.Open(dir, pebble.Options{})
	require.NoError(t, err)
	defer s.Close()
	require.Equal(t, storetest.Model{"t1": ""}, storetest.ReadNewest(t, s, rows))
}

func TestAHugeValueDoesNotSlowItsNeighbours(t *testing.T) {
	s := open(t, vfs.NewMem())
	var batch store.Batch
	for i := range 100 {
		batch.Put(fmt.Append(nil, "ta", i), make([]byte, 20))
	}
	batch.Put([]byte("tb"), make([]byte, 4<<20))
	require.NoError(t, errors.Join(s.Commit(t.Context(), &batch), s.Compact(t.Context(), rows)))
	_, found, err := store.Get(t.Context(), s, []byte("ta50"))
	require.NoError(t, err)
	require.True(t, found)
	require.Less(t, s.CachedBytes(), int64(1<<20))
}

func TestIngestedDeletionsHideOlderTables(t *testing.T) {
	s := open(t, vfs.NewMem())
	s.IngestEverything()
	require.NoError(t, s.Commit(t.Context(), put("t2")))
	require.NoError(t, s.Compact(t.Context(), rows))
	require.NoError(t, s.Commit(t.Context(), &store.Batch{StreamBytes: 1, Stream: func(w store.Writer) error {
		return errors.Join(w.Put([]byte("t1"), nil), w.Delete([]byte("t2"))) // a table's first key is never obsolete
	}}))
	require.Equal(t, storetest.Model{"t1": ""}, storetest.ReadNewest(t, s, rows))
}

func TestTheFirstKeyFollowsItsSnapshot(t *testing.T) {
	s := open(t, vfs.NewMem())
	var snapshots []store.Snapshot
	values := []string{"", "1", "2"}
	for _, value := range values {
		if value != "" {
			require.NoError(t, s.Commit(t.Context(), &store.Batch{Ops: []store.Op{{Key: []byte("ta"), Value: []byte(value)}}}))
		}
		snapshot, err := s.Snapshot(t.Context())
		require.NoError(t, err)
		defer snapshot.Close()
		snapshots = append(snapshots, snapshot)
	}
	for i := range 2 * len(values) {
		got, found, err := snapshots[i%3].Get(t.Context(), []byte("ta"))
		require.NoError(t, err)
		require.Equal(t, values[i%3], string(got))
		require.Equal(t, i%3 > 0, found)
		clear(got) // which the caller owns
	}
}

// An older version's value is read apart from its key, and last.
func TestEveryFailedReadOfAnOlderVersionIsNamed(t *testing.T) {
	key := []byte("tk")
	for name, read := range map[string]func(store.Snapshot) error{
		"get": func(snap store.Snapshot) error {
			_, _, err := snap.Get(t.Context(), key)
			return err
		},
		"scan": func(snap store.Snapshot) error {
			return store.Each(t.Context(), snap, rows, func(_, value []byte) error {
				if string(value) != "old" {
					return codec.ErrCorrupt
				}
				return nil
			})
		},
	} {
		for good := int64(0); ; good++ {
			var left atomic.Int64
			left.Store(math.MaxInt64)
			s := open(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
				if op.Kind == errorfs.OpFileReadAt && left.Add(-1) < 0 {
					return syscall.EIO
				}
				return nil
			})))
			var old store.Batch
			old.Put(key, []byte("old"))
			require.NoError(t, s.Commit(t.Context(), &old))
			snap, err := s.Snapshot(t.Context())
			require.NoError(t, err)
			require.NoError(t, errors.Join(s.Commit(t.Context(), put(string(key))), s.Compact(t.Context(), rows)))
			left.Store(good)
			err = read(snap)
			left.Store(math.MaxInt64)
			require.NoError(t, snap.Close())
			if err == nil {
				require.NotZero(t, good, "%s read no file", name)
				break
			}
			require.ErrorIs(t, err, store.ErrUnavailable, "%s, after %d reads", name, good)
		}
	}
}
