package function

import (
	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
)

// shape is how many digits an exact number can have before and after its point.
type shape struct{ whole, scale int }

func (x shape) union(y shape) shape { return shape{max(x.whole, y.whole), max(x.scale, y.scale)} }

func sumShape(x, y shape) shape     { return shape{max(x.whole, y.whole) + 1, max(x.scale, y.scale)} }
func productShape(x, y shape) shape { return shape{x.whole + y.whole, x.scale + y.scale} }
func quotientShape(x, y shape) shape {
	return shape{x.whole + y.scale, x.scale + DivisionDigits}
}

// decimalType returns the nearest DECIMAL.
func (x shape) decimalType() sql.Type {
	scale := min(x.scale, types.DecimalTypeMaxScale)
	return types.MustCreateDecimalType(uint8(min(max(x.whole+scale, 1), types.DecimalTypeMaxPrecision)), uint8(scale))
}

func integerType(c class) sql.Type {
	if c == unsigned {
		return types.Uint64
	}
	return types.Int64
}

// numberClass returns the class of an argument as a number.
func (s *signature) numberClass(i int) class {
	switch class := s.class(i); {
	case s.isHexLiteral(i):
		return unsigned
	case class == null || class == textual:
		return approximate
	case class < date:
		return class
	case s.fractionDigits(i) > 0:
		return exact
	}
	return signed
}

// isHexLiteral reports whether an argument is one such as 0x1F, which is both bytes and a number.
func (s *signature) isHexLiteral(i int) bool { return isHexLiteral(s.args[i]) }

func isHexLiteral(e sql.Expression) bool {
	literal, ok := e.(*expression.Literal)
	return ok && literal.Typ == types.LongBlob
}

func (s *signature) shape(i int) shape {
	if literal, ok := s.args[i].(*expression.Literal); ok {
		d, isDecimal := literal.Val.(*apd.Decimal)
		if n, isWhole := wholeOf(literal.Val); isWhole {
			d, isDecimal = n.decimal(), true
		}
		if isDecimal {
			return shape{max(int(d.NumDigits())+int(d.Exponent), 1), int(scaleOf(d))}
		}
	}
	if t, ok := s.types[i].(sql.DecimalType); ok {
		return shape{int(t.Precision()) - int(t.Scale()), int(t.Scale())}
	}
	switch s.types[i].Type() {
	case sqltypes.Int8, sqltypes.Uint8:
		return shape{whole: 3}
	case sqltypes.Int16, sqltypes.Uint16, sqltypes.Year:
		return shape{whole: 5}
	case sqltypes.Int24, sqltypes.Uint24, sqltypes.Int32, sqltypes.Uint32:
		return shape{whole: 10}
	case sqltypes.Date, sqltypes.Datetime, sqltypes.Timestamp, sqltypes.Time:
		return shape{14, s.fractionDigits(i)}
	}
	return shape{whole: 20}
}

// DivisionDigits is MySQL's div_precision_increment.
const DivisionDigits = 4
