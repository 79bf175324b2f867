package pebble

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/batchrepr"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// maxLoggedBytes keeps a batch well below the 4 GiB at which Pebble panics.
const maxLoggedBytes = 1 << 30

var (
	errUnordered      = errors.New("the batch's stream is not in ascending key order")
	errUnboundedRange = errors.New("a range to delete has no end")
	errBatchTooLarge  = fmt.Errorf("the batch is larger than the %d bytes that the store can log", maxLoggedBytes)
)

// Commit implements store.Store. A batch that has begun to land is waited for,
// whatever becomes of ctx.
func (s *Store) Commit(ctx context.Context, batch *store.Batch) error {
	if err := s.beginWrite(ctx); err != nil {
		return store.NotCommitted(err)
	}
	defer s.writers.Done()
	size := batch.Bytes()
	if err := s.disk.admit(size, reserveOf(batch)); err != nil {
		return err
	}
	if size >= s.ingestBytes && canIngest(batch) {
		return s.ingest(ctx, batch)
	}
	// Pebble takes the size as it is, and panics on closing an unused batch with no room for its header.
	logged := s.db.NewBatchWithSize(int(min(size, maxLoggedBytes)) + batchrepr.HeaderLen)
	defer logged.Close()
	batch, err := fillAll(&logWriter{batch: logged}, batch)
	if err != nil {
		return store.NotCommitted(fmt.Errorf("build the batch: %w", err))
	}
	return s.apply(logged, func() error {
		if err := s.check(batch); err != nil {
			return err
		}
		return s.removeUnchanged(logged, batch.Unchanged)
	})
}

// AdvanceFence implements store.Store. The fence is logged like any batch, so
// all that passed the old fence is durable and visible before it is.
func (s *Store) AdvanceFence(ctx context.Context, tso uint64) error {
	if err := s.beginWrite(ctx); err != nil {
		return err
	}
	defer s.writers.Done()
	logged := s.db.NewBatch()
	defer logged.Close()
	return s.apply(logged, func() error {
		s.fence = max(s.fence, tso)
		return logged.Set(store.FenceKey, store.EncodeNumber(s.fence), nil)
	})
}

// beginWrite makes Close wait for the caller, who must call s.writers.Done.
func (s *Store) beginWrite(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return store.ErrClosed
	}
	s.writers.Add(1)
	return nil
}

// apply logs a batch if admit, which runs under s.mu, allows it, and returns
// once it is durable and visible.
func (s *Store) apply(logged *pebble.Batch, admit func() error) error {
	defer s.log.exitOnPanic()
	s.mu.Lock()
	if err := admit(); err != nil || logged.Empty() {
		// The verdict may rest on a batch that readers cannot see yet.
		witness := s.applied
		s.mu.Unlock()
		witness.pending.Wait()
		return err
	}
	sampled := s.unflushed.pick(logged)
	s.stall.enter()
	err := s.db.ApplyNoSyncWait(logged, pebble.Sync)
	s.stall.leave()
	if err != nil {
		s.mu.Unlock()
		return store.NotCommitted(fmt.Errorf("apply the batch: %w", err))
	}
	s.unflushed.add(sampled, logged.SeqNum())
	v := s.nextVersion()
	s.mu.Unlock()

	if err := logged.SyncWait(); err != nil {
		s.log.Fatalf("sync the log: %v", err)
	}
	s.publish(v)
	return nil
}

// nextVersion captures the batch that has just entered Pebble. s.mu is held.
func (s *Store) nextVersion() *version {
	s.applied = s.newVersion(s.applied.number + 1)
	return s.applied
}

// check tests the batch's conditions against all that was applied. s.mu is held.
func (s *Store) check(batch *store.Batch) error {
	if batch.TSO != 0 && batch.TSO <= s.fence {
		return store.ErrFenced
	}
	for _, guard := range batch.Guards {
		value, found, err := get(s.db, guard.Key)
		if err != nil {
			return store.NotCommitted(err)
		}
		if !guard.Holds(value, found) {
			return store.ErrGuardFailed
		}
	}
	return nil
}

// sink is where a batch's writes go: the log, or staged tables.
type sink interface {
	store.Writer
	DeleteRange(span store.Span) error
	// finish ends one part of a batch.
	finish() error
}

// fillAll returns the last part of a batch, which has its conditions.
func fillAll(to sink, batch *store.Batch) (_ *store.Batch, err error) {
	for err == nil {
		if err = errors.Join(fill(to, batch), to.finish()); err != nil || batch.Rest == nil {
			break
		}
		batch, err = batch.Rest()
	}
	return batch, err
}

func fill(to sink, batch *store.Batch) error {
	for _, op := range batch.Ops {
		if err := write(to, op); err != nil {
			return err
		}
	}
	if batch.Stream == nil {
		return nil
	}
	return batch.Stream(&orderedWriter{to: to})
}

func write(to sink, op store.Op) error {
	switch {
	case op.Kind == store.OpPut:
		return to.Put(op.Key, op.Value)
	case op.Kind == store.OpDelete:
		return to.Delete(op.Key)
	case op.End == nil:
		return errUnboundedRange
	}
	return to.DeleteRange(store.Span{Start: op.Key, End: op.End})
}

// orderedWriter holds a stream of any size to the order that a large one needs.
type orderedWriter struct {
	to   sink
	last []byte
}

func (w *orderedWriter) advance(key []byte) error {
	if len(w.last) > 0 && bytes.Compare(key, w.last) <= 0 {
		return errUnordered
	}
	w.last = append(w.last[:0], key...)
	return nil
}

func (w *orderedWriter) Put(key, value []byte) error {
	if err := w.advance(key); err != nil {
		return err
	}
	return w.to.Put(key, value)
}

func (w *orderedWriter) Delete(key []byte) error {
	if err := w.advance(key); err != nil {
		return err
	}
	return w.to.Delete(key)
}

// logWriter fills a batch for Pebble's log.
type logWriter struct{ batch *pebble.Batch }

func (w *logWriter) Put(key, value []byte) error { return w.bound(w.batch.Set(key, value, nil)) }

func (w *logWriter) Delete(key []byte) error { return w.bound(w.batch.Delete(key, nil)) }

func (w *logWriter) DeleteRange(span store.Span) error {
	return w.bound(w.batch.DeleteRange(span.Start, span.End, nil))
}

func (w *logWriter) finish() error { return nil }

func (w *logWriter) bound(err error) error {
	if w.batch.Len() > maxLoggedBytes {
		return errBatchTooLarge
	}
	return err
}
