package pebble

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cockroachdb/pebble/v2"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// probe keeps two of Pebble's iterators, which cost more to open than to move.
type probe struct {
	*snapshot
	keys    *pebble.Iterator
	spans   *pebble.Iterator
	isTaken bool
}

// Probe implements store.Prober.
func (s *snapshot) Probe() store.Snapshot { return &probe{snapshot: s} }

func (p *probe) Get(ctx context.Context, key []byte) (value []byte, found bool, err error) {
	if err = p.usable(ctx); err == nil && p.keys == nil {
		p.keys, err = p.version.snap.NewIter(nil)
	}
	if err != nil {
		return nil, false, err
	}
	if found = p.keys.SeekPrefixGE(key); found {
		value, err = p.keys.ValueAndErr()
		value = append([]byte{}, value...)
	}
	if err = cmp.Or(err, p.keys.Error()); err != nil {
		return nil, false, fmt.Errorf("read a key: %w", translate(err))
	}
	return value, found, nil
}

func (p *probe) GetMany(ctx context.Context, keys [][]byte) ([][]byte, error) {
	return getEach(ctx, p, keys)
}

func (p *probe) Scan(ctx context.Context, span store.Span, dir store.Direction) store.Iterator {
	err := p.usable(ctx)
	if err != nil || span.Empty() || p.isTaken {
		return p.snapshot.Scan(ctx, span, dir)
	}
	if p.spans == nil {
		if p.spans, err = p.version.snap.NewIter(nil); err != nil {
			return store.FailedIterator(fmt.Errorf("open a scan: %w", translate(err)))
		}
	}
	p.spans.SetBounds(nilIfEmpty(span.Start), span.End)
	p.isTaken = true
	return &lent{iterator{ctx: ctx, it: p.spans, short: stepsPerCheck, backward: dir == store.Backward}, p}
}

func (p *probe) Close() error {
	for _, it := range []*pebble.Iterator{p.keys, p.spans} {
		if it != nil {
			_ = it.Close() // a read has reported any error
		}
	}
	p.keys, p.spans = nil, nil
	return nil
}

type lent struct {
	iterator
	from *probe
}

func (l *lent) Close() error {
	if l.it != nil {
		l.it, l.steps, l.from.isTaken = nil, 0, false
	}
	return nil
}
