package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cqsql/cqsql/internal/storage/store"
)

const (
	// maxKeyLen fits a B-tree entry, which may take a third of a page.
	maxKeyLen = 2690
	// A batch is sent in pieces of pieceBytes. The last one, which has a deadline, is at most lastPieceBytes.
	pieceBytes, lastPieceBytes = 1 << 20, 64 << 10
)

// Commit implements store.Store. A small batch takes one round trip.
func (s *Store) Commit(ctx context.Context, batch *store.Batch) error {
	defer s.MarkStale()
	sh := s.commits
	if batch.Essential && batch.TSO == 0 && !slices.ContainsFunc(batch.Ops, isRange) {
		sh = s.essential
	}
	for attempt := 1; ; attempt++ {
		w := writer{store: s, queued: []request{{beginWrite, nil}}}
		err := s.with(ctx, sh, func(c *pgxpool.Conn) error { return w.run(ctx, c.Conn().PgConn(), batch) })
		switch {
		case err == nil, w.inDoubt:
			return err
		case codeOf(err) != deadlockDetected || attempt == 3:
			return store.NotCommitted(err)
		}
	}
}

func isRange(op store.Op) bool { return op.Kind == store.OpDeleteRange }

// AdvanceFence implements store.Store. It always writes, so once a standby has confirmed it, that has all earlier commits too.
func (s *Store) AdvanceFence(ctx context.Context, tso uint64) error {
	defer s.MarkStale()
	ctx, cancel := context.WithTimeoutCause(ctx, 2*s.Patience, errNoAnswer)
	defer cancel()
	return s.once(ctx, s.essential, request{advanceFence, [][]byte{bigint(tso)}}, nil)
}

// writer sends one batch as one transaction.
type writer struct {
	store   *Store
	flush   func() error
	inDoubt bool
	held    []store.Guard // by earlier parts, which may have written those keys since

	queued              []request
	keys, values, stale array // distinct keys, to put and to delete, that are not yet queued
	bytes               int   // not yet sent
	lastStreamed        []byte
}

func (w *writer) run(ctx context.Context, conn *pgconn.PgConn, batch *store.Batch) error {
	defer w.store.rollBack(conn)
	w.flush = func() error {
		w.queueKeys()
		queued := w.queued
		w.queued, w.bytes = nil, 0
		return explain(ctx, send(ctx, conn, nil, queued...))
	}
	err := w.write(batch)
	for err == nil && batch.Rest != nil {
		if err, w.lastStreamed = w.flush(), nil; err == nil {
			batch, err = batch.Rest()
		}
		if err == nil {
			err = w.write(batch)
		}
	}
	if err != nil {
		return ownError{err}
	}
	// The fence comes last, so that it never waits for a long transaction.
	if w.queueKeys(); batch.TSO != 0 {
		w.queue(passFence, bigint(batch.TSO))
	}
	w.queue(commit)
	ctx, cancel := context.WithTimeoutCause(ctx, w.store.Patience, errNoAnswer)
	defer cancel()
	err = send(ctx, conn, nil, w.queued...)
	if w.inDoubt = err != nil && !provesRollback(err); err == nil {
		return nil
	}
	return ownError{explain(ctx, err)}
}

func (w *writer) write(batch *store.Batch) error {
	// In order, or two batches could each wait for the other's guard.
	for _, guard := range slices.SortedFunc(slices.Values(batch.Guards), func(a, b store.Guard) int { return bytes.Compare(a.Key, b.Key) }) {
		if slices.ContainsFunc(w.held, func(held store.Guard) bool {
			return bytes.Equal(held.Key, guard.Key) && bytes.Equal(held.Value, guard.Value)
		}) {
			continue
		}
		if guard.Present {
			w.queue(expect, notNull(guard.Key), notNull(guard.Value))
		} else {
			w.queue(expect, notNull(guard.Key), nil)
		}
	}
	w.held = append(w.held, batch.Guards...)
	if err := w.apply(batch.Ops); err != nil {
		return err
	}
	if len(batch.Unchanged) > 0 {
		var keys, values array
		for _, op := range batch.Unchanged {
			keys.add(op.Key)
			values.add(op.Value)
		}
		w.queue(deleteSame, keys.take(), values.take())
		w.bytes += lastPieceBytes + 1
	}
	if batch.Stream != nil {
		if err := batch.Stream(w); err != nil {
			return err
		}
	}
	if w.bytes > lastPieceBytes {
		return w.flush()
	}
	return nil
}

func (w *writer) apply(ops []store.Op) (err error) {
	seen := map[string]bool{}
	for _, op := range ops {
		if seen[string(op.Key)] || isRange(op) {
			w.queueKeys()
			clear(seen)
		}
		seen[string(op.Key)] = true
		switch {
		case !isRange(op):
			err = w.add(op)
		case op.End == nil:
			err = errors.New("a range to delete has no end")
		default:
			w.queue(deleteRange, notNull(op.Key), op.End)
			w.bytes += lastPieceBytes + 1 // it can take any time
		}
		if err != nil {
			return err
		}
	}
	w.queueKeys()
	return nil
}

// Put implements store.Writer.
func (w *writer) Put(key, value []byte) error {
	return w.stream(store.Op{Kind: store.OpPut, Key: key, Value: value})
}

// Delete implements store.Writer.
func (w *writer) Delete(key []byte) error { return w.stream(store.Op{Kind: store.OpDelete, Key: key}) }

func (w *writer) stream(op store.Op) error {
	if w.lastStreamed != nil && bytes.Compare(op.Key, w.lastStreamed) <= 0 {
		return fmt.Errorf("key %x is streamed after key %x", op.Key, w.lastStreamed)
	}
	w.lastStreamed = notNull(append(w.lastStreamed[:0], op.Key...))
	return w.add(op)
}

func (w *writer) add(op store.Op) error {
	switch {
	case op.Kind == store.OpDelete:
		w.stale.add(op.Key)
	case len(op.Key) > maxKeyLen:
		return fmt.Errorf("%w: it takes %d bytes, and PostgreSQL can index %d", store.ErrKeyTooLong, len(op.Key), maxKeyLen)
	default:
		w.keys.add(op.Key)
		w.values.add(op.Value)
	}
	if w.bytes += len(op.Key) + len(op.Value); w.bytes >= pieceBytes {
		return w.flush()
	}
	return nil
}

func (w *writer) queue(s statement, arguments ...[]byte) {
	w.queued = append(w.queued, request{s, arguments})
}

func (w *writer) queueKeys() {
	if w.stale.count > 0 {
		w.queue(deleteKeys, w.stale.take())
	}
	if w.keys.count > 0 {
		w.queue(putKeys, w.keys.take(), w.values.take())
	}
}

// rollBack ends a connection's transaction, if it has one. If that fails, the pool drops the connection.
func (s *Store) rollBack(conn *pgconn.PgConn) {
	if conn.IsClosed() || conn.TxStatus() == 'I' {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), s.Patience)
	defer cancel()
	_ = send(ctx, conn, nil, request{rollback, nil})
}
