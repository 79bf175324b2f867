package coltype

import (
	"context"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// BoundType returns the type in which the engine should express index ranges on
// the column. In the column's own type it would round them, and lose rows.
func (t *Type) BoundType() sql.Type {
	switch t.Class {
	case Local, Instant:
		return timeBound{types.DatetimeMaxPrecision}
	case Decimal, WideDecimal:
		return decimalBound{types.InternalDecimalType}
	case Float:
		return types.Float64
	case Text: // a longer text is no error, and finds nothing
		if text, ok := t.SQL.Promote().(sql.StringType); ok && t.Pads() {
			return paddedBound{text, t.Collator}
		}
		return t.SQL.Promote()
	}
	if _, isClock := t.SQL.(Clock); isClock {
		return types.Time
	}
	return t.SQL
}

type timeBound struct{ wrapped }

func (timeBound) Convert(ctx context.Context, v Value) (Value, sql.ConvertInRange, error) {
	if v == nil {
		return nil, sql.InRange, nil
	}
	wall, err := ToWall(ctx, v)
	return wall, sql.InRange, err
}

// paddedBound makes 'a' and 'a ' one bound, which for the engine are two.
type paddedBound struct {
	sql.StringType
	collator *Collator
}

func (b paddedBound) Promote() sql.Type { return b }

func (b paddedBound) Convert(ctx context.Context, v Value) (Value, sql.ConvertInRange, error) {
	if text, ok := v.(string); ok {
		v = b.collator.Trim(text)
	}
	return b.StringType.Convert(ctx, v)
}

func (b paddedBound) Compare(ctx context.Context, x, y Value) (int, error) {
	first, firstIsText := x.(string)
	if second, ok := y.(string); ok && firstIsText {
		return b.collator.Compare(first, second), nil
	}
	return b.StringType.Compare(ctx, x, y)
}

// decimalBound hides its scale, which foreign keys would compare with the column's.
type decimalBound struct{ wrapped }

// Range is a range of a column's cells that are not NULL. A nil bound is no bound.
type Range struct {
	Low, High         *codec.Cell
	LowOpen, HighOpen bool
}

// Ranges returns, in order, the cells that are not NULL and lie in one of the
// engine's ranges, and whether NULL lies in it too.
func (t *Type) Ranges(ctx context.Context, r sql.MySQLRangeColumnExpr, zone *wallclock.Zone) (ranges []Range, null bool, err error) {
	var low, high bound
	switch cut := r.LowerBound.(type) {
	case sql.Below:
		low = bound{value: cut.Key, limits: true}
	case sql.Above:
		low = bound{value: cut.Key, limits: true, open: true}
	case sql.BelowNull:
		null = true
	case sql.AboveAll:
		return nil, false, nil
	}
	switch cut := r.UpperBound.(type) {
	case sql.Below:
		high = bound{value: cut.Key, limits: true, open: true}
	case sql.Above:
		high = bound{value: cut.Key, limits: true}
	case sql.AboveNull:
		return nil, null, nil
	case sql.BelowNull:
		return nil, false, nil
	}
	switch {
	case low.limits && low.value == nil, high.limits && high.value == nil:
		return nil, false, nil // nothing compares with NULL
	case t.Class == Instant:
		ranges, err = instantRanges(ctx, low, high, zone)
	case t.Class == Decimal || t.Class == WideDecimal:
		ranges, err = t.decimalRanges(low, high)
	default:
		ranges, err = t.plainRanges(ctx, low, high)
	}
	return ranges, null, err
}

type bound struct {
	value        Value
	limits, open bool
}

func (t *Type) plainRanges(ctx context.Context, low, high bound) (_ []Range, err error) {
	r := Range{LowOpen: low.open, HighOpen: high.open}
	if r.Low, err = t.boundCell(ctx, low); err != nil {
		return nil, err
	}
	r.High, err = t.boundCell(ctx, high)
	return []Range{r}, err
}

var (
	widestFloat = builtIn(types.Float64)
	widestLocal = builtIn(types.DatetimeMaxPrecision)
	widestText  = builtIn(types.LongText)
	widestBytes = builtIn(types.LongBlob)
)

func (t *Type) boundCell(ctx context.Context, b bound) (*codec.Cell, error) {
	if !b.limits {
		return nil, nil
	}
	widest := t
	switch t.Class {
	case Float:
		widest = widestFloat
	case Local:
		widest = widestLocal
	case Text:
		widest = widestText
	case Binary:
		widest = widestBytes
	}
	cell, err := widest.Cell(ctx, b.value, wallclock.UTC)
	return &cell, err
}

func instantRanges(ctx context.Context, low, high bound, zone *wallclock.Zone) ([]Range, error) {
	spans := []wallclock.Span{wallclock.Always}
	if low.limits {
		wall, err := ToWall(ctx, low.value)
		if err != nil {
			return nil, err
		}
		spans = from(wall, low.open, zone)
	}
	if high.limits {
		wall, err := ToWall(ctx, high.value)
		if err != nil {
			return nil, err
		}
		spans = wallclock.Intersect(spans, wallclock.Complement(from(wall, !high.open, zone)))
	}
	return SpanRanges(spans...), nil
}

func from(wall time.Time, exclusive bool, zone *wallclock.Zone) []wallclock.Span {
	if exclusive {
		return zone.After(wall)
	}
	return zone.From(wall)
}

// SpanRanges returns the cells of a TIMESTAMP column that lie in the spans.
func SpanRanges(spans ...wallclock.Span) []Range {
	ranges := make([]Range, len(spans))
	for i, s := range spans {
		if s.Start != wallclock.Always.Start {
			ranges[i].Low = &codec.Cell{Bits: uint64(s.Start)}
		}
		if s.End != wallclock.Always.End {
			ranges[i].High = &codec.Cell{Bits: uint64(s.End - 1)}
		}
	}
	return ranges
}

// decimalRanges moves each bound inwards to a value that the column can hold.
func (t *Type) decimalRanges(low, high bound) ([]Range, error) {
	var r Range
	var lowEmpty, highEmpty bool
	var err error
	if r.Low, r.LowOpen, lowEmpty, err = t.decimalBound(low, apd.RoundCeiling); err != nil {
		return nil, err
	}
	if r.High, r.HighOpen, highEmpty, err = t.decimalBound(high, apd.RoundFloor); err != nil || lowEmpty || highEmpty {
		return nil, err
	}
	return []Range{r}, nil
}

func (t *Type) decimalBound(b bound, inwards apd.Rounder) (cell *codec.Cell, open, empty bool, err error) {
	column, isDecimal := t.SQL.(sql.DecimalType)
	if !b.limits || !isDecimal {
		return nil, false, false, nil
	}
	exact, err := exactly(b.value)
	if err != nil {
		return nil, false, false, err
	}
	rounded := Quantize(exact, -int32(column.Scale()), inwards)
	if rounded.NumDigits() > int64(column.Precision()) {
		return nil, false, rounded.Negative == (inwards == apd.RoundFloor), nil
	}
	return new(t.decimalCell(rounded)), b.open && rounded.Cmp(exact) == 0, false, nil
}
