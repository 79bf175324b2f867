package rollup

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Change is what a table has had since its summary, at one stored time.
type Change struct {
	Time int64
	// Row is one that has been added, and is valid only during the call. If it is nil, one has gone.
	Row []byte
}

// NoTime stands for NULL. It is before all others.
const NoTime = math.MinInt64

// Unbucketed holds the times that no bucket has: NULL and the zero date.
var Unbucketed = wallclock.Span{Start: NoTime, End: time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()}

// ErrOutdated says that a summary cannot be brought up to date from the change log, or not at less cost than reading the table.
var ErrOutdated = errors.New("the summary is out of date")

func (s *Summary) eachEntry(ctx context.Context, from store.Reader, def *schema.Table, visit func(*changelog.Reader) error) error {
	lost, err := changelog.Expired(ctx, from, def.ID)
	if err != nil || !s.Holds(def) || lost >= s.Position {
		return cmp.Or(err, ErrOutdated)
	}
	entries := changelog.Read(ctx, from, def.ID, s.Position, math.MaxUint64)
	for err == nil && entries.Next() {
		if _, isSeen := slices.BinarySearch(s.Seen, entries.Entry().TSO); isSeen {
			entries.SkipPacked()
		} else {
			err = visit(entries)
		}
	}
	return cmp.Or(entries.Err(), err, entries.Close())
}

// Behind counts the changes that it lacks, quickly.
func (s *Summary) Behind(ctx context.Context, from store.Reader, def *schema.Table) (changes int64, _ error) {
	const share, few = 16, 10_000
	err := s.eachEntry(ctx, from, def, func(entries *changelog.Reader) error {
		befores, afters := entries.SkipPacked()
		if changes += 1 + int64(max(befores, afters)); entries.Entry().Truncate || changes > max(s.Rows/share, few) {
			return ErrOutdated
		}
		return nil
	})
	return changes, err
}

// EachChange visits those that it lacks. It returns the time before which retention has removed rows since, or NoTime.
func (s *Summary) EachChange(ctx context.Context, from store.Reader, def *schema.Table, visit func(Change) error) (purged int64, _ error) {
	rows, err := def.Rows()
	if err == nil {
		_, err = s.Behind(ctx, from, def)
	}
	if err != nil {
		return NoTime, err
	}
	column, hasPurge := def.ColumnWithID(s.Time), false
	see := func(row, added []byte) error {
		switch times := rows.Layout.Field(column); {
		case row == nil:
			return nil
		case rows.Layout.Check(row) != nil:
			return ErrOutdated
		case times.IsNull(row):
			return visit(Change{NoTime, added})
		default:
			return visit(Change{int64(times.Bits(row)), added})
		}
	}
	err = s.eachEntry(ctx, from, def, func(entries *changelog.Reader) error {
		e := entries.Entry()
		hasPurge = hasPurge || e.Retired > 0
		return cmp.Or(see(e.Before, nil), see(e.After, e.After))
	})
	if err != nil || !hasPurge {
		return NoTime, err
	}
	cut, isCut, err := table.Cut(ctx, from, def, column)
	if !isCut {
		return NoTime, cmp.Or(err, ErrOutdated)
	}
	return cut, err
}

// CatchUp notes that it has all the commits of a snapshot, which was taken after a watermark.
func (s *Summary) CatchUp(ctx context.Context, from store.Reader, table codec.TableID, watermark tso.TSO) error {
	s.Position, s.Seen = max(s.Position, watermark), nil
	entries := changelog.Read(ctx, from, table, s.Position, math.MaxUint64)
	for ; entries.Next(); entries.SkipPacked() {
		if at := entries.Entry().TSO; len(s.Seen) == 0 || s.Seen[len(s.Seen)-1] != at {
			s.Seen = append(s.Seen, at)
		}
	}
	return cmp.Or(entries.Err(), entries.Close())
}
