package txn

import "github.com/cqsql/cqsql/internal/storage/store"

// memoryCursor is a cursor for the versions that are in memory.
type memoryCursor struct {
	buffer   *buffer
	span     store.Span
	backward bool
	limit    ref

	valid bool
	version
	position position
	shifts   uint64 // the buffer's, when position was found
}

func (c *memoryCursor) seek(key []byte) {
	p, _ := c.buffer.find(key)
	switch {
	case !c.backward:
		c.settle(c.buffer.atOrAfter(p))
	case key == nil:
		c.settle(c.buffer.before(position{leaf: len(c.buffer.leaves)}))
	default:
		c.settle(c.buffer.before(p))
	}
}

func (c *memoryCursor) next() {
	if c.shifts != c.buffer.shifts {
		c.position, _ = c.buffer.find(c.key)
	}
	c.settle(c.step(c.position))
}

func (c *memoryCursor) step(p position) (position, bool) {
	if c.backward {
		return c.buffer.before(p)
	}
	return c.buffer.atOrAfter(position{p.leaf, p.slot + 1})
}

// settle stops at the first key from p on that has a version below the limit.
func (c *memoryCursor) settle(p position, ok bool) {
	b := c.buffer
	for ; ok && c.span.Contains(b.arena.key(b.at(p))); p, ok = c.step(p) {
		if at := b.arena.versionBelow(b.at(p), c.limit); at != noRef {
			c.valid, c.version, c.position, c.shifts = true, version{b.arena.record(at), at}, p, b.shifts
			return
		}
	}
	c.valid = false
}
