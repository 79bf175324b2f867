package column

import (
	"encoding/binary"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// dictionary is stored as the number of its values, those in order, and each row's place among them.
type dictionary struct {
	values []int64
	places sequence
}

// dictionaryOf returns nil unless the values are few, and far apart.
func dictionaryOf(s scaled, period int) []byte {
	const slotBits, odd = 12, 0x9e3779b97f4a7c15
	var slots [1 << slotBits]struct {
		value int64
		place int32 // from 1
	}
	var distinct []int64
	most, places := int(min(uint64(len(s.of)/4), s.highest/2, 1<<slotBits/4)), make([]int64, len(s.of))
	for i, value := range s.of {
		at := uint64(value) * odd >> (64 - slotBits)
		for slots[at].place != 0 && slots[at].value != value {
			at = (at + 1) % uint64(len(slots))
		}
		if slots[at].place == 0 {
			if distinct = append(distinct, s.least+value*s.unit); len(distinct) > most {
				return nil
			}
			slots[at].value, slots[at].place = value, int32(len(distinct))
		}
		places[i] = int64(slots[at].place - 1)
	}
	sorted := slices.Sorted(slices.Values(distinct))
	for i, value := range distinct {
		rank, _ := slices.BinarySearch(sorted, value)
		distinct[i] = int64(rank)
	}
	for i, place := range places {
		places[i] = distinct[place]
	}
	return appendSequence(appendSequence(binary.AppendUvarint([]byte{dictionaryTag}, uint64(len(sorted))), sorted, plain, 0), places, thorough, period)
}

func parseDictionary(in *codec.Decoder, rows, depth int) sequence {
	values := parseAll(in, in.Count(rows), depth+1)
	return &dictionary{values, parsePlaces(in, rows, depth+1, len(values))}
}

func (s *dictionary) size() int        { return 8*len(s.values) + s.places.size() }
func (s *dictionary) at(row int) int64 { return s.values[s.places.at(row)] }

func (s *dictionary) read(into []int64, from int) {
	s.places.read(into, from)
	values := s.values
	for i, place := range into {
		into[i] = values[place]
	}
}
