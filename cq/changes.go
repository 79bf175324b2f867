package cq

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// cursor is how far a query has read its tables' changes.
type cursor struct {
	position tso.TSO
	seen     []tso.TSO // in order: commits from there on that were in the snapshot
	// stale is what the changes since the stored position have touched, if that is not in the record yet. It is never changed.
	stale map[time.Time]*staleBucket
}

// survey reads the changes that a scene has past a cursor, and works out what they leave owed.
type survey struct {
	*query
	scene
	now       time.Time
	watermark tso.TSO // from before the scene; zero for one whose outcome will not be stored
	// enough, if set, ends it early. The cursor that it comes to is then of no use.
	enough func(*survey) bool

	from, to cursor
	changes  int64
	ignored  int64
	stale    *staleSet
}

func (s *survey) hasFound() bool { return s.ignored > 0 || !s.stale.isEmpty() }

func (s *survey) run(ctx context.Context) (err error) {
	if _, err := s.parseBody(); err != nil {
		return err
	}
	if s.to.position = max(s.watermark, s.from.position); s.watermark == 0 { // the cursor is not wanted
		s.to.position = math.MaxUint64
	}
	if s.stale, err = s.newStaleSet(ctx); err != nil || s.from.position == 0 { // a record from before changes were counted
		return err
	}
	if err := s.readSource(ctx); err != nil {
		return err
	}
	for i := 0; i < len(s.Joined) && err == nil; i++ {
		err = s.readJoined(ctx, s.Joined[i])
	}
	slices.Sort(s.to.seen)
	s.to.seen = slices.Compact(s.to.seen)
	return err
}

// apply takes the outcome into the query.
func (s *survey) apply(ctx context.Context) error {
	debts, err := s.stale.debts(ctx, *s.position())
	s.owe(debts...)
	*s.position(), s.Seen = s.to.position, s.to.seen
	s.Ignored += s.ignored
	return err
}

// each visits a table's entries that are new.
func (s *survey) each(ctx context.Context, table codec.TableID, visit func(changelog.Entry) error) (err error) {
	entries := changelog.Read(ctx, s.reader, table, s.from.position, math.MaxUint64)
	for err == nil && (s.enough == nil || !s.enough(s)) && entries.Next() {
		entry := entries.Entry()
		if last := len(s.to.seen) - 1; entry.TSO >= s.to.position && (last < 0 || s.to.seen[last] != entry.TSO) {
			s.to.seen = append(s.to.seen, entry.TSO)
		}
		if _, seen := slices.BinarySearch(s.from.seen, entry.TSO); !seen {
			s.changes++
			err = visit(entry)
		}
	}
	return errors.Join(err, context.Cause(ctx), entries.Err(), entries.Close())
}

func (s *survey) readSource(ctx context.Context) error {
	def, column, err := s.timed(s.Source)
	if err != nil {
		return err
	}
	times, series := newColumnReader(def, column), newColumnReader(def, def.ColumnNamed(s.Series))
	return s.each(ctx, def.ID, func(entry changelog.Entry) error {
		if entry.Truncate && !s.hasLedger() { // which closes nothing, but leaves no rows to recompute from
			s.stale.clear()
		} else if entry.Truncate && s.Repair != nil { // which has not closed what another query can give again
			s.stale.addThroughout(entry.TSO)
			s.stale.throughout.add(nil)
		}
		ignored := false
		for _, image := range [][]byte{entry.Before, entry.After} {
			cell, err := times.read(image)
			if err != nil {
				return err
			}
			if cell.Null || int64(cell.Bits) >= s.stale.until {
				continue
			}
			value, err := series.text(image)
			if err != nil {
				return err
			}
			left, err := s.stale.add(ctx, int64(cell.Bits), value, entry.TSO)
			if err != nil {
				return err
			}
			ignored = ignored || left
		}
		if ignored {
			s.ignored++
		}
		return nil
	})
}

func (s *survey) readJoined(ctx context.Context, j joined) error {
	def, err := s.table(j.Schema, j.Name)
	if err != nil {
		return err
	}
	links := []*columnReader{newColumnReader(def, -1)}
	for i, name := range j.Links {
		links = append(links[:i], newColumnReader(def, def.ColumnNamed(name)))
	}
	return s.each(ctx, j.ID, func(entry changelog.Entry) error {
		purges := entry.Truncate || entry.Retired > 0
		if purges && j.ID == s.Source.ID { // that closes buckets
			return nil
		}
		if s.stale.addThroughout(entry.TSO) && j.ID != s.Source.ID {
			s.ignored++
		}
		if purges { // a row may have borne on a bucket after those that it closes
			s.stale.throughout.add(nil)
		}
		for _, link := range links {
			for _, image := range [][]byte{entry.Before, entry.After} {
				value, err := link.text(image)
				if err != nil {
					return err
				}
				if image != nil {
					s.stale.throughout.add(value)
				}
			}
		}
		return nil
	})
}

// columnReader reads a column of rows in any layout that their table has had.
type columnReader struct {
	table  *schema.Table
	column int // or -1 for none, which is always NULL

	number uint32
	layout *codec.Layout
	field  *codec.Field // nil if the layout lacks the column
	kind   *coltype.Type
}

func newColumnReader(def *schema.Table, column int) *columnReader {
	return &columnReader{table: def, column: column}
}

func (r *columnReader) read(row []byte) (codec.Cell, error) {
	null := codec.Cell{Null: true}
	if row == nil || r.column < 0 {
		return null, nil
	}
	number, err := codec.LayoutNumber(row)
	if err != nil {
		return null, err
	}
	if r.layout == nil || number != r.number {
		then, rows, err := r.table.RowsOfLayout(number)
		if err != nil {
			return null, err
		}
		r.number, r.layout, r.field = number, rows.Layout, nil
		if at := then.ColumnWithID(r.table.Columns[r.column].ID); at >= 0 {
			r.field, r.kind = rows.Layout.Field(at), rows.Types[at]
		}
	}
	if err := r.layout.Check(row); err != nil || r.field == nil {
		return null, err
	}
	return r.field.Cell(row), nil
}

// text returns the value of a Series, or nil if that cannot be told.
func (r *columnReader) text(row []byte) (*string, error) {
	cell, err := r.read(row)
	if cell.Null || r.number != r.table.Layout {
		return nil, err
	}
	return new(seriesText(r.kind, cell)), nil
}

func seriesText(t *coltype.Type, cell codec.Cell) string {
	switch {
	case t.Class == coltype.Text:
		return string(cell.Bytes())
	case t.Form.IsSigned():
		return strconv.FormatInt(int64(cell.Bits), 10)
	}
	return strconv.FormatUint(cell.Bits, 10)
}
