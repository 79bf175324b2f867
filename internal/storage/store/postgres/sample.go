package postgres

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/cqsql/cqsql/internal/machine"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// smallSpan is the most keys that are counted. Of more, a sample of the table's pages tells.
const smallSpan = 20_000

// measure returns the bytes of the first keys of a span, and whether those are all.
func (r *reader) measure(ctx context.Context, span store.Span) (size uint64, small bool, err error) {
	err = r.query(ctx, request{measureFront, bounds(span, bigint(smallSpan))}, func(row [][]byte) {
		small, size = binary.BigEndian.Uint64(row[0]) < smallSpan, binary.BigEndian.Uint64(row[1])
	})
	return size, small, err
}

// Size implements store.Store. It leaves out PostgreSQL's own overhead, and dead rows.
func (s *Store) Size(ctx context.Context, span store.Span) (uint64, error) {
	g := s.glimpse()
	size, small, err := g.measure(ctx, span)
	if small || err != nil {
		return size, err
	}
	err = g.query(ctx, request{sampleSize, bounds(span)}, func(row [][]byte) { size = max(size, binary.BigEndian.Uint64(row[0])) })
	return size, err
}

// Split implements store.Snapshot.
func (snap *snapshot) Split(ctx context.Context, span store.Span, n int) ([]store.Span, error) {
	spans := []store.Span{span}
	if n < 2 {
		return spans, nil
	}
	if _, small, err := snap.measure(ctx, span); small || err != nil {
		return spans, err
	}
	err := snap.query(ctx, request{sampleKeys, bounds(span, bigint(uint64(n)))}, func(row [][]byte) {
		if last := &spans[len(spans)-1]; bytes.Compare(row[0], last.Start) > 0 {
			last.End = own(row[0])
			spans = append(spans, store.Span{Start: last.End, End: span.End})
		}
	})
	if err != nil {
		return nil, err
	}
	return spans, snap.widen(ctx, min(len(spans), machine.Cores()))
}
