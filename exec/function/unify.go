package function

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// Unified returns some expressions, each converted to the type that holds the values of all.
func Unified(ctx *sql.Context, all ...sql.Expression) ([]sql.Expression, error) {
	s := newSignature(ctx, call{args: all})
	if s.err != nil {
		return nil, s.err
	}
	t, coerce := s.commonType(s.all())
	unified := make([]sql.Expression, len(all))
	for i, e := range all {
		var err error
		if unified[i], err = conversion(t, coerce).apply(ctx, e); err != nil {
			return nil, err
		}
	}
	return unified, nil
}

// AnchorFunction stands around a column of a recursive CTE's first rows. The
// engine would widen a DATE or a DATETIME there to DATETIME(6).
const AnchorFunction = "CQ_ANCHOR"

var anchorFunction = define(AnchorFunction, 1, 1, func(ctx *sql.Context, c call) (sql.Expression, error) {
	if !c.Resolved() || !types.IsTime(c.args[0].Type(ctx)) {
		return c.args[0], nil
	}
	return anchor.apply(ctx, c.args...)
})

var anchor = definition{AnchorFunction, 1, 1, func(s *signature) (sql.Type, evaluator) {
	return unwidened{s.types[0]}, func(a *operands) Value { return a.value(0) }
}, nullIfArgIs, nil}

// anyType lets a type embed another, whose method Type would hide a field of that name.
type anyType = sql.Type

type unwidened struct{ anyType }

func (t unwidened) Promote() sql.Type { return t.anyType }

// AsCompared returns member in the type that it is compared with x in, unless its own would do.
func AsCompared(ctx *sql.Context, x, member sql.Expression) (_ sql.Expression, differs bool, err error) {
	s := newSignature(ctx, call{args: []sql.Expression{x, member}})
	t, own := s.comparedType(1), s.types[1]
	if text, ok := own.(sql.StringType); s.types[0].Equals(own) || t == types.Int64 || types.IsJSON(t) || s.class(0) == null ||
		s.class(0) == textual && !types.IsText(s.types[0]) || ok && types.IsText(t) && t.Equals(types.CreateLongText(text.Collation())) {
		return member, false, nil
	}
	coerce := s.order(1).coerce
	if classOf(t) == exact {
		common := s.shape(0).union(s.shape(1))
		t = types.MustCreateColumnDecimalType(types.DecimalTypeMaxPrecision, uint8(min(common.scale, types.DecimalTypeMaxScale)))
	}
	member, err = conversion(t, coerce).apply(ctx, member)
	return member, true, err
}

func conversion(t sql.Type, coerce coercion) *definition {
	return &definition{"CONVERT", 1, 1, returns(t, func(a *operands) Value { return coerce(a, 0, a.value(0)) }), nullIfArgIs, nil}
}
