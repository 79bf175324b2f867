package mysql

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/server/wire"
)

const number = wire.FlagNumber | wire.FlagBinary

// shapes describe each type as MySQL does, but for what depends on its parameters.
var shapes = map[query.Type]wire.Column{
	sqltypes.Null:      {Type: wire.TypeNull, Flags: wire.FlagBinary},
	sqltypes.Int8:      {Type: wire.TypeTiny, Flags: number, Length: 4},
	sqltypes.Int16:     {Type: wire.TypeShort, Flags: number, Length: 6},
	sqltypes.Int24:     {Type: wire.TypeInt24, Flags: number, Length: 9},
	sqltypes.Int32:     {Type: wire.TypeLong, Flags: number, Length: 11},
	sqltypes.Int64:     {Type: wire.TypeLongLong, Flags: number, Length: 20},
	sqltypes.Uint8:     {Type: wire.TypeTiny, Flags: number | wire.FlagUnsigned, Length: 3},
	sqltypes.Uint16:    {Type: wire.TypeShort, Flags: number | wire.FlagUnsigned, Length: 5},
	sqltypes.Uint24:    {Type: wire.TypeInt24, Flags: number | wire.FlagUnsigned, Length: 8},
	sqltypes.Uint32:    {Type: wire.TypeLong, Flags: number | wire.FlagUnsigned, Length: 10},
	sqltypes.Uint64:    {Type: wire.TypeLongLong, Flags: number | wire.FlagUnsigned, Length: 20},
	sqltypes.Float32:   {Type: wire.TypeFloat, Flags: number, Length: 12, Decimals: wire.NotFixedDecimals},
	sqltypes.Float64:   {Type: wire.TypeDouble, Flags: number, Length: 22, Decimals: wire.NotFixedDecimals},
	sqltypes.Decimal:   {Type: wire.TypeNewDecimal, Flags: number},
	sqltypes.Year:      {Type: wire.TypeYear, Flags: wire.FlagNumber | wire.FlagUnsigned | wire.FlagZeroFill, Length: 4},
	sqltypes.Bit:       {Type: wire.TypeBit, Flags: wire.FlagUnsigned},
	sqltypes.Date:      {Type: wire.TypeDate, Flags: wire.FlagBinary, Length: 10},
	sqltypes.Datetime:  {Type: wire.TypeDateTime, Flags: wire.FlagBinary, Length: 19},
	sqltypes.Timestamp: {Type: wire.TypeTimestamp, Flags: wire.FlagBinary, Length: 19},
	sqltypes.Time:      {Type: wire.TypeTime, Flags: wire.FlagBinary, Length: 17, Decimals: 6},
	sqltypes.Char:      {Type: wire.TypeString, Charset: wire.CharsetUTF8MB4},
	sqltypes.VarChar:   {Type: wire.TypeVarString, Charset: wire.CharsetUTF8MB4},
	sqltypes.Text:      {Type: wire.TypeBlob, Flags: wire.FlagBlob, Charset: wire.CharsetUTF8MB4},
	sqltypes.Binary:    {Type: wire.TypeString, Flags: wire.FlagBinary},
	sqltypes.VarBinary: {Type: wire.TypeVarString, Flags: wire.FlagBinary},
	sqltypes.Blob:      {Type: wire.TypeBlob, Flags: wire.FlagBlob | wire.FlagBinary},
	sqltypes.Enum:      {Type: wire.TypeString, Flags: wire.FlagEnum, Charset: wire.CharsetUTF8MB4},
	sqltypes.Set:       {Type: wire.TypeString, Flags: wire.FlagSet, Charset: wire.CharsetUTF8MB4},
	sqltypes.TypeJSON:  {Type: wire.TypeJSON, Flags: wire.FlagBlob | wire.FlagBinary, Length: math.MaxUint32},
	sqltypes.Geometry:  {Type: wire.TypeGeometry, Flags: wire.FlagBlob | wire.FlagBinary, Length: math.MaxUint32},
	sqltypes.Vector:    {Type: wire.TypeBlob, Flags: wire.FlagBlob | wire.FlagBinary, Length: math.MaxUint16},
}

func describe(schema sql.Schema, origins []plan.Origin) []wire.Column {
	columns := make([]wire.Column, len(schema))
	for i, c := range schema {
		column := describeType(c.Type)
		column.Name, column.Schema, column.Table = c.Name, c.DatabaseSource, c.Source
		if c.Source != "" {
			column.OrgTable, column.OrgName = c.Source, c.Name
		}
		if !c.Nullable {
			column.Flags |= wire.FlagNotNull
		}
		if c.PrimaryKey {
			column.Flags |= wire.FlagPrimaryKey | wire.FlagPartOfKey
		}
		if c.AutoIncrement {
			column.Flags |= wire.FlagAutoIncrement
		}
		if len(origins) == len(schema) {
			describeOrigin(&column, origins[i])
		}
		columns[i] = column
	}
	return columns
}

func describeOrigin(column *wire.Column, origin plan.Origin) {
	if c := origin.Column; c != nil {
		column.Schema, column.Table, column.OrgTable, column.OrgName = c.DatabaseSource, origin.Alias, c.Source, c.Name
		return
	}
	if origin.Expression == nil {
		return
	}
	// The engine's conditions and small numbers are TINYINT, which JDBC takes for a boolean.
	if column.Type == wire.TypeTiny || column.Type == wire.TypeShort {
		column.Type, column.Flags = wire.TypeLongLong, column.Flags&^wire.FlagUnsigned
	}
	literal, ok := origin.Expression.(*expression.Literal)
	if !ok {
		column.Flags &^= wire.FlagNotNull // the engine says it of MAX, for one
	} else if text, ok := literal.Val.(string); ok && column.Charset != wire.CharsetBinary {
		column.Type, column.Flags, column.Length = wire.TypeVarString, column.Flags&^wire.FlagBlob, textLength(text)
	}
}

func textLength(text string) uint32 { return uint32(utf8.UTFMax * utf8.RuneCountInString(text)) }

func describeType(t sql.Type) wire.Column {
	column, known := shapes[t.Type()]
	if !known {
		column = shapes[sqltypes.VarChar]
	}
	switch t := t.(type) {
	case sql.DatetimeType:
		if column.Decimals = uint8(t.Precision()); column.Decimals > 0 {
			column.Length += 1 + uint32(column.Decimals)
		}
	case coltype.Clock:
		column.Decimals, column.Length = uint8(t.Digits), uint32(len("-838:59:59")+min(t.Digits, 1)+t.Digits)
	case sql.DecimalType:
		column.Decimals, column.Length = t.Scale(), uint32(t.Precision())+1+uint32(min(t.Scale(), 1))
	case sql.StringType:
		length := t.MaxByteLength()
		if t.Type() == sqltypes.Text { // which may have as many characters as bytes
			length *= utf8.UTFMax
		} else if column.Charset != 0 {
			length = utf8.UTFMax * t.MaxCharacterLength()
		}
		column.Length = uint32(min(length, math.MaxUint32))
	case sql.EnumType:
		for _, member := range t.Values() {
			column.Length = max(column.Length, textLength(member))
		}
	case sql.SetType:
		column.Length = textLength(strings.Join(t.Values(), ","))
	case sql.NumberType:
		if t.DisplayWidth() == 1 { // drivers take TINYINT(1) for a boolean
			column.Length = 1
		}
	case interface{ NumberOfBits() uint8 }:
		column.Length = uint32(t.NumberOfBits())
	}
	if column.Charset == 0 {
		column.Charset = wire.CharsetBinary
	}
	return column
}
