package rewrite

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

const (
	same    = transform.SameTree
	changed = transform.NewTree
)

// pass is mends that one walk applies, from the leaves up. Unlike the engine's
// walks it reaches all that will run: subqueries, the source of an INSERT, and
// what EXPLAIN describes.
type pass struct {
	nodes       []transform.NodeFunc
	expressions []transform.ExprFunc
}

func (p pass) apply(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	return chain(ctx, node, p.applyWithin, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return chain(ctx, node, p.nodes...)
	})
}

func (p pass) applyWithin(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	return chain(ctx, node, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return withHiddenPart(ctx, node, p.apply)
	}, p.applyToVisible)
}

func withHiddenPart(ctx *sql.Context, node sql.Node, m transform.NodeFunc) (sql.Node, transform.TreeIdentity, error) {
	part, with := hiddenPart(node)
	if part == nil {
		return node, same, nil
	}
	mended, identity, err := m(ctx, part)
	if err != nil || identity == same {
		return node, same, err
	}
	return with(mended), changed, nil
}

// hiddenPart returns a plan that node runs but does not list among its children, and how to replace it.
func hiddenPart(node sql.Node) (sql.Node, func(sql.Node) sql.Node) {
	switch n := node.(type) {
	case *plan.InsertInto:
		return n.Source, func(source sql.Node) sql.Node { return n.WithSource(source) }
	case *plan.DescribeQuery:
		return n.Query(), n.WithQuery
	case *plan.TableCopier:
		return n.Source, func(source sql.Node) sql.Node {
			copied := *n
			copied.Source = source
			return &copied
		}
	}
	return nil, nil
}

func (p pass) applyToVisible(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	_, isView := node.(*plan.CreateView)
	if create, ok := node.(*plan.CreateTable); isView || ok && create.Select() != nil {
		return eachChild(ctx, node, p.apply)
	}
	if plan.IsDDLNode(node) || plan.IsShowNode(node) {
		if _, isBlock := node.(*plan.Block); !isBlock {
			return node, same, nil // what it holds is stored or shown as text, not run
		}
	}
	return chain(ctx, node, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return eachChild(ctx, node, p.apply)
	}, p.applyToExpressions)
}

func (p pass) applyToExpressions(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	return withExpressions(ctx, node, p.applyToExpression)
}

func withExpressions(ctx *sql.Context, node sql.Node, m transform.ExprFunc) (sql.Node, transform.TreeIdentity, error) {
	holder, ok := node.(sql.Expressioner)
	if !ok {
		return node, same, nil
	}
	expressions, identity, err := each(ctx, holder.Expressions(), m)
	if err != nil || identity == same {
		return node, same, err
	}
	node, err = holder.WithExpressions(ctx, expressions...)
	return node, changed, err
}

func withChildren(ctx *sql.Context, e sql.Expression, m transform.ExprFunc) (sql.Expression, transform.TreeIdentity, error) {
	children, identity, err := each(ctx, e.Children(), m)
	if err == nil && identity == changed {
		e, err = e.WithChildren(ctx, children...)
	}
	return e, identity, err
}

func (p pass) applyToExpression(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	switch typed := e.(type) {
	case nil, *expression.Literal, *expression.GetField:
		return e, same, nil
	case *sql.ColumnDefaultValue:
		if typed == nil {
			return e, same, nil
		}
	case *plan.Subquery:
		query, identity, err := p.apply(ctx, typed.Query)
		if err != nil {
			return nil, same, err
		}
		if identity == changed {
			e = typed.WithQuery(query)
		}
		e, own, err := chain(ctx, e, p.expressions...)
		return e, identity && own, err
	}
	e, identity, err := withChildren(ctx, e, p.applyToExpression)
	if err != nil {
		return nil, same, err
	}
	e, own, err := chain(ctx, e, p.expressions...)
	return e, identity && own, err
}

// mend is the shape of both transform.NodeFunc and transform.ExprFunc.
type mend[T any] interface {
	~func(*sql.Context, T) (T, transform.TreeIdentity, error)
}

// chain applies the mends in turn.
func chain[T any, M mend[T]](ctx *sql.Context, item T, mends ...M) (T, transform.TreeIdentity, error) {
	all := same
	for _, m := range mends {
		mended, identity, err := m(ctx, item)
		if err != nil {
			return item, same, err
		}
		if identity == changed {
			item, all = mended, changed
		}
	}
	return item, all, nil
}

// each applies a mend to every item, and copies the slice only if one changes.
func each[T any, M mend[T]](ctx *sql.Context, items []T, m M) ([]T, transform.TreeIdentity, error) {
	all := same
	for i, item := range items {
		mended, identity, err := m(ctx, item)
		if err != nil {
			return nil, same, err
		}
		if identity == changed {
			if all == same {
				items, all = slices.Clone(items), changed
			}
			items[i] = mended
		}
	}
	return items, all, nil
}

func eachChild(ctx *sql.Context, node sql.Node, m transform.NodeFunc) (sql.Node, transform.TreeIdentity, error) {
	children, identity, err := each(ctx, node.Children(), m)
	if err != nil || identity == same {
		return node, same, err
	}
	node, err = node.WithChildren(ctx, children...)
	return node, changed, err
}
