package run

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
)

// lateral runs its right side for each left row.
type lateral struct {
	layout
	node        *plan.Join
	kind        plan.JoinKind
	parts       []*lateral
	leftRows    source
	dealt       budget.Account
	left, right operator
	outer       loader
	fromLeft    []int // the places of its first columns
	pace        pace
	batch       vector.Batch

	rest     vector.Batch // of the left rows; the first is being joined if running is set
	running  bool
	matched  bool
	partners vector.Batch // that have yet to be given
	rows     []int32      // the left one of each that is in the batch
	size     int64
}

func (f *frame) newLateral(n *plan.Join, left, right operator) *lateral {
	j := &lateral{node: n, kind: n.Kind, left: left, pace: f.paceOf(&n.Step)}
	fromLeft, fromRight := needed(n.Left, n.Needed), needed(n.Right, n.Needed)
	if n.Kind == plan.Semi || n.Kind == plan.Anti {
		fromRight = nil
	}
	j.layout, j.right = layout{frame: f, columns: slices.Concat(fromLeft, fromRight)}, project(right, fromRight, nil)
	j.outer, j.fromLeft, j.batch = j.left.output().loader(plan.Outer(n.Right)), j.left.output().placesOf(fromLeft), f.newBatch(j.columns)
	return j
}

func (j *lateral) open() error {
	j.rest.Rows, j.partners.Rows, j.running = nil, nil, false
	j.pace.reset()
	j.leftRows = j.left.next
	return j.left.open()
}

func (j *lateral) close() {
	for _, part := range j.parts {
		part.right.close()
	}
	j.parts, j.leftRows = nil, nil
	j.right.close()
	j.left.close()
	j.dealt.Clear()
}

// split is for a right side that is a plain lookup. Few left rows may lead to much work, so those are dealt out if need be.
func (j *lateral) split(parts int) ([]operator, error) {
	const leastCost = 200 // in lookups
	n := j.node
	lookup, isScan := n.Right.(*plan.Scan)
	if !isScan || n.Lazy || j.Locks || j.Write != nil || j.Stepwise || n.Left.Planned().Rows*(1+lookup.Examined/8) < leastCost ||
		slices.ContainsFunc(lookup.Filter, func(e sql.Expression) bool { return !plan.IsShareable(e) }) || !plan.Outer(n).Empty() {
		return nil, nil
	}
	if trial := j.newScan(lookup); trial.beginAlone() != nil || trial.lookups == nil {
		return nil, nil //nolint:nilerr // it will come again
	}
	all, err := split(j.left, parts)
	if all == nil && err == nil {
		all, j.leftRows, err = j.deal(j.left, parts, &j.dealt)
	}
	for i := 0; i < len(all) && err == nil; i++ {
		f := all[i].output().frame
		right := f.newScan(lookup)
		own := f.newLateral(n, all[i], f.finish(lookup, right))
		own.leftRows = all[i].next
		all[i], j.parts, err = own, append(j.parts, own), right.beginAlone()
	}
	return all, err
}

func (j *lateral) next() (*vector.Batch, error) {
	j.batch.Reset(0)
	j.rows, j.size = j.rows[:0], 0
	if j.running { // what is above may have used those registers
		j.outer.load(&j.rest, j.rest.Rows[0])
	}
	for most := j.pace.next(); len(j.rows) < most && j.size < vector.BatchBytes; {
		if len(j.rest.Rows) == 0 {
			if len(j.rows) > 0 {
				break
			}
			b, err := j.leftRows()
			if b == nil {
				return nil, err
			}
			j.rest = *b
		}
		if err := j.step(most - len(j.rows)); err != nil {
			return nil, err
		}
	}
	for c, at := range j.fromLeft {
		j.batch.Columns[c].Append(j.rest.Columns[at], j.rows)
	}
	return j.batch.Fill(len(j.rows)), nil
}

var oneAbsent = []int32{vector.Absent}

// step goes on with the first left row, and adds at most so many rows.
func (j *lateral) step(room int) error {
	row := j.rest.Rows[0]
	if !j.running {
		j.outer.load(&j.rest, row)
		if j.running, j.matched = true, false; j.alive() != nil {
			return j.alive()
		}
		if err := j.right.open(); err != nil {
			return err
		}
	}
	if len(j.partners.Rows) == 0 {
		b, err := j.right.next()
		if err != nil {
			return err
		}
		if j.matched = j.matched || b != nil; b == nil || j.kind == plan.Semi || j.kind == plan.Anti {
			if j.kind != plan.Inner && j.matched == (j.kind == plan.Semi) {
				j.add(row, j.batch.Columns[len(j.fromLeft):], oneAbsent)
			}
			j.right.close()
			j.running, j.rest.Rows = false, j.rest.Rows[1:]
			return nil
		}
		j.partners = *b
	}
	taken := min(room, len(j.partners.Rows))
	j.add(row, j.partners.Columns, j.partners.Rows[:taken])
	j.partners.Rows = j.partners.Rows[taken:]
	return nil
}

func (j *lateral) add(left int32, right []*vector.Vector, partners []int32) {
	for c, column := range j.batch.Columns[len(j.fromLeft):] {
		column.Append(right[c], partners)
		j.size += column.Size(len(j.rows), column.Len())
	}
	for range partners {
		j.rows = append(j.rows, left)
	}
}
