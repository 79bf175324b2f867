package rewrite

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// readTimesStrictly reads the text that is compared with a date or a time, or
// cast to one. The engine trims such text until something parses, and takes an
// offset to UTC whatever the session's zone.
func readTimesStrictly(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	switch e := e.(type) {
	case *expression.Convert:
		if t := e.Type(ctx); types.IsTime(t) && isSpelled(e.Child.Type(ctx)) {
			cast, err := e.WithChildren(ctx, function.NewAsDatetime(e.Child))
			return cast, changed, err
		}
	case *expression.Between:
		if !types.IsTime(e.Val.Type(ctx)) {
			break
		}
		halves := []sql.Expression{expression.NewGreaterThanOrEqual(e.Val, e.Lower), expression.NewLessThanOrEqual(e.Val, e.Upper)}
		halves, identity, err := each(ctx, halves, readTimesStrictly)
		if err != nil || identity == same {
			return e, same, err
		}
		return expression.JoinAnd(halves...), changed, nil
	case *expression.InTuple:
		return readTimeList(ctx, e)
	case *expression.Equals, *expression.NullSafeEquals, *expression.LessThan, *expression.LessThanOrEqual,
		*expression.GreaterThan, *expression.GreaterThanOrEqual:
		return readComparedTime(ctx, e)
	}
	return e, same, nil
}

// isSpelled reports whether values of a type are a date or time only once they are parsed.
func isSpelled(t sql.Type) bool { return types.IsText(t) || types.IsInteger(t) }

func readComparedTime(ctx *sql.Context, comparison sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	sides := comparison.Children()
	for i, side := range sides {
		other := sides[1-i]
		if !isSpelled(side.Type(ctx)) || !types.IsTime(other.Type(ctx)) {
			continue
		}
		read, err := readTime(ctx, side, other.Type(ctx))
		if err != nil || read == side {
			return comparison, same, err
		}
		if wall, marked := markedValue(read); marked && types.IsTimestampType(other.Type(ctx)) {
			exact, err := compareWithInstant(ctx, comparison, i, wall)
			return exact, changed, err
		}
		sides[i] = read
		mended, err := comparison.WithChildren(ctx, sides...)
		return mended, changed, err
	}
	return comparison, same, nil
}

func readTimeList(ctx *sql.Context, in *expression.InTuple) (sql.Expression, transform.TreeIdentity, error) {
	list, isList := in.Right().(expression.Tuple)
	if !isList || !types.IsTime(in.Left().Type(ctx)) {
		return in, same, nil
	}
	var plain expression.Tuple
	var alternatives []sql.Expression
	for _, member := range list {
		var err error
		if isSpelled(member.Type(ctx)) {
			if member, err = readTime(ctx, member, in.Left().Type(ctx)); err != nil {
				return nil, same, err
			}
		}
		wall, marked := markedValue(member)
		if !marked || !types.IsTimestampType(in.Left().Type(ctx)) {
			plain = append(plain, member)
			continue
		}
		exact, err := compareWithInstant(ctx, expression.NewEquals(in.Left(), member), 1, wall)
		if err != nil {
			return nil, same, err
		}
		alternatives = append(alternatives, exact)
	}
	if len(plain) > 0 {
		alternatives = append(alternatives, expression.NewInTuple(in.Left(), plain))
	}
	return expression.JoinOr(alternatives...), changed, nil
}

// readTime returns e as a DATETIME. As in MySQL, constant text that is no time is an error.
func readTime(ctx *sql.Context, e sql.Expression, comparedWith sql.Type) (sql.Expression, error) {
	literal, ok := e.(*expression.Literal)
	if !ok || literal.Val == nil {
		return function.NewAsDatetime(e), nil
	}
	wall, err := coltype.ToWall(ctx, literal.Val)
	switch {
	case err == nil:
		return expression.NewLiteral(wall, types.DatetimeMaxPrecision), nil
	case types.IsInteger(e.Type(ctx)):
		return e, nil
	}
	return nil, sqlerr.New(sqlerr.WrongValue, "Incorrect %s value: '%.128s'", comparedWith.Type(), literal.Val)
}

func markedValue(e sql.Expression) (time.Time, bool) {
	literal, ok := e.(*expression.Literal)
	if !ok {
		return time.Time{}, false
	}
	wall, ok := literal.Val.(time.Time)
	return wall, ok && wallclock.IsMarked(wall)
}

// compareWithInstant compares a TIMESTAMP with a time whose offset names one
// pass of a repeated hour. The planner orders only wall clocks, so it is given a
// bound wide enough for both passes, and the instants decide.
func compareWithInstant(ctx *sql.Context, comparison sql.Expression, side int, wall time.Time) (sql.Expression, error) {
	const longestRepeat = 7 * time.Hour // since 1970
	sides := comparison.Children()
	column := sides[1-side]
	sides[1-side], sides[side] = function.NewByInstant(column), function.NewByInstant(expression.NewLiteral(wall, types.TimestampMaxPrecision))
	exact, err := comparison.WithChildren(ctx, sides...)
	if err != nil {
		return nil, err
	}
	bound := func(shift time.Duration) sql.Expression {
		return expression.NewLiteral(wall.Round(time.Microsecond).Add(shift), types.DatetimeMaxPrecision)
	}
	columnIsLess := side == 1
	switch comparison.(type) {
	case *expression.GreaterThan, *expression.GreaterThanOrEqual:
		columnIsLess = !columnIsLess
	case *expression.Equals, *expression.NullSafeEquals:
		return expression.NewAnd(expression.NewEquals(column, bound(0)), exact), nil
	}
	if columnIsLess {
		return expression.NewAnd(expression.NewLessThan(column, bound(longestRepeat)), exact), nil
	}
	return expression.NewAnd(expression.NewGreaterThan(column, bound(-longestRepeat)), exact), nil
}
