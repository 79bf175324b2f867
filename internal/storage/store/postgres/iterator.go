package postgres

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"sort"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// Pages start small, as many scans want a row or two, and grow up to a number of rows or of bytes.
const (
	firstPage, largestPage = 16, 4096
	pageGrowth             = 4
	pageBytes              = 1 << 20
	// mostPageBytes bounds the values of a page of several rows, as the page before it says nothing certain of them.
	mostPageBytes = 8 * pageBytes
)

// nullLength stands for the length of an array's element that is NULL.
const nullLength = math.MaxUint32

// aboveAll stands for the end of a span that has none.
var aboveAll = bytes.Repeat([]byte{0xff}, maxKeyLen+1)

func bounds(span store.Span, more ...[]byte) [][]byte {
	if span.End == nil {
		span.End = aboveAll
	}
	return append([][]byte{notNull(span.Start), span.End}, more...)
}

// iterator reads a span a page at a time. It holds no cursor, so many can share a connection.
type iterator struct {
	ctx      context.Context
	reader   *reader
	span     store.Span
	backward bool
	err      error

	covered store.Span // the page has all the keys in here
	rest    store.Span // and these are still to come
	limit   int        // of the next page
	page    []byte
	entries []entry
	at      int
}

// entry is where a key and its value are in the page.
type entry struct{ key, value extent }

type extent struct{ start, end int }

func (it *iterator) elementAt(offset int) extent {
	return extent{offset + 4, offset + 4 + int(binary.BigEndian.Uint32(it.page[offset:]))}
}

func (it *iterator) Next() bool {
	if it.at++; it.at < len(it.entries) {
		return true
	}
	return it.fetch()
}

func (it *iterator) Seek(key []byte) bool {
	if it.err != nil {
		return false
	}
	if len(it.entries) > 0 && it.covered.Contains(key) {
		it.at = sort.Search(len(it.entries), func(i int) bool { return (bytes.Compare(it.keyAt(i), key) < 0) == it.backward }) - 1
		return it.Next()
	}
	it.rest, it.limit = it.span, max(it.limit/pageGrowth/pageGrowth, firstPage)
	switch {
	case it.backward && (it.span.End == nil || bytes.Compare(key, it.span.End) < 0):
		it.rest.End = own(key)
	case !it.backward && bytes.Compare(key, it.span.Start) > 0:
		it.rest.Start = own(key)
	}
	return it.fetch()
}

// fetch moves to the first entry of the next page.
func (it *iterator) fetch() bool {
	it.page, it.entries, it.at = it.page[:0], it.entries[:0], 0
	for len(it.entries) == 0 && it.err == nil && !it.rest.Empty() {
		it.readPage()
	}
	return len(it.entries) > 0
}

// readPage reads up to the first value that is too long for a page of so many rows, which may be the very first.
func (it *iterator) readPage() {
	scan, allowed := scanForward, uint64(mostPageBytes/it.limit)
	if it.backward {
		scan = scanBackward
	}
	if it.limit == 1 {
		allowed = math.MaxInt64
	}
	tooLong := 0 // the page's longest value, if that has cut it short
	it.err = it.reader.query(it.ctx, request{scan, bounds(it.rest, bigint(uint64(it.limit)), bigint(allowed))}, func(row [][]byte) {
		it.page = append(append(it.page[:0], row[0]...), row[1]...)
		for key, value := arrayHeader, len(row[0])+arrayHeader; key < len(row[0]); {
			if binary.BigEndian.Uint32(it.page[value:]) == nullLength {
				tooLong = int(binary.BigEndian.Uint32(row[2]))
				return
			}
			e := entry{it.elementAt(key), it.elementAt(value)}
			it.entries, key, value = append(it.entries, e), e.key.end, e.value.end
		}
	})
	if it.err != nil {
		it.entries = nil
		return
	}
	n := len(it.entries)
	switch it.covered = it.rest; {
	case n < it.limit && tooLong == 0:
		it.rest = store.Span{End: []byte{}}
	case n == 0:
	case it.backward:
		it.rest.End = own(it.keyAt(n - 1))
		it.covered.Start = it.rest.End
	default:
		it.rest.Start = store.Successor(it.keyAt(n - 1))
		it.covered.End = it.rest.Start
	}
	if tooLong > 0 {
		it.limit = max(mostPageBytes/tooLong, 1)
	} else {
		it.limit = max(min(it.limit*pageGrowth, largestPage, pageBytes*n/(len(it.page)+1)), 1)
	}
}

func (it *iterator) keyAt(i int) []byte {
	e := it.entries[i].key
	return it.page[e.start:e.end:e.end]
}

func (it *iterator) Key() []byte { return it.keyAt(it.at) }

func (it *iterator) Value() []byte {
	e := it.entries[it.at].value
	return it.page[e.start:e.end:e.end]
}

func (it *iterator) Err() error { return it.err }

func (it *iterator) Close() error {
	it.page, it.entries, it.rest = nil, nil, store.Span{End: []byte{}}
	return nil
}
