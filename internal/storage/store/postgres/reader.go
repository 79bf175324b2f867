package postgres

import (
	"context"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// reader reads through a snapshot's transaction, or through one for each request.
type reader struct {
	store *Store
	epoch uint64
	query func(context.Context, request, eachRow) error
}

// glimpse holds no connection between its reads.
type glimpse struct{ reader }

// Peek implements store.Peeker.
func (s *Store) Peek() store.Glimpse { return s.glimpse() }

func (s *Store) glimpse() *glimpse {
	return &glimpse{reader{store: s, epoch: s.epoch.Load(), query: func(ctx context.Context, r request, each eachRow) error {
		return s.once(ctx, s.glimpses, r, each)
	}}}
}

func (*glimpse) Close() error { return nil }

// own copies a value that is not NULL.
func own(value []byte) []byte { return append(make([]byte, 0, len(value)), value...) }

// Stale implements store.Snapshot.
func (r *reader) Stale() bool { return r.store.epoch.Load() != r.epoch }

// Get implements store.Reader.
func (r *reader) Get(ctx context.Context, key []byte) (value []byte, found bool, err error) {
	err = r.query(ctx, request{getKey, [][]byte{notNull(key)}}, func(row [][]byte) { value = own(row[0]) })
	return value, value != nil, err
}

// GetMany implements store.Snapshot.
func (r *reader) GetMany(ctx context.Context, keys [][]byte) ([][]byte, error) {
	values := make([][]byte, 0, len(keys))
	for some := range slices.Chunk(keys, largestPage) {
		var wanted array
		for _, key := range some {
			wanted.add(key)
		}
		err := r.query(ctx, request{getKeys, [][]byte{wanted.take()}}, func(row [][]byte) {
			if row[0] == nil {
				values = append(values, nil)
			} else {
				values = append(values, own(row[0]))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Scan implements store.Reader.
func (r *reader) Scan(ctx context.Context, span store.Span, dir store.Direction) store.Iterator {
	return &iterator{ctx: ctx, reader: r, span: span, rest: span, backward: dir == store.Backward, at: -1, limit: firstPage}
}
