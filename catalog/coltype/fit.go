package coltype

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

func isNumeric(t sql.Type) bool {
	kind := t.Type()
	return sqltypes.IsIntegral(kind) && kind != sqltypes.Year || sqltypes.IsFloat(kind) || kind == sqltypes.Decimal
}

func outOfRange(ctx context.Context, t sql.Type, v Value) error {
	return sqlerr.New(sqlerr.OutOfRange, "Out of range value %.128s for type %s%s", fmt.Sprint(v), t, place(ctx))
}

func tooLong(ctx context.Context, t sql.Type) error {
	return sqlerr.New(sqlerr.DataTooLong, "Data too long%s: its type is %s", place(ctx), t)
}

// fitNumber converts a value for a column of numbers. The engine takes an empty text for 0,
// reads an integer's digits by way of a DOUBLE, and wraps around.
func fitNumber(ctx context.Context, t sql.Type, v Value) (Value, error) {
	given := v
	if text, ok := v.(string); ok {
		var rest string
		switch v, rest = leadingNumber(text, t); {
		case v != nil && rest == "":
		case v != nil && sqltypes.IsIntegral(t.Type()):
			return nil, sqlerr.New(sqlerr.DataTruncated, "Data truncated%s: '%.128s' is not a number", place(ctx), text)
		default:
			return nil, sqlerr.New(sqlerr.IncorrectValue, "Incorrect %s value: '%.128s'%s", t, text, place(ctx))
		}
	}
	if x, ok := v.(float64); ok && math.IsInf(x, 0) {
		return nil, outOfRange(ctx, t, given)
	} else if ok && sqltypes.IsIntegral(t.Type()) {
		v = math.RoundToEven(x)
	}
	convert := t.Convert
	if rounding, ok := t.(sql.RoundingNumberType); ok {
		convert = rounding.ConvertRound
	}
	converted, inRange, err := convert(ctx, v)
	if err == nil && inRange != sql.InRange || types.ErrConvertToDecimalLimit.Is(err) {
		return nil, outOfRange(ctx, t, given)
	}
	return converted, err
}

var numeral = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`)

// leadingNumber reads the number that a text begins with, as exactly as t needs. It is nil if there is none.
func leadingNumber(text string, t sql.Type) (number Value, rest string) {
	const mostDigits = 100
	text = strings.TrimSpace(text)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, ""
	}
	digits := numeral.FindString(text)
	if rest = text[len(digits):]; digits == "" {
		return nil, rest
	}
	if len(digits) < mostDigits && !sqltypes.IsFloat(t.Type()) {
		if d, _, err := apd.NewFromString(digits); err == nil && d.Exponent < mostDigits && d.Exponent > -mostDigits {
			return Quantize(d, min(d.Exponent, 0), apd.RoundHalfUp), rest
		}
	}
	x, _ := strconv.ParseFloat(digits, 64) // too large is infinite
	return x, rest
}

// fitString converts a value for a column of text or bytes. The engine keeps the spaces at the end of a CHAR,
// takes characters that the column's set lacks, and counts bytes of UTF-8 where the set has one for a character.
func fitString(ctx context.Context, t types.StringType, v Value) (Value, error) {
	text, ok := v.(string)
	if data, isBytes := v.([]byte); types.IsBinaryType(t) || isBytes && !utf8.Valid(data) || !utf8.ValidString(text) {
		converted, _, err := t.Convert(ctx, v)
		if types.ErrLengthBeyondLimit.Is(err) {
			err = tooLong(ctx, t)
		}
		return converted, err
	}
	if !ok {
		converted, _, err := types.LongText.Convert(ctx, v)
		if text, ok = converted.(string); !ok || err != nil {
			return converted, err
		}
	}
	if t.Type() == sqltypes.Char {
		text = strings.TrimRight(text, " ")
	}
	kept := cutString(t, text)
	if strings.TrimLeft(text[len(kept):], " ") != "" {
		return nil, tooLong(ctx, t)
	}
	if set := t.CharacterSet(); set != sql.CharacterSet_utf8mb4 && strings.ContainsFunc(kept, func(r rune) bool { return !inCharset(set, r) }) {
		return nil, sqlerr.New(sqlerr.IncorrectValue, "Incorrect string value: '%.128s'%s: %s lacks one of its characters", kept, place(ctx), set)
	}
	return kept, nil
}

func inCharset(set sql.CharacterSetID, r rune) bool {
	const lastOfThreeBytes = 0xffff
	if r < utf8.RuneSelf || set == sql.CharacterSet_utf8mb3 || set.Encoder() == nil {
		return r <= lastOfThreeBytes
	}
	_, ok := set.Encoder().EncodeRune(utf8.AppendRune(nil, r))
	return ok
}

// cutString returns as much of a text as the type holds.
func cutString(t types.StringType, text string) string {
	switch limit := int(t.MaxByteLength()); {
	case types.IsBinaryType(t):
		return text[:min(len(text), limit)]
	case t.Type() == sqltypes.Text && t.CharacterSet().MaxLength() > 1:
		for limit < len(text) && limit > 0 && !utf8.RuneStart(text[limit]) {
			limit--
		}
		return text[:min(len(text), limit)]
	case len(text) <= int(t.MaxCharacterLength()):
		return text
	}
	room := t.MaxCharacterLength()
	for at := range text {
		if room--; room < 0 {
			return text[:at]
		}
	}
	return text
}
