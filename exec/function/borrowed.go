package function

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	builtin "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// These are the engine's own, kept within the limit on a result. It enforces
// none, and writes a number or a time as Go does where text is wanted.
var borrowedFunctions = []definition{
	{"UPPER", 1, 1, borrowed(1, textAt(0)), 0, nil},
	{"UCASE", 1, 1, borrowed(1, textAt(0)), 0, spelledAs("UPPER")},
	{"LOWER", 1, 1, borrowed(1, textAt(0)), 0, nil},
	{"LCASE", 1, 1, borrowed(1, textAt(0)), 0, spelledAs("LOWER")},
	{"LTRIM", 1, 1, borrowed(0, textAt(0)), 0, nil},
	{"RTRIM", 1, 1, borrowed(0, textAt(0)), 0, nil},
	{"LENGTH", 1, 1, borrowed(0, textAt(0)), 0, nil},
	{"OCTET_LENGTH", 1, 1, borrowed(0, textAt(0)), 0, nil},
	{"BIT_LENGTH", 1, 1, borrowed(0, textAt(0)), 0, nil},
	{"CHAR_LENGTH", 1, 1, borrowed(0, textAt(0)), 0, nil},
	{"CHARACTER_LENGTH", 1, 1, borrowed(0, textAt(0)), 0, nil},
	{"SOUNDEX", 1, 1, bindSoundex, 0, nil},
	{"HEX", 1, 1, borrowed(2, unlessNumber), 0, nil},
	{"UNHEX", 1, 1, borrowed(0, textAt(0)), 0, nil},
	{"COMPRESS", 1, 1, borrowed(0, textAt(0)), 0, nil},
	{"MD5", 1, 1, borrowed(0, textAt(0)), 0, nil},
	{"SHA", 1, 1, borrowed(0, textAt(0)), 0, nil},
	{"SHA1", 1, 1, borrowed(0, textAt(0)), 0, nil},
	{"SHA2", 2, 2, borrowed(0, textAt(0)), 0, nil},
}

var builtins = builtin.NewRegistry()

// wantsText reports whether an argument is to be handed over as text.
type wantsText func(s *signature, i int) bool

func textAt(indexes ...int) wantsText {
	return func(s *signature, i int) bool {
		return slices.Contains(indexes, i) && s.class(i) != null && !types.IsText(s.types[i])
	}
}

func timesAsText(s *signature, i int) bool { return s.class(i) >= date && s.class(i) <= clock }

// borrowed binds the engine's function of the same name. Its result is at least
// growth times its arguments' size, which is checked before it runs.
func borrowed(growth int64, asText wantsText) binder {
	return func(s *signature) (sql.Type, evaluator) {
		inner, read := s.borrow(growth, asText, s.types)
		if s.err != nil {
			return nil, nil
		}
		return inner.Type(s.ctx), func(a *operands) Value { return a.evalBorrowed(inner, read(a)) }
	}
}

// borrow returns the engine's function over a row of the arguments, and what
// reads that row. An argument that is wanted as text is written as its form.
func (s *signature) borrow(growth int64, asText wantsText, forms []sql.Type) (inner sql.Expression, read func(*operands) sql.Row) {
	fields, converts := make([]sql.Expression, len(s.args)), make([]bool, len(s.args))
	for i, t := range s.types {
		if converts[i] = asText(s, i); converts[i] {
			t = s.textType(s.length(i), s.args[i])
		}
		fields[i] = expression.NewGetField(i, t, "", true)
	}
	_, s.coercibility = collationOf(s.ctx, s.args...)
	if s.err == nil {
		inner, s.err = builtins[s.FunctionName()].NewInstance(s.ctx, fields)
	}
	return inner, func(a *operands) sql.Row {
		row, size := make(sql.Row, a.count()), int64(0)
		for i := range row {
			switch row[i] = a.optional(i); {
			case !converts[i] || row[i] == nil:
			case forms[i].Equals(a.of.argTypes[i]):
				row[i] = a.asText(i, row[i])
			default:
				row[i], a.err = toText(a.ctx, row[i], forms[i])
			}
			if growth > 0 {
				size += a.sizeOf(row[i], 0)
				a.room(growth * size)
			}
		}
		return row
	}
}

func (a *operands) evalBorrowed(inner sql.Expression, row sql.Row) Value {
	if !a.alive() {
		return nil
	}
	v, err := inner.Eval(a.ctx, row)
	if a.check(err) {
		a.room(a.sizeOf(v, 0))
	}
	return v
}

func unlessNumber(s *signature, i int) bool {
	return timesAsText(s, i) || coltype.HasMembers(s.types[i])
}

// bindSoundex gives nothing for a text without letters.
func bindSoundex(s *signature) (sql.Type, evaluator) {
	t, eval := borrowed(0, textAt(0))(s)
	return t, func(a *operands) Value {
		if code := eval(a); code != "0000" {
			return code
		}
		return ""
	}
}
