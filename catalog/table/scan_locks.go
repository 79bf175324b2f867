package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// A scan that locks gives rows as they are once it has their locks, so no statement runs again because a row has changed.
//
// With ranges it locks first and reads afterwards: the spans of the index, then through a secondary index the rows, and
// then it moves to the newest snapshot. Without, it reads first, and locks only the rows that are wanted; when one has
// changed by then, it goes on from that row in the newest snapshot.

// Locking is how much of what it reads a statement locks.
type Locking uint8

// Each includes those before it.
const (
	LockQuietly Locking = iota // the rows that it asks for, and it reads past LOCK TABLES: for the server's own work
	LockRows                   // the rows that it asks for
	LockRanges                 // and the ranges in which it looks for them
	LockSources                // and in mode S, all else that it reads
)

// Lock says how the statement locks.
func (a *Access) Lock(locking Locking) { a.locking = locking }

// Locking returns what Lock was told.
func (a *Access) Locking() Locking { return a.locking }

// RowLocks is what a statement asks for of the rows that it reads through one mention of a table.
type RowLocks struct {
	Mode       lock.Mode // S or X
	Wait       txn.Wait
	SkipLocked bool
	// EveryRow says that all rows read are wanted. If not, the caller says which are, with LockLast.
	EveryRow bool
	// ByCommitted says that without ranges, a row that another is changing is wanted only if its committed version is, as in an UPDATE.
	ByCommitted bool
}

// unlocked is the mode of a scan that locks nothing.
const unlocked = lock.IS

// LockAs makes this mention of the table lock what is read through it.
func (t *Table) LockAs(locks RowLocks) { t.rowLocks = locks }

// MayStopEarly says that not all rows may be read, so that ranges are locked only as far as they are.
func (t *Table) MayStopEarly() { t.stopsEarly = true }

// WillInsert says that the statement inserts into the table.
func (t *Table) WillInsert(ctx context.Context) {
	if a, err := accessOf(ctx); err == nil {
		a.inserts = append(a.inserts, t.def.ID)
	}
}

type scanLocks struct {
	mode     lock.Mode
	wait     txn.Wait
	ranges   bool
	inSteps  bool // ranges are locked as the cursor comes to them
	noGaps   bool // an empty range is locked like any other
	everyRow bool // without ranges, the cursor locks each row by itself
	skips    bool
	awaits   bool // without ranges, it first waits for those who are writing in its spans
}

func (t *Table) locksOfScan(a *Access) (l scanLocks) {
	switch asked := t.rowLocks; {
	case t.Temporary:
	case t.Role == Parent:
		l = scanLocks{mode: lock.S, ranges: true, inSteps: true}
	case t.Role == Child:
		l = scanLocks{mode: lock.X, everyRow: true}
	case asked.Mode != unlocked:
		l = scanLocks{mode: asked.Mode, wait: asked.Wait, ranges: a.locking >= LockRanges && !asked.SkipLocked, skips: asked.SkipLocked}
		l.everyRow = asked.EveryRow && !l.ranges
		l.awaits = a.locking == LockRows && !asked.SkipLocked && !asked.ByCommitted && !t.stopsEarly
	case a.locking < LockSources:
	case a.Txn.Options().Implicit && slices.Contains(a.inserts, t.def.ID):
		// Two statements that shared what they then both insert into would deadlock. So they take turns.
		l = scanLocks{mode: lock.X, ranges: true, noGaps: true}
	default:
		l = scanLocks{mode: lock.S, ranges: true}
	}
	l.inSteps = l.ranges && (l.inSteps || t.stopsEarly)
	return l
}

func (s *Scan) beginLocking(ctx context.Context) error {
	a := s.access
	if err := s.checkLocked(a, s.locks.mode); err != nil {
		return err
	}
	if err := a.HoldTable(ctx, s.def, s.locks.mode.Intention()); err != nil {
		return err
	}
	if len(s.pieces) == 1 && s.pieces[0].single && !s.locks.skips {
		return s.lockPoint(ctx, s.pieces[0].span.Start)
	}
	for i := 0; s.locks.awaits && i < len(s.pieces); i++ {
		if err := s.lock(ctx, lock.Request{Range: s.pieces[i].lockSpan(), Gap: true, Brief: true}); err != nil {
			return err
		}
	}
	if err := s.refresh(ctx); err != nil || !s.locks.ranges || s.locks.inSteps {
		return err
	}
	return s.lockPieces(ctx, s.pieces)
}

func (s *Scan) lock(ctx context.Context, req lock.Request) error {
	return s.access.Fail(s.access.Statement.Lock(ctx, s.request(req, s.locks.wait)))
}

// lockOrPark is lock, but parks the scan if it has to wait.
func (s *Scan) lockOrPark(ctx context.Context, req lock.Request) error {
	if s.release != nil {
		if err := s.access.Statement.Lock(ctx, s.request(req, txn.NoWait)); !errors.Is(err, lock.ErrWouldWait) {
			return s.access.Fail(err)
		}
		if err := s.park(ctx); err != nil {
			return err
		}
	}
	return s.lock(ctx, req)
}

func (s *Scan) request(req lock.Request, wait txn.Wait) lock.Request {
	if req.Object.Name == "" {
		req.Object = s.objectOf(s.keys)
	}
	if req.Mode, req.Existing, req.NoWait = s.locks.mode, true, wait == txn.NoWait; req.Gap {
		req.Mode = lock.S
	}
	return req
}

// sharesGaps reports whether an empty span is to be locked as a gap. As in InnoDB, two who look for the same absent row do not wait for each other.
func (l scanLocks) sharesGaps() bool { return !l.ranges || l.mode == lock.X && !l.noGaps }

// point is the one row, if any, that a whole unique key can find.
type point struct{ key, row []byte }

// lockPoint needs no new snapshot, which on PostgreSQL is dear.
func (s *Scan) lockPoint(ctx context.Context, key []byte) error {
	statement := s.access.Statement
	latest, err := statement.Latest(ctx)
	if err != nil {
		return err
	}
	s.read(latest)
	s.point = &point{key: key}
	value, found, err := s.view.Get(ctx, key)
	lockAndReread := func(req lock.Request) {
		if err = s.lock(ctx, req); err == nil && s.view.Stale() {
			value, found, err = statement.Reread(ctx, s.view, key)
		}
	}
	if err == nil && !found && s.locks.sharesGaps() {
		if lockAndReread(lock.Request{Range: new(lock.Only(key)), Gap: true, Brief: !s.locks.ranges}); !found {
			return err
		}
	}
	if err == nil {
		lockAndReread(lock.Request{Key: key})
	}
	if err == nil && found && s.keys != s.rows.Primary {
		key = s.rows.RowKey(nil, value)
		if err = s.lock(ctx, lock.Request{Object: s.object(), Key: key}); err == nil {
			value, found, err = statement.Reread(ctx, s.view, key)
		}
		if err == nil && !found {
			err = fmt.Errorf("%w: entry %x of index %s has no row", codec.ErrCorrupt, s.point.key, s.keys.Name)
		}
	}
	if err == nil && found {
		if s.point.key, s.point.row = key, value; s.locks.mode == lock.X {
			s.access.lastLocked = append(s.access.lastLocked[:0], key...)
		}
	}
	return err
}

// lockPieces leaves the scan on a view in which nobody else can change the pieces.
func (s *Scan) lockPieces(ctx context.Context, pieces []piece) error {
	gaps, err := s.lockUnlessEmpty(ctx, pieces)
	for i := 0; i < len(gaps) && err == nil; i++ {
		err = s.lockOrPark(ctx, lock.Request{Range: gaps[i].lockSpan(), Gap: true})
	}
	if err == nil && len(gaps) > 0 && s.view.Stale() { // rows may have come just before the locks
		if err = s.refresh(ctx); err == nil {
			_, err = s.lockUnlessEmpty(ctx, gaps)
		}
	}
	if err == nil {
		err = s.refresh(ctx)
	}
	if err != nil || s.keys == s.rows.Primary {
		return s.access.Fail(err)
	}
	if err := s.lockRowsOf(ctx, pieces); err != nil {
		return s.access.Fail(err)
	}
	return s.refresh(ctx)
}

func (s *Scan) lockUnlessEmpty(ctx context.Context, pieces []piece) (gaps []piece, err error) {
	for _, p := range pieces {
		found := true
		if s.locks.sharesGaps() {
			found, err = s.hasEntry(ctx, p)
		}
		switch {
		case err != nil:
		case !found:
			gaps = append(gaps, p)
		case p.single:
			err = s.lockOrPark(ctx, lock.Request{Key: p.span.Start})
		default:
			err = s.lockOrPark(ctx, lock.Request{Range: p.lockSpan()})
		}
		if err != nil {
			return nil, err
		}
	}
	return gaps, nil
}

func (s *Scan) hasEntry(ctx context.Context, p piece) (found bool, err error) {
	if p.single {
		_, found, err = s.view.Get(ctx, p.span.Start)
		return found, err
	}
	entries := s.view.Scan(ctx, p.span, s.direction)
	found = entries.Next()
	return found, errors.Join(entries.Err(), entries.Close())
}

func (p piece) lockSpan() *lock.Span {
	if p.single {
		return new(lock.Only(p.span.Start))
	}
	return &lock.Span{Start: p.span.Start, End: p.span.End}
}

// lockRowsOf locks the rows that the entries of a secondary index lead to.
func (s *Scan) lockRowsOf(ctx context.Context, pieces []piece) (err error) {
	var keys [][]byte
	for i := 0; i < len(pieces) && err == nil; i++ {
		entries := pieces[i].box.Scan(ctx, s.view, pieces[i].span, s.direction)
		for err == nil && entries.Next() {
			if value := entries.Value(); value != nil {
				keys = append(keys, s.rows.RowKey(nil, value))
			}
			if len(keys) == keysPerRequest {
				err, keys = s.lock(ctx, lock.Request{Object: s.object(), Keys: keys}), nil
			}
		}
		err = errors.Join(err, entries.Err(), entries.Close())
	}
	if err != nil || len(keys) == 0 {
		return err
	}
	return s.lockOrPark(ctx, lock.Request{Object: s.object(), Keys: keys})
}

// lockStep locks the beginning of a piece and returns that, leaving the rest for later. Steps grow with
// what has been read, so that LIMIT 1 locks one row, and a long scan has few of them.
func (c *Cursor) lockStep(p piece) (store.Span, error) {
	const growth = 16
	s := &c.scan
	if !p.single {
		entries, wanted := p.box.Scan(c.ctx, s.view, p.span, s.direction), 1+c.stepped/growth
		for wanted > 0 && entries.Next() {
			c.stepped, wanted = c.stepped+1, wanted-1
		}
		if wanted == 0 {
			var rest store.Span
			if p.span, rest = s.cut(p.span, entries.Key(), true); !rest.Empty() {
				c.rest = &rest
			}
		}
		if err := errors.Join(entries.Err(), entries.Close()); err != nil {
			return p.span, err
		}
	}
	return p.span, s.lockPieces(c.ctx, []piece{p})
}

// cut divides a span just before key in the scan's direction, or just after it.
func (s *Scan) cut(span store.Span, key []byte, after bool) (first, rest store.Span) {
	backward := s.direction == store.Backward
	edge := bytes.Clone(key)
	if after != backward {
		edge = store.Successor(key)
	}
	low, high := store.Span{Start: span.Start, End: edge}, store.Span{Start: edge, End: span.End}
	if backward {
		return high, low
	}
	return low, high
}

// LockLast locks the row last read through this mention of the table. If that is
// no longer current, it is to be passed over: the next one read is what is there now.
func (t *Table) LockLast() (current bool, err error) {
	c := t.cursor
	s, a := &c.scan, c.scan.access
	switch {
	case s.locks.mode == unlocked:
		return true, nil
	case !s.locks.ranges:
		current, err = c.lockRow()
	case s.point != nil || s.keys != s.rows.Primary || s.pieces[c.next-1].single:
		current = true
	default: // its range has it, but it is counted among the locked rows
		current, err = true, a.lockLater(c.ctx, s.object(), c.Key(), s.locks.mode)
	}
	if current && s.locks.mode == lock.X {
		a.lastLocked = append(a.lastLocked[:0], c.Key()...)
		t.rememberTwin(a, c.Key(), c.Row()) // it may be newer than those that are known
	}
	return current, err
}

func (c *Cursor) lockRow() (current bool, err error) {
	s, a := &c.scan, c.scan.access
	if s.point != nil {
		return true, nil
	}
	wait := s.locks.wait
	if s.release != nil {
		wait = txn.NoWait
	}
	switch err := a.lockRow(c.ctx, s.object(), c.Key(), s.locks.mode, wait); {
	case errors.Is(err, lock.ErrWouldWait) && s.locks.wait == txn.Block:
		return false, c.awaitRow()
	case err != nil || !s.view.Stale():
		return err == nil, err
	}
	row, found, err := a.Statement.Reread(c.ctx, s.view, c.Key())
	if found && err == nil {
		row, err = s.current(c.ctx, row, new(schema.Scratch))
	}
	if err != nil || found && bytes.Equal(row, c.Row()) {
		return err == nil, a.Fail(err)
	}
	if err := c.stepBack(); err != nil {
		return false, err
	}
	return false, s.refresh(c.ctx)
}

// awaitRow parks the scan until it has the lock of its row, which it will then read again.
func (c *Cursor) awaitRow() error {
	s, key := &c.scan, bytes.Clone(c.Key())
	if err := errors.Join(c.stepBack(), s.park(c.ctx)); err != nil {
		return err
	}
	if err := s.access.lockRow(c.ctx, s.object(), key, s.locks.mode, txn.Block); err != nil {
		return err
	}
	return s.refresh(c.ctx)
}

// stepBack closes the cursor's iterator, so that it goes on from the entry that it is at.
func (c *Cursor) stepBack() error {
	rest := c.scan.pieces[c.next-1].span
	if c.entries != nil {
		_, rest = c.scan.cut(rest, c.entries.Key(), false)
	}
	c.rest = &rest
	return c.scan.access.Fail(c.closeEntries())
}
