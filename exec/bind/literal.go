package bind

import (
	"encoding/hex"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

func (b *binder) literal(s *scope, v *ast.SQLVal) sql.Expression {
	text := string(v.Val)
	switch v.Type {
	case ast.StrVal:
		return expression.NewLiteral(text, types.CreateLongText(b.ctx.GetCollation()))
	case ast.IntVal, ast.FloatVal:
		number, err := Number(text)
		if n, ok := number.Val.(int64); ok {
			return smallest(n)
		}
		b.ok(err)
		return number
	case ast.HexNum, ast.HexVal:
		digits := strings.Trim(strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(text), "0x"), "x"), "'")
		data, err := hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
		b.ok(err)
		return expression.NewLiteral(data, types.LongBlob)
	case ast.BitVal:
		bits, err := strconv.ParseUint("0"+text, 2, 64)
		if err != nil {
			return b.fail(sqlerr.ValueOutOfRange, "A literal of bits can have at most 64")
		}
		return expression.NewLiteral(bits, types.Uint64)
	}
	return b.parameter(s, text)
}

// Number returns the literal that is written so. It is never nil.
func Number(text string) (*expression.Literal, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return expression.NewLiteral(n, types.Int64), nil
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return expression.NewLiteral(n, types.Uint64), nil
	}
	if d, _, err := apd.NewFromString(text); err == nil && !strings.ContainsAny(text, "eE") {
		scale := -int64(d.Exponent)
		if digits := max(d.NumDigits(), scale+1); digits-scale <= types.DecimalTypeMaxPrecision && digits < math.MaxInt8 {
			d.Negative = d.Negative && !d.IsZero()
			return expression.NewLiteral(d, types.CreateLiteralDecimalType(uint8(digits), uint8(scale))), nil
		}
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return null, sqlerr.New(illegalDouble, "Illegal double '%.192s' value found during parsing", text)
	}
	return expression.NewLiteral(x, types.Float64), nil
}

// smallest gives a whole number the narrowest signed type, which a table that is made from it then has.
func smallest(n int64) *expression.Literal {
	switch {
	case n == int64(int8(n)):
		return expression.NewLiteral(int8(n), types.Int8)
	case n == int64(int16(n)):
		return expression.NewLiteral(int16(n), types.Int16)
	case n == int64(int32(n)):
		return expression.NewLiteral(int32(n), types.Int32)
	}
	return expression.NewLiteral(n, types.Int64)
}

func (b *binder) parameter(s *scope, name string) sql.Expression {
	number, _ := strconv.Atoi(strings.TrimPrefix(name, ":v"))
	switch {
	case b.Args == nil && b.Describes:
		return expression.NewBindVar(name)
	case number < 1 || number > len(b.Args):
		return b.fail(sqlerr.Syntax, "You have an error in your SQL: a ? is only for a prepared statement")
	}
	p := b.Parameters[number-1]
	if _, isBytes := p.Given.Val.([]byte); !b.Fed && (isBytes && s.clause != "" || s.selection != nil && s.clause != inWhere && s.clause != inOn && !b.Internal) {
		return p.Pin() // its value has a say in a type
	}
	return p
}

// introduced binds a literal after the name of a character set.
func (b *binder) introduced(s *scope, name string, e ast.Expr) sql.Expression {
	charset, err := sql.ParseCharacterSet(name)
	if !b.ok(err) || charset.Encoder() == nil {
		return b.fail(sqlerr.NotSupported, "The character set %s is not supported", name)
	}
	collate, isCollated := e.(*ast.CollateExpr)
	if isCollated {
		e = collate.Expr
	}
	literal, _ := function.LiteralOf(b.scalar(s, e))
	if literal == nil || !types.IsText(literal.Typ) {
		return b.fail(sqlerr.Syntax, "You have an error in your SQL: only a string can follow the name of a character set")
	}
	data, _ := literal.Val.([]byte)
	if text, ok := literal.Val.(string); ok {
		data = []byte(text)
	}
	decoded, ok := charset.Encoder().Decode(data)
	if !ok {
		return b.fail(sqlerr.InvalidCharacters, "Invalid %s character string: '%.32X'", name, data)
	}
	literal = expression.NewLiteral(string(decoded), types.CreateLongText(charset.DefaultCollation()))
	if isCollated {
		return b.collated(literal, collate.Collation)
	}
	return literal
}
