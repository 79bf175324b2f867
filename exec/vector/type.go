// Package vector holds rows by column, as the executor passes and keeps them. It serves the server and is not a supported API.
//
//	Vector  the values of one column, in a slice of their Kind
//	Batch   some vectors, and which of their rows count
//	Table   rows that are kept in memory
//	Index   a Table of distinct rows, found by their hash
//	Spool   rows that are kept in order, on disk once memory is short
package vector

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Value is a value as scalar functions take it; nil is NULL.
type Value = coltype.Value

// Kind says where a vector has its values, and what they mean. Those before Text are in Ints, as a stored cell has them.
type Kind uint8

// The kinds.
const (
	Int     Kind = iota // also YEAR, the number of an ENUM, and a TIME in microseconds
	Uint                // BIGINT UNSIGNED, BIT and SET
	Float               // the bits of a float64
	Decimal             // in units of the last place
	Local               // DATE and DATETIME: the clock's reading in Unix microseconds
	Instant             // TIMESTAMP: Unix microseconds
	Text                // text or bytes, in Texts
	Boxed               // JSON, a geometry or a bare NULL, in Values
)

// Type is an SQL type as a vector holds it. It is immutable.
type Type struct {
	SQL      sql.Type
	Kind     Kind
	Scale    int32             // of a Decimal
	Collator *coltype.Collator // of a Text
	Zone     *wallclock.Zone   // in which an Instant is shown
	base     query.Type
}

// TypeOf returns how a type is held, for a session in that zone.
func TypeOf(sqlType sql.Type, zone *wallclock.Zone) *Type {
	t := &Type{SQL: sqlType, Zone: zone, base: sqlType.Type(), Kind: Boxed}
	switch t.base {
	case sqltypes.Uint64, sqltypes.Bit, sqltypes.Set:
		t.Kind = Uint
	case sqltypes.Enum, sqltypes.Time:
		t.Kind = Int
	case sqltypes.Float32, sqltypes.Float64:
		t.Kind = Float
	case sqltypes.Date, sqltypes.Datetime:
		t.Kind = Local
	case sqltypes.Timestamp:
		t.Kind = Instant
	}
	switch typed := sqlType.(type) {
	case sql.DecimalType:
		t.Kind, t.Scale = Decimal, int32(typed.Scale())
	case sql.StringType:
		t.Kind, t.Collator = Text, coltype.CollatorOf(typed)
	}
	if t.Kind == Boxed && sqltypes.IsIntegral(t.base) {
		t.Kind = Int
	}
	return t
}

// IsInteger reports whether Ints has plain numbers, and not codes.
func (t *Type) IsInteger() bool { return sqltypes.IsIntegral(t.base) }
