package datafile

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// fieldValue is a column's field in the current record.
type fieldValue struct {
	column   string
	stored   *coltype.Type
	value    coltype.Value
	lastTime []byte // the text of value, if that is a time: the next record often has the same
	day      day
}

func newFieldValue(column string, t *coltype.Type) *fieldValue {
	return &fieldValue{column: column, stored: t}
}

var (
	numberSpelling = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)
	errNotValid    = errors.New("the value is not valid")
)

// parse reads a field. The engine's conversions are slow, take a blank for a
// zero, read a large integer through a float, and cut a TIME down to its range.
func (f *fieldValue) parse(ctx context.Context, text []byte) (coltype.Value, error) {
	spelled := encodings.BytesToString(text)
	switch f.stored.Class {
	case coltype.Float:
		if x, err := strconv.ParseFloat(spelled, 64); err == nil && !slices.ContainsFunc(text, func(c byte) bool { return c > '9' && c|0x20 != 'e' }) { // Go also reads hex, Inf and NaN
			return f.convert(ctx, x)
		}
	case coltype.Integer:
		if n, err := strconv.ParseInt(spelled, 10, 64); err == nil {
			return f.convert(ctx, n)
		}
	case coltype.Decimal:
		if d, ok := coltype.ShortDecimal(spelled); ok {
			return f.convert(ctx, d)
		}
	case coltype.Text, coltype.Local, coltype.Instant:
		return f.convert(ctx, string(text))
	}
	if t := f.stored.SQL; types.IsInteger(t) || types.IsFloat(t) || types.IsDecimal(t) {
		return f.parseNumber(ctx, strings.TrimSpace(string(text)))
	}
	return f.convert(ctx, string(text))
}

func (f *fieldValue) parseNumber(ctx context.Context, spelled string) (coltype.Value, error) {
	if !types.IsInteger(f.stored.SQL) && numberSpelling.MatchString(spelled) {
		return f.convert(ctx, spelled)
	}
	n, _, err := apd.NewFromString(spelled)
	if err != nil || !numberSpelling.MatchString(spelled) {
		return nil, errNotValid
	}
	if _, err := (&apd.Context{MaxExponent: apd.MaxExponent, MinExponent: apd.MinExponent, Rounding: apd.RoundHalfUp}).RoundToIntegralValue(n, n); err != nil {
		return nil, errNotValid
	}
	if signed, err := n.Int64(); err == nil {
		return f.convert(ctx, signed)
	}
	if unsigned, err := strconv.ParseUint(n.Text('f'), 10, 64); err == nil && f.stored.SQL.Type() == sqltypes.Uint64 {
		return unsigned, nil
	}
	return nil, sqlerr.New(sqlerr.OutOfRange, "Out of range value %.128s for type %s", spelled, f.stored.SQL)
}

func (f *fieldValue) convert(ctx context.Context, v coltype.Value) (coltype.Value, error) {
	if v == nil {
		return nil, nil
	}
	return f.stored.Convert(ctx, v)
}

func (f *fieldValue) explain(text []byte, cause error) error {
	numbered := sqlerr.From(cause)
	if numbered.Code != sqlerr.Unknown {
		return sqlerr.New(numbered.Code, "%v for column '%s'%s", cause, f.column, f.advice(text))
	}
	code := engineerr.Number(cause).Code
	if code == sqlerr.Unknown || code == sqlerr.BadValue && f.stored.Class != coltype.Coded {
		code = sqlerr.IncorrectValue
	}
	return sqlerr.New(code, "Incorrect %s value: %.128q for column '%s'%s", f.stored.SQL, text, f.column, f.advice(text))
}

const windowsAdvice = `A file from Windows needs LINES TERMINATED BY '\r\n'`

// advice returns what to add to an error if the bad field shows that the statement does not describe the file.
func (f *fieldValue) advice(text []byte) string {
	switch spelled := string(text); {
	case strings.HasPrefix(spelled, "\xff\xfe") || strings.HasPrefix(spelled, "\xfe\xff"):
		return ". The file is in UTF-16, which cqsqld import reads"
	case strings.EqualFold(strings.Trim(spelled, "\"\r"), f.column):
		return ". IGNORE 1 LINES passes over a header"
	case strings.HasSuffix(spelled, "\r"):
		return ". " + windowsAdvice
	}
	return ""
}

// assigned is the expression that SET gives a column. It holds the result to what
// a field is held to, and fails where a function would warn and give NULL.
type assigned struct {
	sql.Expression
	column *fieldValue
}

// WithResolvedChildren lets it stand in a syntax tree, around the expression.
func (a assigned) WithResolvedChildren(_ context.Context, children []any) (any, error) {
	a.Expression, _ = children[0].(sql.Expression)
	return a, nil
}

func (a assigned) Children() []sql.Expression { return []sql.Expression{a.Expression} }

func (a assigned) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return assigned{children[0], a.column}, nil
}

func (a assigned) Eval(ctx *sql.Context, row sql.Row) (coltype.Value, error) {
	warnings := ctx.WarningCount()
	value, err := a.Expression.Eval(ctx, row)
	if err != nil {
		return nil, err
	}
	if ctx.WarningCount() > warnings {
		all := ctx.Warnings()
		latest := all[len(all)-1]
		return nil, sqlerr.New(sqlerr.Code(latest.Code), "%s, for column '%s'", latest.Message, a.column.column)
	}
	if text, ok := value.(string); ok {
		_, err = a.column.parse(ctx, []byte(text))
	} else if a.column.stored.Class != coltype.Instant {
		_, err = a.column.convert(ctx, value)
	}
	if err != nil {
		return nil, a.column.explain(fmt.Append(nil, value), err)
	}
	return value, nil
}
