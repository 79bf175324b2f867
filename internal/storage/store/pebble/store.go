// Package pebble is the embedded store, kept in a folder by CockroachDB's Pebble.
//
// Once its log fails, memory may be ahead of the disk, so the process stops and leaves the rest to recovery.
//
// It serves the server and is not a supported API.
package pebble

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/record"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Options says how to open a Store. The zero value is usable.
type Options struct {
	// CacheBytes bounds the block cache. The default is 256 MiB.
	CacheBytes int64
	// FirstKey, which nearly every snapshot is asked for, is read once for all that share a state.
	FirstKey []byte
	// ReadOnly opens a store that exists, and changes none of its files.
	ReadOnly bool
	// Log gets Pebble's own messages.
	Log zerolog.Logger
	// FS is the file system. The default is the machine's.
	FS vfs.FS
}

// Store implements store.Store.
//
// Pebble shows a batch to readers before it is synced, so a snapshot taken by a
// reader could hold what a crash then loses, and making the reader wait would
// put every read behind the disk. Here the writers take the snapshots:
//
//   - Batches enter Pebble one at a time, under mu, and each takes a snapshot
//     that ends with itself. Guards and the fence are checked there too.
//   - The wait for the sync comes after mu, so concurrent commits share syncs.
//   - The log is synced in order, so by then the whole snapshot is durable. It
//     becomes the current version, which all readers share.
type Store struct {
	db          *pebble.DB
	options     *pebble.Options
	log         logger
	dir         string
	firstKey    []byte
	disk        diskGuard
	stall       stallWatch
	unflushed   keySample
	ingestBytes int64         // batches from this size on bypass the log
	staged      atomic.Uint64 // numbers the files of those batches

	open     atomic.Bool
	current  atomic.Pointer[version] // the newest durable version; nil once closed
	versions atomic.Int64            // how many are alive; the last one closes db
	writers  sync.WaitGroup

	mu      sync.Mutex
	applied *version // the newest version, perhaps not durable yet
	fence   uint64
	closed  bool
}

var _ store.Store = (*Store)(nil)

// Open opens the store in dir, creating it if there is none.
func Open(dir string, opts Options) (*Store, error) {
	if opts.FS == nil {
		opts.FS = vfs.Default
	}
	s := &Store{dir: dir, firstKey: opts.FirstKey, log: logger{opts.Log}, disk: diskGuard{fs: opts.FS, dir: dir, log: opts.Log}, ingestBytes: ingestBytes}
	s.options = s.pebbleOptions(opts)
	var err error
	if !opts.ReadOnly { // Pebble would try for ever to flush what it recovers
		err = s.disk.admit(0, essentialReserveBytes)
	}
	if err == nil {
		s.stall.enter()
		s.db, err = pebble.Open(dir, s.options)
		s.stall.leave()
	}
	if pebble.IsCorruptionError(err) || errors.Is(err, record.ErrInvalidChunk) || errors.Is(err, record.ErrZeroedChunk) {
		return nil, fmt.Errorf("the store in %s is damaged, so restore a backup: %w", dir, translate(err))
	} else if err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", dir, err)
	}
	s.open.Store(true)
	s.applied = s.newVersion(0)
	s.publish(s.applied)
	if err := s.load(context.Background()); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store in %s: %w", dir, err), s.Close())
	}
	return s, nil
}

// Exists reports whether dir may hold a store. If that cannot be told, Open will say why.
func Exists(dir string) bool {
	found, err := pebble.Peek(dir, vfs.Default)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	return found.Exists
}

// OpenInMemory opens an empty store that lasts until it is closed.
func OpenInMemory() (*Store, error) {
	return Open("store", Options{FS: vfs.NewMem(), Log: zerolog.Nop()})
}

func (s *Store) load(ctx context.Context) (err error) {
	if err := store.CheckFormat(ctx, s); err != nil {
		return err
	}
	if s.fence, err = store.ReadNumber(ctx, s, store.FenceKey); err != nil {
		return fmt.Errorf("read the fence: %w", err)
	}
	if s.options.ReadOnly {
		return nil
	}
	return s.resetStaging()
}

// Compact implements store.Store.
func (s *Store) Compact(ctx context.Context, span store.Span) error {
	v, err := s.acquire()
	if err != nil {
		return err
	}
	defer v.release()
	if span = bounded(span); span.Empty() {
		return nil
	}
	defer s.log.exitOnPanic()
	if err := s.db.Compact(ctx, span.Start, span.End, false); err != nil {
		return fmt.Errorf("compact: %w", translate(err))
	}
	return nil
}

// Size implements store.Store.
func (s *Store) Size(_ context.Context, span store.Span) (uint64, error) {
	v, err := s.acquire()
	if err != nil {
		return 0, err
	}
	defer v.release()
	return s.size(span, s.unflushed.within(span))
}

// Close implements store.Store. If snapshots are still open it says so, and
// the folder is given up when the last of them closes. A second call does nothing.
func (s *Store) Close() error {
	s.mu.Lock()
	again := s.closed
	s.closed = true
	s.mu.Unlock()
	if again {
		return nil
	}
	s.writers.Wait()
	s.emptyLog()
	s.versions.Add(1) // so that closing db, and its error, falls to this call
	s.current.Swap(nil).release()
	if s.versions.Add(-1) > 0 {
		return errors.New("close the store: snapshots are still open")
	}
	if err := s.db.Close(); err != nil {
		return fmt.Errorf("close the store: %w", err)
	}
	return nil
}

// emptyLog moves what the log holds into tables, if that is quick. Damage to a table is always
// found, whereas a log's damaged end looks like a write that a power cut tore, and is dropped.
func (s *Store) emptyLog() {
	const patience = 3 * time.Second
	if s.options.ReadOnly || s.disk.admit(0, essentialReserveBytes) != nil {
		return
	}
	defer s.log.exitOnPanic()
	s.stall.enter()
	flushed, err := s.db.AsyncFlush()
	s.stall.leave()
	if err == nil {
		select {
		case <-flushed:
		case <-time.After(patience):
		}
	}
}

// bounded gives an End to a span that has none, for the calls that need one.
// No key of ours starts with 0xff.
func bounded(span store.Span) store.Span {
	if span.End == nil {
		span.End = []byte{0xff}
	}
	return span
}

// translate puts a Pebble error in the store's terms.
func translate(err error) error {
	damage := pebble.ExtractDataCorruptionInfo(err)
	switch errno, ofSystem := errors.AsType[syscall.Errno](err); {
	case damage != nil:
		return fmt.Errorf("%w: %s: %w", codec.ErrCorrupt, damage.Path, damage.Details)
	case pebble.IsCorruptionError(err):
		return fmt.Errorf("%w: %w", codec.ErrCorrupt, err)
	case errno == syscall.ENOSPC:
		return fmt.Errorf("%w: %w", store.ErrDiskFull, err)
	case ofSystem:
		return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
	return err
}
