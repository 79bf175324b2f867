package rewrite

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/operator"
)

// enumAsText has an ENUM or a SET meet a string as its text. The engine goes by its position, and its planner fails on a string that has none.
// One that is to equal its own members stays, and keeps its index.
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
		own := side.Type(ctx)
		if !coltype.HasMembers(own) {
			continue
		}
		others := slices.Concat(sides[:i], sides[i+1:])
		if list, isList := others[0].(expression.Tuple); isList {
			others = list
		}
		if !slices.ContainsFunc(others, func(other sql.Expression) bool {
			t := other.Type(ctx)
			if literal, isLiteral := other.(*expression.Literal); isLiteral && isEquality && types.IsText(t) {
				_, _, err := own.Convert(ctx, literal.Val)
				return err != nil || literal.Val == ""
			}
			return types.IsText(t) || coltype.HasMembers(t) && (!isEquality || !t.Equals(own))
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
	in, subquery, ok := inOneColumn(ctx, e)
	if !ok || !types.IsText(in.LeftChild.Type(ctx)) || !types.IsNumber(subquery.Query.Schema(ctx)[0].Type) {
		return e, same, nil
	}
	number, err := function.NewCast(ctx, in.LeftChild, "DOUBLE")
	if err != nil {
		return nil, same, err
	}
	return plan.NewInSubquery(ctx, number, subquery), changed, nil
}

// membersAsText is enumAsText for x IN (subquery).
func membersAsText(ctx *sql.Context, e sql.Expression) (_ sql.Expression, _ transform.TreeIdentity, err error) {
	in, subquery, ok := inOneColumn(ctx, e)
	if !ok {
		return e, same, nil
	}
	sides := []sql.Expression{in.LeftChild, columnsOf(ctx, subquery.Query, 0)[0]}
	x, y := sides[0].Type(ctx), sides[1].Type(ctx)
	if bothRead := (coltype.HasMembers(x) || types.IsText(x)) && (coltype.HasMembers(y) || types.IsText(y)); !bothRead || !coltype.HasMembers(x) && !coltype.HasMembers(y) {
		return e, same, nil
	}
	for i := 0; i < len(sides) && err == nil; i++ {
		if coltype.HasMembers(sides[i].Type(ctx)) {
			sides[i], err = function.MemberText(ctx, sides[i])
		}
	}
	if err != nil {
		return nil, same, err
	}
	if coltype.HasMembers(y) {
		subquery = selecting(ctx, subquery, sides[1])
	}
	return plan.NewInSubquery(ctx, sides[0], subquery), changed, nil
}
