package pebble

import (
	"bytes"
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/store"
)

const (
	// minSplitBytes is the least that is worth a span of its own.
	minSplitBytes = 4 * blockBytes
	// piecesPerSpan is how much finer than the spans their pieces are cut.
	piecesPerSpan  = 8
	grainsPerPiece = 4
)

// size estimates a span from the tables, and from the sampled memtable keys given.
func (s *Store) size(span store.Span, unflushed [][]byte) (uint64, error) {
	if span = bounded(span); span.Empty() {
		return 0, nil
	}
	size, err := s.db.EstimateDiskUsage(span.Start, span.End)
	if err != nil {
		return 0, fmt.Errorf("estimate a span's size: %w", translate(err))
	}
	for _, key := range unflushed {
		if span.Contains(key) {
			size += sampleBytes
		}
	}
	return size, nil
}

// piece is a run of keys that exist, from first to last inclusive.
type piece struct {
	first, last []byte
	size        uint64
}

// splitter cuts a span into small pieces by halving the range between keys
// that exist, which copes with keys that cluster.
type splitter struct {
	store     *Store
	up, down  store.Iterator
	unflushed [][]byte
	// grain is the size of one key: a block of each table that overlaps it, which is also what a seek may read.
	grain uint64
}

func (s *snapshot) Split(ctx context.Context, span store.Span, n int) ([]store.Span, error) {
	if err := s.usable(ctx); err != nil {
		return nil, err
	}
	sp := splitter{store: s.version.store, unflushed: s.version.store.unflushed.within(span)}
	total, err := sp.store.size(span, sp.unflushed)
	if err != nil {
		return nil, err
	}
	if n = min(n, int(total/minSplitBytes)); n <= 1 {
		return []store.Span{span}, nil
	}
	sp.up, sp.down = s.Scan(ctx, span, store.Forward), s.Scan(ctx, span, store.Backward)
	defer sp.up.Close()
	defer sp.down.Close()
	if sp.grain, err = sp.store.size(store.Span{Start: span.Start, End: store.Successor(span.Start)}, nil); err != nil {
		return nil, err
	}
	// Where many tables overlap, as after scattered writes, fine pieces would cost more than the scan.
	affordable := int(total / max(sp.grain*grainsPerPiece, 1))
	n = min(n, max(affordable, 2))
	pieces, err := sp.cut(bounded(span), min(n*piecesPerSpan, max(affordable, n)))
	if err != nil {
		return nil, fmt.Errorf("split a span: %w", err)
	}
	return group(span, pieces, n), nil
}

// cut halves the largest piece until all are near a count-th of the whole.
func (sp *splitter) cut(span store.Span, count int) ([]piece, error) {
	pieces, err := sp.measure(span)
	if len(pieces) == 0 {
		return nil, err
	}
	small := max(pieces[0].size/uint64(count)+sp.grain, blockBytes)
	for range 4 * count {
		i := largestDivisible(pieces)
		if i < 0 || pieces[i].size <= small {
			break
		}
		p := pieces[i]
		middle := midpoint(p.first, p.last)
		halves, err := sp.measure(store.Span{Start: p.first, End: middle}, store.Span{Start: middle, End: store.Successor(p.last)})
		if err != nil {
			return nil, err
		}
		pieces = slices.Replace(pieces, i, i+1, halves...)
	}
	return pieces, nil
}

// measure returns the piece in each span, stopping at a span that holds no key.
func (sp *splitter) measure(spans ...store.Span) (pieces []piece, err error) {
	for _, span := range spans {
		if !sp.up.Seek(span.Start) {
			return nil, sp.up.Err()
		}
		if !sp.down.Seek(span.End) {
			return nil, sp.down.Err()
		}
		p := piece{first: bytes.Clone(sp.up.Key()), last: bytes.Clone(sp.down.Key())}
		if p.size, err = sp.store.size(store.Span{Start: p.first, End: store.Successor(p.last)}, sp.unflushed); err != nil {
			return nil, err
		}
		pieces = append(pieces, p)
	}
	return pieces, nil
}

func largestDivisible(pieces []piece) int {
	largest := -1
	for i, p := range pieces {
		if !bytes.Equal(p.first, p.last) && (largest < 0 || p.size > pieces[largest].size) {
			largest = i
		}
	}
	return largest
}

// midpoint returns a key in (low, high], about halfway between them.
func midpoint(low, high []byte) []byte {
	width := max(len(low), len(high)) + 1
	number := func(key []byte) *big.Int {
		n := new(big.Int).SetBytes(key)
		return n.Lsh(n, uint(8*(width-len(key))))
	}
	sum := new(big.Int).Add(number(low), number(high))
	middle := sum.Rsh(sum, 1).FillBytes(make([]byte, width))
	if bytes.Compare(middle, high) > 0 { // high is low followed by zeros
		return high
	}
	return middle
}

// group joins pieces into at most n spans that cover span.
func group(span store.Span, pieces []piece, n int) []store.Span {
	var total, before uint64
	for _, p := range pieces {
		total += p.size
	}
	spans := []store.Span{span}
	for i, p := range pieces {
		if done := len(spans); i > 0 && done < n && before+p.size/2 >= total*uint64(done)/uint64(n) {
			spans[done-1].End = p.first
			spans = append(spans, store.Span{Start: p.first, End: span.End})
		}
		before += p.size
	}
	return spans
}
