package pebble

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cqsql/cqsql/internal/storage/store"
)

const (
	ingestBytes      = 8 << 20
	stagedTableBytes = 64 << 20 // of keys and values, before compression
)

// canIngest reports whether the batch's writes come sorted. Ranges may go with
// them: they delete nothing that is ingested at the same time.
func canIngest(batch *store.Batch) bool {
	return batch.Stream != nil &&
		!slices.ContainsFunc(batch.Ops, func(op store.Op) bool { return op.Kind != store.OpDeleteRange })
}

// ingest commits a large batch by writing it as finished tables, which Pebble
// adopts atomically. Through the log it would take three times its size in
// memory, and hold up every other commit while it was written.
func (s *Store) ingest(ctx context.Context, batch *store.Batch) error {
	tables := &tableWriter{ctx: ctx, store: s}
	defer tables.discard()
	relayed := *batch
	relayed.Stream = relay(batch.Stream)
	batch, err := fillAll(tables, &relayed)
	if err != nil {
		return store.NotCommitted(fmt.Errorf("stage the batch: %w", translate(err)))
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.log.exitOnPanic()
	s.applied.pending.Wait() // tables do not pass through the log, so they could outlive what it has not synced
	if err := s.check(batch); err != nil || len(tables.paths) == 0 {
		return err
	}
	s.stall.enter()
	defer s.stall.leave()
	if err := s.db.Ingest(context.WithoutCancel(ctx), tables.paths); err != nil {
		return fmt.Errorf("ingest the batch: %w: %w", store.ErrUnavailable, err)
	}
	tables.paths = nil
	s.publish(s.nextVersion())
	return nil
}

func (s *Store) stagingDir() string { return s.options.FS.PathJoin(s.dir, "staging") }

// resetStaging drops the tables of commits that a crash cut short.
func (s *Store) resetStaging() error {
	fs := s.options.FS
	if err := errors.Join(fs.RemoveAll(s.stagingDir()), fs.MkdirAll(s.stagingDir(), 0o750)); err != nil {
		return fmt.Errorf("clear the staging folder: %w", err)
	}
	return nil
}

// tableWriter writes ascending keys into tables that do not overlap.
type tableWriter struct {
	ctx    context.Context
	store  *Store
	paths  []string
	ranges []store.Span // still to delete: disjoint and ascending

	table    *sstable.Writer // nil between tables
	written  int
	owner    byte   // the first byte of the table's last key
	rangeEnd []byte // the table cannot end below this key
}

// DeleteRange must come before any Put or Delete.
func (w *tableWriter) DeleteRange(span store.Span) error {
	w.ranges = mergeSpans(append(w.ranges, span))
	return nil
}

func (w *tableWriter) Put(key, value []byte) error {
	if err := w.reach(key); err != nil {
		return err
	}
	w.written += len(key) + len(value)
	return w.table.Set(key, value)
}

func (w *tableWriter) Delete(key []byte) error {
	if err := w.reach(key); err != nil {
		return err
	}
	w.written += len(key)
	return w.table.Delete(key)
}

// reach writes the ranges that start by key, and readies a table for key.
func (w *tableWriter) reach(key []byte) error {
	for len(w.ranges) > 0 && bytes.Compare(w.ranges[0].Start, key) <= 0 {
		if err := w.writeRange(); err != nil {
			return err
		}
	}
	return w.tableFor(key)
}

func (w *tableWriter) writeRange() error {
	span := w.ranges[0]
	if err := w.tableFor(span.Start); err != nil {
		return err
	}
	w.ranges, w.rangeEnd = w.ranges[1:], span.End
	return w.table.DeleteRange(span.Start, span.End)
}

// tableFor starts a new table when this one is full or the key's owner changes:
// a table that spans no other data can go straight to the bottom level.
func (w *tableWriter) tableFor(key []byte) error {
	var owner byte
	if len(key) > 0 {
		owner = key[0]
	}
	fits := w.written < stagedTableBytes && owner == w.owner
	if w.table != nil && (fits || bytes.Compare(key, w.rangeEnd) < 0) {
		return nil
	}
	if err := errors.Join(w.closeTable(), context.Cause(w.ctx)); err != nil {
		return err
	}
	s := w.store
	path := s.options.FS.PathJoin(s.stagingDir(), fmt.Sprintf("%d.sst", s.staged.Add(1)))
	file, err := s.options.FS.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	w.paths = append(w.paths, path)
	// Never the options of the bottom level: they mark deletions as obsolete, and readers skip those.
	options := s.options.MakeWriterOptions(0, s.db.TableFormat())
	w.table, w.written, w.owner = sstable.NewWriter(objstorageprovider.NewFileWritable(file), options), 0, owner
	return nil
}

// closeTable finishes and syncs the table being written, if there is one.
func (w *tableWriter) closeTable() error {
	table := w.table
	if w.table = nil; table == nil {
		return nil
	}
	return table.Close()
}

func (w *tableWriter) finish() (err error) {
	for len(w.ranges) > 0 && err == nil {
		err = w.writeRange()
	}
	w.rangeEnd = nil
	return errors.Join(err, w.closeTable())
}

// discard removes the tables that Pebble did not take.
func (w *tableWriter) discard() {
	for _, path := range w.paths {
		if err := w.store.options.FS.Remove(path); err != nil {
			w.store.log.Errorf("remove a staged table: %v", err)
		}
	}
}

// mergeSpans sorts bounded spans and joins those that touch, in place.
func mergeSpans(spans []store.Span) []store.Span {
	slices.SortFunc(spans, func(a, b store.Span) int { return bytes.Compare(a.Start, b.Start) })
	merged := spans[:1]
	for _, span := range spans[1:] {
		last := &merged[len(merged)-1]
		if bytes.Compare(span.Start, last.End) > 0 {
			merged = append(merged, span)
		} else if bytes.Compare(span.End, last.End) > 0 {
			last.End = span.End
		}
	}
	return merged
}
