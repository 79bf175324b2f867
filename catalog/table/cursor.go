package table

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// Cursor reads the encoded rows of a Scan.
type Cursor struct {
	scan     Scan
	ctx      context.Context
	next     int         // the piece to open when entries runs out
	rest     *store.Span // what is left of the piece before next, to be opened first
	stepped  int         // entries that it has locked in steps
	entries  store.Iterator
	beyond   []byte // where its next move is to, if not to the next entry
	direct   bool   // the entries are the rows themselves, and all are wanted
	key, row []byte
	buffers  struct{ key, entry []byte }
	scratch  schema.Scratch
	err      error
}

// Open starts reading. The caller must close the cursor.
func (s Scan) Open(ctx context.Context) *Cursor { return &Cursor{scan: s, ctx: ctx} }

// Next moves to the next row. After false, look at Err.
func (c *Cursor) Next() bool {
	for c.advance() {
		if !c.scan.locks.everyRow {
			return true
		}
		var current bool
		if current, c.err = c.lockRow(); current {
			return true
		}
	}
	return false
}

func (c *Cursor) advance() bool {
	for c.err == nil {
		if c.entries != nil && c.step() {
			if c.direct {
				c.key, c.row = nil, c.entries.Value()
				return c.check()
			}
			if c.accept(c.entries.Key(), c.entries.Value()) {
				return true
			}
			continue
		}
		if c.err = c.closeEntries(); c.err != nil || c.rest == nil && c.next == len(c.scan.pieces) {
			return false
		}
		if c.openPiece() {
			return true
		}
	}
	return false
}

// openPiece starts on the next piece, and reports whether that has found a row already.
func (c *Cursor) openPiece() bool {
	s := &c.scan
	if c.rest == nil {
		c.next++
	}
	p := s.pieces[c.next-1]
	if c.rest != nil {
		p.span, c.rest = *c.rest, nil
	}
	if s.point != nil {
		return s.point.row != nil && c.acceptRow(s.point.key, s.point.row)
	}
	if s.locks.inSteps {
		if p.span, c.err = c.lockStep(p); c.err != nil {
			return false
		}
	}
	if !p.single {
		c.entries = p.box.Scan(c.ctx, s.reader(), p.span, s.direction)
		if s.keys != s.rows.Primary && s.view != nil && (s.locks.mode == unlocked || s.locks.ranges) {
			c.entries = &prefetcher{Iterator: c.entries, ctx: c.ctx, scan: s, size: 1}
		}
		c.direct = s.keys == s.rows.Primary && p.exact == nil
		return false
	}
	value, found, err := s.view.Get(c.ctx, p.span.Start)
	c.err = err
	return found && c.accept(p.span.Start, value)
}

// accept moves to the row that an entry stands for, unless it is not wanted.
func (c *Cursor) accept(key, value []byte) bool {
	s := &c.scan
	if s.keys == s.rows.Primary {
		return c.acceptRow(key, value)
	}
	if !c.follow(key, value) || !c.acceptRow(c.key, c.row) {
		return false
	}
	if s.view.Dirty() {
		// An old snapshot may have an entry for a value that the buffered row no longer has.
		c.buffers.entry, _ = s.keys.Entry(c.buffers.entry, c.key, c.row)
		return bytes.Equal(c.buffers.entry, key)
	}
	return true
}

func (c *Cursor) acceptRow(key, row []byte) bool {
	s := &c.scan
	c.key, c.row = key, row
	if !c.check() {
		return false
	}
	if exact := s.pieces[c.next-1].exact; exact != nil {
		c.buffers.entry = s.keys.WholeKey(c.buffers.entry, c.row)
		return exact.Holds(c.buffers.entry)
	}
	return true
}

func (c *Cursor) check() bool {
	if rows := c.scan.rows; c.scan.def.OldestLayout == 0 && rows.Layout.Check(c.row) == nil {
		return true
	}
	if c.row, c.err = c.scan.current(c.ctx, c.row, &c.scratch); c.err != nil {
		c.err = fmt.Errorf("the row under key %x: %w", c.Key(), c.err)
	}
	return c.err == nil
}

// current is Rows.Current. A row that is too new has the statement run again, if the definition is indeed old.
func (t *Table) current(ctx context.Context, row []byte, scratch *schema.Scratch) ([]byte, error) {
	row, err := t.rows.Current(row, scratch)
	if !errors.Is(err, schema.ErrNewerRow) {
		return row, err
	}
	if a, noStatement := accessOf(ctx); noStatement == nil && !t.Temporary && a.engine.isRedefined(ctx, t.def) {
		return nil, fmt.Errorf("%w: %w", txn.ErrRestart, err)
	}
	return nil, fmt.Errorf("%w: %w", codec.ErrCorrupt, err)
}

func (e *Engine) isRedefined(ctx context.Context, def *schema.Table) bool {
	stored, _, readErr := store.Get(ctx, e.store, []byte(schema.KeyFor(def)))
	return readErr == nil && schema.LayoutIn(stored) != def.Layout
}

// follow reads the row of an index entry.
func (c *Cursor) follow(entry, primaryKey []byte) (found bool) {
	if ahead, ok := c.entries.(*prefetcher); ok {
		c.key, c.row, found = ahead.keys[0], ahead.rows[0], ahead.rows[0] != nil
	} else {
		c.buffers.key = c.scan.rows.RowKey(c.buffers.key, primaryKey)
		c.key = c.buffers.key
		c.row, found, c.err = c.scan.view.Get(c.ctx, c.key)
	}
	if !found && c.err == nil && !c.scan.view.Dirty() {
		c.err = fmt.Errorf("%w: entry %x of index %s has no row", codec.ErrCorrupt, entry, c.scan.keys.Name)
	}
	return found
}

// HandOver counts the current row as read, and makes it the one that LockLast and a Writer look at.
func (c *Cursor) HandOver() {
	c.scan.CountRead(1)
	c.scan.cursor, c.scan.access.recent = c, c
}

// Row returns the current row, checked and in the present layout. It is valid until the cursor moves.
func (c *Cursor) Row() []byte { return c.row }

// Key returns the key of the current row. It is valid until the cursor moves.
func (c *Cursor) Key() []byte {
	if c.key == nil && c.entries != nil {
		return c.entries.Key()
	}
	return c.key
}

// Err returns why Next has stopped early, if it has.
func (c *Cursor) Err() error {
	if c.err != nil && c.entries != nil { // a row that could not be read looks damaged
		return cmp.Or(c.entries.Err(), c.err)
	}
	return c.err
}

// Close frees the cursor. A second call does nothing.
func (c *Cursor) Close() error {
	defer c.scan.letGo()
	return c.closeEntries()
}

func (c *Cursor) closeEntries() error {
	entries := c.entries
	c.entries, c.key, c.row = nil, nil, nil
	if entries == nil {
		return nil
	}
	if err := entries.Err(); err != nil {
		_ = entries.Close() // it would repeat err
		return err
	}
	return entries.Close()
}
