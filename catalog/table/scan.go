package table

import (
	"bytes"
	"context"
	"errors"
	"slices"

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
	*Table
	access    *Access
	view      *txn.View
	committed store.Reader // in place of view, outside a statement
	release   func()       // lets go of view; may be nil
	keys      *schema.Keys
	direction store.Direction
	pieces    []piece
	locks     scanLocks
	point     *point // set if the scan's one row has been read already
}

// piece is a box, or a part of one.
type piece struct {
	box  keyrange.Box
	span store.Span
	// exact is the range over whole values, where the index is loose.
	exact *keyrange.Box
	// single is set if the span can hold only its first key.
	single bool
}

// Values are those of one column of an index that a scan wants.
type Values struct {
	Ranges []coltype.Range // in order
	Null   bool
}

// Box is the entries of an index whose first columns each have one of some values.
type Box []Values

// ScanAll prepares to read every row.
func (t *Table) ScanAll(ctx context.Context) (Scan, error) {
	return t.Select(ctx, t.rows.Primary, []Box{nil}, store.Forward)
}

// Select prepares to read the rows in some boxes of an index, which do not overlap.
func (t *Table) Select(ctx context.Context, index *schema.Keys, boxes []Box, direction store.Direction) (Scan, error) {
	a, err := accessOf(ctx)
	if err != nil {
		return Scan{}, err
	}
	s := Scan{access: a, Table: t, keys: index, direction: direction}
	s.cover(boxes)
	return s.begin(ctx, t.locksOfScan(a))
}

func (s *Scan) cover(boxes []Box) {
	for _, box := range boxes {
		s.add(box)
	}
	slices.SortStableFunc(s.pieces, func(a, b piece) int { return bytes.Compare(a.span.Start, b.span.Start) })
	if s.pieces = joinOverlapping(s.pieces); s.direction == store.Backward {
		slices.Reverse(s.pieces)
	}
}

// Committed returns the snapshot that the scan reads, or nil unless the table's rows are just as they are there.
func (s Scan) Committed() store.Reader {
	if s.view == nil || s.point != nil || s.locks.mode != unlocked || s.view.HasWritten(store.PrefixSpan(s.rows.Primary.Prefix)) {
		return nil
	}
	return s.view.Committed()
}

// Covering returns a scan of other boxes in the same snapshot. It must take no locks.
func (s Scan) Covering(boxes []Box) Scan {
	s.pieces = nil
	s.cover(boxes)
	return s
}

// scanCommitted reads every row that a snapshot has, outside any statement.
func scanCommitted(def *schema.Table, from store.Reader) (Scan, error) {
	t := &Table{}
	if err := t.Use(def); err != nil {
		return Scan{}, err
	}
	s := Scan{Table: t, keys: t.rows.Primary, committed: from}
	s.add(nil)
	return s, nil
}

// reader returns where the scan's entries are.
func (s *Scan) reader() store.Reader {
	if s.view == nil {
		return s.committed
	}
	return s.view
}

// errEnough ends Each early, and is not returned.
var errEnough = errors.New("enough rows")

// Each calls visit with every key and row, which are valid only during the call.
func (s Scan) Each(ctx context.Context, visit func(key, row []byte) error) (err error) {
	rows := s.Open(ctx)
	for err == nil && rows.Next() {
		if err = context.Cause(ctx); err == nil {
			err = visit(rows.Key(), rows.Row())
		}
	}
	if err != nil && !errors.Is(err, errEnough) {
		_ = rows.Close() // the first error is the one to report
		return err
	}
	return errors.Join(rows.Err(), rows.Close())
}

// EachRow is Each for the whole table, and counts the rows as read.
func (t *Table) EachRow(ctx context.Context, visit func(key, row []byte) error) error {
	scan, err := t.ScanAll(ctx)
	if err != nil {
		return err
	}
	return scan.Each(ctx, func(key, row []byte) error {
		scan.CountRead(1)
		return visit(key, row)
	})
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
		return s, a.Fail(err)
	}
	if err := s.awaitUnlock(ctx, a); err != nil {
		return s, a.Fail(err)
	}
	var view *txn.View
	if a.latest || s.Temporary {
		view, err = a.Statement.Latest(ctx)
	} else {
		view, err = s.snapshotView(ctx, a, s.keys)
	}
	if err == nil {
		s.read(view)
	}
	return s, a.Fail(err)
}

// read makes the scan read a view, with those of the transaction's writes that it is to see.
func (s *Scan) read(view *txn.View) {
	if s.OwnWrites {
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
	return s.access.Fail(err)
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
	return s.access.Fail(err)
}

func (s *Scan) letGo() {
	if release := s.release; release != nil {
		s.release = nil
		release()
	}
}

// snapshotView returns the transaction's snapshot, if the table's rows and
// an index were then where they are now.
func (t *Table) snapshotView(ctx context.Context, a *Access, index *schema.Keys) (*txn.View, error) {
	view, err := a.Statement.Consistent(ctx)
	if err != nil || a.Txn.Options().Implicit {
		return view, err
	}
	then, err := a.definitions.SchemaIn(ctx, view)
	if err != nil {
		return nil, err
	}
	old, existed := schema.Find[*schema.Table](then, t.def.Database, t.def.Name)
	isNew := func(space codec.SpaceID) bool { return !slices.Contains(old.Spaces(), space) }
	if !existed || old != t.def && (isNew(t.def.Primary.Space) || isNew(index.Space)) {
		return nil, sqlerr.New(sqlerr.TableRedefined,
			"Table definition has changed, please retry transaction: %s was redefined after it began", t.def.FullName())
	}
	return view, nil
}

func (s *Scan) add(box Box) {
	p := piece{box: keyrange.Box{Prefix: s.keys.Prefix}, single: s.keys.Unique && len(box) > 0 && len(box) == len(s.keys.Parts)}
	if len(box) > 0 && s.keys.IsLoose() {
		p.exact = &keyrange.Box{}
	}
	for i, values := range box {
		part := s.keys.Parts[i]
		p.box.Columns = append(p.box.Columns, keyColumn(part, values.Ranges, values.Null))
		p.single = p.single && !values.Null
		if p.exact != nil {
			p.exact.Columns = append(p.exact.Columns, keyColumn(part.Exact(), values.Ranges, values.Null))
		}
	}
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
	if null && nullKey != nil && (len(ranges) == 0 || ranges[0].Low != nil) {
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
	weights := part.Type.KeyCell(cell, part.Length, false).Bytes()
	return part.Append(nil, codec.BytesCell(codec.AppendWeight(weights, part.Type.Collator.Weigh(' ')+1)))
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
