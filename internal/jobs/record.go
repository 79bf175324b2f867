package jobs

import (
	"context"
	"time"

	"github.com/cqsql/cqsql/internal/codec"
	"github.com/cqsql/cqsql/internal/store"
	"github.com/cqsql/cqsql/kill"
)

// Writer takes the writes of a job's row. A *txn.Statement is one.
type Writer interface {
	Put(key, value []byte) error
	Delete(key []byte) error
}

func recordKey(id kill.ID) []byte { return append([]byte{codec.PrefixJobs}, id[:]...) }

func encodeRecord(info Info) ([]byte, error) {
	for _, t := range []*time.Time{&info.CreateTime, &info.StartTime, &info.FinishTime, &info.RangeStart, &info.RangeEnd} {
		*t = storable(*t)
	}
	return store.EncodeRecord(info)
}

// storable brings t within the four-digit years that JSON has.
func storable(t time.Time) time.Time {
	switch t = t.UTC(); {
	case t.Year() < 1:
		return time.Time{}
	case t.Year() > 9999:
		return time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC)
	}
	return t
}

func decodeRecord(value []byte) (Info, error) { return store.DecodeRecord[Info]("a job's row", value) }

// writeRecord puts a job's row and deletes the rows of expired.
func writeRecord(to Writer, info Info, expired []kill.ID) error {
	value, err := encodeRecord(info)
	if err != nil {
		return err
	}
	for _, id := range expired {
		if err := to.Delete(recordKey(id)); err != nil {
			return err
		}
	}
	return to.Put(recordKey(info.ID), value)
}

func readRecord(ctx context.Context, s store.Store, id kill.ID) (Info, bool, error) {
	value, found, err := store.Get(ctx, s, recordKey(id))
	if err != nil || !found {
		return Info{}, false, err
	}
	info, err := decodeRecord(value)
	return info, err == nil, err
}

func readRecords(ctx context.Context, s store.Store) (rows []Info, err error) {
	snap, err := s.Snapshot(store.WithNeed(ctx, store.Urgent))
	if err != nil {
		return nil, err
	}
	defer snap.Close()
	it := snap.Scan(ctx, store.PrefixSpan([]byte{codec.PrefixJobs}), store.Forward)
	defer it.Close()
	for it.Next() {
		info, err := decodeRecord(it.Value())
		if err != nil {
			return nil, err
		}
		rows = append(rows, info)
	}
	return rows, it.Err()
}

// batchWriter is a Writer for the pool's own commits.
type batchWriter struct{ batch store.Batch }

func (w *batchWriter) Put(key, value []byte) error {
	w.batch.Put(key, value)
	return nil
}

func (w *batchWriter) Delete(key []byte) error {
	w.batch.Delete(key)
	return nil
}

// commit may use the disk's reserve, as a job may be what frees space.
func (w *batchWriter) commit(ctx context.Context, s store.Store) error {
	w.batch.Essential = true
	return s.Commit(ctx, &w.batch)
}
