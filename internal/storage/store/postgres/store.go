// Package postgres keeps the store in one table of a PostgreSQL database,
// version 15 or later, which any number of nodes may share.
//
// A snapshot is a REPEATABLE READ transaction, which parallel scans share by exporting it. A small commit is one
// pipelined round trip: guards, writes, the fence, COMMIT. It holds a shared advisory lock from its check of the
// fence to its end, and moving the fence takes that lock alone.
//
// It serves the server and is not a supported API.
package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// Options tunes a Store.
type Options struct {
	// Patience is how long PostgreSQL may take over a small request, and how
	// long a call waits for a free connection. It is at least a second.
	Patience time.Duration
	// FirstKey, which nearly every snapshot is asked for, is read as it is taken.
	FirstKey []byte
	Log      zerolog.Logger
}

// Store implements store.Store.
//
// It cannot know of other nodes' commits by itself: a snapshot turns Stale with
// a commit through this Store, or with MarkStale.
type Store struct {
	Options
	pools
	epoch atomic.Uint64

	mu      sync.RWMutex
	closed  bool
	working sync.WaitGroup // commits, snapshots being freed, and the watchdog
	stop    context.CancelFunc
}

var _ store.Store = (*Store)(nil)

// Open connects to the database that url names, and creates the schema cqsql there if it is missing.
func Open(ctx context.Context, url string, options Options) (*Store, error) {
	options.Patience = max(options.Patience, time.Second)
	config, err := configure(url, options.Patience)
	if err != nil {
		return nil, err
	}
	if err := createSchema(ctx, config); err != nil {
		return nil, fmt.Errorf("open the store in PostgreSQL: %w", err)
	}
	s := &Store{Options: options}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := s.open(ctx, config, options.Patience); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.working.Go(func() { s.watch(ctx) })
	return s, nil
}

// MarkStale tells the snapshots taken so far that another node may have committed since.
func (s *Store) MarkStale() { s.epoch.Add(1) }

// Now reads PostgreSQL's clock.
func (s *Store) Now(ctx context.Context) (now time.Time, err error) {
	err = s.once(ctx, s.essential, request{readClock, nil}, func(row [][]byte) {
		now = time.UnixMicro(int64(binary.BigEndian.Uint64(row[0])))
	})
	return now, err
}

// Compact implements store.Store. PostgreSQL vacuums whole tables, and keeps the space for new rows.
func (s *Store) Compact(ctx context.Context, _ store.Span) error {
	return s.with(ctx, s.glimpses, func(c *pgxpool.Conn) error {
		// Truncating the file would take a lock that stops every node.
		return c.Conn().PgConn().Exec(ctx, "VACUUM (SKIP_LOCKED, TRUNCATE false) cqsql.kv").Close()
	})
}

// enter makes Close wait until working.Done is called.
func (s *Store) enter() error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.closed {
		return store.ErrClosed
	}
	s.working.Add(1)
	return nil
}

// Close implements store.Store.
func (s *Store) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.stop()
	giveUp := time.AfterFunc(s.Patience, s.cutAll)
	defer giveUp.Stop()
	s.working.Wait()
	s.closePools()
	return nil
}
