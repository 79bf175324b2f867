package function

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// StaleFunction is the function with which a continuous query's run picks the rows to delete from its target.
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

func (s *stale) Eval(ctx *sql.Context, row sql.Row) (_ Value, err error) {
	values := make(sql.Row, len(s.args))
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = s.args[i].Eval(ctx, row)
	}
	if err != nil || s.buckets.IsStale == nil {
		return false, err
	}
	return s.buckets.IsStale(ctx, values)
}
