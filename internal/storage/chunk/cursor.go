package chunk

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Selection says what a cursor is to read.
type Selection struct {
	Span     store.Span
	Backward bool
	// AnyOrder allows the loose keys first, and then each run, which spares merging them. Such a cursor goes forward, and cannot seek.
	AnyOrder bool
	// Tests, if set, returns what lets it pass over settled rows of a shape. It may still give some that fail them.
	Tests func(*column.Shape) []Test

	tested *column.Shape
	tests  []Test
}

// Test is a sieve for one column.
type Test struct {
	Column int
	*column.Sieve
}

func (s *Selection) testsOf(shape *column.Shape) []Test {
	if s.Tests != nil && shape != s.tested {
		s.tested, s.tests = shape, s.Tests(shape)
	}
	return s.tests
}

// Stretch is some rows of a chunk, or else one loose key.
type Stretch struct {
	Chunk *Open
	column.Rows
	Key, Value []byte // valid until the cursor moves
}

// Cursor merges the loose keys of a span and its runs. It is for one goroutine, and must be closed.
type Cursor struct {
	Stretch

	selection Selection
	from      *source
	all       []layer
	layers    []*layer // those that have not ended, by their heads
	draining  *layer   // whose chunk has nothing between its rows
	moved     bool     // the first layer has given some rows, and has yet to find its head
	err       error

	loose    store.Iterator
	hasLoose bool
	owesStep bool   // the loose key is still the last that was given, or there has been none
	passed   []byte // there is no loose key between this and the present one

	finder *finder
	hidden map[ID][]int // in any order, the rows that loose keys have hidden
}

// cursor takes over an iterator of the loose keys and tombstones in the selection, which may leave out those of rows that are not wanted.
func (s *source) cursor(d *Directory, selection Selection, loose store.Iterator) *Cursor {
	c := &Cursor{selection: selection, from: s, loose: loose, owesStep: true, all: make([]layer, 0, d.Runs())}
	for _, r := range d.all() {
		if chunks := within(r.chunks, selection.Span); len(chunks) > 0 {
			c.all = append(c.all, layer{Selection: &c.selection, from: s, chunks: chunks})
			if l := &c.all[len(c.all)-1]; selection.Backward {
				l.enter(len(chunks) - 1)
			} else {
				l.enter(0)
			}
		}
	}
	if c.sortLayers(); selection.AnyOrder {
		c.finder, c.hidden = s.finder(d), map[ID][]int{}
	}
	return c
}

// order is negative if one key comes before another.
func (c *Cursor) order(a, b []byte) int {
	if c.selection.Backward {
		return bytes.Compare(b, a)
	}
	return bytes.Compare(a, b)
}

func (c *Cursor) sortLayers() {
	c.layers = c.layers[:0]
	for i := range c.all {
		if c.all[i].head != nil {
			c.layers = append(c.layers, &c.all[i])
		}
	}
	if !c.selection.AnyOrder {
		slices.SortFunc(c.layers, func(a, b *layer) int { return c.order(a.head, b.head) })
	}
}

// sink puts the first layer in its place, once it has moved.
func (c *Cursor) sink() {
	l := c.layers[0]
	if c.err = cmp.Or(l.findHead(), c.from.ctx.Err()); l.head == nil {
		c.layers = slices.Delete(c.layers, 0, 1)
		return
	}
	if last := len(c.layers) - 1; !c.selection.AnyOrder && last > 0 {
		at := sort.Search(last, func(i int) bool { return c.order(c.layers[i+1].head, l.head) > 0 })
		copy(c.layers, c.layers[1:at+1])
		c.layers[at] = l
	}
}

// Next moves to the next stretch, or on its first call to the first one. After false, look at Err.
func (c *Cursor) Next() bool {
	for c.err == nil {
		switch l := c.draining; {
		case l != nil && l.reach():
			c.Stretch = Stretch{Chunk: l.open, Rows: l.take(nil)}
			return true
		case l != nil || c.moved:
			c.draining, c.moved = nil, false
			c.sink()
		case c.owesStep:
			c.hasLoose, c.owesStep = c.loose.Next(), false
			c.checkLoose()
		case c.hasLoose && (len(c.layers) == 0 || c.selection.AnyOrder || c.order(c.loose.Key(), c.layers[0].head) < 0):
			if c.takeLoose() {
				return true
			}
		case len(c.layers) == 0:
			return false
		case c.takeSettled():
			return true
		}
	}
	return false
}

func (c *Cursor) checkLoose() {
	if !c.hasLoose {
		c.err = c.loose.Err()
	}
}

// takeLoose reports false for a tombstone.
func (c *Cursor) takeLoose() bool {
	c.Stretch, c.owesStep = Stretch{Key: c.loose.Key(), Value: c.loose.Value()}, true
	if c.passed = append(c.passed[:0], c.Key...); c.selection.AnyOrder && len(c.layers) > 0 {
		var p *place
		if p, c.err = c.finder.find(c.Key); p != nil && c.err == nil {
			c.hidden[p.ID] = append(c.hidden[p.ID], p.row)
		}
	}
	return len(c.Value) > 0 && c.err == nil
}

// takeSettled takes one step with the first layer, and reports whether that has given rows.
func (c *Cursor) takeSettled() bool {
	l := c.layers[0]
	limit := c.limit()
	if l.open == nil {
		if c.err = l.openChunk(); c.err == nil && l.endsBefore(limit) {
			l.wanted, c.draining = without(l.wanted, c.hidden[l.open.ID]), l
		}
		c.moved = true
		return false
	}
	switch c.moved = true; {
	case l.endsBefore(limit):
		c.draining = l
	case !bytes.Equal(l.head, limit):
		c.Stretch = Stretch{Chunk: l.open, Rows: l.take(limit)}
		return true
	case len(c.layers) > 1 && bytes.Equal(l.head, c.layers[1].head):
		c.err = c.from.explain(fmt.Errorf("%w: two chunks have the key %x", codec.ErrCorrupt, l.head))
	default: // the loose key hides it
		l.row += l.step()
	}
	return false
}

// limit returns the first key that is not the first layer's, or nil.
func (c *Cursor) limit() (key []byte) {
	if len(c.layers) > 1 && !c.selection.AnyOrder {
		key = c.layers[1].head
	}
	if c.hasLoose && (key == nil || c.order(c.loose.Key(), key) < 0) {
		return c.loose.Key()
	}
	return key
}

// without takes some rows, which ascend, out of others.
func without(all []column.Rows, hidden []int) (left []column.Rows) {
	if len(hidden) == 0 {
		return all
	}
	for _, rows := range all {
		for ; len(hidden) > 0 && hidden[0] < rows.To; hidden = hidden[1:] {
			if hidden[0] > rows.From {
				left = append(left, column.Rows{From: rows.From, To: hidden[0]})
			}
			rows.From = max(rows.From, hidden[0]+1)
		}
		if rows.From < rows.To {
			left = append(left, rows)
		}
	}
	return left
}

// Seek is as store.Iterator's, but leaves it to Next to arrive.
func (c *Cursor) Seek(key []byte) {
	c.draining, c.moved = nil, false
	for i := 0; i < len(c.all) && c.err == nil; i++ {
		c.err = c.all[i].seek(key)
	}
	if c.sortLayers(); c.err != nil {
		return
	}
	// On PostgreSQL a seek is a round trip, so none is made where there is known to be nothing.
	isAhead := c.hasLoose && (bytes.Compare(c.loose.Key(), key) < 0) != c.selection.Backward
	if c.owesStep || isAhead || c.order(key, c.passed) <= 0 || c.passed == nil {
		c.hasLoose, c.owesStep, c.passed = c.loose.Seek(key), false, append(c.passed[:0], key...)
		c.checkLoose()
	}
}

// Err says why Next has stopped early, if it has.
func (c *Cursor) Err() error {
	if errors.Is(c.err, context.Canceled) || errors.Is(c.err, context.DeadlineExceeded) {
		return cmp.Or(context.Cause(c.from.ctx), c.err)
	}
	return cmp.Or(c.loose.Err(), c.err)
}

// Close frees the cursor. A second call does nothing.
func (c *Cursor) Close() error { return c.loose.Close() }
