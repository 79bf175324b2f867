package function

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// IsBytes reports whether an expression is a binary string.
func IsBytes(ctx *sql.Context, e sql.Expression) bool {
	t := e.Type(ctx)
	return types.IsText(t) && types.IsBinaryType(t)
}

// comparedBy returns the collation by which strings are compared. Bytes always win, as the planner turns BINARY 'a' into a mere literal.
func comparedBy(ctx *sql.Context, strings ...sql.Expression) sql.CollationID {
	if slices.ContainsFunc(strings, func(e sql.Expression) bool { return IsBytes(ctx, e) }) {
		return sql.Collation_binary
	}
	if slices.ContainsFunc(strings, func(e sql.Expression) bool { return types.IsJSON(e.Type(ctx)) }) {
		return sql.Collation_utf8mb4_0900_bin
	}
	collation, _ := collationOf(ctx, strings...)
	return collation
}

// SharedCollator returns that by which some texts are compared with each other. It is nil if that is by their bytes, or one is no text.
func SharedCollator(ctx *sql.Context, texts ...sql.Expression) *coltype.Collator {
	if slices.ContainsFunc(texts, func(e sql.Expression) bool { t := e.Type(ctx); return !types.IsTextOnly(t) && t != types.Null }) {
		return nil
	}
	collation, _ := collationOf(ctx, texts...)
	return coltype.CollatorOf(types.CreateLongText(collation))
}

// Collated is a text as bytes that are equal, and in order, as a collation has it.
type Collated struct {
	Text     sql.Expression
	Collator *coltype.Collator
}

// Type is that of bytes.
func (c *Collated) Type(*sql.Context) sql.Type { return types.LongBlob }

// IsNullable is the text's.
func (c *Collated) IsNullable(ctx *sql.Context) bool { return c.Text.IsNullable(ctx) }

// Resolved is the text's.
func (c *Collated) Resolved() bool { return c.Text.Resolved() }

func (c *Collated) String() string { return c.Text.String() }

// Children has the text.
func (c *Collated) Children() []sql.Expression { return []sql.Expression{c.Text} }

// WithChildren returns the key of another text.
func (c *Collated) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return &Collated{children[0], c.Collator}, nil
}

// Eval returns the key.
func (c *Collated) Eval(ctx *sql.Context, row sql.Row) (Value, error) {
	v, err := c.Text.Eval(ctx, row)
	if v == nil || err != nil {
		return nil, err
	}
	return c.KeyOf(ctx, v)
}

// KeyOf returns the key of a value that the text has, which is not NULL.
func (c *Collated) KeyOf(ctx *sql.Context, v Value) (Value, error) {
	text, err := toText(ctx, v, c.Text.Type(ctx))
	return c.Collator.AppendKey(make([]byte, 0, 2*len(text)), text), err
}

// Uncollated returns the text of a Collated, or else e.
func Uncollated(e sql.Expression) sql.Expression {
	if c, ok := e.(*Collated); ok {
		return c.Text
	}
	return e
}

// InSharedCollation returns a column in the collation by which it is compared with another text, or nil if that is its own.
func InSharedCollation(ctx *sql.Context, column, other sql.Expression) (sql.Expression, error) {
	own, isText := column.Type(ctx).(sql.StringType)
	if !isText || !types.IsTextOnly(own) || !types.IsText(other.Type(ctx)) {
		return nil, nil
	}
	shared := comparedBy(ctx, column, other)
	if shared == own.Collation() || shared == sql.Collation_binary && coltype.CollatorOf(own) == nil {
		return nil, nil
	}
	t := types.CreateLongText(shared)
	return conversion(t, coercionTo(t)).apply(ctx, column)
}

func bindElt(s *signature) (sql.Type, evaluator) {
	var longest int64
	for i := 1; i < len(s.args); i++ {
		longest = max(longest, s.length(i))
	}
	return s.textType(longest, s.args[1:]...), func(a *operands) Value {
		if n := a.integer(0); n >= 1 && n < int64(a.count()) {
			return a.text(int(n))
		}
		return nil
	}
}

func bindStrcmp(s *signature) (sql.Type, evaluator) {
	collator := s.collation(s.args...).collator
	return types.Int32, func(a *operands) Value { return int32(collator.Compare(a.text(0), a.text(1))) }
}
