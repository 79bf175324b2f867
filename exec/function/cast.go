package function

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// CastFunction is CAST as a function of the value, the type's name, and its
// length and scale, which are NULL if left out.
//
// The engine's CAST counts CHAR(n) in bytes or ignores it, takes DECIMAL(n) for
// DECIMAL(65,30), gives 0 for what does not fit, and pads BINARY(n) to any size.
const CastFunction = "CQ_CAST"

// target is the type of a CAST.
type target struct {
	name          string
	length, scale int64
	hasLength     bool
}

var casts = map[string]func(target, *signature) (sql.Type, evaluator){
	"CHAR": target.text, "NCHAR": target.text, "BINARY": target.bytes,
	"DATE": target.date, "DATETIME": target.datetime, "TIME": target.time, "YEAR": target.year,
	"SIGNED": target.integer, "UNSIGNED": target.integer, "DECIMAL": target.decimal,
	"FLOAT": target.float, "DOUBLE": target.float, "REAL": target.float,
}

// Casts reports whether CastFunction knows a type's name.
func Casts(typeName string) bool { return casts[strings.ToUpper(typeName)] != nil }

var castFunction = define(CastFunction, 4, 4, func(ctx *sql.Context, c call) (sql.Expression, error) {
	s := &signature{call: c, ctx: ctx, types: []sql.Type{nil, types.LongText, types.Int64, types.Int64}}
	var to target
	to.name, _ = s.constantText(1)
	to.length, to.hasLength = s.constantInteger(2)
	to.scale, _ = s.constantInteger(3)
	if to.name = strings.ToUpper(to.name); !Casts(to.name) || to.length < 0 || to.scale < 0 {
		return nil, sqlerr.New(sqlerr.NotSupported, "A value cannot be cast to %s", to)
	}
	return to.apply(ctx, c.args[0])
})

func (t target) apply(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	bind := func(s *signature) (sql.Type, evaluator) { return casts[t.name](t, s) }
	d := &definition{"CAST", 1, 1, bind, 0, func(args []string) string { return fmt.Sprintf("CAST(%s AS %s)", args[0], t) }}
	return d.apply(ctx, e)
}

func (t target) String() string {
	switch {
	case t.scale > 0:
		return fmt.Sprintf("%s(%d,%d)", t.name, t.length, t.scale)
	case t.hasLength:
		return fmt.Sprintf("%s(%d)", t.name, t.length)
	}
	return t.name
}

func (t target) text(s *signature) (sql.Type, evaluator) {
	read := func(a *operands) string {
		text := a.text(0)
		if !utf8.ValidString(text) {
			a.reject(invalidCharacters, "Invalid utf8mb4 character string: '%.32X'", text)
		}
		return text
	}
	if !t.hasLength {
		return s.castText(s.length(0)), func(a *operands) Value { return read(a) }
	}
	return s.castText(t.length), func(a *operands) Value {
		text := read(a)
		return t.cut(a, text, characters(false).offset(text, t.length))
	}
}

func (s *signature) castText(length int64) sql.Type {
	t := s.textType(length)
	s.coercibility = implicitCoercibility
	return t
}

func (t target) cut(a *operands, text string, size int) string {
	if size < len(text) {
		a.warn(sqlerr.BadValue, "Truncated incorrect %s value: '%.128s'", t, text)
	}
	return text[:min(size, len(text))]
}

func (t target) bytes(s *signature) (sql.Type, evaluator) {
	encoder := sql.CharacterSet_binary.Encoder()
	if text, ok := s.types[0].(sql.StringType); ok {
		encoder = text.CharacterSet().Encoder()
	}
	s.coercibility = implicitCoercibility
	return types.LongBlob, func(a *operands) Value {
		encoded := encoder.EncodeReplaceUnknown([]byte(a.text(0)))
		if !t.hasLength || !a.room(t.length) {
			return encoded
		}
		padded := make([]byte, t.length)
		copy(padded, t.cut(a, string(encoded), len(padded)))
		return padded
	}
}

func (target) date(*signature) (sql.Type, evaluator) {
	return types.Date, func(a *operands) Value { return midnight(a.wallAtStart()) }
}

// wallAtStart reads a date and time, and only warns of any other text after it.
func (a *operands) wallAtStart() time.Time {
	v := a.value(0)
	if text, isText := v.(string); isText {
		if _, whole := wallclock.Parse(text); !whole {
			if start, ok := wallclock.ParseStart(text); ok && !start.IsZero {
				a.warn(sqlerr.BadValue, "Truncated incorrect datetime value: '%.128s'", text)
				v = start.In(wallclock.ZoneOf(a.ctx))
			}
		}
	}
	return unmarked(a.asWall(v))
}

func (t target) digits(s *signature) int {
	if t.length > maxFraction {
		s.fail(precisionTooBig, "Too-big precision %d specified for 'CAST'. Maximum is %d.", t.length, maxFraction)
	}
	return int(min(t.length, maxFraction))
}

func (t target) datetime(s *signature) (sql.Type, evaluator) {
	digits := t.digits(s)
	return datetimeType(digits), func(a *operands) Value { return a.shift(a.wallAtStart().Round(tick(digits)), interval{}) }
}

func (t target) time(s *signature) (sql.Type, evaluator) {
	digits := t.digits(s)
	return timeType(digits), func(a *operands) Value {
		const largest = 8385959
		v := a.value(0)
		if n, isNumber := wholeOf(v); isNumber && n.size > largest && n.size < 1e10 { // a longer one has a date
			return a.reject(sqlerr.BadValue, "Truncated incorrect time value: '%s'", n)
		}
		return a.asTime(a.asMoment(0, v).clock.Round(tick(digits)))
	}
}

func (target) year(*signature) (sql.Type, evaluator) {
	const first, last = 1901, 2155
	return types.Year, func(a *operands) Value {
		v := a.value(0)
		if wall, ok := v.(time.Time); ok {
			v = wall.Year()
		}
		year := convert(a, 0, v, toInteger)
		if _, isText := v.(string); year > 0 || year == 0 && isText {
			year = int64(fullYear(int(year)))
		}
		if year != 0 && (year < first || year > last) {
			return a.reject(sqlerr.BadValue, "Truncated incorrect YEAR value: '%d'", year)
		}
		return int16(year)
	}
}

// integer keeps the 64 bits of an integer, and takes any other number to the nearest end.
func (t target) integer(s *signature) (sql.Type, evaluator) {
	class := signed
	if t.name == "UNSIGNED" {
		class = unsigned
	}
	keepsBits := s.class(0) != exact && s.class(0) != approximate
	return integerType(class), func(a *operands) Value {
		n := a.whole(0)
		if !n.fitsSigned() && (n.negative || class == signed && !keepsBits) {
			a.warn(sqlerr.BadValue, "Truncated incorrect INTEGER value in '%.128s'", a.of)
			n = signedWhole(n.clamped())
		}
		if class == unsigned {
			return n.bits()
		}
		return int64(n.bits())
	}
}

func (t target) decimal(s *signature) (sql.Type, evaluator) {
	const usualDigits = 10
	switch {
	case t.length > types.DecimalTypeMaxPrecision:
		s.fail(precisionTooBig, "Too-big precision %d specified for 'CAST'. Maximum is %d.", t.length, types.DecimalTypeMaxPrecision)
	case t.scale > types.DecimalTypeMaxScale:
		s.fail(scaleTooBig, "Too big scale %d specified for 'CAST'. Maximum is %d.", t.scale, types.DecimalTypeMaxScale)
	case t.scale > t.length:
		s.fail(scaleOverPrecision, "For decimal(M,D), M must be >= D.")
	case t.length == 0:
		t.length = usualDigits
	}
	if s.err != nil {
		return nil, nil
	}
	return shape{int(t.length - t.scale), int(t.scale)}.decimalType(), func(a *operands) Value {
		d := rescale(a.decimal(0), t.scale, apd.RoundHalfUp)
		if d.Coeff.Cmp(powerOfTen(t.length)) < 0 {
			return d
		}
		a.warn(sqlerr.OutOfRange, "Out of range value for '%.128s'", a.of)
		nearest := &apd.Decimal{Exponent: d.Exponent, Negative: d.Negative}
		nearest.Coeff.Sub(powerOfTen(t.length), powerOfTen(0))
		return nearest
	}
}

func (t target) float(*signature) (sql.Type, evaluator) {
	if t.name != "FLOAT" {
		return types.Float64, func(a *operands) Value { return a.float(0) }
	}
	return types.Float32, func(a *operands) Value {
		x := a.float(0)
		if math.Abs(x) > math.MaxFloat32 {
			return a.outOfRange("DOUBLE")
		}
		return float32(x)
	}
}

// InCharset returns CONVERT(e USING charset).
func InCharset(ctx *sql.Context, e sql.Expression, charset sql.CharacterSetID) (sql.Expression, error) {
	return (&definition{"CONVERT", 1, 1, func(s *signature) (sql.Type, evaluator) {
		if charset == sql.CharacterSet_binary {
			return target{name: "BINARY"}.bytes(s)
		}
		s.coercibility = implicitCoercibility
		areBytes, encoder := charactersOf(s.types[0]), charset.Encoder()
		return textOfLength(s.length(0), charset.DefaultCollation()), func(a *operands) Value {
			data := []byte(a.text(0))
			if !areBytes {
				data = encoder.EncodeReplaceUnknown(data)
			}
			text, ok := encoder.Decode(data)
			if !ok || !utf8.Valid(text) {
				return a.reject(invalidCharacters, "Invalid %s character string: '%.32X'", charset.Name(), data)
			}
			return string(text)
		}
	}, 0, func(args []string) string { return "CONVERT(" + args[0] + " USING " + charset.Name() + ")" }}).apply(ctx, e)
}

// AsDocument returns CAST(e AS JSON).
func AsDocument(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	return documentCast.apply(ctx, e)
}

var documentCast = definition{"CAST", 1, 1, returns(types.JSON, func(a *operands) Value {
	v := a.value(0)
	if data, ok := v.([]byte); ok {
		v = string(data)
	}
	text, isText := v.(string)
	if !isText {
		return types.JSONDocument{Val: convert(a, 0, v, Member)}
	}
	if size := parsedSize(sql.Row{text}); size > 0 {
		if !a.check(budget.Of(a.ctx).Reserve(size)) {
			return nil
		}
		defer budget.Of(a.ctx).Release(size)
	}
	document, err := coltype.ParseDocument([]byte(text))
	if err != nil {
		return a.fail(invalidDocument, "Invalid JSON text in argument 1 to function cast_as_json: %.200v", err)
	}
	return document
}), nullIfArgIs, func(args []string) string { return "CAST(" + args[0] + " AS JSON)" }}
