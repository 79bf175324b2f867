package run

import (
	"cmp"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// recursive gives each row as it is found, so that a LIMIT can end it.
type recursive struct {
	layout
	node         *plan.Recursive
	types        []*vector.Type
	anchor, step operator
	current      operator
	last, coming *vector.Spool
	rounds, most int64
	seen         *vector.Index // if its rows are distinct
	account      budget.Account
	found        []int32
	batch        vector.Batch
}

func (f *frame) newRecursive(n *plan.Recursive) operator {
	r := &recursive{layout: layout{frame: f, columns: n.Columns}, node: n, types: f.typesOf(n.Columns)}
	if f.workings == nil {
		f.workings = map[*plan.Recursive]*recursive{}
	}
	f.workings[n] = r
	r.anchor, r.step = f.exactly(n.Inputs[0], n.From[0]), f.exactly(n.Inputs[1], n.From[1])
	return r
}

func (f *frame) newWorking(n *plan.Working) operator {
	of := f.workings[n.Of]
	return &spooled{layout: layout{frame: f, columns: n.Columns}, rows: func() (*vector.Spool, error) { return of.last, nil }}
}

func (r *recursive) open() error {
	setting, err := r.ctx.GetSessionVariable(r.ctx, "cte_max_recursion_depth")
	if err != nil {
		return err
	}
	r.most, _ = coltype.AsInt64(setting)
	r.current, r.rounds, r.coming, r.account = r.anchor, 0, vector.NewSpool(r.ctx, r.types), budget.Open(r.ctx)
	if r.node.Distinct {
		r.seen = vector.NewIndex(r.types)
	}
	return r.current.open()
}

func (r *recursive) close() {
	r.anchor.close()
	r.step.close()
	r.last.Close()
	r.coming.Close()
	r.account.Clear()
	r.last, r.coming, r.seen = nil, nil, nil
}

func (r *recursive) next() (*vector.Batch, error) {
	for {
		b, err := r.current.next()
		if err == nil && b == nil {
			if r.coming.Len == 0 {
				return nil, nil
			}
			err = r.nextRound()
		}
		if err != nil {
			return nil, err
		}
		if b == nil {
			continue
		}
		if r.batch = *b; r.seen != nil {
			var size int64
			before := r.seen.Len
			r.found, size = r.seen.Add(r.found, b.Columns, b.Rows)
			r.batch.Rows, err = firsts(b.Rows, r.found, before), r.account.Add(size)
		}
		if err = cmp.Or(err, r.coming.Add(r.ctx, b.Columns, r.batch.Rows)); err != nil {
			return nil, err
		}
		if len(r.batch.Rows) > 0 {
			return &r.batch, nil
		}
	}
}

func (r *recursive) nextRound() error {
	if r.rounds++; r.rounds > r.most {
		return sqlerr.New(sqlerr.RecursionAborted, "Recursive query aborted after %d iterations. Try increasing @@cte_max_recursion_depth to a larger value.", r.rounds)
	}
	r.current.close()
	r.last.Close()
	r.current, r.last, r.coming = r.step, r.coming, vector.NewSpool(r.ctx, r.types)
	if err := cmp.Or(r.last.Flush(r.ctx), r.alive()); err != nil {
		return err
	}
	return r.step.open()
}

// firsts returns, in the place of their numbers, those of some rows that were new to an index which had so many.
func firsts(rows, numbers []int32, had int) []int32 {
	fresh := numbers[:0]
	for i, number := range numbers {
		if int(number) == had {
			fresh, had = append(fresh, rows[i]), had+1
		}
	}
	return fresh
}
