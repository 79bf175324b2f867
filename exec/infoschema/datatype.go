package infoschema

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// dataType is a type as COLUMNS and PARAMETERS describe it. What does not apply to it is nil.
type dataType struct {
	name, full                 string // "int", and "int unsigned"
	characters, octets         coltype.Value
	precision, scale, fraction coltype.Value
	charset, collation         string
}

var integerDigits = map[query.Type]uint64{
	sqltypes.Int8: 3, sqltypes.Uint8: 3, sqltypes.Int16: 5, sqltypes.Uint16: 5, sqltypes.Int24: 7, sqltypes.Uint24: 7,
	sqltypes.Int32: 10, sqltypes.Uint32: 10, sqltypes.Int64: 19, sqltypes.Uint64: 20,
}

func describeType(t sql.Type) dataType {
	d := dataType{full: t.String()}
	if collated, ok := t.(sql.TypeWithCollation); ok {
		d.full = collated.StringWithTableCollation(collated.Collation())
		d.describeString(collated)
	}
	d.name = d.full[:strings.IndexAny(d.full+" ", "( ")]
	switch kind := t.Type(); kind {
	case sqltypes.Float32:
		d.precision = uint64(12)
	case sqltypes.Float64:
		d.precision = uint64(22)
	case sqltypes.Bit:
		d.precision = d.argument()
	case sqltypes.Datetime, sqltypes.Timestamp, sqltypes.Time:
		d.fraction = uint32(d.argument())
	case sqltypes.Null:
		return describeType(types.MustCreateBinary(sqltypes.VarBinary, 0))
	default:
		if decimal, ok := t.(sql.DecimalType); ok {
			d.precision, d.scale = uint64(decimal.Precision()), uint64(decimal.Scale())
		} else if digits, ok := integerDigits[kind]; ok {
			d.precision, d.scale = digits, uint64(0)
		}
	}
	return d
}

// argument returns the number in the type's parentheses, or 0.
func (d *dataType) argument() uint64 {
	n, _ := strconv.ParseUint(strings.Trim(d.full[len(d.name):], "()"), 10, 8)
	return n
}

func (d *dataType) describeString(t sql.TypeWithCollation) {
	charset := t.Collation().CharacterSet()
	if charset != sql.CharacterSet_binary {
		d.charset, d.collation = charset.Name(), t.Collation().Name()
	}
	var characters int
	switch t := t.(type) {
	case sql.EnumType:
		for _, member := range t.Values() {
			characters = max(characters, utf8.RuneCountInString(member))
		}
	case sql.SetType:
		characters = utf8.RuneCountInString(strings.Join(t.Values(), ","))
	case sql.StringType:
		if types.IsTextBlob(t) { // these are limited in bytes
			d.characters, d.octets = t.MaxByteLength(), t.MaxByteLength()
			return
		}
		characters = int(t.MaxCharacterLength())
	}
	d.characters, d.octets = int64(characters), int64(characters)*charset.MaxLength()
}

// typeFields are the columns that describe a type.
func typeFields[T any](of func(T) dataType) []field[T] {
	return []field[T]{
		nullable("DATA_TYPE", types.LongText, func(item T) string { return of(item).name }),
		nullable("CHARACTER_MAXIMUM_LENGTH", types.Int64, func(item T) coltype.Value { return of(item).characters }),
		nullable("CHARACTER_OCTET_LENGTH", types.Int64, func(item T) coltype.Value { return of(item).octets }),
		nullable("NUMERIC_PRECISION", types.Uint64, func(item T) coltype.Value { return of(item).precision }),
		nullable("NUMERIC_SCALE", types.Uint64, func(item T) coltype.Value { return of(item).scale }),
		nullable("DATETIME_PRECISION", types.Uint32, func(item T) coltype.Value { return of(item).fraction }),
		optional("CHARACTER_SET_NAME", nameType, func(item T) string { return of(item).charset }),
		optional("COLLATION_NAME", nameType, func(item T) string { return of(item).collation }),
	}
}
