package operator

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// sortKey is one value to sort by. A lesser rank means a lesser value, which
// settles most comparisons without a look at the values. NULL has rank 0.
type sortKey struct {
	rank  uint64
	value coltype.Value
}

// sortColumn makes and compares the keys of one expression of an ORDER BY.
type sortColumn struct {
	expression sql.Expression
	valueType  sql.Type // orders the values of keys
	descending bool
	collator   *coltype.Collator // makes a text's key hold its weights
	// rank is nil for a type that has no ranks, and once a value has had none.
	rank  func(coltype.Value) (uint64, bool)
	exact bool // equal ranks mean equal values, NULL apart
}

func newSortColumn(ctx *sql.Context, condition sql.SortCondition) sortColumn {
	t := condition.Expr.Type(ctx)
	c := sortColumn{expression: condition.Expr, valueType: t, descending: condition.Order == sql.Descending, exact: true}
	_, byInstant := condition.Expr.(*function.ByInstant)
	switch {
	case byInstant:
		c.rank = instantRanker(wallclock.ZoneOf(ctx))
	case types.IsDateType(t):
		c.rank = rankDate
	case types.IsTime(t):
		c.rank = rankTime
	case types.IsUnsigned(t):
		c.rank = rankUnsigned
	case types.IsInteger(t):
		c.rank = rankSigned
	case types.IsFloat(t):
		c.rank = rankFloat
	case types.IsText(t):
		c.rank, c.exact, c.collator = rankText, false, coltype.CollatorOf(t)
	default:
		c.exact = false
	}
	return c
}

func (c *sortColumn) key(ctx *sql.Context, row sql.Row) (key sortKey, err error) {
	if key.value, err = c.expression.Eval(ctx, row); err != nil || key.value == nil || c.rank == nil {
		return key, err
	}
	if !c.exact {
		if key.value, err = c.orderedBytes(ctx, key.value); err != nil {
			return key, err
		}
	}
	var ok bool
	if key.rank, ok = c.rank(key.value); !ok {
		c.rank, c.exact = nil, false
	}
	return key, nil
}

// orderedBytes returns a string whose bytes are in the order of a text's collation.
func (c *sortColumn) orderedBytes(ctx *sql.Context, v coltype.Value) (coltype.Value, error) {
	text, isString := v.(string)
	if isString && c.collator == nil {
		return v, nil
	}
	if !isString {
		converted, _, err := types.LongBlob.Convert(ctx, v)
		if err != nil {
			return nil, err
		}
		bytes, _ := converted.([]byte)
		text = string(bytes)
	}
	if c.collator == nil {
		return text, nil
	}
	var buffer [64]byte
	return string(c.collator.AppendKey(buffer[:0], text)), nil
}

// order compares two keys in the column's direction.
func (c *sortColumn) order(ctx *sql.Context, a, b *sortKey) (int, error) {
	if c.descending {
		a, b = b, a
	}
	return c.compare(ctx, a, b)
}

// compare orders two keys, ascending.
func (c *sortColumn) compare(ctx *sql.Context, a, b *sortKey) (int, error) {
	switch {
	case c.rank != nil && a.rank != b.rank:
		return cmp.Compare(a.rank, b.rank), nil
	case a.value == nil && b.value == nil:
		return 0, nil
	case a.value == nil:
		return -1, nil
	case b.value == nil:
		return 1, nil
	case c.exact:
		return 0, nil
	}
	switch x := a.value.(type) {
	case string:
		if y, ok := b.value.(string); ok && c.rank != nil {
			return strings.Compare(x, y), nil
		}
	case *apd.Decimal:
		if y, ok := b.value.(*apd.Decimal); ok && types.IsDecimal(c.valueType) {
			return x.Cmp(y), nil
		}
	}
	return c.valueType.Compare(ctx, a.value, b.value)
}

func rankSigned(v coltype.Value) (uint64, bool) {
	n, ok := coltype.AsInt64(v)
	return codec.SignedOrder.Rank(uint64(n)), ok
}

func rankUnsigned(v coltype.Value) (uint64, bool) {
	if n, ok := v.(uint64); ok {
		return n, true
	}
	n, ok := coltype.AsInt64(v)
	return uint64(n), ok && n >= 0
}

func rankFloat(v coltype.Value) (uint64, bool) {
	x, ok := v.(float64)
	if narrow, isNarrow := v.(float32); isNarrow {
		x, ok = float64(narrow), true
	}
	return codec.FloatOrder.Rank(math.Float64bits(x)), ok
}

func rankTime(v coltype.Value) (uint64, bool) {
	wall, ok := v.(time.Time)
	return codec.SignedOrder.Rank(uint64(wall.UnixMicro())), ok && wall.Nanosecond()%int(time.Microsecond) == 0
}

func rankDate(v coltype.Value) (uint64, bool) {
	wall, ok := v.(time.Time)
	return codec.SignedOrder.Rank(uint64(wall.Truncate(24 * time.Hour).Unix())), ok
}

func instantRanker(zone *wallclock.Zone) func(coltype.Value) (uint64, bool) {
	return func(v coltype.Value) (uint64, bool) {
		wall, ok := v.(time.Time)
		instant, exists := zone.Instant(wall)
		return codec.SignedOrder.Rank(uint64(instant)), ok && exists
	}
}

func rankText(v coltype.Value) (uint64, bool) {
	var first [8]byte
	text, ok := v.(string)
	copy(first[:], text)
	return binary.BigEndian.Uint64(first[:]), ok
}
