package jobs

import (
	"context"
	"time"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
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
	err = store.View(store.WithNeed(ctx, store.Urgent), s, func(from store.Reader) error {
		return eachRecord(ctx, from, func(info Info) { rows = append(rows, info) })
	})
	return rows, err
}

func eachRecord(ctx context.Context, from store.Reader, visit func(Info)) error {
	return store.Each(ctx, from, store.PrefixSpan([]byte{codec.PrefixJobs}), func(_, value []byte) error {
		info, err := decodeRecord(value)
		if err == nil {
			visit(info)
		}
		return err
	})
}

// Verify fails unless every job's row can be read.
func Verify(ctx context.Context, from store.Reader) error {
	return eachRecord(ctx, from, func(Info) {})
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
