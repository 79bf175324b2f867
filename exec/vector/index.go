package vector

import (
	"hash/maphash"
	"math/bits"
)

var seed = maphash.MakeSeed()

func mix(hash, value uint64) uint64 {
	high, low := bits.Mul64(hash^value^0x243f6a8885a308d3, 0x9e3779b97f4a7c15)
	return high ^ low
}

// Hash returns, in buffer, a number for each of some rows. Those that compare as equal have the same.
func Hash(buffer []uint64, columns []*Vector, rows []int32) []uint64 {
	hashes := resized(buffer, len(rows))
	clear(hashes)
	for _, v := range columns {
		v.hash(hashes, rows)
	}
	return hashes
}

func (v *Vector) hash(hashes []uint64, rows []int32) {
	const ofNull = 0x13198a2e03707344
	if v.IsPlain() && v.Kind != Float && !v.HasNull(rows) {
		for i, row := range rows {
			hashes[i] = mix(hashes[i], uint64(v.Ints[row]))
		}
		return
	}
	var room [64]byte
	for i, row := range rows {
		var value uint64
		switch {
		case v.Nulls[row]:
			value = ofNull
		case v.Kind == Text && v.Collator == nil:
			value = maphash.String(seed, v.Texts[row])
		case v.Kind == Text:
			value = v.Collator.Hash(v.Texts[row])
		case v.Kind == Boxed, v.Kind == Decimal && v.Ints[row] == tooWide:
			value = maphash.Bytes(seed, v.AppendKey(room[:0], int(row)))
		case v.Kind == Float && v.Float(int(row)) == 0: // of either sign
		default:
			value = uint64(v.Ints[row])
		}
		hashes[i] = mix(hashes[i], value)
	}
}

// Index numbers distinct rows in the order that it meets them. NULL equals itself.
// Once nothing more is added, any number of goroutines may look in it.
type Index struct {
	Table
	slots  []slot  // a power of two of them, at most half in use
	fresh  []int32 // the rows of the batch in hand that are to be added
	hashes []uint64
}

type slot struct {
	hash uint32
	row  int32 // one more than its number; 0 for none
}

// NewIndex returns an index of no rows.
func NewIndex(types []*Type) *Index {
	return &Index{Table: Table{Columns: NewEach(types)}, slots: make([]slot, 8)}
}

func (x *Index) matches(at int32, columns []*Vector, row int32) bool {
	held := x.Columns
	if int(at) >= x.Len {
		held, at = columns, x.fresh[int(at)-x.Len]
	}
	for c, own := range held {
		switch v := columns[c]; {
		case own.Nulls[at] || v.Nulls[row]:
			if own.Nulls[at] != v.Nulls[row] {
				return false
			}
		case own.Kind < Text && own.Ints[at] == v.Ints[row] && own.Ints[at] != tooWide:
		case own.Kind == Text && own.Texts[at] == v.Texts[row]:
		case own.Compare(int(at), v, int(row)) != 0:
			return false
		}
	}
	return true
}

// probe returns the slot that has a row, or is to have it.
func (x *Index) probe(hash uint32, columns []*Vector, row int32) *slot {
	mask := uint32(len(x.slots) - 1)
	for at := hash & mask; ; at = (at + 1) & mask {
		if s := &x.slots[at]; s.row == 0 || s.hash == hash && x.matches(s.row-1, columns, row) {
			return s
		}
	}
}

// Find returns, in buffer, the number of each of some rows with those hashes, or Absent.
func (x *Index) Find(buffer []int32, columns []*Vector, rows []int32, hashes []uint64) []int32 {
	found := resized(buffer, len(rows))
	for i, row := range rows {
		found[i] = x.probe(uint32(hashes[i]), columns, row).row - 1
	}
	return found
}

// Add is Find, but adds the rows that are absent. It also returns about how many bytes that has taken.
func (x *Index) Add(buffer []int32, columns []*Vector, rows []int32) (found []int32, size int64) {
	const perRow = 4 * 8 // slots just after they have doubled
	for 2*(x.Len+len(rows)) > len(x.slots) {
		x.grow()
	}
	found, x.hashes, x.fresh = resized(buffer, len(rows)), Hash(x.hashes, columns, rows), x.fresh[:0]
	for i, hash := range x.hashes { // so that the processor waits for all the slots at once
		found[i] = x.slots[uint32(hash)&uint32(len(x.slots)-1)].row
	}
	for i, row := range rows {
		s := x.probe(uint32(x.hashes[i]), columns, row)
		if s.row == 0 {
			x.fresh = append(x.fresh, row)
			*s = slot{uint32(x.hashes[i]), int32(x.Len + len(x.fresh))}
		}
		found[i] = s.row - 1
	}
	if len(x.fresh) > 0 {
		size = x.Append(columns, x.fresh) + perRow*int64(len(x.fresh))
	}
	return found, size
}

func (x *Index) grow() {
	old := x.slots
	x.slots = make([]slot, 2*len(old))
	mask := uint32(len(x.slots) - 1)
	for _, s := range old {
		at := s.hash & mask
		for s.row != 0 && x.slots[at].row != 0 {
			at = (at + 1) & mask
		}
		if s.row != 0 {
			x.slots[at] = s
		}
	}
}
