package txn

import (
	"bytes"
	"context"
	"slices"
	"sort"

	"github.com/cqsql/cqsql/internal/storage/spill"
)

const (
	leafSize = 512
	// sweepRatio is about how many keys a sweep visits in the time of one search.
	sweepRatio = 16
)

// buffer is a sorted map that remembers its past: an arena of every version
// written, and an index of each key's newest. The zero value is empty. Any
// number of goroutines may read it while none writes.
//
// The index is a B-tree of just two levels, which is enough for what is kept in memory. No leaf is empty.
type buffer struct {
	frozen frozen // the versions that are no longer in memory
	arena  arena
	leaves [][]ref
	hint   position // of the last write, since the next is likely just above it
	sought position // what prepare last found; only the writer reads it

	shifts      uint64 // counts the changes that make positions invalid
	truncations uint64 // counts those that make records invalid
}

// position is a slot of the index, or the place just past the end of a leaf.
type position struct{ leaf, slot int }

func (b *buffer) at(p position) ref { return b.leaves[p.leaf][p.slot] }

// find returns where key is, or where it would be inserted.
func (b *buffer) find(key []byte) (p position, found bool) { return b.findNear(b.hint, key) }

// findNear is find, in two comparisons if key is at the slot near or just above it.
func (b *buffer) findNear(near position, key []byte) (p position, found bool) {
	if len(b.leaves) == 0 {
		return position{}, false
	}
	compare := func(at ref, key []byte) int { return bytes.Compare(b.arena.key(at), key) }
	switch compare(b.at(near), key) {
	case 0:
		return near, true
	case -1:
		p = position{near.leaf, near.slot + 1}
		if next, ok := b.atOrAfter(p); !ok || compare(b.at(next), key) > 0 {
			return p, false
		}
	}
	p.leaf = sort.Search(len(b.leaves)-1, func(i int) bool { return compare(b.leaves[i+1][0], key) > 0 })
	p.slot, found = slices.BinarySearchFunc(b.leaves[p.leaf], key, compare)
	return p, found
}

func (b *buffer) atOrAfter(p position) (position, bool) {
	if p.leaf < len(b.leaves) && p.slot == len(b.leaves[p.leaf]) {
		p = position{p.leaf + 1, 0}
	}
	return p, p.leaf < len(b.leaves)
}

func (b *buffer) before(p position) (position, bool) {
	switch {
	case p.slot > 0:
		return position{p.leaf, p.slot - 1}, true
	case p.leaf > 0:
		return position{p.leaf - 1, len(b.leaves[p.leaf-1]) - 1}, true
	}
	return p, false
}

// get returns the newest version of key below limit.
func (b *buffer) get(key []byte, limit ref) (_ record, found bool, _ error) {
	if p, found := b.find(key); found {
		if at := b.arena.versionBelow(b.at(p), limit); at != noRef {
			return b.arena.record(at), true, nil
		}
	}
	return b.frozen.get(key, limit)
}

// prepare is get for the writer, which is likely to write key next: it spares
// add the same search.
func (b *buffer) prepare(key []byte) (_ record, found bool, _ error) {
	p, found := b.findNear(b.sought, key)
	if found {
		b.sought = p
		return b.arena.record(b.at(p)), true, nil
	}
	b.sought, _ = b.before(p)
	return b.frozen.prepare(key)
}

func (b *buffer) add(kind recordKind, key, value []byte) {
	r := record{kind: kind, previous: noRef, key: key, value: value}
	p, found := b.findNear(b.sought, key)
	if found {
		r.previous = b.at(p)
		b.leaves[p.leaf][p.slot] = b.arena.append(r)
	} else {
		p = b.makeRoom(p)
		b.leaves[p.leaf] = slices.Insert(b.leaves[p.leaf], p.slot, b.arena.append(r))
		b.shifts++
	}
	b.hint, b.sought = p, p
}

// makeRoom splits p's leaf if it is full, and returns where p is then.
func (b *buffer) makeRoom(p position) position {
	if len(b.leaves) == 0 {
		b.leaves = [][]ref{make([]ref, 0, 4)}
	}
	leaf := b.leaves[p.leaf]
	if len(leaf) < leafSize {
		return p
	}
	keep := leafSize / 2
	if p.leaf == len(b.leaves)-1 && p.slot == leafSize {
		keep = leafSize // ascending keys leave full leaves behind
	}
	b.leaves[p.leaf] = leaf[:keep]
	b.leaves = slices.Insert(b.leaves, p.leaf+1, append(make([]ref, 0, leafSize), leaf[keep:]...))
	if p.slot >= keep {
		return position{p.leaf + 1, p.slot - keep}
	}
	return p
}

// truncate forgets the versions from end on, of which there are about count.
func (b *buffer) truncate(end ref, count int64) {
	switch {
	case end >= b.arena.end():
		return
	case end <= b.arena.start():
		b.leaves = nil
		b.frozen.truncate(end)
	case count*sweepRatio > int64(len(b.leaves))*leafSize:
		b.revertAll(end)
	default:
		b.revertEach(end)
	}
	b.arena.truncate(end)
	b.invalidate()
}

func (b *buffer) invalidate() {
	b.hint, b.sought = position{}, position{}
	b.shifts++
	b.truncations++
}

// held returns the bytes of the versions in memory, with their index.
func (b *buffer) held() int64 { return b.arena.bytes + b.arena.bytes/8 }

// freeze moves all versions to files, or none.
func (b *buffer) freeze(ctx context.Context, files *spill.Scope) error {
	frozen, err := writeRun(ctx, files, b.arena.start(), b.arena.bytes, func(visit func(version) error) error {
		return b.eachVersion(func(v version) error {
			b.frozen.note(v.key)
			return visit(v)
		})
	})
	if err != nil {
		return err
	}
	if err := b.arena.store(ctx, files); err != nil {
		frozen.file.Close()
		return err
	}
	b.frozen.runs = append(b.frozen.runs, frozen)
	b.leaves = nil
	b.invalidate()
	return nil
}

// eachVersion visits those in memory, in the order of a run.
func (b *buffer) eachVersion(visit func(version) error) (err error) {
	for _, leaf := range b.leaves {
		for _, at := range leaf {
			for newer := noRef; at != noRef && err == nil; {
				r := b.arena.record(at)
				if r.kind != rowUpdateFrom || at+ref(r.size()) != newer { // no mark parts the halves of an update
					err = visit(version{r, at})
				}
				newer, at = at, r.previous
			}
		}
	}
	return err
}

// revertAll sweeps the whole index.
func (b *buffer) revertAll(end ref) {
	for i, leaf := range b.leaves {
		kept := leaf[:0]
		for _, at := range leaf {
			if at = b.arena.versionBelow(at, end); at != noRef {
				kept = append(kept, at)
			}
		}
		b.leaves[i] = kept
	}
	b.leaves = slices.DeleteFunc(b.leaves, func(leaf []ref) bool { return len(leaf) == 0 })
}

// revertEach searches for each key written from end on.
func (b *buffer) revertEach(end ref) {
	b.hint = position{}                                 // stays valid while there is a key
	_ = b.arena.each(end, noRef, func(r record) error { // what is in memory cannot fail
		if r.kind < plainPut || r.previous != noRef && r.previous >= end {
			return nil // the key's first version from end on has done it
		}
		switch p, _ := b.find(r.key); {
		case r.previous != noRef:
			b.leaves[p.leaf][p.slot] = r.previous
		case len(b.leaves[p.leaf]) > 1:
			b.leaves[p.leaf] = slices.Delete(b.leaves[p.leaf], p.slot, p.slot+1)
		default:
			b.leaves = slices.Delete(b.leaves, p.leaf, p.leaf+1)
		}
		return nil
	})
}
