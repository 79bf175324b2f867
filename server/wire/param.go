package wire

import "math"

// Kind says which field of a Param holds its value, and what that means.
type Kind uint8

// The kinds of parameter.
const (
	Null     Kind = iota
	Int           // in Int
	Uint          // in Uint
	Float         // in Float; finite
	Decimal       // in Text, as the client wrote it: it may not be a number
	Text          // in Text, in the client's character set
	Binary        // in Text
	Date          // in Text, as 2024-01-31; like DateTime, it may not be a real date
	DateTime      // in Text, as 2024-01-31 09:00:00 or 2024-01-31 09:00:00.050000
	Time          // in Text, as -838:59:59 or 09:00:00.050000
)

// Param is the value bound to one placeholder.
type Param struct {
	Kind  Kind
	Int   int64
	Uint  uint64
	Float float64
	Text  string
}

func decodeParam(d *decoder, typ Type, unsigned bool) Param {
	if size := typ.integerSize(); size > 0 {
		n := d.uint(size)
		if unsigned {
			return Param{Kind: Uint, Uint: n}
		}
		unused := 64 - 8*size
		return Param{Kind: Int, Int: int64(n) << unused >> unused}
	}
	switch typ {
	case TypeNull:
		return Param{}
	case TypeFloat:
		return floatParam(d, float64(math.Float32frombits(uint32(d.uint(4)))))
	case TypeDouble:
		return floatParam(d, math.Float64frombits(d.uint(8)))
	case TypeDate:
		return Param{Kind: Date, Text: string(decodeDateTime(d).appendDate(nil))}
	case TypeDateTime, TypeTimestamp:
		return Param{Kind: DateTime, Text: string(decodeDateTime(d).appendText(nil, NotFixedDecimals))}
	case TypeTime:
		return Param{Kind: Time, Text: string(decodeTime(d).appendText(nil, NotFixedDecimals))}
	default:
		return stringParam(typ, string(d.counted()))
	}
}

// floatParam refuses NaN and the infinities, which SQL cannot hold.
func floatParam(d *decoder, f float64) Param {
	d.failed = d.failed || !isFinite(f)
	return Param{Kind: Float, Float: f}
}

func stringParam(typ Type, data string) Param {
	kind := Text
	switch typ {
	case TypeDecimal, TypeNewDecimal:
		kind = Decimal
	case TypeTinyBlob, TypeBlob, TypeMediumBlob, TypeLongBlob, TypeBit, TypeGeometry, TypeVector:
		kind = Binary
	}
	return Param{Kind: kind, Text: data}
}
