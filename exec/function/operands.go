package function

import (
	"context"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// operands evaluates the arguments of one call for one row.
//
// The first NULL or error stops it: the call then gives that, and every further
// read returns a harmless zero. So an evaluator reads and computes straight on.
type operands struct {
	ctx  *sql.Context
	row  sql.Row
	of   *scalar
	null bool
	err  error

	steps   uint32 // of long loops
	granted int64  // the size of result that there is room for
}

func (a *operands) count() int    { return len(a.of.args) }
func (a *operands) stopped() bool { return a.null || a.err != nil }

// check stops at an error, and reports whether all is well.
func (a *operands) check(err error) bool {
	if !a.stopped() {
		a.err = err
	}
	return !a.stopped()
}

// alive reports whether long work should go on.
func (a *operands) alive() bool { return a.check(context.Cause(a.ctx)) }

// step is alive for the inside of a loop: it looks only now and then.
func (a *operands) step() bool {
	a.steps++
	return !a.stopped() && (a.steps%stride != 0 || a.alive())
}

// fail makes the call an error.
func (a *operands) fail(code sqlerr.Code, format string, args ...any) Value {
	a.check(sqlerr.New(code, format, args...))
	return nil
}

// reject makes the call NULL, with a warning.
func (a *operands) reject(code sqlerr.Code, format string, args ...any) Value {
	a.warn(code, format, args...)
	a.null = true
	return nil
}

func (a *operands) warn(code sqlerr.Code, format string, args ...any) {
	if !a.stopped() {
		a.ctx.Warn(int(code), format, args...)
	}
}

// optional reads an argument that may be NULL.
func (a *operands) optional(i int) Value {
	if a.stopped() {
		return nil
	}
	v, err := a.of.args[i].Eval(a.ctx, a.row)
	if wrapper, ok := v.(sql.AnyWrapper); ok && err == nil {
		v, err = wrapper.UnwrapAny(a.ctx)
	}
	if a.err = err; err != nil {
		return nil
	}
	return v
}

func (a *operands) value(i int) Value {
	v := a.optional(i)
	a.null = a.null || v == nil
	return v
}

// convert returns v, the value of argument i, as a T.
func convert[T any](a *operands, i int, v Value, to func(*sql.Context, Value, sql.Type) (T, error)) (converted T) {
	if v != nil && a.err == nil {
		converted, a.err = to(a.ctx, v, a.of.argTypes[i])
	}
	return converted
}

func (a *operands) numeric(i int) Value { return a.asNumeric(i, a.value(i)) }

// asNumeric reads the value of a literal such as 0x1F as a number.
func (a *operands) asNumeric(i int, v Value) Value {
	if digits, ok := v.([]byte); ok && isHexLiteral(a.of.args[i]) {
		var n uint64
		for _, digit := range digits {
			n = n<<8 | uint64(digit)
		}
		return n
	}
	if text, ok := v.(string); ok && isExtremeOfDates(a.of.args[i]) {
		return dateDigits.Replace(text)
	}
	return v
}

func (a *operands) asText(i int, v Value) string { return convert(a, i, v, toText) }

func (a *operands) text(i int) string   { return a.asText(i, a.value(i)) }
func (a *operands) whole(i int) whole   { return convert(a, i, a.numeric(i), toWhole) }
func (a *operands) integer(i int) int64 { return a.whole(i).clamped() }
func (a *operands) float(i int) float64 { return convert(a, i, a.numeric(i), toFloat) }

// decimal returns a value that the caller must not change.
func (a *operands) decimal(i int) *apd.Decimal {
	if d := convert(a, i, a.numeric(i), toDecimal); d != nil {
		return d
	}
	return new(apd.Decimal)
}

// integerOr reads an argument that may be left out.
func (a *operands) integerOr(i int, otherwise int64) int64 {
	if i >= a.count() {
		return otherwise
	}
	return a.integer(i)
}

// wall reads a date and time, without the mark of a repeated hour.
func (a *operands) wall(i int) time.Time { return unmarked(a.asWall(a.value(i))) }

// asWall reads v strictly. What is no date, the zero date included, is NULL with a warning.
func (a *operands) asWall(v Value) time.Time {
	wall, err := time.Time{}, error(nil)
	switch v := v.(type) {
	case nil:
	case types.Timespan:
		wall = midnight(a.now()).Add(v.AsTimeDuration())
	default:
		wall, err = coltype.ToWall(a.ctx, v)
	}
	if err != nil {
		a.reject(sqlerr.BadValue, "%v", err)
	} else if wall.Equal(types.ZeroTime) {
		a.reject(sqlerr.BadValue, "Incorrect datetime value: '%s'", types.ZeroDateStr)
	}
	return wall
}

func (a *operands) host() (Host, bool) {
	host, ok := hostOf(a.ctx)
	if !ok {
		a.fail(sqlerr.NotSupported, "%s can be used only in a statement", a.of.name)
	}
	return host, ok
}
