package function

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
)

// The engine's grammar has no := outside SET, and no INTERVAL function.
var operatorFunctions = []definition{
	{AssignFunction, 2, 2, bindAssignment, varying, nil},
	{"CQ_INTERVAL", 2, many, returns(types.Int64, countNotAbove), neverNull, nil},
}

// bindAssignment takes the variable's name, and its value.
func bindAssignment(s *signature) (sql.Type, evaluator) {
	name, _ := s.constantText(0)
	if _, v, err := s.ctx.GetUserVariable(s.ctx, name); v == nil && err == nil { // so that the rest of the statement knows its type
		s.err = s.ctx.SetUserVariable(s.ctx, name, nil, variableType(s.types[1]))
	}
	return variableType(s.types[1]), func(a *operands) Value {
		v := a.optional(1)
		if !a.stopped() {
			a.check(a.ctx.SetUserVariable(a.ctx, name, v, variableType(a.of.argTypes[1])))
		}
		return v
	}
}

// variableType is wide, as later values of the variable are read as that type until the statement ends.
func variableType(t sql.Type) sql.Type {
	switch {
	case classOf(t) == signed && t.Type() != sqltypes.Year:
		return types.Int64
	case types.IsTextOnly(t):
		return t.Promote()
	}
	return t
}

func countNotAbove(a *operands) Value {
	x := a.optional(0)
	if x == nil {
		return int64(-1)
	}
	limit, count := convert(a, 0, x, toFloat), 0
	for count+1 < a.count() && convert(a, count+1, a.optional(count+1), toFloat) <= limit {
		count++
	}
	return int64(count)
}

// AssignFunction is the function whose call stands for @name := value.
const AssignFunction = "CQ_ASSIGN"

// SetVariable gives a user variable a value of some type. It holds a time or a member as text.
func SetVariable(ctx *sql.Context, name string, value Value, t sql.Type) error {
	if NeedsType(t) && value != nil {
		text, err := Text(ctx, value, t)
		if value, t = text, types.LongText; err != nil {
			return err
		}
	}
	if held, isText := t.(sql.StringType); isText && value != nil {
		return ctx.SetUserVariable(ctx, name, value, types.CreateLongText(held.Collation()))
	}
	return ctx.SetUserVariable(ctx, name, value, types.ApproximateTypeFromValue(value))
}
