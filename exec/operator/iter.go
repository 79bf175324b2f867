package operator

import (
	"errors"
	"io"
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/iters"
)

// drain shows visit every row of an iterator.
func drain(ctx *sql.Context, rows sql.RowIter, visit func(sql.Row) error) error {
	for {
		row, err := rows.Next(ctx)
		if err == nil {
			err = visit(row)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// watchedIter ends with its statement. It is for rows that come from memory:
// only the engine's reads of tables look for a kill.
type watchedIter struct{ sql.RowIter }

func (w watchedIter) Next(ctx *sql.Context) (sql.Row, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return w.RowIter.Next(ctx)
}

// own returns a row's own values. In a subquery or a trigger, the outer row's come before them.
func own(row sql.Row, width int) sql.Row { return row[max(len(row)-width, 0):] }

const noLimit = math.MaxInt64

// count evaluates a LIMIT or an OFFSET, which may be absent.
func count(ctx *sql.Context, e sql.Expression, absent int64) (int64, error) {
	if e == nil {
		return absent, nil
	}
	n, err := iters.GetInt64Value(ctx, e)
	if n < 0 { // above the greatest int64
		n = noLimit
	}
	return n, err
}

// skippingIter drops its child's first rows.
type skippingIter struct {
	sql.RowIter
	skip int64
}

func (s *skippingIter) Next(ctx *sql.Context) (sql.Row, error) {
	for ; s.skip > 0; s.skip-- {
		if _, err := s.RowIter.Next(ctx); err != nil {
			return nil, err
		}
	}
	return s.RowIter.Next(ctx)
}
