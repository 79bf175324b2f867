package operator

import (
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/storage/spill"
)

// sortIter gives the first rows of its child in order. With a limit it holds at
// most about twice that many: it then drops the later half, and from there on
// whatever comes after the last that it kept. When memory is short, what it holds becomes a run on disk.
type sortIter struct {
	child      sql.RowIter
	limit      int64
	countsRows bool // for SQL_CALC_FOUND_ROWS

	sorter  *sorter
	rows    list[sql.Row]
	account budget.Account
	pruned  bool // row limit-1 is then the last that can be wanted
	seen    int64
	sorted  bool
	places  []place // yet to be given

	runs  *spill.Runs[spilledRow] // nil until there is one
	given int64                   // of their rows
}

func newSortIter(ctx *sql.Context, child sql.RowIter, conditions sql.SortConditions, limit int64) *sortIter {
	return &sortIter{child: child, limit: limit, sorter: newSorter(ctx, conditions), account: budget.Open(ctx)}
}

func (b Builder) sort(ctx *sql.Context, n *plan.Sort, outer sql.Row) (sql.RowIter, error) {
	child, err := b.Engine.Build(ctx, n.Child, outer)
	if err != nil {
		return nil, err
	}
	return newSortIter(ctx, child, n.SortConditions, noLimit), nil
}

func (b Builder) topN(ctx *sql.Context, n *plan.TopN, outer sql.Row) (sql.RowIter, error) {
	limit, err := count(ctx, n.Limit, noLimit)
	if err != nil {
		return nil, err
	}
	child, err := b.Engine.Build(ctx, n.Child, outer)
	if err != nil {
		return nil, err
	}
	sorted := newSortIter(ctx, child, n.SortConditions, limit)
	sorted.countsRows = n.CalcFoundRows
	return sorted, nil
}

func (s *sortIter) Next(ctx *sql.Context) (_ sql.Row, err error) {
	if !s.sorted {
		if err := drain(ctx, s.child, func(row sql.Row) error { return s.consider(ctx, row) }); err != nil {
			return nil, err
		}
		if s.runs != nil {
			err = s.writeRun(ctx)
		} else {
			s.places, err = s.first(ctx)
		}
		if err != nil {
			return nil, err
		}
		s.sorted = true
	}
	if s.runs != nil {
		return s.nextSpilled(ctx)
	}
	if len(s.places) == 0 {
		s.release()
		return nil, io.EOF
	}
	row := *s.rows.at(s.places[0].row)
	s.places = s.places[1:]
	return row, ctx.Err()
}

func (s *sortIter) consider(ctx *sql.Context, row sql.Row) error {
	const leastSurplus = 16
	if s.seen++; s.limit == 0 {
		return nil
	}
	if err := s.sorter.evaluate(ctx, row); err != nil {
		return err
	}
	if s.pruned {
		if wanted, err := s.sorter.precedes(ctx, int(s.limit-1)); !wanted || err != nil {
			return err
		}
	}
	switch err := s.keep(row); {
	case err != nil:
		return err
	case int64(s.rows.len)-s.limit >= max(s.limit, leastSurplus):
		return s.prune(ctx)
	case s.account.ShouldSpill():
		return s.writeRun(ctx)
	}
	return nil
}

func (s *sortIter) keep(row sql.Row) error {
	s.rows.add(row)
	return s.account.Add(budget.RowSize(row) + s.sorter.add())
}

// first returns the rows within the limit.
func (s *sortIter) first(ctx *sql.Context) ([]place, error) {
	places, err := s.sorter.sort(ctx)
	return places[:min(int64(len(places)), s.limit)], err
}

func (s *sortIter) prune(ctx *sql.Context) error {
	places, err := s.first(ctx)
	rows, keys := s.rows, *s.sorter
	s.release()
	for i := 0; i < len(places) && err == nil; i++ {
		for column := range s.sorter.next {
			s.sorter.next[column] = *keys.key(places[i].row, column)
		}
		if err = s.keep(*rows.at(places[i].row)); err == nil {
			err = ctx.Err()
		}
	}
	s.pruned = true
	return err
}

func (s *sortIter) release() {
	s.rows, s.sorter.keys, s.sorter.rows, s.places, s.pruned = list[sql.Row]{}, list[sortKey]{}, 0, nil, false
	s.account.Clear()
}

func (s *sortIter) Close(ctx *sql.Context) error {
	if s.release(); s.runs != nil {
		s.runs.Close()
	}
	if s.countsRows {
		ctx.GetLastQueryInfo().FoundRows.Store(s.seen)
	}
	return s.child.Close(ctx)
}
