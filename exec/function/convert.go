package function

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

const floatDigits = 6 // that a FLOAT shows

// These convert a value that is not NULL, of an expression of type t, as MySQL
// does. The engine's conversions write 6e+06, drop a time's fraction, and read
// a date as its year.

func toText(ctx *sql.Context, v Value, t sql.Type) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case []byte:
		return string(v), nil
	case float64:
		return floatText(v), nil
	case float32:
		shown, err := strconv.ParseFloat(strconv.FormatFloat(float64(v), 'e', floatDigits-1, 64), 64)
		return floatText(shown), err
	case *apd.Decimal:
		return v.Text('f'), nil
	case time.Time:
		return wallText(v, t), nil
	case types.Timespan:
		if clock, ok := t.(coltype.Clock); ok {
			return wallclock.ClockText(v.AsTimeDuration(), clock.Digits), nil
		}
		return strings.TrimSuffix(v.String(), ".000000"), nil
	case sql.JSONWrapper:
		return types.JsonToMySqlString(ctx, v)
	case types.GeometryValue:
		return string(v.Serialize()), nil
	}
	if n, ok := wholeOf(v); ok && !coltype.HasMembers(t) {
		return n.String(), nil
	}
	text, _, err := types.ConvertToCollatedString(ctx, v, t)
	return text, err
}

func floatText(x float64) string {
	const plainDigits = 15
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(x, 'e', -1, 64), "e")
	exponent, _ := strconv.Atoi(power)
	if exponent < -plainDigits || exponent >= plainDigits && x == math.Trunc(x) {
		return mantissa + "e" + strconv.Itoa(exponent)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

func wallText(wall time.Time, t sql.Type) string {
	const withFraction = time.DateTime + ".000000"
	length := len(time.DateTime)
	switch typed, isTyped := t.(sql.DatetimeType); {
	case classOf(t) == date:
		length = len(time.DateOnly)
	case isTyped && typed.Precision() > 0:
		length += 1 + typed.Precision()
	case !isTyped && wall.Nanosecond() >= int(time.Microsecond):
		length = len(withFraction)
	}
	if wall.Equal(types.ZeroTime) {
		return string(types.ZeroTimestampDatetimeStrs[maxFraction][:length])
	}
	return wall.Format(withFraction)[:length]
}

// toInteger rounds, and gives the nearest end for what is out of range.
func toInteger(ctx *sql.Context, v Value, t sql.Type) (int64, error) {
	n, err := toWhole(ctx, v, t)
	return n.clamped(), err
}

// toWhole rounds a number, and reads text only up to a point or an exponent.
func toWhole(ctx *sql.Context, v Value, t sql.Type) (whole, error) {
	if n, ok := wholeOf(v); ok {
		return n, nil
	}
	rounding := apd.RoundHalfUp
	switch typed := v.(type) {
	case time.Time:
		v = typed.Round(time.Second)
	case types.Timespan:
		v = types.Timespan(typed.AsTimeDuration().Round(time.Second).Microseconds())
	case float32, float64:
		rounding = apd.RoundHalfEven
	case string, []byte:
		text, _ := toText(ctx, v, t)
		digits := strings.TrimSpace(text)
		if end := strings.IndexAny(digits, ".eE"); end >= 0 && end < len(numberPrefix(digits)) {
			ctx.Warn(int(sqlerr.BadValue), "Truncated incorrect INTEGER value: '%.128s'", text)
			v = digits[:end]
		}
	}
	d, err := toDecimal(ctx, v, t)
	if err != nil {
		return whole{}, err
	}
	n, _ := wholeOfDecimal(rescale(d, 0, rounding))
	return n, nil
}

func toFloat(ctx *sql.Context, v Value, t sql.Type) (float64, error) {
	switch v := v.(type) {
	case float64:
		return v, nil
	case float32:
		return float64(v), nil
	case *apd.Decimal:
		return v.Float64()
	}
	if n, ok := wholeOf(v); ok {
		return n.float(), nil
	}
	digits, err := numeral(ctx, v, t, "DOUBLE")
	x, _ := strconv.ParseFloat(digits, 64) // too large is infinite
	return max(min(x, math.MaxFloat64), -math.MaxFloat64), err
}

func toDecimal(ctx *sql.Context, v Value, t sql.Type) (*apd.Decimal, error) {
	switch v := v.(type) {
	case *apd.Decimal:
		return v, nil
	case float64:
		return new(apd.Decimal).SetFloat64(v)
	case float32:
		return new(apd.Decimal).SetFloat64(float64(v))
	}
	if n, ok := wholeOf(v); ok {
		return n.decimal(), nil
	}
	digits, err := numeral(ctx, v, t, "DECIMAL")
	if err != nil {
		return nil, err
	}
	// Text can spell a number of any size. A DOUBLE cannot.
	if len(digits) > 2*types.DecimalTypeMaxPrecision || strings.ContainsAny(digits, "eE") {
		x, _ := strconv.ParseFloat(digits, 64)
		return new(apd.Decimal).SetFloat64(max(min(x, math.MaxFloat64), -math.MaxFloat64))
	}
	d, _, err := apd.NewFromString(digits)
	return d, err
}

// numeral returns the number that a time or a text stands for, and warns of text after it.
func numeral(ctx *sql.Context, v Value, t sql.Type, wanted string) (string, error) {
	if document, ok := v.(sql.JSONWrapper); ok {
		held, err := document.ToInterface(ctx)
		if held == nil || err != nil {
			return "0", err
		}
		if _, isText := held.(string); isText || held == true || held == false {
			v = held
		}
	}
	text, err := toText(ctx, v, t)
	switch v.(type) {
	case time.Time:
		return dateDigits.Replace(text), err
	case types.Timespan:
		return strings.ReplaceAll(text, ":", ""), err
	}
	trimmed := strings.TrimSpace(text)
	digits := numberPrefix(trimmed)
	if digits != trimmed {
		ctx.Warn(int(sqlerr.BadValue), "Truncated incorrect %s value: '%.128s'", wanted, text)
	}
	if digits == "" {
		digits = "0"
	}
	return digits, err
}

func numberPrefix(text string) string {
	signLength := func(at int) int {
		if at < len(text) && (text[at] == '+' || text[at] == '-') {
			return 1
		}
		return 0
	}
	end := signLength(0)
	digits := digitRun(text[end:])
	if end += digits; end < len(text) && text[end] == '.' {
		fraction := digitRun(text[end+1:])
		end, digits = end+1+fraction, digits+fraction
	}
	if digits == 0 {
		return ""
	}
	if end < len(text) && text[end]|' ' == 'e' {
		start := end + 1 + signLength(end+1)
		if power := digitRun(text[start:]); power > 0 {
			end = start + power
		}
	}
	return text[:end]
}

var dateDigits = strings.NewReplacer("-", "", " ", "", ":", "")
