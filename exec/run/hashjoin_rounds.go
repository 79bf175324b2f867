package run

import (
	"cmp"
	"slices"

	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
)

// hashed is rows by their keys. One with a NULL there has no key.
type hashed struct {
	vector.Table
	keys        *vector.Index
	first, last []int32 // row of each key
	next        []int32 // row with the key of each
	matched     []bool
	account     budget.Account
}

// rounds is what a hash join holds. If one side does not fit in memory, both are divided by their keys,
// and each round joins a partition of one with as much of the other's as does fit.
type rounds struct {
	held    *hashed
	probing source
	isLast  bool // the probing rows will meet no more
	// isInvariant says that the same rows are held at each opening, and isKept that they are there.
	isInvariant, isKept bool

	spilled, spilledProbe *partitions
	partition             int
	building              source
	coming                *vector.Batch // from that
	flags, earlier        []bool        // for each probing row of the partition, whether it has had a partner; and for those to come
	diskBytes             int64
	numbers, keyed        []int32
}

func (j *hashJoin) holdNothing() {
	if j.held != nil {
		j.held.account.Clear()
	}
	types := j.typesOf(j.build.output().columns)
	j.held = &hashed{Table: *vector.NewTable(types[:j.build.columns]), keys: vector.NewIndex(types[j.build.columns:]), account: budget.Open(j.ctx)}
}

func (j *hashJoin) hold(b *vector.Batch) error {
	const linkBytes = 6
	h, keys := j.held, b.Columns[j.build.columns:]
	j.keyed = j.keyed[:0]
	for _, row := range b.Rows {
		if !slices.ContainsFunc(keys, func(key *vector.Vector) bool { return key.Nulls[row] }) {
			j.keyed = append(j.keyed, row)
		}
	}
	rows := j.keyed
	if j.build.alone == ifUnmatched {
		rows = b.Rows
	}
	var size int64
	j.numbers, size = h.keys.Add(j.numbers, keys, j.keyed)
	keyed, numbers := j.keyed, j.numbers
	for _, row := range rows {
		at := int32(len(h.next))
		if h.next = append(h.next, vector.Absent); len(keyed) == 0 || keyed[0] != row {
			continue
		}
		if key := numbers[0]; int(key) == len(h.first) {
			h.first, h.last, size = append(h.first, at), append(h.last, at), size+2*linkBytes
		} else {
			h.next[h.last[key]], h.last[key] = at, at
		}
		keyed, numbers = keyed[1:], numbers[1:]
	}
	if j.build.alone != never {
		h.matched = append(h.matched, make([]bool, len(rows))...)
	}
	return h.account.Add(size + h.Append(b.Columns, rows) + linkBytes*int64(len(rows)))
}

// begin reads all of the side that is held.
func (j *hashJoin) begin() error {
	if j.isKept {
		return nil
	}
	j.holdNothing()
	defer j.build.close()
	if err := j.build.open(); err != nil {
		return err
	}
	err := gather(j.build.operator, func(b *vector.Batch) error {
		if j.spilled == nil && !j.node.KeepsOrder && j.held.account.ShouldSpill() {
			if err := j.spillHeld(); err != nil {
				return err
			}
		}
		if j.spilled == nil {
			return j.hold(b)
		}
		return j.divide(j.spilled, b, j.build.columns)
	})
	if j.isKept = j.isInvariant && err == nil && j.spilled == nil; j.isKept {
		j.kept = append(j.kept, j.release)
	}
	return err
}

func (j *hashJoin) divide(to *partitions, b *vector.Batch, columns int) error {
	j.hashes = vector.Hash(j.hashes, b.Columns[columns:], b.Rows)
	return to.add(j.frame, b.Columns, b.Rows, j.hashes)
}

func (j *hashJoin) spillHeld() error {
	h := j.held
	j.spilled = j.newPartitions(j.typesOf(j.build.output().columns), 0)
	keys := slices.Repeat([]int32{vector.Absent}, h.Len)
	for key, row := range h.first {
		for ; row != vector.Absent; row = h.next[row] {
			keys[row] = int32(key)
		}
	}
	b, rows := j.newBatch(j.build.output().columns), make([]int32, 0, vector.BatchRows)
	for start := 0; start < h.Len; start += len(rows) {
		for rows = rows[:0]; len(rows) < min(vector.BatchRows, h.Len-start); {
			rows = append(rows, int32(start+len(rows)))
		}
		b.Reset(0)
		for c, column := range b.Columns {
			if c < j.build.columns {
				column.Append(h.Columns[c], rows)
			} else {
				column.Append(h.keys.Columns[c-j.build.columns], keys[start:start+len(rows)])
			}
		}
		if err := j.divide(j.spilled, b.Fill(len(rows)), j.build.columns); err != nil {
			return err
		}
	}
	j.holdNothing()
	return nil
}

func (j *hashJoin) spillProbe() error {
	j.spilledProbe, j.partition, j.coming = j.newPartitions(j.typesOf(j.probe.output().columns), 0), -1, nil
	built, err := j.spilled.flush(j.frame)
	if err = cmp.Or(err, j.probe.open()); err == nil {
		err = gather(j.probe.operator, func(b *vector.Batch) error { return j.divide(j.spilledProbe, b, j.probe.columns) })
	}
	if j.probe.close(); err != nil {
		return err
	}
	probed, err := j.spilledProbe.flush(j.frame)
	j.diskBytes = built + probed
	return err
}

func (j *hashJoin) nextRound() (more bool, err error) {
	if j.spilled == nil {
		return false, nil
	}
	if j.holdNothing(); j.coming == nil {
		if j.partition >= 0 && j.partition < len(j.spilled.spools) {
			j.spilled.spools[j.partition].Close()
			j.spilledProbe.spools[j.partition].Close()
		}
		if j.partition++; j.partition >= len(j.spilled.spools) {
			return false, nil
		}
		j.building, j.flags = j.reading(j.spilled.spools[j.partition]), make([]bool, j.spilledProbe.spools[j.partition].Len)
		j.coming, err = j.building()
	}
	for err == nil && j.coming != nil && (j.held.Len == 0 || !j.held.account.ShouldSpill()) {
		if err = j.hold(j.coming); err == nil {
			j.coming, err = j.building()
		}
	}
	j.probing, j.isLast, j.earlier = j.reading(j.spilledProbe.spools[j.partition]), j.coming == nil, j.flags
	return err == nil, cmp.Or(err, j.held.account.Add(int64(len(j.flags))))
}

func (j *hashJoin) release() {
	if j.held != nil {
		j.held.account.Clear()
	}
	j.spilled.close()
	j.spilledProbe.close()
	j.rounds = rounds{isInvariant: j.isInvariant, diskBytes: j.diskBytes}
	j.matched = nil
}

func (j *hashJoin) usage() (memory, disk int64) {
	if j.held != nil {
		memory = j.held.account.Used()
	}
	return memory, j.diskBytes
}
