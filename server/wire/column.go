package wire

import "encoding/binary"

// Column describes one column of a result.
type Column struct {
	Schema   string
	Table    string // as the query calls it
	OrgTable string // as the catalog calls it
	Name     string
	OrgName  string
	Type     Type
	Flags    Flag
	Charset  uint16 // a collation's number; CharsetBinary for all but text
	Length   uint32 // the widest value, in bytes of text; for BIT, in bits
	Decimals uint8  // digits after the point, or NotFixedDecimals
}

// NotFixedDecimals is the Decimals of a plain FLOAT or DOUBLE.
const NotFixedDecimals = 31

// Collation numbers for Column.Charset.
const (
	CharsetBinary  = 63
	CharsetUTF8MB4 = 255 // utf8mb4_0900_ai_ci
)

// Type is the protocol's number for the type of a column or parameter.
type Type uint8

// The types. MySQL describes a VARCHAR column as TypeVarString, ENUM and SET as
// TypeString with a flag, and every size of TEXT and BLOB as TypeBlob.
const (
	TypeDecimal    Type = 0
	TypeTiny       Type = 1
	TypeShort      Type = 2
	TypeLong       Type = 3
	TypeFloat      Type = 4
	TypeDouble     Type = 5
	TypeNull       Type = 6
	TypeTimestamp  Type = 7
	TypeLongLong   Type = 8
	TypeInt24      Type = 9
	TypeDate       Type = 10
	TypeTime       Type = 11
	TypeDateTime   Type = 12
	TypeYear       Type = 13
	TypeVarChar    Type = 15
	TypeBit        Type = 16
	TypeVector     Type = 242
	TypeJSON       Type = 245
	TypeNewDecimal Type = 246
	TypeEnum       Type = 247
	TypeSet        Type = 248
	TypeTinyBlob   Type = 249
	TypeMediumBlob Type = 250
	TypeLongBlob   Type = 251
	TypeBlob       Type = 252
	TypeVarString  Type = 253
	TypeString     Type = 254
	TypeGeometry   Type = 255
)

// integerSize is how many bytes an integer type takes in the binary protocol,
// and zero for the other types.
func (t Type) integerSize() int {
	switch t {
	case TypeTiny:
		return 1
	case TypeShort, TypeYear:
		return 2
	case TypeLong, TypeInt24:
		return 4
	case TypeLongLong:
		return 8
	default:
		return 0
	}
}

func (t Type) isFloat() bool   { return t == TypeFloat || t == TypeDouble }
func (t Type) isDecimal() bool { return t == TypeNewDecimal || t == TypeDecimal }
func (t Type) hasDate() bool   { return t == TypeDate || t == TypeDateTime || t == TypeTimestamp }

// travelsAsText reports whether the binary protocol sends the type as the text
// protocol does.
func (t Type) travelsAsText() bool {
	return t.integerSize() == 0 && !t.isFloat() && !t.hasDate() && t != TypeTime && t != TypeNull
}

// Flag is a set of a column's properties.
type Flag uint16

// The column flags, with the protocol's values.
const (
	FlagNotNull Flag = 1 << iota
	FlagPrimaryKey
	FlagUniqueKey
	FlagMultipleKey
	FlagBlob
	FlagUnsigned
	FlagZeroFill
	FlagBinary
	FlagEnum
	FlagAutoIncrement
	FlagTimestamp
	FlagSet
	FlagNoDefault
	FlagOnUpdateNow
	FlagPartOfKey
	FlagNumber
)

func (c *Column) appendDefinition(b []byte) []byte {
	const fixedFieldsLength = 12
	for _, name := range [...]string{"def", c.Schema, c.Table, c.OrgTable, c.Name, c.OrgName} {
		b = appendCounted(b, name)
	}
	b = append(b, fixedFieldsLength)
	b = binary.LittleEndian.AppendUint16(b, c.Charset)
	b = binary.LittleEndian.AppendUint32(b, c.Length)
	b = append(b, byte(c.Type))
	b = binary.LittleEndian.AppendUint16(b, uint16(c.Flags))
	return append(b, c.Decimals, 0, 0)
}
