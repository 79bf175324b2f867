package txn

import (
	"bytes"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// cursor walks the newest versions below limit in a span of the buffer,
// removals included. It outlives writes to the buffer, and after a truncation
// it must seek again.
type cursor struct {
	buffer   *buffer
	span     store.Span
	backward bool
	limit    ref

	valid    bool
	record   record
	ref      ref
	position position
	shifts   uint64 // the buffer's, when position was found
}

func (c *cursor) first() {
	b := c.buffer
	switch {
	case !c.backward:
		c.seek(c.span.Start)
	case c.span.End != nil:
		c.seek(c.span.End)
	default:
		c.settle(b.before(position{leaf: len(b.leaves)}))
	}
}

// seek is as store.Iterator's.
func (c *cursor) seek(key []byte) {
	if c.backward && c.span.End != nil && bytes.Compare(key, c.span.End) > 0 {
		key = c.span.End
	} else if !c.backward && bytes.Compare(key, c.span.Start) < 0 {
		key = c.span.Start
	}
	p, _ := c.buffer.find(key)
	if c.backward {
		c.settle(c.buffer.before(p))
	} else {
		c.settle(c.buffer.atOrAfter(p))
	}
}

func (c *cursor) next() {
	if c.shifts != c.buffer.shifts {
		c.position, _ = c.buffer.find(c.record.key)
	}
	c.settle(c.step(c.position))
}

func (c *cursor) step(p position) (position, bool) {
	if c.backward {
		return c.buffer.before(p)
	}
	return c.buffer.atOrAfter(position{p.leaf, p.slot + 1})
}

// settle stops at the first key from p on that has a version below the limit.
func (c *cursor) settle(p position, ok bool) {
	b := c.buffer
	for ; ok && c.span.Contains(b.arena.key(b.at(p))); p, ok = c.step(p) {
		if at := b.arena.versionBelow(b.at(p), c.limit); at != noRef {
			c.valid, c.record, c.ref, c.position, c.shifts = true, b.arena.record(at), at, p, b.shifts
			return
		}
	}
	c.valid = false
}
