package cq

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// memo is a record as a runner last read or wrote it. Decoding that again would be a third of a short run.
type memo struct {
	encoded []byte
	query   *query
}

// decodeStored is decodeNamed for the runner's own query.
func (r *runner) decodeStored(encoded []byte) (*query, error) {
	if encoded == nil {
		return nil, errNoQuery(r.key)
	}
	if m := r.memo.Load(); m != nil && bytes.Equal(m.encoded, encoded) {
		return m.query.clone(), nil
	}
	q, err := decodeNamed(r.key, encoded)
	if err == nil {
		r.remember(q, encoded)
	}
	return q, err
}

func (r *runner) loadOwn(ctx context.Context, reader store.Reader) (*query, error) {
	encoded, _, err := reader.Get(ctx, r.key.stored())
	if err != nil {
		return nil, fmt.Errorf("read continuous query %s: %w", r.key, err)
	}
	return r.decodeStored(encoded)
}

func (r *runner) remember(q *query, encoded []byte) {
	if len(q.Owed) == 0 { // which clone does not go into
		r.memo.Store(&memo{encoded, q.clone()})
	}
}

// clone returns a query that has progress of its own. The definition is shared.
func (q *query) clone() *query {
	c := *q
	c.Covered, c.Repair, c.Partial = copyOf(q.Covered), copyOf(q.Repair), copyOf(q.Partial)
	c.Seen, c.Inherited, c.Owed = slices.Clone(q.Seen), slices.Clone(q.Inherited), nil
	return &c
}

func copyOf[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
