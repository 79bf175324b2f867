package vector

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// Compare orders row i and a row of a vector of the same kind, by v's type. NULL is first, and equal to itself.
func (v *Vector) Compare(i int, other *Vector, j int) int {
	switch {
	case v.Nulls[i] && other.Nulls[j]:
		return 0
	case v.Nulls[i]:
		return -1
	case other.Nulls[j]:
		return 1
	}
	switch v.Kind {
	case Uint:
		return cmp.Compare(uint64(v.Ints[i]), uint64(other.Ints[j]))
	case Float:
		return cmp.Compare(v.Float(i), other.Float(j))
	case Text:
		return v.Collator.Compare(v.Texts[i], other.Texts[j])
	case Boxed:
		return bytes.Compare(appendBoxedKey(nil, v.Values[i]), appendBoxedKey(nil, other.Values[j]))
	case Decimal:
		if v.Ints[i] == tooWide || other.Ints[j] == tooWide {
			return v.decimal(i).Cmp(other.decimal(j))
		}
	}
	return cmp.Compare(v.Ints[i], other.Ints[j])
}

var bytesKey = codec.NewKeyPart(codec.Bytes, false)

// AppendKey appends bytes that are in the order of Compare, and that are the beginning of no other row's.
func (v *Vector) AppendKey(key []byte, i int) []byte {
	const null, low, usual, high = 0, 1, 2, 3
	if v.Nulls[i] {
		return append(key, null)
	}
	switch v.Kind {
	case Text:
		var room [256]byte
		return bytesKey.Append(append(key, usual), codec.BytesCell(v.Collator.AppendKey(room[:0], v.Texts[i])))
	case Boxed:
		return appendBoxedKey(append(key, usual), v.Values[i])
	case Decimal:
		if v.Ints[i] != tooWide {
			break
		}
		d := coltype.Quantize(v.decimal(i), -v.Scale, apd.RoundHalfUp)
		digits := d.Coeff.Bytes()
		if digits = slices.Insert(digits, 0, byte(len(digits))); d.Negative {
			return append(append(key, low), Inverted(digits)...)
		}
		return append(append(key, high), digits...)
	}
	return binary.BigEndian.AppendUint64(append(key, usual), v.Order().Rank(uint64(v.Ints[i])))
}

// Inverted turns a key, in place, into one of the opposite order.
func Inverted(key []byte) []byte {
	for i := range key {
		key[i] = ^key[i]
	}
	return key
}

// The kinds of JSON value, in MySQL's order.
const (
	endOfList byte = iota
	jsonNull
	jsonNumber
	jsonString
	jsonObject
	jsonArray
	jsonBoolean
	opaque
)

func appendBoxedKey(key []byte, value Value) []byte {
	switch v := value.(type) {
	case nil:
		return append(key, jsonNull)
	case sql.JSONWrapper:
		held, _ := v.ToInterface(context.Background()) // one in memory cannot fail
		return appendBoxedKey(key, held)
	case string:
		return bytesKey.Append(append(key, jsonString), codec.BytesCell([]byte(v)))
	case bool:
		n, _ := coltype.AsInt64(v)
		return append(key, jsonBoolean, byte(n))
	case []Value:
		key = append(key, jsonArray)
		for _, member := range v {
			key = appendBoxedKey(key, member)
		}
		return append(key, endOfList)
	case map[string]Value:
		key = append(key, jsonObject)
		for _, name := range slices.Sorted(maps.Keys(v)) {
			key = appendBoxedKey(appendBoxedKey(key, name), v[name])
		}
		return append(key, endOfList)
	case types.GeometryValue:
		return bytesKey.Append(append(key, opaque), codec.BytesCell(v.Serialize()))
	}
	return appendNumberKey(key, value)
}

// appendNumberKey appends the nearest DOUBLE, and how far an integer is from that.
func appendNumberKey(key []byte, value Value) []byte {
	converted, _, err := types.Float64.Convert(context.Background(), value)
	x, isNumber := converted.(float64)
	if !isNumber || err != nil {
		return bytesKey.Append(append(key, opaque), codec.BytesCell(fmt.Append(nil, value)))
	}
	var rest int64
	switch n := value.(type) {
	case int64:
		rest = n - 2*int64(x/2)
		if x < 1<<53 && x > -1<<53 {
			rest = 0
		}
	case uint64:
		if x >= 1<<53 {
			rest = int64(n - 2*uint64(x/2))
		}
	}
	key = binary.BigEndian.AppendUint64(append(key, jsonNumber), codec.FloatOrder.Rank(uint64(FloatBits(x))))
	return binary.BigEndian.AppendUint16(key, uint16(rest+1<<15))
}

// Order returns that of a kind that is in Ints.
func (t *Type) Order() codec.Order {
	switch t.Kind {
	case Uint:
		return codec.UnsignedOrder
	case Float:
		return codec.FloatOrder
	}
	return codec.SignedOrder
}

// Rank returns a number that never falls as the order of Compare rises. It is 0 for all but the kinds that are in Ints.
func (v *Vector) Rank(i int) uint64 {
	switch {
	case v.Nulls[i] || v.Kind >= Text:
		return 0
	case v.Kind == Decimal && v.Ints[i] == tooWide && !v.decimal(i).Negative:
		return math.MaxUint64
	}
	return v.Order().Rank(uint64(v.Ints[i]))
}

// NotAbove returns, in buffer, those of some rows whose rank is no more than bar, once the bits of flipped are flipped in it.
func (v *Vector) NotAbove(buffer, rows []int32, bar, flipped uint64) []int32 {
	buffer = buffer[:0]
	if order, values := v.Order(), v.Ints; v.IsPlain() && !v.HasNull(rows) {
		for _, row := range rows {
			if order.Rank(uint64(values[row]))^flipped <= bar {
				buffer = append(buffer, row)
			}
		}
		return buffer
	}
	return slices.DeleteFunc(append(buffer, rows...), func(row int32) bool { return v.Rank(int(row))^flipped > bar })
}

// AppendIdentity appends, for a row that is not NULL, bytes that are the same for equal values, in every release and in any width of number.
func (v *Vector) AppendIdentity(to []byte, i int) []byte {
	const exact = 1 << 63
	units, scale := v.Ints, v.Scale
	switch {
	case v.Kind == Text:
		return v.Collator.AppendKey(to, v.Texts[i])
	case v.Kind == Boxed:
		return v.AppendKey(to, i)
	case v.Kind == Float && (v.Float(i) != math.Trunc(v.Float(i)) || math.Abs(v.Float(i)) >= exact):
		return strconv.AppendFloat(to, v.Float(i), 'f', -1, 64)
	case v.Kind == Float:
		return strconv.AppendInt(to, int64(v.Float(i)), 10)
	case v.Kind == Uint:
		return strconv.AppendUint(to, uint64(units[i]), 10)
	case v.Kind == Decimal && (scale > 0 || units[i] == tooWide):
		reduced, _ := new(apd.Decimal).Reduce(v.decimal(i))
		return reduced.Append(to, 'f')
	}
	return strconv.AppendInt(to, units[i], 10)
}
