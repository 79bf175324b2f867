package plan

import (
	"math/bits"
	"slices"
)

// ColumnSet is some ids. Add and UnionWith change what a copy shares.
type ColumnSet struct {
	first uint64
	rest  []uint64
}

func (s ColumnSet) word(i int) uint64 {
	if i < len(s.rest) {
		return s.rest[i]
	}
	return 0
}

// Add puts in an id.
func (s *ColumnSet) Add(id int) {
	if id < 64 {
		s.first |= 1 << id
		return
	}
	s.rest = append(s.rest, make([]uint64, max(id/64-len(s.rest), 0))...)
	s.rest[id/64-1] |= 1 << (id % 64)
}

// UnionWith puts in those of another set.
func (s *ColumnSet) UnionWith(other ColumnSet) {
	s.first |= other.first
	s.rest = append(s.rest, make([]uint64, max(len(other.rest)-len(s.rest), 0))...)
	for i, word := range other.rest {
		s.rest[i] |= word
	}
}

// Contains reports whether the set has an id.
func (s ColumnSet) Contains(id int) bool {
	if id < 64 {
		return s.first&(1<<id) != 0
	}
	return s.word(id/64-1)&(1<<(id%64)) != 0
}

// Empty reports whether it has none.
func (s ColumnSet) Empty() bool { return s.SubsetOf(ColumnSet{}) }

// Union returns the ids in either set.
func (s ColumnSet) Union(other ColumnSet) ColumnSet {
	s.rest = slices.Clone(s.rest)
	s.UnionWith(other)
	return s
}

// Difference returns the ids that the other set lacks.
func (s ColumnSet) Difference(other ColumnSet) ColumnSet {
	s.first, s.rest = s.first&^other.first, slices.Clone(s.rest)
	for i := range s.rest {
		s.rest[i] &^= other.word(i)
	}
	return s
}

// Intersects reports whether some id is in both.
func (s ColumnSet) Intersects(other ColumnSet) bool {
	common := s.first & other.first
	for i := range min(len(s.rest), len(other.rest)) {
		common |= s.rest[i] & other.rest[i]
	}
	return common != 0
}

// SubsetOf reports whether the other set has all its ids.
func (s ColumnSet) SubsetOf(other ColumnSet) bool {
	lacking := s.first &^ other.first
	for i, word := range s.rest {
		lacking |= word &^ other.word(i)
	}
	return lacking == 0
}

// IDs returns all, in order.
func (s ColumnSet) IDs() (ids []int) {
	for i, word := range append([]uint64{s.first}, s.rest...) {
		for ; word != 0; word &= word - 1 {
			ids = append(ids, 64*i+bits.TrailingZeros64(word))
		}
	}
	return ids
}
