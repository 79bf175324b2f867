package run

import (
	"cmp"
	"slices"

	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
)

type windowCall struct {
	plan.WindowCall
	*window
	arguments []int
	descends  bool
	out       *vector.Vector

	head, tail *vector.Reader
	bounds     [2]rangeBound
	state      aggregate.State
	from, to   int // the rows that are in the state
	args       []*vector.Vector
	account    budget.Account
	// known are, under IGNORE NULLS, the rows of the partition that have a value.
	known []int
	// rivals are, for MIN and MAX, the rows that may yet be the result, each better than those after it.
	rivals     *vector.Vector
	rivalRows  []int
	firstRival int
}

// rangeBound is how far one end of a RANGE has come.
type rangeBound struct {
	reader *vector.Reader
	row    int
}

func (c *windowCall) open() {
	c.head, c.tail, c.account = c.rows.Reader(), c.rows.Reader(), budget.Open(c.ctx)
	c.bounds, c.from, c.to = [2]rangeBound{{reader: c.rows.Reader()}, {reader: c.rows.Reader()}}, 0, 0
	if c.Aggregate != nil {
		c.state, c.rivals = c.Aggregate.New(c.typesOf(c.Inputs)), vector.New(c.out.Type)
		c.rivalRows, c.firstRival = c.rivalRows[:0], 0
		c.state.Resize(1)
	}
}

// set gives the present row its value.
func (c *windowCall) set(i int) error {
	at := c.at
	number, rows := at.row-at.start, at.end-at.start
	if c.IgnoresNulls && number == 0 {
		if err := c.findKnown(); err != nil {
			return err
		}
	}
	switch c.Name {
	case "ROW_NUMBER":
		c.out.SetInt(i, int64(number+1))
	case "RANK":
		c.out.SetInt(i, int64(at.peers-at.start+1))
	case "DENSE_RANK":
		c.out.SetInt(i, int64(at.rank))
	case "PERCENT_RANK":
		c.out.SetInt(i, vector.FloatBits(float64(at.peers-at.start)/float64(max(rows-1, 1))))
	case "CUME_DIST":
		c.out.SetInt(i, vector.FloatBits(float64(at.afterPeer-at.start)/float64(rows)))
	case "NTILE": // the rows that are left over go to the first tiles, one each
		size, larger := rows/int(c.N), rows%int(c.N)
		if c.out.SetInt(i, int64(1+number/(size+1))); number >= larger*(size+1) {
			c.out.SetInt(i, int64(1+(number-larger)/size))
		}
	case "LAG":
		c.copy(i, c.counted(at.row, -int(c.N)), at.start, at.end)
	case "LEAD":
		c.copy(i, c.counted(at.row, int(c.N)), at.start, at.end)
	default:
		start := min(max(c.edge(0, c.Start), at.start), at.end)
		return c.setInFrame(i, start, min(max(c.edge(1, c.End), start), at.end))
	}
	return nil
}

func (c *windowCall) findKnown() error {
	c.known = c.known[:0]
	for row := c.at.start; row < c.at.end && c.err == nil; row++ {
		if columns, at := c.read(c.tail, row); !columns[c.arguments[0]].Nulls[at] {
			c.known = append(c.known, row)
		}
	}
	return c.countUpTo(8 * int64(cap(c.known)))
}

// counted returns the row that is so many after another, or before it, or -1.
func (c *windowCall) counted(from, rows int) int {
	if !c.IgnoresNulls || rows == 0 {
		return from + rows
	}
	at, isKnown := slices.BinarySearch(c.known, from)
	if at += rows; rows > 0 && !isKnown {
		at--
	}
	if at < 0 || at >= len(c.known) {
		return -1
	}
	return c.known[at]
}

// copy gives the value of a row if that is within some, and else the default.
func (c *windowCall) copy(i, row, start, end int) {
	switch {
	case row >= start && row < end:
		columns, at := c.read(c.head, row)
		c.out.Copy(i, columns[c.arguments[0]], at)
	case len(c.arguments) > 1:
		c.out.Copy(i, c.batch.Columns[c.arguments[1]], i)
	default:
		c.out.SetNull(i)
	}
}

// edge returns the first row of the frame, or with 1 the first after it.
func (c *windowCall) edge(after int, bound plan.Bound) int {
	at := c.at
	switch {
	case bound.Kind == plan.Unbounded:
		return [...]int{at.start, at.end}[after]
	case !c.Range:
		return at.row + int(bound.Rows) + after
	}
	own, row := c.read(c.here, at.row)
	if bound.Kind == plan.CurrentRow || own[c.order[0]].Nulls[row] {
		return [...]int{at.peers, at.afterPeer}[after]
	}
	moving, keyAt, limit := &c.bounds[after], c.input.output().place(bound.Key.ID), own[c.input.output().place(bound.Limit.ID)]
	for moving.row = max(moving.row, at.start); moving.row < at.end && c.err == nil; moving.row++ {
		columns, other := c.read(moving.reader, moving.row)
		order := columns[keyAt].Compare(other, limit, row)
		if limit.Nulls[row] && !columns[keyAt].Nulls[other] { // it is beyond the last time that there can be
			order = -int(bound.Rows) * int(1-2*truth(c.descends))
		}
		if c.descends {
			order = -order
		}
		if order >= after {
			break
		}
	}
	return moving.row
}

func (c *windowCall) setInFrame(i, start, end int) error {
	switch {
	case c.Name == "LAST_VALUE":
		c.copy(i, c.counted(end, -1), start, end)
		return nil
	case c.Aggregate == nil:
		c.copy(i, c.counted(start-1, int(c.N)), start, end)
		return nil
	case c.Aggregate.Extreme != 0 && c.Start.Kind != plan.Unbounded:
		return c.setExtreme(i, start, end)
	}
	remover, removes := c.state.(aggregate.Remover)
	if start > c.from && (!removes || start >= c.to) || start < c.from || end < c.to {
		c.state.Resize(0)
		c.state.Resize(1)
		c.from, c.to = start, start
	}
	var err error
	for ; c.from < start && err == nil; c.from++ {
		columns, at := c.read(c.tail, c.from)
		c.args = pick(c.args, columns, c.arguments)
		err = remover.Remove(c.args, int32(at))
	}
	for c.to < end && cmp.Or(err, c.err) == nil {
		columns, at := c.read(c.head, c.to)
		n := min(end-c.to, c.head.PageRows()-at)
		c.args, c.to = pick(c.args, columns, c.arguments), c.to+n
		if c.err == nil {
			err = cmp.Or(c.state.Add(c.ctx, c.args, vector.Span(at, at+n), firstGroup[:n]), c.countUpTo(c.state.Size()), c.ctx.Err())
		}
	}
	if err != nil {
		return err
	}
	return c.state.Result(c.ctx, 0, c.out, i)
}

func (c *windowCall) countUpTo(size int64) error { return c.account.Add(max(size-c.account.Used(), 0)) }

// setExtreme takes each row in and out once, however wide the frame is.
func (c *windowCall) setExtreme(i, start, end int) error {
	const rivalSize = 40
	for c.to = max(c.to, start); c.to < end && c.err == nil; c.to++ {
		columns, at := c.read(c.head, c.to)
		v, n := columns[c.arguments[0]], len(c.rivalRows)
		if v.Nulls[at] {
			continue
		}
		for n > c.firstRival && c.Aggregate.Extreme*v.Compare(at, c.rivals, n-1) > 0 {
			n--
		}
		c.rivals.Resize(n + 1)
		c.rivals.Copy(n, v, at)
		c.rivalRows = append(c.rivalRows[:n], c.to)
	}
	for c.firstRival < len(c.rivalRows) && c.rivalRows[c.firstRival] < start {
		c.firstRival++
	}
	if left := len(c.rivalRows) - c.firstRival; c.firstRival > left {
		for n := range left {
			c.rivals.Copy(n, c.rivals, c.firstRival+n)
		}
		c.rivalRows, c.firstRival = append(c.rivalRows[:0], c.rivalRows[c.firstRival:]...), 0
	}
	if c.out.SetNull(i); c.firstRival < len(c.rivalRows) {
		c.out.Copy(i, c.rivals, c.firstRival)
	}
	return c.countUpTo(rivalSize * int64(cap(c.rivalRows)))
}
