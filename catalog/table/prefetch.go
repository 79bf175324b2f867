package table

import (
	"bytes"
	"cmp"
	"context"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// prefetcher goes through the entries of a secondary index, and reads their rows many at a time: on PostgreSQL
// each read is a round trip. It begins with few, as not all may be wanted.
type prefetcher struct {
	store.Iterator
	ctx                 context.Context
	scan                *Scan
	entries, keys, rows [][]byte // the first is the current one
	size                int
	ended               bool
	isAhead             bool // its iterator is at an entry that it has yet to take
	err                 error
}

func (p *prefetcher) Next() bool {
	const mostRows, mostBytes = 512, 1 << 20
	if len(p.rows) > 1 {
		p.entries, p.keys, p.rows = p.entries[1:], p.keys[1:], p.rows[1:]
		return true
	}
	p.entries, p.keys, p.rows = nil, nil, nil
	for !p.ended && len(p.keys) < p.size {
		if p.ended, p.isAhead = !p.isAhead && !p.Iterator.Next(), false; !p.ended {
			p.entries, p.keys = append(p.entries, bytes.Clone(p.Iterator.Key())), append(p.keys, p.scan.rows.RowKey(nil, p.Iterator.Value()))
		}
	}
	if len(p.keys) == 0 || p.Iterator.Err() != nil {
		return false
	}
	p.rows, p.err = p.scan.view.GetMany(p.ctx, p.keys)
	largest := 1
	for _, row := range p.rows {
		largest = max(largest, len(row))
	}
	p.size = max(min(4*p.size, mostRows, mostBytes/largest), 1)
	return p.err == nil
}

func (p *prefetcher) Seek(key []byte) bool {
	p.rows, p.size, p.isAhead = nil, 1, p.Iterator.Seek(key)
	p.ended = !p.isAhead
	return p.Next()
}

func (p *prefetcher) Key() []byte   { return p.entries[0] }
func (p *prefetcher) Value() []byte { return nil }
func (p *prefetcher) Err() error    { return cmp.Or(p.err, p.Iterator.Err()) }
