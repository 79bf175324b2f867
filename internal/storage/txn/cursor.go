package txn

import (
	"bytes"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// cursor walks the newest versions below a limit in a span of the buffer, removals included. It outlives
// writes to the buffer, but must seek again once that has been truncated or frozen.
type cursor struct {
	memory memoryCursor
	frozen *runMerge // nil if there is nothing on disk
	stored version   // a copy of what that gave last
	// hasStored says that stored is yet to be passed.
	hasStored bool

	valid bool
	version
	err error
}

func (b *buffer) cursor(span store.Span, dir store.Direction, limit ref) cursor {
	return cursor{memory: memoryCursor{buffer: b, span: span, backward: dir == store.Backward, limit: limit}}
}

func (c *cursor) first() {
	if m := &c.memory; m.backward {
		c.moveTo(m.span.End)
	} else {
		c.moveTo(m.span.Start)
	}
}

// seek is as store.Iterator's.
func (c *cursor) seek(key []byte) {
	switch m := &c.memory; {
	case m.backward && m.span.End != nil && bytes.Compare(key, m.span.End) > 0, !m.backward && bytes.Compare(key, m.span.Start) < 0:
		c.first()
	case key == nil:
		c.moveTo([]byte{})
	default:
		c.moveTo(key)
	}
}

// moveTo takes a key within the span. Backward, nil is above all.
func (c *cursor) moveTo(key []byte) {
	m := &c.memory
	m.seek(key)
	switch runs := m.buffer.frozen.runs; {
	case len(runs) == 0:
		c.frozen, c.hasStored = nil, false
	case c.err == nil:
		if c.frozen == nil || c.frozen.truncations != m.buffer.truncations {
			c.frozen = mergeOf(runs, m.span, m.backward, m.limit)
			c.frozen.truncations = m.buffer.truncations
		}
		c.err = c.frozen.seek(key)
		c.nextStored()
	}
	c.choose()
}

func (c *cursor) next() {
	if c.memory.valid && c.at == c.memory.at {
		if c.hasStored && bytes.Equal(c.stored.key, c.key) {
			c.nextStored()
		}
		c.memory.next()
	} else {
		c.nextStored()
	}
	c.choose()
}

// nextStored passes all versions of the next key that has one below the limit, and keeps the newest such.
func (c *cursor) nextStored() {
	s := &c.stored
	for c.hasStored = false; c.err == nil && c.frozen.valid(); c.err = c.frozen.next() {
		v := c.frozen.version()
		if c.hasStored && !bytes.Equal(v.key, s.key) {
			return
		}
		if v.at < c.memory.limit && (!c.hasStored || v.at > s.at) {
			c.hasStored, s.kind, s.at, s.key, s.value = true, v.kind, v.at, append(s.key[:0], v.key...), append(s.value[:0], v.value...)
			if s.value == nil {
				s.value = []byte{}
			}
		}
	}
}

func (c *cursor) choose() {
	m := &c.memory
	if c.valid = c.err == nil && (m.valid || c.hasStored); !m.valid || c.hasStored && bytes.Compare(c.stored.key, m.key)*c.frozen.step < 0 {
		c.version = c.stored
	} else {
		c.version = m.version
	}
}
