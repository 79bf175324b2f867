package direct

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
)

type constantKind uint8

const (
	null constantKind = iota
	number
	text
	parameter
)

// Constant is a value as it was written, or the place of a parameter.
type Constant struct {
	text  string
	param int32
	kind  constantKind
}

// Values are the constants of one run of a statement.
type Values struct {
	Constants []Constant
	Params    []sql.Expression
}

// mostDigits is well within what a DECIMAL holds, beyond which the engine reads a number otherwise.
const mostDigits = 30

// at returns a constant as it is given to a column of some class. It declines a pair that calls for a cast.
func (v Values) at(i int, class coltype.Class) (value coltype.Value, ok bool) {
	switch c := &v.Constants[i]; c.kind {
	case null:
		return nil, true
	case number:
		return numberFor(c.text, class)
	case text:
		return c.text, takesText(class) && utf8.ValidString(c.text)
	default:
		literal, ok := v.Params[c.param].(*expression.Literal)
		if !ok {
			return nil, false
		}
		return literal.Val, takes(class, literal)
	}
}

func takesText(class coltype.Class) bool {
	return class == coltype.Text || class == coltype.Local || class == coltype.Instant
}

func isDecimal(class coltype.Class) bool {
	return class == coltype.Decimal || class == coltype.WideDecimal
}

func takes(class coltype.Class, parameter *expression.Literal) bool {
	switch value := parameter.Val.(type) {
	case nil:
		return true
	case int64, uint64:
		return types.IsInteger(parameter.Typ) && (class == coltype.Integer || class == coltype.Float || isDecimal(class))
	case float64:
		return class == coltype.Float
	case *apd.Decimal:
		return isDecimal(class)
	case string:
		return types.IsTextOnly(parameter.Typ) && takesText(class) && utf8.ValidString(value)
	case time.Time:
		return class == coltype.Local || class == coltype.Instant
	}
	return false
}

func numberFor(spelled string, class coltype.Class) (coltype.Value, bool) {
	if class == coltype.Integer {
		n, err := strconv.ParseInt(spelled, 10, 64)
		return n, err == nil
	}
	if len(spelled) > mostDigits || strings.ContainsAny(spelled, "xXbBeE") {
		return nil, false
	}
	if class == coltype.Float {
		x, err := strconv.ParseFloat(spelled, 64)
		return x, err == nil && (x != 0 || spelled[0] != '-')
	}
	d, _, err := apd.NewFromString(spelled)
	return d, isDecimal(class) && err == nil && (!d.IsZero() || !d.Negative)
}
