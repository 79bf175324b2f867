package run

import (
	"slices"

	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
)

// alone says which rows of one side a join gives without a partner's columns.
type alone uint8

const (
	never alone = iota
	ifMatched
	ifUnmatched
)

func (a alone) gives(matched bool) bool { return a != never && matched == (a == ifMatched) }

// side is one input of a hash join. Its batches have some columns, and then its keys.
type side struct {
	operator
	columns int
	alone   alone
}

// hashJoin holds the rows of one side, and goes through those of the other.
type hashJoin struct {
	layout
	node         *plan.Join
	build, probe side
	givesPairs   bool
	residual     test
	batch        vector.Batch
	pace         pace
	rounds

	from                     vector.Batch // the probing rows that are left
	keys                     []int32      // the number of each one's key
	partner                  int32        // the next of the first, or notBegun
	matched                  []bool       // by their places
	probes, builds           []int32      // the pairs of a batch
	real, given, found, each []int32
	memo                     vector.Memo // of the keys of those that are held
	memoOf                   *hashed
	inPlace                  vector.Batch
	hashes                   []uint64
	isProbing                bool
	nextUnconsidered         int // of the held rows, once the probing is over
}

const notBegun = -2

func (f *frame) newHashJoin(n *plan.Join) operator {
	wanted := n.Needed.Union(plan.Reads(n.On...))
	leftColumns, rightColumns := needed(n.Left, wanted), needed(n.Right, wanted)
	left := side{operator: f.exactly(n.Left, leftColumns, n.LeftKeys...), columns: len(leftColumns)}
	right := side{operator: f.exactly(n.Right, rightColumns, n.RightKeys...), columns: len(rightColumns)}
	switch n.Kind {
	case plan.Left, plan.Anti:
		left.alone = ifUnmatched
	case plan.Full:
		left.alone, right.alone = ifUnmatched, ifUnmatched
	case plan.Semi:
		left.alone = ifMatched
	}
	if n.BuildsLeft {
		return f.joining(n, left, right)
	}
	j := f.joining(n, right, left)
	j.isInvariant = plan.Outer(n.Right).Empty() && !plan.IsVolatileStep(n.Right) && right.alone == never
	return j
}

func (f *frame) joining(n *plan.Join, build, probe side) *hashJoin {
	columns := slices.Concat(probe.output().columns[:probe.columns], build.output().columns[:build.columns])
	j := &hashJoin{layout: layout{frame: f, columns: columns}, node: n, build: build, probe: probe, batch: f.newBatch(columns), pace: f.paceOf(&n.Step)}
	j.givesPairs, j.residual = n.Kind != plan.Semi && n.Kind != plan.Anti, j.testOfAll(n.On)
	return j
}

func (j *hashJoin) open() error {
	j.from.Rows, j.isProbing, j.nextUnconsidered, j.partner = nil, true, 0, notBegun
	j.pace.reset()
	if err := j.begin(); err != nil || j.held.Len == 0 && j.probe.alone != ifUnmatched && j.spilled == nil {
		j.isProbing = false
		return err
	}
	if j.spilled != nil {
		j.isProbing = false
		return j.spillProbe()
	}
	j.probing, j.isLast = j.probe.next, true
	return j.probe.open()
}

func (j *hashJoin) close() {
	j.probe.close()
	if !j.isKept {
		j.memo, j.memoOf = vector.Memo{}, nil
		j.release()
	}
}

func (j *hashJoin) split(parts int) ([]operator, error) {
	if j.spilled != nil || j.build.alone != never || !j.isProbing {
		return nil, nil
	}
	return splitWith(j.probe.operator, parts, j.node.On, func(part operator) operator {
		own := part.output().joining(j.node, j.build, side{part, j.probe.columns, j.probe.alone})
		own.held, own.probing, own.isLast, own.isProbing, own.partner = j.held, part.next, true, true, notBegun
		return own
	})
}

func (j *hashJoin) next() (*vector.Batch, error) {
	for {
		if err := j.alive(); err != nil {
			return nil, err
		}
		var err error
		switch {
		case len(j.from.Rows) > 0:
			j.pair(j.pace.next())
			err = j.decide()
		case j.isProbing && j.looksUp():
			if b, err := j.lookUp(); b != nil || err != nil {
				return b, err
			}
			j.batch.Rows = nil
		case j.isProbing:
			err = j.fetch()
			j.batch.Rows = nil
		case j.build.alone != never && j.nextUnconsidered < j.held.Len:
			j.giveHeld()
		default:
			if j.isProbing, err = j.nextRound(); !j.isProbing {
				return nil, err
			}
			j.nextUnconsidered, j.batch.Rows = 0, nil
		}
		if err != nil {
			return nil, err
		}
		if len(j.batch.Rows) > 0 {
			return &j.batch, nil
		}
	}
}

func (j *hashJoin) fetch() error {
	b, err := j.probing()
	if j.isProbing = b != nil; b == nil {
		return err
	}
	if j.from, j.keys = *b, j.findKeys(b).Each(&j.each); j.earlier != nil {
		j.matched, j.earlier = j.earlier[:b.Len], j.earlier[b.Len:]
	} else if j.probe.alone != never {
		j.matched = append(j.matched[:0], make([]bool, b.Len)...)
	}
	return nil
}

// findKeys returns the number of each probing row's key among those that are held.
func (j *hashJoin) findKeys(b *vector.Batch) vector.Numbered {
	if j.memoOf != j.held {
		j.memo, j.memoOf = vector.Memo{}, j.held
	}
	keys := b.Columns[j.probe.columns:]
	found, _ := j.memo.Number(keys, b.Rows, func(rows []int32) ([]int32, error) {
		j.hashes = vector.Hash(j.hashes, keys, rows)
		j.found = j.held.keys.Find(j.found, keys, rows, j.hashes)
		return j.found, nil
	})
	return found
}

// looksUp reports whether each held row has a key of its own, and so that one's number, and is only there to be added to probing rows.
func (j *hashJoin) looksUp() bool {
	return len(j.held.first) == j.held.Len && j.givesPairs && j.build.alone == never && j.spilled == nil && (j.probe.alone == never || len(j.node.On) == 0) && !j.node.Lazy
}

// lookUp gives the next probing rows where they are, with their partners' columns beside them. It returns nil if none is left of those.
func (j *hashJoin) lookUp() (_ *vector.Batch, err error) {
	b, err := j.probing()
	if j.isProbing = b != nil; b == nil {
		return nil, err
	}
	rows, partners, own := b.Rows, j.findKeys(b), j.batch.Columns[j.probe.columns:]
	for c, column := range own {
		column.Reset(b.Len)
		column.Place(rows, j.held.Columns[c], partners)
	}
	if j.probe.alone == never && slices.Contains(partners.Numbers, vector.Absent) {
		j.real = j.real[:0]
		for i, partner := range partners.Each(&j.each) {
			if partner != vector.Absent {
				j.real = append(j.real, rows[i])
			}
		}
		rows = j.real
	}
	j.inPlace = vector.Batch{Columns: append(append(j.inPlace.Columns[:0], b.Columns[:j.probe.columns]...), own...), Len: b.Len}
	if j.inPlace.Rows, err = j.residual(&j.inPlace, rows); len(j.inPlace.Rows) == 0 || err != nil {
		return nil, err
	}
	return &j.inPlace, nil
}

// pair lists candidates. If a probing row may be given alone, a pair without a partner follows all its others.
func (j *hashJoin) pair(most int) {
	rows, keys, held, partner := j.from.Rows, j.keys, j.held, j.partner
	probes, builds := j.probes[:0], j.builds[:0]
	needsOne := !j.givesPairs && j.probe.alone != never
	for len(rows) > 0 && len(probes) < most {
		if partner == notBegun {
			if partner = vector.Absent; keys[0] != vector.Absent {
				partner = held.first[keys[0]]
			}
		}
		if needsOne && partner != vector.Absent && (len(j.node.On) == 0 || j.matched[rows[0]]) {
			j.matched[rows[0]], partner = true, vector.Absent
		}
		if partner != vector.Absent {
			probes, builds, partner = append(probes, rows[0]), append(builds, partner), held.next[partner]
			continue
		}
		if j.probe.alone != never && j.isLast {
			probes, builds = append(probes, rows[0]), append(builds, vector.Absent)
		}
		rows, keys, partner = rows[1:], keys[1:], notBegun
	}
	j.from.Rows, j.keys, j.partner, j.probes, j.builds = rows, keys, partner, probes, builds
}

func (j *hashJoin) gatherPairs() {
	j.batch.Reset(0)
	for c, column := range j.batch.Columns[:j.probe.columns] {
		if j.from.Columns == nil {
			column.Append(column, j.probes)
		} else {
			column.Append(j.from.Columns[c], j.probes)
		}
	}
	for c, column := range j.batch.Columns[j.probe.columns:] {
		column.Append(j.held.Columns[c], j.builds)
	}
	j.batch.Fill(len(j.probes))
}

// decide leaves in the batch those of the pairs that are to be given.
func (j *hashJoin) decide() (err error) {
	if j.gatherPairs(); j.probe.alone == never && j.build.alone == never {
		j.batch.Rows, err = j.residual(&j.batch, j.batch.Rows)
		return err
	}
	j.real = j.real[:0]
	for i, partner := range j.builds {
		if partner != vector.Absent {
			j.real = append(j.real, int32(i))
		}
	}
	passed, err := j.residual(&j.batch, j.real)
	given := j.given[:0]
	for i, partner := range j.builds {
		switch {
		case len(passed) > 0 && int(passed[0]) == i:
			if passed = passed[1:]; j.probe.alone != never {
				j.matched[j.probes[i]] = true
			}
			if j.build.alone != never {
				j.held.matched[partner] = true
			}
			if j.givesPairs {
				given = append(given, int32(i))
			}
		case partner == vector.Absent && j.probe.alone.gives(j.matched[j.probes[i]]):
			given = append(given, int32(i))
		}
	}
	j.batch.Rows, j.given = given, given
	return err
}

// giveHeld gives the next of the held rows that are given alone.
func (j *hashJoin) giveHeld() {
	j.probes, j.builds = j.probes[:0], j.builds[:0]
	for ; j.nextUnconsidered < j.held.Len && len(j.builds) < vector.BatchRows; j.nextUnconsidered++ {
		if j.build.alone.gives(j.held.matched[j.nextUnconsidered]) {
			j.probes, j.builds = append(j.probes, vector.Absent), append(j.builds, int32(j.nextUnconsidered))
		}
	}
	j.from.Columns = nil
	j.gatherPairs()
}
