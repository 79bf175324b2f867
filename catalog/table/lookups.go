package table

import (
	"context"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Lookups makes many small scans of one index, one after another. It needs nothing more of its statement, so
// each of several goroutines can have its own.
type Lookups struct {
	scan  Scan
	piece [1]piece
	key   []byte
	// Close must come before the statement ends.
	Close func()
}

// Lookups returns nil if a scan of the table takes locks, or sees the statement's own writes.
func (t *Table) Lookups(ctx context.Context, index *schema.Keys, direction store.Direction) (*Lookups, error) {
	a, err := accessOf(ctx)
	if err != nil || t.OwnWrites || t.locksOfScan(a).mode != unlocked {
		return nil, err
	}
	l := &Lookups{}
	if l.scan, err = t.Select(ctx, index, nil, direction); err != nil {
		return nil, err
	}
	l.scan.view, l.Close = l.scan.view.Probe()
	return l, nil
}

// Select is Table.Select.
func (l *Lookups) Select(boxes []Box) Scan {
	s := l.scan
	s.cover(boxes)
	return s
}

// Equal is Select for the entries whose first columns, which are integers, have some values. It ends the scan before it.
func (l *Lookups) Equal(values []int64) Scan {
	s, keys := l.scan, l.scan.keys
	l.key = append(l.key[:0], keys.Prefix...)
	for i, value := range values {
		if !holds(keys.Parts[i], value) {
			return s
		}
		l.key = keys.Parts[i].AppendCell(l.key, codec.Cell{Bits: uint64(value)})
	}
	p := piece{span: store.Span{Start: l.key}, single: keys.Unique && len(values) == len(keys.Parts)}
	if !p.single {
		p.span.End = store.PrefixEnd(l.key)
	}
	l.piece[0], s.pieces = p, l.piece[:]
	return s
}
