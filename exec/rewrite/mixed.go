package rewrite

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/operator"
)

// enumAsText has an ENUM or a SET meet a string as its text. The engine goes by its position, and its planner fails on a string that has none.
// An ENUM that is to equal its own members stays, and keeps its index.
func enumAsText(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	isEquality := false
	switch e.(type) {
	case *expression.Equals, *expression.NullSafeEquals, *expression.InTuple:
		isEquality = true
	case *expression.Between:
	default:
		if _, compares := operator.OperatorOf(e); !compares {
			return e, same, nil
		}
	}
	sides, identity := e.Children(), same
	for i, side := range sides {
		enum, isEnum := side.Type(ctx).(sql.EnumType)
		if !isEnum && !types.IsSet(side.Type(ctx)) {
			continue
		}
		others := slices.Concat(sides[:i], sides[i+1:])
		if list, isList := others[0].(expression.Tuple); isList {
			others = list
		}
		if !slices.ContainsFunc(others, func(other sql.Expression) bool {
			literal, isLiteral := other.(*expression.Literal)
			if isLiteral && isEquality && isEnum {
				text, isText := literal.Val.(string)
				return isText && !slices.Contains(enum.Values(), text)
			}
			return types.IsText(other.Type(ctx)) || types.IsEnum(other.Type(ctx)) && !(isEquality && other.Type(ctx).Equals(side.Type(ctx)))
		}) {
			continue
		}
		text, err := function.MemberText(ctx, side)
		if err != nil {
			return nil, same, err
		}
		sides[i], identity = text, changed
	}
	if identity == same {
		return e, same, nil
	}
	e, err := e.WithChildren(ctx, sides...)
	return e, changed, err
}

// membersAsNumbers has x IN (subquery) compare a string with a number as DOUBLEs. The engine hashes one side in the other's type.
func membersAsNumbers(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	in, ok := e.(*plan.InSubquery)
	if !ok || !in.Resolved() {
		return e, same, nil
	}
	subquery, ok := in.RightChild.(*plan.Subquery)
	if !ok || len(subquery.Query.Schema(ctx)) != 1 || !types.IsText(in.LeftChild.Type(ctx)) || !types.IsNumber(subquery.Query.Schema(ctx)[0].Type) {
		return e, same, nil
	}
	number, err := function.NewCast(ctx, in.LeftChild, "DOUBLE")
	if err != nil {
		return nil, same, err
	}
	return plan.NewInSubquery(ctx, number, subquery), changed, nil
}
