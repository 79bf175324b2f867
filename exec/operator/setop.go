package operator

import (
	"errors"
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/iters"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

func (b Builder) setOp(ctx *sql.Context, n *plan.SetOp, outer sql.Row) (sql.RowIter, error) {
	rows, err := b.combine(ctx, n, outer)
	if err != nil {
		return nil, err
	}
	return orderAndLimit(ctx, rows, n)
}

func (b Builder) combine(ctx *sql.Context, n *plan.SetOp, outer sql.Row) (sql.RowIter, error) {
	rows, err := b.Engine.Build(ctx, n.Left(), outer)
	if err != nil {
		return nil, err
	}
	if n.SetOpType == plan.UnionType {
		rows = &iters.UnionIter{Cur: rows, NextIter: func(ctx *sql.Context) (sql.RowIter, error) { return b.Engine.Build(ctx, n.Right(), outer) }}
	}
	if n.Distinct {
		rows = newDistinctIter(rows, newRowSet(ctx, n.Schema(ctx)))
	}
	if n.SetOpType == plan.UnionType {
		return rows, nil
	}
	right := newRowSet(ctx, n.Schema(ctx))
	sifted := &siftingIter{child: rows, set: right, passes: func(ctx *sql.Context, row sql.Row) (bool, error) {
		found, err := right.take(ctx, row)
		return found == (n.SetOpType == plan.IntersectType), err
	}}
	if err := b.run(ctx, n.Right(), outer, func(row sql.Row) error { return right.add(ctx, row) }); err != nil {
		return nil, errors.Join(err, sifted.Close(ctx))
	}
	return sifted, nil
}

// run shows visit every row of a plan.
func (b Builder) run(ctx *sql.Context, node sql.Node, outer sql.Row, visit func(sql.Row) error) error {
	rows, err := b.Engine.Build(ctx, node, outer)
	if err != nil {
		return err
	}
	if err := drain(ctx, rows, visit); err != nil {
		_ = rows.Close(ctx) // the first error says more
		return err
	}
	return rows.Close(ctx)
}

// orderAndLimit applies the last clauses of a set operation. The engine skips the OFFSET before it sorts.
func orderAndLimit(ctx *sql.Context, rows sql.RowIter, n *plan.SetOp) (sql.RowIter, error) {
	limit, limitErr := count(ctx, n.Limit, noLimit)
	offset, offsetErr := count(ctx, n.Offset, 0)
	if err := errors.Join(limitErr, offsetErr); err != nil {
		return nil, errors.Join(err, rows.Close(ctx))
	}
	limit += min(offset, noLimit-limit)
	if len(n.SortConditions) > 0 {
		rows = newSortIter(ctx, rows, n.SortConditions, limit)
	} else if limit != noLimit {
		rows = &iters.LimitIter{ChildIter: rows, Limit: limit}
	}
	if offset > 0 {
		rows = &skippingIter{RowIter: rows, skip: offset}
	}
	return rows, nil
}

// siftingIter gives the rows of its child that pass a test against a set.
type siftingIter struct {
	child  sql.RowIter
	set    *rowSet
	passes func(ctx *sql.Context, row sql.Row) (bool, error)
}

func (s *siftingIter) Next(ctx *sql.Context) (sql.Row, error) {
	for {
		row, err := s.child.Next(ctx)
		if err != nil {
			if errors.Is(err, io.EOF) {
				s.set.release()
			}
			return nil, err
		}
		if passes, err := s.passes(ctx, row); passes || err != nil {
			return row, err
		}
	}
}

func (s *siftingIter) Close(ctx *sql.Context) error {
	s.set.release()
	return s.child.Close(ctx)
}
