package function

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// membership is x IN (list), as a function of x and the members. The engine's
// ignores the collation, and rounds numbers to the type of x or of the first member.
var membership = definition{"IN", 2, many, bindIn, 0, func(args []string) string {
	return "(" + args[0] + " IN (" + strings.Join(args[1:], ", ") + "))"
}}

// NewIn returns our version of x IN (list), where x is one value and not a row.
func NewIn(ctx *sql.Context, x sql.Expression, list []sql.Expression) (sql.Expression, error) {
	return membership.apply(ctx, slices.Concat([]sql.Expression{x}, list)...)
}

// memberSet is the constant members that are compared with x as one type.
type memberSet struct {
	order
	keys map[string]struct{}
}

func bindIn(s *signature) (sql.Type, evaluator) {
	var sets []memberSet
	var others []order
	constants := &operands{ctx: s.ctx, of: &scalar{call: s.call, argTypes: s.types}}
	for i := 1; i < len(s.args) && constants.step(); i++ {
		t := s.comparedType(i)
		v, isConstant := s.constant(i)
		if class := classOf(t); !isConstant || class >= date && class <= clock || types.IsJSON(t) {
			others = append(others, s.order(i))
			continue
		}
		at := slices.IndexFunc(sets, func(set memberSet) bool { return set.typ.Equals(t) })
		if at < 0 {
			at, sets = len(sets), append(sets, memberSet{s.order(i), map[string]struct{}{}})
		}
		sets[at].keys[string(sets[at].key(constants, i, v))] = struct{}{}
	}
	if constants.err != nil {
		s.err = constants.err
	}
	return types.Boolean, func(a *operands) Value { return isMember(a, a.value(0), sets, others) }
}

func (set memberSet) key(a *operands, i int, v Value) []byte {
	coerced := set.coerce(a, i, v)
	if a.stopped() {
		return nil
	}
	key, err := coltype.KeyEncoderOf(set.typ).Append(a.ctx, nil, coerced)
	a.check(err)
	return key
}

func isMember(a *operands, x Value, sets []memberSet, others []order) Value {
	for _, set := range sets {
		if _, found := set.keys[string(set.key(a, 0, x))]; found {
			return true
		}
	}
	var absent Value = false
	for _, o := range others {
		member := a.optional(o.other)
		if o.equal(a, x, member) {
			return true
		}
		if member == nil {
			absent = nil
		}
	}
	return absent
}
