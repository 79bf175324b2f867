package function

import (
	"slices"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// Comparison is two values that are of the class of type As.
type Comparison struct {
	condition
	Operator    coltype.Operator
	Left, Right sql.Expression
	As          sql.Type
	// NullSafe makes NULL a value that equals itself, as <=> does.
	NullSafe bool
	compare  comparer
}

// Compare returns "left operator right".
func Compare(ctx *sql.Context, operator coltype.Operator, left, right sql.Expression) (*Comparison, error) {
	all, err := compareEach(ctx, left, []sql.Expression{right}, false)
	if err != nil {
		return nil, err
	}
	all[0].Operator = operator
	return &all[0], nil
}

// Between returns x BETWEEN low AND high, which evaluates x twice.
func Between(ctx *sql.Context, x, low, high sql.Expression) (sql.Expression, error) {
	both, err := compareEach(ctx, x, []sql.Expression{low, high}, true)
	if err != nil {
		return nil, err
	}
	both[0].Operator, both[1].Operator = coltype.Greater|coltype.Equal, coltype.Less|coltype.Equal
	return And(&both[0], &both[1]), nil
}

// compareEach readies x to be compared with each of some others. All texts among them go by one collation.
// If together is set, they are all numbers as soon as one is.
func compareEach(ctx *sql.Context, x sql.Expression, others []sql.Expression, together bool) ([]Comparison, error) {
	s := newSignature(ctx, call{args: slices.Concat([]sql.Expression{x}, others)})
	if s.err != nil {
		return nil, s.err
	}
	text, all := sql.Type(nil), make([]Comparison, len(others))
	var o order
	for i := 1; i < len(s.args) && s.err == nil; i++ {
		c := &all[i-1]
		if i > 1 && s.class(0) != date && s.class(0) != datetime && s.isLike(i, i-1) {
			*c = all[i-2]
		} else {
			t := s.comparedType(i)
			if types.IsText(t) && together && slices.ContainsFunc(s.all(), s.isNumber) {
				t = types.Float64
			} else if types.IsText(t) {
				if text == nil {
					text = types.CreateLongText(comparedBy(ctx, s.args...))
				}
				t = text
			}
			o = s.orderAs(i, t)
			*c = Comparison{Operator: coltype.Equal, Left: s.asCompared(0, i, o), As: t, compare: o.compare}
		}
		if c.Right = s.asCompared(i, 0, o); i%stride == 0 && s.err == nil {
			s.err = ctx.Err()
		}
	}
	return all, s.err
}

func (s *signature) isNumber(i int) bool { return s.class(i) != null && s.class(i) < date }

// isLike reports whether two arguments are literals that meet the first in the same way.
func (s *signature) isLike(i, j int) bool {
	_, first := s.args[i].(*expression.Literal)
	_, second := s.args[j].(*expression.Literal)
	return first && second && s.class(0) != clock && s.types[0].Type() != sqltypes.Year && s.class(i) == s.class(j) && s.isHexLiteral(i) == s.isHexLiteral(j)
}

// asCompared returns argument i as it meets another, converted if it is not of the right class as it is.
func (s *signature) asCompared(i, other int, o order) sql.Expression {
	e, own, wanted := s.args[i], s.class(i), classOf(o.typ)
	if s.types[other].Type() == sqltypes.Year && own <= signed || s.types[other].Type() == sqltypes.Year && own == textual {
		if year, ok := s.constantInteger(i); ok && year >= 0 && year < 100 && (year > 0 || own == textual) {
			return expression.NewLiteral(int64(fullYear(int(year))), types.Int64)
		}
	}
	switch {
	case own == null, wanted <= exact && own <= exact, wanted == datetime && own == date:
		return e
	case own == wanted && (own != textual || types.IsText(s.types[i]) && types.IsText(o.typ) || types.IsJSON(s.types[i])):
		return e
	}
	converted, err := folded(s.ctx, o.typ, o.coerce, e)
	if err != nil {
		s.err = err
	}
	return converted
}

// folded converts a literal at once, and anything else as it is evaluated.
func folded(ctx *sql.Context, t sql.Type, coerce coercion, e sql.Expression) (sql.Expression, error) {
	converted, err := conversion(t, coerce).apply(ctx, e)
	if _, isLiteral := e.(*expression.Literal); !isLiteral || err != nil {
		return converted, err
	}
	v, err := converted.Eval(ctx, nil)
	if d, ok := v.(*apd.Decimal); ok {
		reduced, _ := new(apd.Decimal).Reduce(d)
		d = rescale(reduced, scaleOf(reduced), apd.RoundHalfUp)
		v, t = d, shape{int(d.NumDigits() - scaleOf(d)), int(scaleOf(d))}.decimalType()
	}
	return expression.NewLiteral(v, t), err
}

// Children returns the two sides.
func (c *Comparison) Children() []sql.Expression { return []sql.Expression{c.Left, c.Right} }

// WithChildren takes sides of the same types.
func (c *Comparison) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	copied := *c
	copied.Left, copied.Right = children[0], children[1]
	return &copied, nil
}

// Turned returns the same comparison with its sides exchanged.
func (c *Comparison) Turned() *Comparison {
	turned := *c
	turned.Left, turned.Right, turned.Operator = c.Right, c.Left, c.Operator.Turned()
	return &turned
}

// IsNullable is false for <=>.
func (c *Comparison) IsNullable(ctx *sql.Context) bool {
	return !c.NullSafe && (c.Left.IsNullable(ctx) || c.Right.IsNullable(ctx))
}

func (c *Comparison) String() string {
	symbol := c.Operator.String()
	if c.NullSafe {
		symbol = "<=>"
	}
	return "(" + c.Left.String() + " " + symbol + " " + c.Right.String() + ")"
}

// Eval returns a bool or NULL.
func (c *Comparison) Eval(ctx *sql.Context, row sql.Row) (Value, error) {
	x, err := c.Left.Eval(ctx, row)
	if err != nil || x == nil && !c.NullSafe {
		return nil, err
	}
	y, err := c.Right.Eval(ctx, row)
	switch {
	case err != nil || y == nil && !c.NullSafe:
		return nil, err
	case x == nil || y == nil:
		return x == nil && y == nil, nil
	}
	return c.Operator.Accepts(c.compare(ctx, x, y)), nil
}

// Keys returns the two sides in one type, in which they are equal or in order just as the comparison has them.
func (c *Comparison) Keys(ctx *sql.Context) (left, right sql.Expression, err error) {
	s := newSignature(ctx, call{args: c.Children()})
	t := c.As
	switch class := classOf(t); {
	case class <= exact && s.class(0) == unsigned && s.class(1) == unsigned:
		t = types.Uint64
	case class == exact:
		t = shape{types.DecimalTypeMaxPrecision, s.shape(0).union(s.shape(1)).scale}.decimalType()
	case class == datetime && s.types[0].Type() != s.types[1].Type():
		t = types.DatetimeMaxPrecision
	}
	if left, err = heldAs(ctx, c.Left, t); err == nil {
		right, err = heldAs(ctx, c.Right, t)
	}
	return left, right, err
}

// heldAs converts e unless its values are already those that t would have.
func heldAs(ctx *sql.Context, e sql.Expression, t sql.Type) (sql.Expression, error) {
	own := e.Type(ctx)
	alike := classOf(own) == classOf(t) || classOf(own) == date && classOf(t) == datetime
	if from, ok := own.(sql.DecimalType); ok {
		to, _ := t.(sql.DecimalType)
		alike = alike && from.Scale() == to.Scale()
	}
	if alike && types.IsTimestampType(own) == types.IsTimestampType(t) && coltype.CollatorOf(own) == coltype.CollatorOf(t) {
		return e, nil
	}
	return Convert(ctx, e, t)
}
