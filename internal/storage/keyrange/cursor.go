package keyrange

import (
	"context"
	"fmt"
	"sort"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// stepsBeforeSeek is how many unwanted keys are stepped over before a seek
// is likely to be the cheaper way past them.
const stepsBeforeSeek = 4

// Scan returns the keys of the box that lie in span, a part of the box's Span.
func (b Box) Scan(ctx context.Context, reader store.Reader, span store.Span, direction store.Direction) store.Iterator {
	iterator := reader.Scan(ctx, span, direction)
	prefix, fixed := b.fixedPrefix()
	columns := b.Columns[fixed:]
	for len(columns) > 0 && columns[len(columns)-1].isUnbounded() {
		columns = columns[:len(columns)-1]
	}
	if len(columns) == 0 || len(columns) == 1 && len(columns[0].Intervals) == 1 {
		return iterator // the span says it all
	}
	return &cursor{Iterator: iterator, ctx: ctx, skip: len(prefix), columns: columns, direction: direction}
}

// Holds reports whether a key under the box's prefix lies in the box.
func (b Box) Holds(key []byte) bool {
	_, _, inside := (&cursor{skip: len(b.Prefix), columns: b.Columns}).firstMiss(key)
	return inside
}

func (c Column) isUnbounded() bool {
	return len(c.Intervals) == 1 && c.Intervals[0].Low == nil && c.Intervals[0].High == nil
}

// cursor passes over the keys of an iterator that lie outside a box.
type cursor struct {
	store.Iterator
	ctx       context.Context
	skip      int // the length of the prefix that all keys share
	columns   []Column
	direction store.Direction
	target    []byte
	err       error
}

func (c *cursor) Next() bool { return c.settle(c.Iterator.Next()) }

func (c *cursor) Seek(key []byte) bool { return c.settle(c.Iterator.Seek(key)) }

func (c *cursor) Err() error {
	if c.err != nil {
		return c.err
	}
	return c.Iterator.Err()
}

// settle moves on until the iterator is at a key inside the box.
func (c *cursor) settle(valid bool) bool {
	for steps := 0; valid; steps++ {
		column, offset, inside := c.firstMiss(c.Key())
		switch {
		case inside || c.err != nil:
			return c.err == nil
		case steps < stepsBeforeSeek:
			valid = c.Iterator.Next()
		case c.ctx.Err() != nil:
			c.err = context.Cause(c.ctx)
			return false
		default:
			valid, steps = c.Iterator.Seek(c.nextCandidate(column, offset)), 0
		}
	}
	return false
}

// firstMiss returns the first column that key is outside of, and where it starts.
func (c *cursor) firstMiss(key []byte) (column *Column, offset int, inside bool) {
	offset = c.skip
	for i := range c.columns {
		column = &c.columns[i]
		n, ok := column.Part.Len(key[offset:])
		if !ok {
			c.err = fmt.Errorf("%w: key %x is cut off", codec.ErrCorrupt, key)
			return nil, 0, false
		}
		value := key[offset : offset+n]
		if at := column.search(value); at == len(column.Intervals) || column.Intervals[at].startsAfter(value) {
			return column, offset, false
		}
		offset += n
	}
	return nil, 0, true
}

// search returns the first interval that does not end before value.
func (c *Column) search(value []byte) int {
	return sort.Search(len(c.Intervals), func(i int) bool { return !c.Intervals[i].endsBefore(value) })
}

// nextCandidate returns where to seek from a key whose column at offset is
// between intervals: to the next interval, or else out of the columns before it.
func (c *cursor) nextCandidate(column *Column, offset int) []byte {
	key := c.Key()
	n, _ := column.Part.Len(key[offset:])
	prefix, at := key[:offset], column.search(key[offset:offset+n])
	switch forward := c.direction == store.Forward; {
	case forward && at < len(column.Intervals):
		c.target = column.Intervals[at].start(c.target, prefix)
	case forward:
		c.target = Interval{}.end(c.target, prefix)
	case at > 0:
		c.target = column.Intervals[at-1].end(c.target, prefix)
	default:
		c.target = Interval{}.start(c.target, prefix)
	}
	return c.target
}
