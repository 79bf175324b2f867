package coltype

import (
	"bytes"
	"math"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// plainly is what a type takes of text that needs no rounding, trimming or checking but against these bounds.
type plainly struct {
	least, most int64 // of an integer, of a decimal's units, or of a text's bytes
	places      int
	isSingle    bool
}

func (t *Type) plainBounds() (p plainly) {
	switch typed := t.SQL.(type) {
	case sql.DecimalType:
		p.most, p.places = int64(math.Pow10(min(int(typed.Precision()), maxInt64Digits)))-1, int(typed.Scale())
		p.least = -p.most
	case sql.StringType:
		p.most = min(typed.MaxCharacterLength(), typed.MaxByteLength()/typed.CharacterSet().MaxLength())
	}
	if t.Class == Integer {
		if p.most = 1<<min(t.valueBits(), 63) - 1; t.Form.IsSigned() {
			p.least = -p.most - 1
		}
	}
	p.isSingle = t.SQL.Type() == sqltypes.Float32
	return p
}

// PlainCell is a short cut from the commonest spellings of numbers and texts to what Convert and Cell make of them. Its Bytes are text itself.
func (t *Type) PlainCell(text []byte) (_ codec.Cell, ok bool) {
	const exactInDouble = 1 << 53
	p := &t.plainly
	if t.Class == Text {
		var used byte
		for _, c := range text {
			used |= c
		}
		return codec.BytesCell(text), used < utf8.RuneSelf && int64(len(text)) <= p.most && !bytes.HasSuffix(text, []byte(" "))
	}
	if t.Class != Integer && t.Class != Float && t.Class != Decimal {
		return codec.Cell{}, false
	}
	units, places, ok := shortNumber(text)
	if t.Class == Float {
		x := float64(units) / math.Pow10(places)
		if p.isSingle {
			x = float64(float32(x))
		}
		return codec.Cell{Bits: math.Float64bits(x)}, ok && units < exactInDouble && units > -exactInDouble && (units != 0 || text[0] != '-')
	}
	for ; places < p.places && units >= p.least/10 && units <= p.most/10; places++ {
		units *= 10
	}
	return codec.Cell{Bits: uint64(units)}, ok && places == p.places && units >= p.least && units <= p.most
}

// shortNumber reads one of up to 18 digits that has no exponent.
func shortNumber[T string | []byte](text T) (units int64, places int, ok bool) {
	digits, point, isNegative := 0, -1, len(text) > 0 && text[0] == '-'
	for i := range len(text) {
		switch c := text[i]; {
		case c-'0' <= 9 && digits < maxInt64Digits:
			units, digits = 10*units+int64(c-'0'), digits+1
		case c == '.' && point < 0:
			point = digits
		case i > 0 || !isNegative:
			return 0, 0, false
		}
	}
	if point >= 0 {
		places = digits - point
	}
	if isNegative {
		units = -units
	}
	return units, places, digits > 0
}
