package function

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// StaleFunction is the function with which a continuous query's run picks the rows to delete or update in its target.
const StaleFunction = "CQ_STALE"

type stale struct {
	call
	buckets *Buckets
}

func newStale(ctx *sql.Context, c call) (sql.Expression, error) {
	buckets, err := offered(ctx, c)
	return &stale{c, buckets}, err
}

func (s *stale) Type(*sql.Context) sql.Type   { return types.Boolean }
func (s *stale) IsNullable(*sql.Context) bool { return false }

func (s *stale) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return &stale{call{s.name, children}, s.buckets}, nil
}

func (s *stale) values(ctx *sql.Context, row sql.Row) (_ sql.Row, err error) {
	values := make(sql.Row, len(s.args))
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = s.args[i].Eval(ctx, row)
	}
	return values, err
}

func (s *stale) Eval(ctx *sql.Context, row sql.Row) (Value, error) {
	values, err := s.values(ctx, row)
	if err != nil || s.buckets.IsStale == nil {
		return false, err
	}
	return s.buckets.IsStale(ctx, values)
}

// FreshFunction gives a run the new value of the nth of the columns that follow n, for a row that it updates.
const FreshFunction = "CQ_FRESH"

type fresh struct {
	stale
	column int
}

func newFresh(ctx *sql.Context, c call) (sql.Expression, error) {
	buckets, err := offered(ctx, c)
	if err != nil {
		return nil, err
	}
	n, err := c.args[0].Eval(ctx, nil)
	column, _ := coltype.AsInt64(n)
	return &fresh{stale{c, buckets}, min(max(int(column), 0), len(c.args)-2)}, err
}

func (f *fresh) Type(ctx *sql.Context) sql.Type { return f.args[1+f.column].Type(ctx) }
func (f *fresh) IsNullable(*sql.Context) bool   { return true }

func (f *fresh) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return &fresh{stale{call{f.name, children}, f.buckets}, f.column}, nil
}

func (f *fresh) Eval(ctx *sql.Context, row sql.Row) (Value, error) {
	values, err := f.values(ctx, row)
	if err != nil || f.buckets.Fresh == nil {
		return nil, err
	}
	if values, err = f.buckets.Fresh(ctx, values[1:]); err != nil || f.column >= len(values) {
		return nil, err
	}
	return values[f.column], nil
}
