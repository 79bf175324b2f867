package run

import (
	"cmp"
	"slices"
	"sort"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
)

// nearest holds the right rows in order of time for each key, and looks there for each left row. If they do not fit, it sorts both sides.
// The batches of a side have some columns, then its keys, and last its time.
type nearest struct {
	layout
	node        *plan.Nearest
	left, right side
	held        *timelines
	sorted      *sortedSides // in its place
	batch       vector.Batch

	own                         []*vector.Vector // the right columns
	memo                        vector.Memo
	hashes                      []uint64
	found, each, rows, partners []int32
	recent                      []int32 // by key, where in its timeline the last left row was
}

// timelines are the right rows.
type timelines struct {
	vector.Table
	keys    *vector.Index
	byKey   [][]moment
	account budget.Account
}

// moment has a time as a number that rises towards the left rows which can take it.
type moment struct {
	rank uint64
	row  int32
}

func (f *frame) newNearest(n *plan.Nearest) operator {
	leftColumns, rightColumns := needed(n.Left, n.Needed), needed(n.Right, n.Needed)
	return f.nearing(n, side{operator: f.exactly(n.Left, leftColumns, n.LeftKeys...), columns: len(leftColumns)},
		side{operator: f.exactly(n.Right, rightColumns, n.RightKeys...), columns: len(rightColumns)})
}

func (f *frame) nearing(n *plan.Nearest, left, right side) *nearest {
	own := right.output().columns[:right.columns]
	columns := slices.Concat(left.output().columns[:left.columns], own)
	return &nearest{layout: layout{frame: f, columns: columns}, node: n, left: left, right: right, own: vector.NewEach(f.typesOf(own))}
}

func (j *nearest) flipped() uint64 { return uint64(-truth(j.node.Operator&coltype.Less != 0)) }

func (j *nearest) open() error {
	all := j.typesOf(j.right.output().columns)
	j.held = &timelines{Table: *vector.NewTable(all), keys: vector.NewIndex(all[j.right.columns : len(all)-1]), account: budget.Open(j.ctx)}
	j.memo, j.recent = vector.Memo{}, nil
	defer j.right.close()
	if err := j.right.open(); err != nil {
		return err
	}
	if err := gather(j.right.operator, j.hold); err != nil {
		return err
	}
	for i := 0; i < len(j.held.byKey) && j.alive() == nil; i++ {
		slices.SortFunc(j.held.byKey[i], func(a, b moment) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.row, b.row)) })
	}
	if err := j.left.open(); err != nil || j.sorted == nil {
		return err
	}
	return gather(j.left.operator, func(b *vector.Batch) error { return j.sorted.add(b, b.Rows, false) })
}

// withAllKeys returns, in buffer, those of some rows that have all their keys.
func withAllKeys(buffer []int32, keys []*vector.Vector, rows []int32) []int32 {
	if !slices.ContainsFunc(keys, func(v *vector.Vector) bool { return v.HasNull(rows) }) {
		return rows
	}
	return slices.DeleteFunc(append(buffer[:0], rows...), func(row int32) bool { return hasNull(keys, row) })
}

func hasNull(keys []*vector.Vector, row int32) bool {
	return slices.ContainsFunc(keys, func(v *vector.Vector) bool { return v.Nulls[row] })
}

func (j *nearest) hold(b *vector.Batch) error {
	const perRow = 2 * 16
	h, keys, times := j.held, b.Columns[j.right.columns:len(b.Columns)-1], b.Columns[len(b.Columns)-1]
	rows := withAllKeys(nil, b.Columns[j.right.columns:], b.Rows)
	if j.sorted == nil && (!times.IsPlain() || h.account.ShouldSpill()) {
		j.sorted = j.newSortedSides()
		err := j.inBatches(&h.Table, func(_ int, b *vector.Batch) error { return j.sorted.add(b, b.Rows, true) })
		h.account.Clear()
		if h.Table, h.byKey = (vector.Table{}), nil; err != nil {
			return err
		}
	}
	if j.sorted != nil {
		return j.sorted.add(b, rows, true)
	}
	var size int64
	j.found, size = h.keys.Add(j.found, keys, rows)
	h.byKey = append(h.byKey, make([][]moment, h.keys.Len-len(h.byKey))...)
	for i, row := range rows {
		h.byKey[j.found[i]] = append(h.byKey[j.found[i]], moment{times.Rank(int(row)) ^ j.flipped(), int32(h.Len + i)})
	}
	return h.account.Add(size + h.Append(b.Columns, rows) + perRow*int64(len(rows)))
}

func (j *nearest) close() {
	if j.left.close(); j.held != nil {
		j.held.account.Clear()
	}
	if j.sorted != nil {
		j.sorted.all.Close()
	}
	j.held, j.sorted, j.memo, j.recent = nil, nil, vector.Memo{}, nil
}

func (j *nearest) usage() (memory, disk int64) {
	switch {
	case j.sorted != nil:
		return j.sorted.all.Usage()
	case j.held != nil:
		return j.held.account.Used(), 0
	}
	return 0, 0
}

func (j *nearest) split(parts int) ([]operator, error) {
	if j.sorted != nil {
		return nil, nil
	}
	return splitWith(j.left.operator, parts, nil, func(part operator) operator {
		own := part.output().nearing(j.node, side{operator: part, columns: j.left.columns}, j.right)
		own.held = j.held
		return own
	})
}

func (j *nearest) next() (*vector.Batch, error) {
	if j.sorted != nil {
		return j.sorted.next()
	}
	for {
		b, err := j.left.next()
		if b == nil {
			return nil, err
		}
		j.findPartners(b)
		for c, column := range j.own {
			column.Reset(b.Len)
			column.Scatter(j.rows, j.held.Columns[c], j.partners)
		}
		if j.batch = (vector.Batch{Columns: append(append(j.batch.Columns[:0], b.Columns[:j.left.columns]...), j.own...), Len: b.Len, Rows: j.rows}); len(j.rows) > 0 {
			return &j.batch, nil
		}
	}
}

func (j *nearest) findPartners(b *vector.Batch) {
	keys, times := b.Columns[j.left.columns:len(b.Columns)-1], b.Columns[len(b.Columns)-1]
	numbered, _ := j.memo.Number(keys, b.Rows, func(rows []int32) ([]int32, error) {
		j.hashes = vector.Hash(j.hashes, keys, rows)
		j.found = j.held.keys.Find(j.found, keys, rows, j.hashes)
		return j.found, nil
	})
	if j.recent == nil {
		j.recent = make([]int32, len(j.held.byKey))
	}
	j.rows, j.partners = j.rows[:0], j.partners[:0]
	flipped, isStrict := j.flipped(), j.node.Operator&coltype.Equal == 0
	for i, key := range numbered.Each(&j.each) {
		row, partner := b.Rows[i], int32(vector.Absent)
		if rank := times.Rank(int(row)) ^ flipped; key != vector.Absent && !times.Nulls[row] && (rank > 0 || !isStrict) {
			line := j.held.byKey[key]
			if j.recent[key] = countUpTo(line, rank-uint64(truth(isStrict)), j.recent[key]); j.recent[key] > 0 {
				partner = line[j.recent[key]-1].row
			}
		}
		if partner != vector.Absent || j.node.KeepsLeft {
			j.rows, j.partners = append(j.rows, row), append(j.partners, partner)
		}
	}
}

// countUpTo returns how many moments are not above a rank. That is mostly as many as last time, or one more.
func countUpTo(line []moment, rank uint64, last int32) int32 {
	for count := int(last); count <= min(int(last)+1, len(line)); count++ {
		if (count == 0 || line[count-1].rank <= rank) && (count == len(line) || line[count].rank > rank) {
			return int32(count)
		}
	}
	return int32(sort.Search(len(line), func(i int) bool { return line[i].rank > rank }))
}
