// Package coltype joins SQL types to stored cells: it converts the engine's
// values both ways, and turns the engine's ranges into ranges of keys. It serves
// the server and is not a supported API.
package coltype

import (
	"context"
	"fmt"
	"math"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Value is a value as the engine holds it; nil is NULL.
type Value = any

// Class says what a type's cells mean.
type Class uint8

// The classes.
const (
	Integer     Class = iota // a number, in Bits
	Coded                    // BIT, ENUM, SET, YEAR or TIME, as a number in Bits
	Float                    // the bits of a float64
	Decimal                  // an int64 in units of the last decimal place
	WideDecimal              // the same, too long for an int64, in Bytes
	Local                    // DATE or DATETIME: the clock's reading in Unix microseconds
	Instant                  // TIMESTAMP: Unix microseconds
	Text                     // UTF-8, whatever the character set
	Binary                   // bytes
	Document                 // JSON or a geometry, which no key can hold
)

// Type is a column's SQL type with the way that it is stored. It is immutable.
type Type struct {
	SQL   sql.Type
	Class Class
	Form  codec.Form
	// Collator is set where a key holds weights in place of the text.
	Collator *Collator

	// encode reports false for a value that SQL.Convert has still to convert.
	encode  func(ctx context.Context, v Value, zone *wallclock.Zone) (codec.Cell, bool, error)
	decode  func(ctx context.Context, cell codec.Cell, zone *wallclock.Zone) (Value, error)
	strict  sql.Type
	plainly plainly
}

// Of returns the storage of an SQL type.
func Of(sqlType sql.Type) (*Type, error) {
	t := newType(sqlType)
	if t == nil {
		return nil, sqlerr.New(sqlerr.NotSupported, "Columns of type %s are not supported", sqlType)
	}
	t.SQL, t.strict = sqlType, Strict(sqlType)
	t.plainly = t.plainBounds()
	return t, nil
}

// builtIn is Of for the types that are known to be supported.
func builtIn(sqlType sql.Type) *Type {
	t := newType(sqlType)
	t.SQL, t.strict = sqlType, Strict(sqlType)
	t.plainly = t.plainBounds()
	return t
}

func newType(t sql.Type) *Type {
	switch t.Type() {
	case sqltypes.Int8:
		return integer[int8](Integer, codec.Int8)
	case sqltypes.Int16:
		return integer[int16](Integer, codec.Int16)
	case sqltypes.Int24, sqltypes.Int32:
		return integer[int32](Integer, codec.Int32)
	case sqltypes.Int64:
		return integer[int64](Integer, codec.Int64)
	case sqltypes.Uint8:
		return integer[uint8](Integer, codec.Uint8)
	case sqltypes.Uint16:
		return integer[uint16](Integer, codec.Uint16)
	case sqltypes.Uint24, sqltypes.Uint32:
		return integer[uint32](Integer, codec.Uint32)
	case sqltypes.Uint64:
		return integer[uint64](Integer, codec.Uint64)
	case sqltypes.Bit, sqltypes.Set:
		return integer[uint64](Coded, codec.Uint64)
	case sqltypes.Enum:
		return integer[uint16](Coded, codec.Uint16)
	case sqltypes.Year:
		return integer[int16](Coded, codec.Int16)
	case sqltypes.Time:
		return integer[types.Timespan](Coded, codec.Int64)
	case sqltypes.Float32:
		return float[float32]()
	case sqltypes.Float64:
		return float[float64]()
	case sqltypes.Date, sqltypes.Datetime:
		return local()
	case sqltypes.Timestamp:
		return instant()
	case sqltypes.Binary, sqltypes.VarBinary, sqltypes.Blob, sqltypes.Vector:
		return binary()
	case sqltypes.TypeJSON:
		return document()
	case sqltypes.Geometry:
		return geometry()
	}
	switch t := t.(type) {
	case sql.DecimalType:
		return decimal(t)
	case sql.StringType:
		return text(t.Collation())
	}
	return nil
}

// Cell returns the stored form of a value. Its Bytes may share the value's memory.
func (t *Type) Cell(ctx context.Context, v Value, zone *wallclock.Zone) (codec.Cell, error) {
	if v == nil {
		return codec.Cell{Null: true}, nil
	}
	if cell, ok, err := t.encode(ctx, v, zone); ok || err != nil {
		return cell, err
	}
	converted, err := t.Convert(ctx, v)
	if err != nil {
		return codec.Cell{}, err
	}
	cell, ok, err := t.encode(ctx, converted, zone)
	if !ok && err == nil {
		err = fmt.Errorf("a %T cannot be stored as %s", converted, t.SQL)
	}
	return cell, err
}

// Convert returns a value that is not NULL as the column would hold it.
func (t *Type) Convert(ctx context.Context, v Value) (Value, error) {
	if converted, ok := t.convertPlainly(v); ok {
		return converted, nil
	}
	converted, _, err := t.strict.Convert(ctx, v)
	if err != nil {
		return nil, err
	}
	return sql.UnwrapAny(ctx, converted)
}

// convertPlainly is a short cut for the commonest numbers.
func (t *Type) convertPlainly(v Value) (Value, bool) {
	switch n := v.(type) {
	case int64:
		if kind := t.SQL.Type(); kind == sqltypes.Int32 {
			return int32(n), n == int64(int32(n))
		} else if kind == sqltypes.Int64 {
			return v, true
		}
	case int32:
		return v, t.SQL.Type() == sqltypes.Int32
	case float64:
		return v, t.SQL.Type() == sqltypes.Float64 && math.Abs(n) <= math.MaxFloat64
	case *apd.Decimal:
		return t.convertDecimal(n)
	}
	return nil, false
}

// Value returns what a cell holds. It keeps no reference to the cell's Bytes.
func (t *Type) Value(ctx context.Context, cell codec.Cell, zone *wallclock.Zone) (Value, error) {
	if cell.Null {
		return nil, nil
	}
	return t.decode(ctx, cell, zone)
}

// plain returns a Type for values of Go type V whose conversions cannot fail.
func plain[V any](class Class, form codec.Form, encode func(V) codec.Cell, decode func(codec.Cell) V) *Type {
	return &Type{
		Class: class,
		Form:  form,
		encode: func(_ context.Context, v Value, _ *wallclock.Zone) (codec.Cell, bool, error) {
			if typed, ok := v.(V); ok {
				return encode(typed), true, nil
			}
			return codec.Cell{}, false, nil
		},
		decode: func(_ context.Context, cell codec.Cell, _ *wallclock.Zone) (Value, error) {
			return decode(cell), nil
		},
	}
}

func integer[V ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64](class Class, form codec.Form) *Type {
	return plain(class, form,
		func(v V) codec.Cell { return codec.Cell{Bits: uint64(v)} },
		func(cell codec.Cell) V { return V(cell.Bits) })
}

func float[V float32 | float64]() *Type {
	return plain(Float, codec.Float,
		func(v V) codec.Cell { return codec.Cell{Bits: math.Float64bits(float64(v))} },
		func(cell codec.Cell) V { return V(math.Float64frombits(cell.Bits)) })
}

// HasMembers reports whether a type is an ENUM or a SET, whose values are numbers that stand for texts.
func HasMembers(t sql.Type) bool { return types.IsEnum(t) || types.IsSet(t) }
