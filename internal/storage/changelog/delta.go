package changelog

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
)

// Memory counts what a Delta holds, and may refuse more.
type Memory interface{ Add(bytes int64) error }

// Delta works out the net change of each key in a window. It is shown the
// window twice: each entry to Survey, and then each again to Net. That way a key
// which changes once, as most do, costs four bytes of hash and holds no row.
type Delta struct {
	generation func(row []byte) (uint32, error)
	memory     Memory
	seed       maphash.Seed
	seen       map[uint32]struct{}
	repeated   map[string]*netChange // the keys whose hash was seen before
	key        []byte
}

type netChange struct {
	last   place // where the key last changes
	begun  bool
	before []byte
}

type place struct{ tso, seq uint64 }

// NewDelta returns an empty Delta. Keys are comparable only between rows of one generation.
func NewDelta(generation func(row []byte) (uint32, error), memory Memory) *Delta {
	return &Delta{generation: generation, memory: memory, seed: maphash.MakeSeed(), seen: map[uint32]struct{}{}, repeated: map[string]*netChange{}}
}

// eachKey calls visit, with d.key set, for what an entry does to each key that it touches.
func (d *Delta) eachKey(e Entry, visit func(Change) error) error {
	if e.NewKey != nil {
		if err := d.eachKey(Entry{Change: Change{Key: e.Key, Before: e.Before}}, visit); err != nil {
			return err
		}
		e.Change = Change{Key: e.NewKey, After: e.After}
	}
	row := e.After
	if row == nil {
		row = e.Before
	}
	if row == nil {
		return nil
	}
	generation, err := d.generation(row)
	if err != nil {
		return err
	}
	d.key = append(binary.AppendUvarint(d.key[:0], uint64(generation)), e.Key...)
	return visit(e.Change)
}

// Survey notes which keys an entry touches.
func (d *Delta) Survey(e Entry) error {
	const perHash, perKey = 16, 112 // with what the maps waste
	return d.eachKey(e, func(Change) error {
		hash, here := uint32(maphash.Bytes(d.seed, d.key)), place{uint64(e.TSO), e.Seq}
		if _, seen := d.seen[hash]; !seen {
			d.seen[hash] = struct{}{}
			return d.memory.Add(perHash)
		}
		if net := d.repeated[string(d.key)]; net != nil {
			net.last = here
			return nil
		}
		d.repeated[string(d.key)] = &netChange{last: here}
		return d.memory.Add(perKey + int64(len(d.key)))
	})
}

// Net calls emit with the net change of each key that changes last in e. Its images may be equal.
func (d *Delta) Net(e Entry, emit func(Change) error) error {
	d.seen = nil
	return d.eachKey(e, func(c Change) error {
		net := d.repeated[string(d.key)]
		if net == nil {
			return emit(c)
		}
		if !net.begun {
			net.begun, net.before = true, bytes.Clone(c.Before)
			if err := d.memory.Add(int64(len(c.Before))); err != nil {
				return err
			}
		}
		if net.last != (place{uint64(e.TSO), e.Seq}) {
			return nil
		}
		delete(d.repeated, string(d.key))
		if c.Before = net.before; c.Before == nil && c.After == nil {
			return nil
		}
		return emit(c)
	})
}
