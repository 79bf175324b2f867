package coltype

import (
	"context"
	bytesorder "encoding/binary"
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// A packed value is a tag for its Go type and then all its bits, so that it comes back as it was whatever its SQL type.
// Only the process that packed one reads it: this is no stored format.
const (
	packedNull byte = iota
	packedFalse
	packedTrue
	packedInt
	packedInt8
	packedInt16
	packedInt32
	packedInt64
	packedUint
	packedUint8
	packedUint16
	packedUint32
	packedUint64
	packedTimespan
	packedFloat32
	packedFloat64
	packedString
	packedBytes
	packedTime
	packedDecimal
	packedDocument
	packedObject
	packedList
	packedShape
)

// Pack appends values.
func Pack(ctx context.Context, to []byte, values ...Value) (_ []byte, err error) {
	for i := 0; i < len(values) && err == nil; i++ {
		to, err = pack(ctx, to, values[i])
	}
	return to, err
}

// packList appends values, and how many they are.
func packList(ctx context.Context, to []byte, values []Value) ([]byte, error) {
	return Pack(ctx, packNumber(to, packedList, len(values)), values...)
}

func packNumber[N ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64](to []byte, tag byte, n N) []byte {
	return bytesorder.AppendVarint(append(to, tag), int64(n))
}

func packText[T string | []byte](to []byte, tag byte, text T) []byte {
	return append(packNumber(to, tag, len(text)), text...)
}

func pack(ctx context.Context, to []byte, v Value) ([]byte, error) {
	switch v := v.(type) {
	case nil:
		return append(to, packedNull), nil
	case bool:
		if v {
			return append(to, packedTrue), nil
		}
		return append(to, packedFalse), nil
	case int:
		return packNumber(to, packedInt, v), nil
	case int8:
		return packNumber(to, packedInt8, v), nil
	case int16:
		return packNumber(to, packedInt16, v), nil
	case int32:
		return packNumber(to, packedInt32, v), nil
	case int64:
		return packNumber(to, packedInt64, v), nil
	case uint:
		return packNumber(to, packedUint, v), nil
	case uint8:
		return packNumber(to, packedUint8, v), nil
	case uint16:
		return packNumber(to, packedUint16, v), nil
	case uint32:
		return packNumber(to, packedUint32, v), nil
	case uint64:
		return packNumber(to, packedUint64, v), nil
	case types.Timespan:
		return packNumber(to, packedTimespan, v), nil
	case float32:
		return packNumber(to, packedFloat32, math.Float32bits(v)), nil
	case float64:
		return bytesorder.LittleEndian.AppendUint64(append(to, packedFloat64), math.Float64bits(v)), nil
	}
	return packWithParts(ctx, to, v)
}

func packWithParts(ctx context.Context, to []byte, v Value) (_ []byte, err error) {
	switch v := v.(type) {
	case string:
		return packText(to, packedString, v), nil
	case []byte:
		return packText(to, packedBytes, v), nil
	case time.Time: // its nanoseconds mark the second pass of a repeated hour
		_, offset := v.Zone()
		return bytesorder.AppendVarint(bytesorder.AppendVarint(packNumber(to, packedTime, v.Unix()), int64(v.Nanosecond())), int64(offset)), nil
	case *apd.Decimal:
		to = packNumber(to, packedDecimal, v.Exponent)
		if v.Coeff.IsUint64() {
			return Pack(ctx, packNumber(to, packedUint64, v.Coeff.Uint64()), v.Negative)
		}
		return Pack(ctx, packText(to, packedBytes, v.Coeff.Bytes()), v.Negative)
	case types.GeometryValue:
		return packText(to, packedShape, v.Serialize()), nil
	case sql.JSONWrapper:
		held, err := v.ToInterface(ctx)
		if err != nil {
			return to, err
		}
		return pack(ctx, append(to, packedDocument), held)
	case []Value:
		return packList(ctx, to, v)
	case map[string]Value:
		to = packNumber(to, packedObject, len(v))
		for name, member := range v {
			if to, err = pack(ctx, packText(to, packedString, name), member); err != nil {
				break
			}
		}
		return to, err
	}
	return to, sqlerr.New(sqlerr.MemoryLimit, "The query needs more than its memory, and cannot keep a value of type %T on disk: see query_memory_limit (--query-memory-limit)", v)
}

// Packed is values that are yet to be unpacked. They keep none of its bytes.
type Packed []byte

func (p *Packed) list(ctx context.Context) (values []Value, err error) {
	values = make([]Value, p.number())
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = p.Value(ctx)
	}
	return values, err
}

func (p *Packed) take(n int) (taken []byte) {
	taken, *p = (*p)[:n], (*p)[n:]
	return taken
}

func (p *Packed) number() int64 {
	n, size := bytesorder.Varint(*p)
	p.take(size)
	return n
}

func (p *Packed) text() []byte { return p.take(int(p.number())) }

// Value takes the next.
func (p *Packed) Value(ctx context.Context) (Value, error) {
	switch tag := p.take(1)[0]; tag {
	case packedNull:
		return nil, nil
	case packedFalse, packedTrue:
		return tag == packedTrue, nil
	case packedFloat64:
		return math.Float64frombits(bytesorder.LittleEndian.Uint64(p.take(8))), nil
	case packedString:
		return string(p.text()), nil
	case packedBytes:
		return append([]byte{}, p.text()...), nil
	case packedTime:
		instant := time.Unix(p.number(), p.number()).UTC()
		if offset := p.number(); offset != 0 {
			instant = instant.In(time.FixedZone("", int(offset)))
		}
		return instant, nil
	case packedDecimal:
		return p.decimal(), nil
	case packedShape:
		shape, _, err := types.GeometryType{}.Convert(ctx, p.text())
		return shape, err
	case packedDocument:
		held, err := p.Value(ctx)
		return types.JSONDocument{Val: held}, err
	case packedList:
		return p.list(ctx)
	case packedObject:
		return p.object(ctx)
	default:
		return numberOf(tag, p.number()), nil
	}
}

func (p *Packed) decimal() *apd.Decimal {
	d := &apd.Decimal{Exponent: int32(p.number())}
	if p.take(1)[0] == packedUint64 {
		d.Coeff.SetUint64(uint64(p.number()))
	} else {
		d.Coeff.SetBytes(p.text())
	}
	d.Negative = p.take(1)[0] == packedTrue
	return d
}

func (p *Packed) object(ctx context.Context) (members map[string]Value, err error) {
	members = map[string]Value{}
	for left := p.number(); left > 0 && err == nil; left-- {
		p.take(1)
		name := string(p.text())
		members[name], err = p.Value(ctx)
	}
	return members, err
}

func numberOf(tag byte, n int64) Value {
	switch tag {
	case packedInt:
		return int(n)
	case packedInt8:
		return int8(n)
	case packedInt16:
		return int16(n)
	case packedInt32:
		return int32(n)
	case packedUint:
		return uint(n)
	case packedUint8:
		return uint8(n)
	case packedUint16:
		return uint16(n)
	case packedUint32:
		return uint32(n)
	case packedUint64:
		return uint64(n)
	case packedTimespan:
		return types.Timespan(n)
	case packedFloat32:
		return math.Float32frombits(uint32(n))
	}
	return n
}
