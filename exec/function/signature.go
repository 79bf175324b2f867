package function

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

const (
	maxFraction = types.MaxDatetimePrecision // digits of a second
	anyLength   = math.MaxUint32             // of text

	implicitCoercibility = 2
	literalCoercibility  = 4
)

// signature is a call as a binder sees it.
type signature struct {
	call
	ctx          *sql.Context
	types        []sql.Type
	coercibility byte // of the result, if that is text
	err          error
}

func newSignature(ctx *sql.Context, c call) *signature {
	s := &signature{call: c, ctx: ctx, types: make([]sql.Type, len(c.args))}
	for i, arg := range c.args {
		s.types[i] = arg.Type(ctx)
		if variable, ok := s.types[i].(sql.SystemVariableType); ok {
			s.types[i] = variable.UnderlyingType()
		}
		if columns := types.NumColumns(s.types[i]); columns != 1 {
			s.err = sql.ErrInvalidOperandColumns.New(1, columns)
		}
		if _, isInterval := arg.(*expression.Interval); isInterval {
			s.fail(sqlerr.Syntax, "An INTERVAL can only be added to a time, or taken from one")
		}
	}
	return s
}

func (s *signature) fail(code sqlerr.Code, format string, args ...any) {
	s.err = sqlerr.New(code, format, args...)
}

func (s *signature) constantText(i int) (string, bool) {
	v, ok := s.constant(i)
	if !ok {
		return "", false
	}
	text, err := toText(s.ctx, v, s.types[i])
	return text, err == nil
}

func (s *signature) constantInteger(i int) (int64, bool) {
	v, ok := s.constant(i)
	if !ok {
		return 0, false
	}
	n, err := toInteger(s.ctx, v, s.types[i])
	return n, err == nil
}

// fractionDigits returns how many digits of a second an argument has, as a time or a count of seconds.
func (s *signature) fractionDigits(i int) int {
	switch t := s.types[i].(type) {
	case interface{ Precision() int }:
		return t.Precision()
	case sql.DecimalType:
		return min(int(t.Scale()), maxFraction)
	}
	if class := classOf(s.types[i]); class <= unsigned {
		return 0
	}
	if text, ok := s.constantText(i); ok && types.IsText(s.types[i]) {
		return spelledFractionDigits(text)
	}
	return maxFraction
}

func spelledFractionDigits(text string) int {
	point := strings.LastIndexByte(text, '.')
	if point < 0 || strings.Count(text, ".") == 2 && !strings.Contains(text, ":") { // as in 2024.02.10
		return 0
	}
	return min(digitRun(text[point+1:]), maxFraction)
}

func digitRun(text string) int {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

// length returns at least as many characters as an argument can have as text.
func (s *signature) length(i int) int64 {
	const ofNumberOrTime = 80
	if literal, ok := s.args[i].(interface{ Value() Value }); ok {
		if text, ok := literal.Value().(string); ok {
			return int64(len(text))
		}
	}
	if t, ok := s.types[i].(sql.StringType); ok {
		return t.MaxCharacterLength()
	}
	if classOf(s.types[i]) < textual {
		return ofNumberOrTime
	}
	return anyLength
}

// textType returns the type of text with the collation that those arguments
// agree on, or else the session's.
func (s *signature) textType(length int64, from ...sql.Expression) sql.Type {
	var collation sql.CollationID
	collation, s.coercibility = collationOf(s.ctx, from...)
	return textOfLength(length, collation)
}

func textOfLength(length int64, collation sql.CollationID) sql.Type {
	const longestVarchar = 16383
	if collation == sql.Collation_binary {
		length = min(length, anyLength) * utf8.UTFMax
	}
	if length > longestVarchar {
		return types.CreateLongText(collation)
	}
	return types.MustCreateString(sqltypes.VarChar, length, collation)
}

func collationOf(ctx *sql.Context, args ...sql.Expression) (collation sql.CollationID, coercibility byte) {
	for _, arg := range args {
		t, isText := arg.Type(ctx).(sql.TypeWithCollation)
		if !isText || types.IsJSON(arg.Type(ctx)) {
			continue
		}
		weakness := coercibilityOf(ctx, arg)
		switch {
		case collation == sql.Collation_Unspecified:
			collation, coercibility = t.Collation(), weakness
		case weakness == coercibility && t.Collation() == sql.Collation_binary:
			collation = sql.Collation_binary
		case weakness != coercibility || collation != sql.Collation_binary:
			collation, coercibility = sql.ResolveCoercibility(collation, coercibility, t.Collation(), weakness)
		}
	}
	if collation == sql.Collation_Unspecified {
		return ctx.GetCollation(), literalCoercibility
	}
	return collation, coercibility
}

func coercibilityOf(ctx *sql.Context, e sql.Expression) byte {
	_, coercibility := sql.GetCoercibility(ctx, e)
	return coercibility
}

func timeType(digits int) sql.Type { return coltype.Clock{Digits: digits} }

func datetimeType(digits int) sql.Type {
	return types.MustCreateDatetimeType(sqltypes.Datetime, digits)
}

// class is the kind of value that a type holds. Numbers are in the order in which they widen.
type class uint8

const (
	null class = iota
	signed
	unsigned
	exact
	approximate
	date
	datetime // also TIMESTAMP
	clock    // TIME
	textual  // all else
)

// classOf counts only BIGINT UNSIGNED as unsigned, as the engine gives the
// smaller unsigned types to plain literals such as 200.
func classOf(t sql.Type) class {
	switch kind := t.Type(); kind {
	case sqltypes.Null:
		return null
	case sqltypes.Uint64, sqltypes.Bit:
		return unsigned
	case sqltypes.Decimal:
		return exact
	case sqltypes.Float32, sqltypes.Float64:
		return approximate
	case sqltypes.Date:
		return date
	case sqltypes.Datetime, sqltypes.Timestamp:
		return datetime
	case sqltypes.Time:
		return clock
	default:
		if sqltypes.IsIntegral(kind) {
			return signed
		}
		return textual
	}
}

func (s *signature) class(i int) class { return classOf(s.types[i]) }
