package operator

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

const (
	badFrameOffset sqlerr.Code = 3586
	badRangeOrder  sqlerr.Code = 3587
)

// edge is where a frame starts, or ends.
type edge struct {
	isEnd     bool
	unbounded bool
	offset    sql.Expression // nil at the current row
	preceding bool
}

func edgesOf(f sql.WindowFrame) (start, end edge) {
	start = edge{unbounded: f.UnboundedPreceding(), offset: f.StartNFollowing()}
	if offset := f.StartNPreceding(); offset != nil {
		start.offset, start.preceding = offset, true
	}
	end = edge{isEnd: true, unbounded: f.UnboundedFollowing(), offset: f.EndNFollowing()}
	if offset := f.EndNPreceding(); offset != nil {
		end.offset, end.preceding = offset, true
	}
	return start, end
}

// placer returns the position of an edge of a row's frame. It is called for each row in turn.
type placer func(row int) (int, error)

// setFrames fills in the frames of a partition that has its rows and their peers.
func setFrames(ctx *sql.Context, p function.Partition, over *sql.WindowDefinition) error {
	start, end, byValue := edge{unbounded: true}, edge{isEnd: true}, true
	if over.Frame != nil {
		start, end = edgesOf(over.Frame)
		byValue = strings.HasPrefix(over.Frame.String(), "RANGE")
	}
	placeStart, err := start.placer(ctx, p, over.OrderBy, byValue)
	if err != nil {
		return err
	}
	placeEnd, err := end.placer(ctx, p, over.OrderBy, byValue)
	for i := 0; i < len(p.Frames) && err == nil; i++ {
		frame := &p.Frames[i]
		if frame.Start, err = placeStart(i); err == nil {
			frame.End, err = placeEnd(i)
		}
		frame.End = max(frame.Start, frame.End)
	}
	return err
}

func (e edge) of(rows sql.WindowInterval) int {
	if e.isEnd {
		return rows.End
	}
	return rows.Start
}

func (e edge) placer(ctx *sql.Context, p function.Partition, order sql.SortConditions, byValue bool) (placer, error) {
	switch {
	case e.unbounded:
		return func(int) (int, error) { return e.of(sql.WindowInterval{End: len(p.Rows)}), nil }, nil
	case !byValue:
		return e.byRows(ctx, len(p.Rows))
	case e.offset == nil:
		return func(i int) (int, error) { return e.of(p.Peers[i]), nil }, nil
	case len(order) != 1:
		return nil, sqlerr.New(badRangeOrder, "A RANGE frame with PRECEDING or FOLLOWING needs exactly one ORDER BY expression")
	}
	return e.byValue(ctx, p, order[0])
}

func (e edge) byRows(ctx *sql.Context, rows int) (placer, error) {
	distance, err := count(ctx, e.offset, 0)
	if err != nil || distance < 0 {
		return nil, sqlerr.New(badFrameOffset, "A ROWS frame's start and end must be integers that are not negative")
	}
	shift := int(min(distance, int64(rows)))
	if e.preceding {
		shift = -shift
	}
	return func(i int) (int, error) {
		return min(max(e.of(sql.WindowInterval{Start: i, End: i + 1})+shift, 0), rows), nil
	}, nil
}

// byValue finds the first row past a bound. The rows are sorted, so it never goes back.
func (e edge) byValue(ctx *sql.Context, p function.Partition, key sql.SortCondition) (placer, error) {
	descending := key.Order == sql.Descending
	moved, err := function.Moved(ctx, key.Expr, e.offset, e.preceding != descending)
	if err != nil {
		return nil, err
	}
	t, at := moved.Type(ctx), 0
	return func(i int) (int, error) {
		bound, err := moved.Eval(ctx, p.Rows[i])
		if bound == nil {
			return e.of(p.Peers[i]), err
		}
		for ; at < len(p.Rows); at++ {
			order := -1 // NULL is the least
			v, err := key.Expr.Eval(ctx, p.Rows[at])
			if v != nil {
				order, err = t.Compare(ctx, v, bound)
			}
			if descending {
				order = -order
			}
			if err != nil || order > 0 || order == 0 && !e.isEnd {
				return at, err
			}
		}
		return at, ctx.Err()
	}, nil
}
