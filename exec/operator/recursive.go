package operator

import (
	"errors"
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// recursiveIter runs a recursive CTE in rounds, each of which reads the rows of the one before.
type recursiveIter struct {
	node      *plan.RecursiveCte
	engine    sql.NodeExecBuilder
	outer     sql.Row
	maxRounds int64
	seen      *rowSet // nil for UNION ALL

	round          sql.RowIter
	rounds         int64
	previous, made roundRows
}

type roundRows struct {
	rows    []sql.Row
	account budget.Account
}

func (b Builder) recursiveCTE(ctx *sql.Context, n *plan.RecursiveCte, outer sql.Row) (sql.RowIter, error) {
	depth, err := ctx.GetSessionVariable(ctx, "cte_max_recursion_depth")
	if err != nil {
		return nil, err
	}
	r := &recursiveIter{node: n, engine: b.Engine, outer: outer, made: roundRows{account: budget.Open(ctx)}}
	r.maxRounds, _ = coltype.AsInt64(depth)
	if n.Union().Distinct {
		r.seen = newRowSet(ctx, n.Schema(ctx))
	}
	if r.round, err = b.Engine.Build(ctx, n.Left(), outer); err != nil {
		return nil, err
	}
	return orderAndLimit(ctx, r, n.Union())
}

func (r *recursiveIter) Next(ctx *sql.Context) (sql.Row, error) {
	for r.round != nil {
		row, err := r.round.Next(ctx)
		isNew := err == nil
		if errors.Is(err, io.EOF) {
			err = r.nextRound(ctx)
		} else if isNew {
			row, err = r.fit(ctx, row)
		}
		if isNew && err == nil && r.seen != nil {
			isNew, err = r.seen.addIfNew(ctx, row)
		}
		if err != nil {
			return nil, err
		}
		if isNew {
			r.made.rows = append(r.made.rows, row)
			return row, r.made.account.Add(budget.RowSize(row))
		}
	}
	return nil, io.EOF
}

// fit gives a later round's dates and times the types of the first round's.
func (r *recursiveIter) fit(ctx *sql.Context, row sql.Row) (_ sql.Row, err error) {
	columns := r.node.Schema(ctx)
	for i := 0; i < len(columns) && err == nil && r.rounds > 0; i++ {
		if value := &own(row, len(columns))[i]; types.IsTime(columns[i].Type) {
			*value, _, err = coltype.Strict(columns[i].Type).Convert(ctx, *value)
		}
	}
	return row, err
}

func (r *recursiveIter) nextRound(ctx *sql.Context) (err error) {
	if len(r.made.rows) == 0 {
		return r.Close(ctx)
	}
	if r.rounds++; r.rounds > r.maxRounds {
		return sqlerr.New(sqlerr.RecursionAborted,
			"Recursive query aborted after %d iterations. Try increasing @@cte_max_recursion_depth to a larger value.", r.rounds)
	}
	if err := r.endRound(ctx); err != nil {
		return err
	}
	r.previous.account.Clear()
	r.previous, r.made = r.made, roundRows{account: budget.Open(ctx)}
	r.node.Working.Buf = r.previous.rows
	r.round, err = r.engine.Build(ctx, r.node.Right(), r.outer)
	return err
}

func (r *recursiveIter) endRound(ctx *sql.Context) error {
	round := r.round
	if r.round = nil; round == nil {
		return nil
	}
	return round.Close(ctx)
}

func (r *recursiveIter) Close(ctx *sql.Context) error {
	r.node.Working.Buf, r.previous.rows, r.made.rows = nil, nil, nil
	r.previous.account.Clear()
	r.made.account.Clear()
	if r.seen != nil {
		r.seen.release()
	}
	return r.endRound(ctx)
}
