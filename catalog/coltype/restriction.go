package coltype

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Everything is the ranges of all cells but NULL. It must not be changed.
var Everything = []Range{{}}

// Matching returns, in order, ranges that hold each cell c for which "c operator value" is true, and perhaps
// others. It is the one way from a predicate to ranges. The value is of the class that the two are compared in.
func (t *Type) Matching(ctx context.Context, operator Operator, value Value, zone *wallclock.Zone) (ranges []Range, err error) {
	switch {
	case value == nil:
		return nil, nil
	case operator == Less|Greater:
		below, err := t.Matching(ctx, Less, value, zone)
		above, aboveErr := t.Matching(ctx, Greater, value, zone)
		return t.Union(append(below, above...)), cmp.Or(err, aboveErr)
	}
	if text, isText := value.(string); isText && types.IsEnum(t.SQL) {
		return t.members(operator, text), nil
	}
	low := bound{value, operator&Less == 0, operator&Equal == 0}
	high := bound{value, operator&Greater == 0, operator&Equal == 0}
	switch x := value.(type) {
	case time.Time:
		if t.Class == Instant {
			return instantRanges(ctx, low, high, zone)
		}
		low.value, high.value = x.Truncate(time.Microsecond), x.Truncate(time.Microsecond)
	case string, []byte:
		if t.Class != Text && t.Class != Binary {
			return Everything, nil
		}
		cell := new(codec.BytesCell([]byte(spelled(value))))
		return []Range{between(low, high, cell, cell)}, nil
	case types.Timespan:
		cell := &codec.Cell{Bits: uint64(x)}
		return []Range{between(low, high, cell, cell)}, nil
	case float32:
		return t.Matching(ctx, operator, float64(x), zone)
	case float64:
		if t.Class != Float {
			low, high = low.around(x, -1), high.around(x, 1)
		}
	}
	switch t.Class {
	case Integer, Coded:
		return t.integerRanges(low, high)
	case Decimal, WideDecimal:
		return t.decimalRanges(low, high)
	}
	return t.plainRanges(ctx, low, high)
}

func between(low, high bound, from, to *codec.Cell) (r Range) {
	if low.limits {
		r.Low, r.LowOpen = from, low.open
	}
	if high.limits {
		r.High, r.HighOpen = to, high.open
	}
	return r
}

// around moves a bound outwards past all exact numbers that are x as a DOUBLE.
func (b bound) around(x float64, direction int) bound {
	b.value, _ = new(apd.Decimal).SetFloat64(min(max(math.Nextafter(x, math.Inf(direction)), -1e70), 1e70)) // it is finite
	b.open = true
	return b
}

// integerRanges moves each bound inwards to a value that the column can hold.
func (t *Type) integerRanges(low, high bound) (_ []Range, err error) {
	if n, ok := AsInt64(low.value); ok && t.Form.Holds(uint64(n)) && (n >= 0 || t.Form.IsSigned()) {
		cell := &codec.Cell{Bits: uint64(n)}
		return []Range{between(low, high, cell, cell)}, nil
	}
	var r Range
	var lowEmpty, highEmpty bool
	if r.Low, r.LowOpen, lowEmpty, err = t.integerBound(low, apd.RoundCeiling); err != nil {
		return nil, err
	}
	if r.High, r.HighOpen, highEmpty, err = t.integerBound(high, apd.RoundFloor); err != nil || lowEmpty || highEmpty {
		return nil, err
	}
	return t.Intersect([]Range{r}, Everything), nil
}

func (t *Type) integerBound(b bound, inwards apd.Rounder) (cell *codec.Cell, open, empty bool, err error) {
	if !b.limits {
		return nil, false, false, nil
	}
	exact, err := exactly(b.value)
	if err != nil {
		return nil, false, false, err
	}
	rounded := Quantize(exact, 0, inwards)
	bits, fits := rounded.Coeff.Uint64(), rounded.Coeff.IsUint64()
	if negative := rounded.Sign() < 0; t.Form.IsSigned() {
		if negative {
			bits = -bits
		}
		fits = fits && int64(bits) < 0 == negative
	} else {
		fits = fits && !negative
	}
	if !fits || !t.Form.Holds(bits) {
		return nil, false, rounded.Negative == (inwards == apd.RoundFloor), nil
	}
	return &codec.Cell{Bits: bits}, b.open && rounded.Cmp(exact) == 0, false, nil
}

func exactly(v Value) (*apd.Decimal, error) {
	if d, ok := v.(*apd.Decimal); ok {
		return d, nil
	}
	return types.InternalDecimalType.ConvertToDecimal(v)
}

// members returns those of an ENUM whose text compares so with another.
func (t *Type) members(operator Operator, text string) (ranges []Range) {
	enum, _ := t.SQL.(sql.EnumType)
	for i, member := range slices.Concat([]string{""}, enum.Values()) {
		if cell := (&codec.Cell{Bits: uint64(i)}); operator.Accepts(collatorFor(enum.Collation()).Compare(member, text)) {
			ranges = append(ranges, Range{Low: cell, High: cell})
		}
	}
	return ranges
}

// WithPrefix returns a range that holds each text which begins with another.
func (t *Type) WithPrefix(prefix string) []Range {
	r := Range{Low: new(codec.BytesCell([]byte(prefix)))}
	if t.Collator == nil {
		if above := bytes.Clone(r.Low.Bytes()); len(above) > 0 && above[len(above)-1] < 0xff {
			above[len(above)-1]++
			r.High, r.HighOpen = new(codec.BytesCell(above)), true
		}
	} else if above, ok := t.Collator.AbovePrefix(prefix); ok {
		r.High, r.HighOpen = new(codec.BytesCell([]byte(above))), true
	}
	return []Range{r}
}

func (t *Type) compareCells(a, b *codec.Cell) int {
	switch {
	case t.Form != codec.Bytes:
		return cmp.Compare(t.Form.Order().Rank(a.Bits), t.Form.Order().Rank(b.Bits))
	case t.Collator == nil:
		return bytes.Compare(a.Bytes(), b.Bytes())
	}
	return t.Collator.Compare(string(a.Bytes()), string(b.Bytes()))
}

// edge is a place between cells: just below one or just above it, or with none beyond all.
type edge struct {
	cell  *codec.Cell
	above bool
}

func (r Range) start() edge { return edge{r.Low, r.Low != nil && r.LowOpen} }
func (r Range) end() edge   { return edge{r.High, r.High == nil || !r.HighOpen} }

func (t *Type) compareEdges(a, b edge) int {
	side := func(e edge) int {
		if e.above {
			return 1
		}
		return -1
	}
	switch {
	case a.cell != nil && b.cell != nil:
		return cmp.Or(t.compareCells(a.cell, b.cell), side(a)-side(b))
	case a.cell != nil:
		return -side(b)
	case b.cell != nil:
		return side(a)
	}
	return side(a) - side(b)
}

// CompareStarts orders two ranges by where they begin.
func (t *Type) CompareStarts(a, b Range) int { return t.compareEdges(a.start(), b.start()) }

// Meets reports whether a range reaches into one that does not begin before it.
func (t *Type) Meets(first, later Range) bool { return t.compareEdges(later.start(), first.end()) < 0 }

// IsPoint reports whether a range holds just one value.
func (t *Type) IsPoint(r Range) bool {
	return r.Low != nil && r.High != nil && !r.LowOpen && !r.HighOpen && (r.Low == r.High || t.compareCells(r.Low, r.High) == 0)
}

// Union puts ranges in order, and joins those that meet. It reuses their slice.
func (t *Type) Union(ranges []Range) []Range {
	if len(ranges) < 2 {
		return ranges
	}
	slices.SortFunc(ranges, t.CompareStarts)
	joined := ranges[:1]
	for _, r := range ranges[1:] {
		switch last := &joined[len(joined)-1]; {
		case !t.Meets(*last, r):
			joined = append(joined, r)
		case t.compareEdges(r.end(), last.end()) > 0:
			last.High, last.HighOpen = r.High, r.HighOpen
		}
	}
	return joined
}

// Intersect returns what is in both of two lists of ranges, which are in order.
func (t *Type) Intersect(a, b []Range) (both []Range) {
	for len(a) > 0 && len(b) > 0 {
		if t.compareEdges(a[0].end(), b[0].end()) > 0 {
			a, b = b, a
		}
		r := a[0]
		if t.CompareStarts(b[0], r) > 0 {
			r.Low, r.LowOpen = b[0].Low, b[0].LowOpen
		}
		if a = a[1:]; t.compareEdges(r.start(), r.end()) < 0 {
			both = append(both, r)
		}
	}
	return both
}

// Contains reports whether a cell is in one of some ranges, which are in order.
func (t *Type) Contains(ranges []Range, cell codec.Cell) bool {
	at := sort.Search(len(ranges), func(i int) bool { return t.compareEdges(ranges[i].end(), edge{&cell, false}) > 0 })
	return at < len(ranges) && t.compareEdges(ranges[at].start(), edge{&cell, false}) <= 0
}
