package run

import (
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
)

const (
	partitionBits = 5
	// deepestLevel leaves the bits of a hash by which an index finds its rows.
	deepestLevel = 32/partitionBits - 1
)

// partitions divides rows among files by their hashes, so that equal keys are together and each file can be dealt with in memory.
type partitions struct {
	level  int // which bits decide
	spools [1 << partitionBits]*vector.Spool
	rows   [1 << partitionBits][]int32
}

func (f *frame) newPartitions(types []*vector.Type, level int) *partitions {
	p := &partitions{level: level}
	for i := range p.spools {
		p.spools[i] = vector.NewSpool(f.ctx, types)
		p.spools[i].OnDisk = true
	}
	return p
}

func (p *partitions) add(f *frame, columns []*vector.Vector, rows []int32, hashes []uint64) error {
	for i, row := range rows {
		to := hashes[i] << (partitionBits * p.level) >> (64 - partitionBits)
		p.rows[to] = append(p.rows[to], row)
	}
	for to, own := range p.rows {
		if err := p.spools[to].Add(f.ctx, columns, own); err != nil {
			return err
		}
		p.rows[to] = own[:0]
	}
	return nil
}

// flush also returns the bytes that they take.
func (p *partitions) flush(f *frame) (size int64, _ error) {
	for _, spool := range p.spools {
		if err := spool.Flush(f.ctx); err != nil {
			return 0, err
		}
		_, disk := spool.Usage()
		size += disk
	}
	return size, nil
}

// close does nothing to nil.
func (p *partitions) close() {
	for i := 0; p != nil && i < len(p.spools); i++ {
		p.spools[i].Close()
	}
}

// keyed numbers the keys of rows for as long as they fit in memory. It then sets aside the rows with other keys, for later rounds.
type keyed struct {
	*frame
	types    []*vector.Type // of the rows, whose keys come first
	keys     int
	index    *vector.Index
	account  budget.Account
	maySpill bool
	level    int
	aside    *partitions
	waiting  []waiting
	reading  *vector.Spool
	spilled  int64

	memo                      vector.Memo
	found, rows, others, each []int32
	hashes                    []uint64
}

type waiting struct {
	rows  *vector.Spool
	level int
}

func (f *frame) newKeyed(types []*vector.Type, keys int) keyed {
	return keyed{frame: f, types: types, keys: keys, index: vector.NewIndex(types[:keys]), account: budget.Open(f.ctx), maySpill: true}
}

// assign returns those of some rows that are of this round, and the number of each one's key.
func (k *keyed) assign(columns []*vector.Vector, rows []int32) (kept []int32, _ vector.Numbered, err error) {
	if k.aside == nil && k.maySpill && k.level <= deepestLevel && k.account.ShouldSpill() {
		k.aside = k.newPartitions(k.types, k.level)
	}
	if k.aside == nil {
		numbered, err := k.memo.Number(columns[:k.keys], rows, func(rows []int32) ([]int32, error) {
			var size int64
			k.found, size = k.index.Add(k.found, columns[:k.keys], rows)
			return k.found, k.account.Add(size)
		})
		return rows, numbered, err
	}
	k.hashes = vector.Hash(k.hashes, columns[:k.keys], rows)
	k.found = k.index.Find(k.found, columns[:k.keys], rows, k.hashes)
	numbers := k.found[:0]
	k.rows, k.others = k.rows[:0], k.others[:0]
	for i, number := range k.found {
		if number == vector.Absent {
			k.hashes[len(k.others)], k.others = k.hashes[i], append(k.others, rows[i])
		} else {
			k.rows, numbers = append(k.rows, rows[i]), append(numbers, number)
		}
	}
	return k.rows, vector.Numbered{Numbers: numbers}, k.aside.add(k.frame, columns, k.others, k.hashes)
}

// fresh returns those of some rows whose keys it meets for the first time, in this round.
func (k *keyed) fresh(columns []*vector.Vector, rows []int32) ([]int32, error) {
	had := k.index.Len
	rows, numbered, err := k.assign(columns, rows)
	if err != nil || k.index.Len == had {
		return nil, err
	}
	return firsts(rows, numbered.Each(&k.each), had), nil
}

// nextRound forgets the keys, and returns some rows that were set aside, or nil if there are none.
func (k *keyed) nextRound() (source, error) {
	if k.aside != nil {
		size, err := k.aside.flush(k.frame)
		if k.spilled += size; err != nil {
			return nil, err
		}
		for _, rows := range k.aside.spools {
			k.waiting = append(k.waiting, waiting{rows, k.level + 1})
		}
	}
	k.reading.Close()
	k.account.Clear()
	k.memo.Reset()
	last := len(k.waiting) - 1
	if k.aside, k.index = nil, nil; last < 0 {
		return nil, nil
	}
	k.index, k.reading, k.level, k.waiting = vector.NewIndex(k.types[:k.keys]), k.waiting[last].rows, k.waiting[last].level, k.waiting[:last]
	return k.frame.reading(k.reading), nil
}

func (k *keyed) close() {
	k.aside.close()
	k.reading.Close()
	for _, w := range k.waiting {
		w.rows.Close()
	}
	k.account.Clear()
	k.index, k.aside, k.waiting, k.reading, k.memo = nil, nil, nil, nil, vector.Memo{}
}
