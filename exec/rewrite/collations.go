package rewrite

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/operator"
)

// The engine never pads, and forgets the collation wherever it hashes or compares rows of
// values. Once it has planned, these mends give it keys in place of texts, which it compares as bytes.

// withoutWrongIndex keeps the planner from a column's index where a comparison is not by the column's collation.
func withoutWrongIndex(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	switch typed := e.(type) {
	case *plan.InSubquery:
		subquery, ok := typed.RightChild.(*plan.Subquery)
		if ok && typed.Resolved() && len(subquery.Query.Schema(ctx)) == 1 {
			return inSharedCollation(ctx, e, 0, valuesOf(ctx, subquery.Query)[0])
		}
	case *expression.Not:
		switch typed.Child.(type) {
		case *expression.Equals, *expression.NullSafeEquals, *expression.InTuple:
			child, identity, err := eitherInSharedCollation(ctx, typed.Child, true)
			return expression.NewNot(child), identity, err
		}
	case *expression.Equals, *expression.NullSafeEquals:
		return eitherInSharedCollation(ctx, e, false)
	case *expression.LessThan, *expression.LessThanOrEqual, *expression.GreaterThan, *expression.GreaterThanOrEqual:
		return eitherInSharedCollation(ctx, e, true)
	}
	return e, same, nil
}

// eitherInSharedCollation leaves, unless evenForBytes, a column that is to equal constant bytes: its index finds those and a few more.
func eitherInSharedCollation(ctx *sql.Context, comparison sql.Expression, evenForBytes bool) (sql.Expression, transform.TreeIdentity, error) {
	sides := comparison.Children()
	for i, side := range sides {
		others, isList := sides[1-i].(expression.Tuple)
		if !isList {
			others = expression.Tuple{sides[1-i]}
		}
		_, isColumn := side.(*expression.GetField)
		for _, other := range others {
			if isBytes := function.IsBytes(ctx, other); !isColumn || isList && !isBytes || isBytes && !evenForBytes && operator.IsConstant(ctx, other) {
				continue
			}
			if mended, identity, err := inSharedCollation(ctx, comparison, i, other); identity == changed || err != nil {
				return mended, identity, err
			}
		}
	}
	return comparison, same, nil
}

func inSharedCollation(ctx *sql.Context, comparison sql.Expression, side int, other sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	sides := comparison.Children()
	converted, err := function.InSharedCollation(ctx, sides[side], other)
	if converted == nil || err != nil {
		return comparison, same, err
	}
	sides[side] = converted
	comparison, err = comparison.WithChildren(ctx, sides...)
	return comparison, changed, err
}

// bytesAsText has a literal such as _binary'a', which is how drivers send bytes, take the collation of the column that it meets.
func bytesAsText(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	switch e.(type) {
	case *expression.NullSafeEquals, *expression.InTuple:
	default:
		if _, compares := operator.OperatorOf(e); !compares {
			return e, same, nil
		}
	}
	sides := e.Children()
	for i, side := range sides {
		column, isColumn := sides[1-i].(*expression.GetField)
		if !isColumn || coltype.CollatorOf(column.Type(ctx)) == nil {
			continue
		}
		list, isList := side.(expression.Tuple)
		if !isList {
			list = expression.Tuple{side}
		}
		list, identity, err := each(ctx, list, func(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
			if text, ok := textOfBytes(ctx, e, column); ok {
				return expression.NewLiteral(text, types.LongText), changed, nil
			}
			return e, same, nil
		})
		if identity == same || err != nil {
			return e, same, err
		}
		if sides[i] = list[0]; isList {
			sides[i] = list
		}
		e, err = e.WithChildren(ctx, sides...)
		return e, changed, err
	}
	return e, same, nil
}

// textOfBytes reads a binary literal in a column's character set.
func textOfBytes(ctx *sql.Context, e sql.Expression, column *expression.GetField) (string, bool) {
	literal, isLiteral := e.(*expression.Literal)
	if !isLiteral || !function.IsBytes(ctx, literal) {
		return "", false
	}
	bytes, ok := literal.Val.([]byte)
	if text, isString := literal.Val.(string); isString {
		bytes, ok = []byte(text), true
	}
	charset, _ := column.CollationCoercibility(ctx)
	decoded, decodes := charset.CharacterSet().Encoder().Decode(bytes)
	return string(decoded), ok && decodes && utf8.Valid(decoded)
}

// likeAsRange gives the planner the range of a LIKE that is a prefix. It would find no upper bound under a collation, and take one with no % for =.
func likeAsRange(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	like, ok := e.(*expression.Like)
	if !ok || !function.IsPrefixSearch(ctx, like) {
		return e, same, nil
	}
	column, t := like.LeftChild, like.LeftChild.Type(ctx)
	collator := coltype.CollatorOf(t)
	pattern, err := like.RightChild.Eval(ctx, nil)
	if collator == nil || err != nil {
		return e, same, err
	}
	exact, err := function.NewLike(ctx, like)
	text, _ := pattern.(string)
	prefix, isOpen := strings.CutSuffix(text, "%")
	bound := func(text string) sql.Expression { return expression.NewLiteral(text, like.RightChild.Type(ctx)) }
	if !isOpen {
		return expression.NewAnd(expression.NewEquals(column, bound(prefix)), exact), changed, err
	}
	within := expression.NewAnd(expression.NewGreaterThanOrEqual(column, bound(prefix)), exact)
	if above, ok := collator.AbovePrefix(prefix); ok {
		within = expression.NewAnd(expression.NewLessThan(column, bound(above)), within)
	}
	return within, changed, err
}

func compareCollated(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	var rows []sql.Expression
	switch e := e.(type) {
	case *expression.Equals, *expression.NullSafeEquals, *expression.LessThan, *expression.LessThanOrEqual,
		*expression.GreaterThan, *expression.GreaterThanOrEqual, *expression.Between:
		rows = e.Children()
	case *expression.InTuple, *expression.HashInTuple: // of rows, as ownExpressions has taken the others
		list, _ := e.Children()[1].(expression.Tuple)
		if rows = asKeys(ctx, slices.Concat(e.Children()[:1], list)); rows == nil {
			return e, same, nil
		}
		if _, hashed := e.(*expression.HashInTuple); hashed {
			in, err := expression.NewHashInTuple(ctx, rows[0], expression.Tuple(rows[1:]))
			return in, changed, err
		}
		return expression.NewInTuple(rows[0], expression.Tuple(rows[1:])), changed, nil
	case *plan.InSubquery:
		return collateMembers(ctx, e)
	}
	if rows = asKeys(ctx, rows); rows == nil {
		return e, same, nil
	}
	e, err := e.WithChildren(ctx, rows...)
	return e, changed, err
}

// asKeys returns some values, or rows of them, with a key for each text that needs one. It returns nil if none does.
func asKeys(ctx *sql.Context, rows []sql.Expression) []sql.Expression {
	if len(rows) < 2 {
		return nil
	}
	first, isRow := rows[0].(expression.Tuple)
	if !isRow {
		collator := function.SharedCollator(ctx, rows...)
		if collator == nil {
			return nil
		}
		keys := make([]sql.Expression, len(rows))
		for i, text := range rows {
			keys[i] = &function.Collated{Text: text, Collator: collator}
		}
		return keys
	}
	keyed, differs := make([]expression.Tuple, len(rows)), false
	for i, row := range rows {
		tuple, _ := row.(expression.Tuple)
		if keyed[i] = slices.Clone(tuple); len(tuple) != len(first) {
			return nil
		}
	}
	column := make([]sql.Expression, len(rows))
	for at := range first {
		for i := range keyed {
			column[i] = keyed[i][at]
		}
		for i, key := range asKeys(ctx, column) {
			keyed[i][at], differs = key, true
		}
	}
	if !differs {
		return nil
	}
	for i := range keyed {
		column[i] = keyed[i]
	}
	return column
}

func collateMembers(ctx *sql.Context, in *plan.InSubquery) (sql.Expression, transform.TreeIdentity, error) {
	subquery, ok := in.RightChild.(*plan.Subquery)
	if !ok {
		return in, same, nil
	}
	var members expression.Tuple
	for i, c := range subquery.Query.Schema(ctx) {
		members = append(members, expression.NewGetField(i, c.Type, c.Name, c.Nullable))
	}
	left, isRow := in.LeftChild.(expression.Tuple)
	if !isRow {
		left = expression.Tuple{in.LeftChild}
	}
	keys := asKeys(ctx, []sql.Expression{left, members})
	if keys == nil {
		return in, same, nil
	}
	collated := &operator.CollatedMembers{UnaryNode: plan.UnaryNode{Child: subquery.Query}}
	for _, key := range keys[1].Children() {
		column, _ := key.(*function.Collated)
		collated.Columns = append(collated.Columns, column)
	}
	if !isRow {
		keys[0] = keys[0].Children()[0]
	}
	return plan.NewInSubquery(ctx, keys[0], subquery.WithQuery(collated)), changed, nil
}

func hashCollated(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	if hash, ok := node.(*plan.HashLookup); ok {
		if keys := asKeys(ctx, []sql.Expression{hash.LeftProbeKey, hash.RightEntryKey}); keys != nil {
			return plan.NewHashLookup(ctx, hash.Child, keys[1], keys[0], hash.JoinType), changed, nil
		}
	}
	return node, same, nil
}
