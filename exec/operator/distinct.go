package operator

import (
	"errors"
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// distinctIter gives the first of each set of equal rows, in its child's order.
type distinctIter struct {
	child    sql.RowIter
	seen     *rowSet
	overflow *overflow // nil while the set has room
	drained  bool
	first    sql.Row // of the overflow's rows with one key
}

func newDistinctIter(child sql.RowIter, seen *rowSet) sql.RowIter {
	return &distinctIter{child: child, seen: seen}
}

func (b Builder) distinct(ctx *sql.Context, n *plan.Distinct, outer sql.Row) (sql.RowIter, error) {
	child, err := b.Engine.Build(ctx, n.Child, outer)
	if err != nil {
		return nil, err
	}
	seen := newRowSet(ctx, n.Child.Schema(ctx))
	if on := n.DistinctOn(); len(on) > 0 {
		seen.keyer, seen.width = NewKeyer(ctx, on), 0
	}
	return newDistinctIter(child, seen), nil
}

func (d *distinctIter) Next(ctx *sql.Context) (sql.Row, error) {
	for !d.drained {
		row, err := d.child.Next(ctx)
		if d.drained = errors.Is(err, io.EOF); d.drained {
			d.seen.release()
		} else if err != nil {
			return nil, err
		} else if isNew, err := d.admit(ctx, row); isNew || err != nil {
			return row, err
		}
	}
	return d.overflow.next(ctx)
}

// admit reports whether a row is known to be new.
func (d *distinctIter) admit(ctx *sql.Context, row sql.Row) (bool, error) {
	if d.overflow == nil && d.seen.account.ShouldSpill() {
		d.overflow = newOverflow(ctx, d)
	}
	if d.overflow == nil {
		return d.seen.addIfNew(ctx, row)
	}
	key, count, err := d.seen.find(ctx, row)
	if err != nil || count > 0 {
		return false, err
	}
	return false, d.overflow.add(ctx, key, row)
}

func (d *distinctIter) foldFirst(_ *sql.Context, row sql.Row) error {
	d.first = row
	return nil
}

func (d *distinctIter) foldNext(*sql.Context, sql.Row) error  { return nil }
func (d *distinctIter) endFold(*sql.Context) (sql.Row, error) { return d.first, nil }

func (d *distinctIter) Close(ctx *sql.Context) error {
	d.seen.release()
	d.overflow.close()
	return d.child.Close(ctx)
}
