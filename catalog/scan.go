package catalog

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/keyrange"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// Scan is some rows of a table, ready to be read. Scans can be read at the same
// time, while the statement does not write.
type Scan struct {
	*mention
	access    *Access
	view      *txn.View
	release   func() // lets go of view; may be nil
	keys      *schema.Keys
	direction store.Direction
	pieces    []piece
	locks     scanLocks
	point     *point // set if the scan's one row has been read already
}

// piece is one of the engine's ranges, or a part of one.
type piece struct {
	box  keyrange.Box
	span store.Span
	// exact is the range over whole values, where the index is loose.
	exact *keyrange.Box
	// single is set if the span can hold only its first key.
	single bool
}

// Scan prepares to read the rows of a lookup, or all rows if that is empty.
func (t *Table) Scan(ctx context.Context, lookup sql.IndexLookup) (Scan, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return Scan{}, err
	}
	s := Scan{access: a, mention: t.mention, keys: t.rows.Primary}
	if lookup.IsEmpty() {
		s.add(piece{box: keyrange.Box{Prefix: s.keys.Prefix}})
		return s.begin(ctx, t.locksOfScan(a))
	}
	if at := t.def.IndexNamed(lookup.Index.ID()); at >= 0 {
		s.keys = t.rows.Indexes[at]
	}
	ranges, ok := lookup.Ranges.(sql.MySQLRangeCollection)
	if !ok {
		return Scan{}, fmt.Errorf("index %s cannot be read by a %T", s.keys.Name, lookup.Ranges)
	}
	for _, r := range ranges {
		if err := s.addRange(ctx, r); err != nil {
			return Scan{}, err
		}
	}
	slices.SortStableFunc(s.pieces, func(a, b piece) int { return bytes.Compare(a.span.Start, b.span.Start) })
	s.pieces = joinOverlapping(s.pieces)
	if lookup.IsReverse {
		s.direction = store.Backward
		slices.Reverse(s.pieces)
	}
	return s.begin(ctx, t.locksOfScan(a))
}

// joinOverlapping makes one pass of those that would each go through the same span, as for a window of time and a list of series.
func joinOverlapping(pieces []piece) []piece {
	joined := pieces[:0]
	for _, p := range pieces {
		if last := len(joined) - 1; last >= 0 && p.exact == nil && !p.single && bytes.Equal(joined[last].span.Start, p.span.Start) &&
			bytes.Equal(joined[last].span.End, p.span.End) && joined[last].box.Absorb(p.box) {
			continue
		}
		joined = append(joined, p)
	}
	return joined
}

// begin gives a scan whose pieces are known the state of the store that it reads.
func (s Scan) begin(ctx context.Context, locks scanLocks) (_ Scan, err error) {
	a := s.access
	a.hasRead, a.usedData, s.locks = true, true, locks
	if locks.mode != unlocked {
		err = s.beginLocking(ctx)
		return s, a.fail(err)
	}
	if err := s.awaitUnlock(ctx, a); err != nil {
		return s, a.fail(err)
	}
	var view *txn.View
	if a.latest || s.temporary {
		view, err = a.Statement.Latest(ctx)
	} else {
		view, err = s.snapshotView(ctx, a)
	}
	if err == nil {
		s.read(view)
	}
	return s, a.fail(err)
}

// read makes the scan read a view, with those of the transaction's writes that it is to see.
func (s *Scan) read(view *txn.View) {
	if s.ownWrites {
		s.view = view.AsOf(s.access.Txn.Mark())
	} else {
		s.view = view.AsOf(s.access.start)
	}
}

// refresh moves the scan on to all that is committed now. None of its iterators may be open.
func (s *Scan) refresh(ctx context.Context) error {
	if s.view != nil && !s.view.Stale() {
		return nil
	}
	s.letGo()
	view, release, err := s.access.Statement.Newest(ctx)
	switch s.release = release; {
	case err != nil:
	case s.view == nil:
		s.read(view)
	default:
		s.view = s.view.On(view)
	}
	return s.access.fail(err)
}

// park goes back to the statement's own snapshot, for a wait after which the scan is refreshed. On PostgreSQL snapshots
// are scarce, and those who wait must leave them to the one that they wait for. None of its iterators may be open.
func (s *Scan) park(ctx context.Context) error {
	latest, err := s.access.Statement.Latest(ctx)
	if err == nil {
		s.view = s.view.On(latest)
		s.letGo()
		s.access.Statement.CloseReleased()
	}
	return s.access.fail(err)
}

func (s *Scan) letGo() {
	if release := s.release; release != nil {
		s.release = nil
		release()
	}
}

// snapshotView returns the transaction's snapshot, if the table's rows and
// indexes were then where they are now.
func (m *mention) snapshotView(ctx context.Context, a *Access) (*txn.View, error) {
	view, err := a.Statement.Consistent(ctx)
	if err != nil || a.Txn.Options().Implicit {
		return view, err
	}
	then, _, err := a.catalog.schemas.Read(ctx, view)
	if err != nil {
		return nil, err
	}
	old, existed := schema.Find[*schema.Table](then, m.def.Database, m.def.Name)
	isNew := func(space codec.SpaceID) bool { return !slices.Contains(old.Spaces(), space) }
	if !existed || old != m.def && slices.ContainsFunc(m.def.Spaces(), isNew) {
		return nil, sqlerr.New(sqlerr.TableRedefined,
			"Table definition has changed, please retry transaction: %s was redefined after it began", m.def.FullName())
	}
	return view, nil
}

func (s *Scan) addRange(ctx context.Context, r sql.MySQLRange) error {
	p := piece{box: keyrange.Box{Prefix: s.keys.Prefix}, single: s.keys.Unique && len(r) == len(s.keys.Parts)}
	if isLoose(s.keys) {
		p.exact = &keyrange.Box{}
	}
	for i, column := range r[:min(len(r), len(s.keys.Parts))] {
		part := s.keys.Parts[i]
		ranges, null, err := part.Type.Ranges(ctx, column, s.access.Zone)
		if err != nil {
			return err
		}
		p.box.Columns = append(p.box.Columns, keyColumn(part, ranges, null))
		p.single = p.single && !null
		if p.exact != nil {
			p.exact.Columns = append(p.exact.Columns, keyColumn(part.Exact(), ranges, null))
		}
	}
	s.add(p)
	return nil
}

func (s *Scan) add(p piece) {
	var holdsKeys bool
	if p.span, holdsKeys = p.box.Span(); holdsKeys {
		p.single = p.single && p.box.IsPoint()
		s.pieces = append(s.pieces, p)
	}
}

// keyColumn encodes the ranges of one column. A range that holds NULL starts there.
func keyColumn(part schema.KeyPart, ranges []coltype.Range, null bool) keyrange.Column {
	column := keyrange.Column{Part: part.KeyPart}
	var nullKey []byte
	if part.IsNullable() {
		nullKey = part.Append(nil, codec.Cell{Null: true})
	}
	if null && nullKey != nil && len(ranges) == 0 {
		column.Intervals = append(column.Intervals, keyrange.Point(nullKey))
	}
	whole := !part.IsLoose() // else a bound shares its key with values on both sides of it
	for _, r := range ranges {
		var interval keyrange.Interval
		if r.Low != nil {
			low := part
			low.Unpadded = false
			interval.Low, interval.LowOpen = low.AppendCell(nil, *r.Low), r.LowOpen && whole
		} else if !null && nullKey != nil {
			interval.Low, interval.LowOpen = nullKey, true
		}
		if r.High != nil {
			interval.High, interval.HighOpen = part.AppendCell(nil, *r.High), r.HighOpen && whole
			if part.Unpadded {
				interval.High = aboveAllSpaces(part, *r.High)
			}
		}
		column.Intervals = append(column.Intervals, interval)
	}
	return column
}

// aboveAllSpaces returns an unpadded key that is above that of a text with any number of spaces after it.
func aboveAllSpaces(part schema.KeyPart, cell codec.Cell) []byte {
	weights := part.Type.KeyCell(cell, part.Length, false).Bytes
	return part.Append(nil, codec.Cell{Bytes: codec.AppendWeight(weights, part.Type.Collator.Weigh(' ')+1)})
}

// CountRead adds to the rows that the statement has read.
func (s Scan) CountRead(rows int) { s.access.RowsRead.Add(int64(rows)) }

// Split divides a forward scan into scans of about equal size, in order: about n, or fewer if it is small.
func (s Scan) Split(ctx context.Context, n int) ([]Scan, error) {
	if s.locks.inSteps {
		if err := s.lockPieces(ctx, s.pieces); err != nil {
			return nil, err
		}
	}
	s.locks, s.release = scanLocks{}, nil // the parts share the view until the statement ends
	var pieces []piece
	for _, p := range s.pieces {
		spans := []store.Span{p.span}
		if !p.single && len(s.pieces) < n {
			var err error
			if spans, err = s.view.Split(ctx, p.span, n/len(s.pieces)); err != nil {
				return nil, err
			}
		}
		for _, p.span = range spans {
			pieces = append(pieces, p)
		}
	}
	var scans []Scan
	for s.pieces = range slices.Chunk(pieces, max(len(pieces)/n, 1)) {
		scans = append(scans, s)
	}
	return scans, nil
}
