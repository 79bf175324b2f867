package sketch

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/DataDog/sketches-go/ddsketch/mapping"
	"github.com/DataDog/sketches-go/ddsketch/store"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// bins leaves room below 1% for rounding. What it maps to reaches disk.
var bins, _ = mapping.NewLogarithmicMapping(0.009) // which is a valid accuracy

// Quantiles is a DDSketch, with the exact least and greatest of its values.
type Quantiles struct {
	sketch          *ddsketch.DDSketch
	count           float64
	least, greatest float64
}

// NewQuantiles returns one of no values.
func NewQuantiles() *Quantiles {
	return &Quantiles{sketch: ddsketch.NewDDSketchFromStoreProvider(bins, store.DefaultProvider), least: math.Inf(1), greatest: math.Inf(-1)}
}

// Add takes in a finite number.
func (q *Quantiles) Add(x float64) {
	limit := bins.MaxIndexableValue()
	_ = q.sketch.Add(max(min(x, limit), -limit)) // it refuses only what is beyond those
	q.count, q.least, q.greatest = q.count+1, min(q.least, x), max(q.greatest, x)
}

func (q *Quantiles) merge(other Sketch) bool {
	same, ok := other.(*Quantiles)
	if ok {
		_ = q.sketch.MergeWith(same.sketch) // they have one mapping
		q.count, q.least, q.greatest = q.count+same.count, min(q.least, same.least), max(q.greatest, same.greatest)
	}
	return ok
}

// Percentile takes a p from 0 to 1. There must be a value.
func (q *Quantiles) Percentile(p float64) float64 {
	return Interpolate(p, q.count, func(rank float64) (low, high float64) { return q.ranked(rank), q.ranked(rank + 1) })
}

func (q *Quantiles) ranked(rank float64) (x float64) {
	negatives, zeros := q.sketch.GetNegativeValueStore().TotalCount(), q.sketch.GetZeroCount()
	switch {
	case rank == 0:
		return q.least
	case rank >= q.count-1:
		return q.greatest
	case rank < negatives:
		x = -bins.Value(q.sketch.GetNegativeValueStore().KeyAtRank(negatives - 1 - rank))
	case rank >= negatives+zeros:
		x = bins.Value(q.sketch.GetPositiveValueStore().KeyAtRank(rank - negatives - zeros))
	}
	return max(min(x, q.greatest), q.least)
}

// Size implements Sketch.
func (q *Quantiles) Size() int64 {
	const empty, mostUsually = 500, 2000 // bins
	return empty + 8*int64(min(q.count, mostUsually))
}

func (q *Quantiles) sides() [2]store.Store {
	return [2]store.Store{q.sketch.GetNegativeValueStore(), q.sketch.GetPositiveValueStore()}
}

// Append implements Sketch. The library's own encoding depends on the order of the values, and its decoder allocates whatever it is told to.
func (q *Quantiles) Append(to []byte) []byte {
	content := binary.AppendUvarint(nil, uint64(q.sketch.GetZeroCount()))
	for _, end := range []float64{q.least, q.greatest} {
		content = binary.AppendUvarint(content, math.Float64bits(end))
	}
	for _, side := range q.sides() {
		counts, last := map[int]float64{}, 0
		side.ForEach(func(bin int, count float64) (stop bool) {
			counts[bin] += count
			return false
		})
		content = binary.AppendUvarint(content, uint64(len(counts)))
		for _, bin := range slices.Sorted(maps.Keys(counts)) {
			content, last = binary.AppendUvarint(binary.AppendVarint(content, int64(bin-last)), uint64(counts[bin])), bin
		}
	}
	return seal(to, quantilesKind, content)
}

func parseQuantiles(content []byte) (Sketch, bool) {
	q, in := NewQuantiles(), codec.NewDecoder(content)
	_ = q.sketch.AddWithCount(0, float64(in.Uvarint())) // no count is negative
	q.least, q.greatest = math.Float64frombits(in.Uvarint()), math.Float64frombits(in.Uvarint())
	lowest, highest := int64(bins.Index(bins.MinIndexableValue())), int64(bins.Index(bins.MaxIndexableValue()))
	for _, side := range q.sides() {
		var bin int64
		for range in.Count(len(content)) {
			if bin += in.Varint(); bin < lowest || bin > highest {
				return nil, false
			}
			side.AddWithCount(int(bin), float64(in.Uvarint()))
		}
	}
	q.count = q.sketch.GetCount()
	return q, in.Finish("a sketch") == nil && q.count > 0 && q.least <= q.greatest && !math.IsInf(q.least, 0) && !math.IsInf(q.greatest, 0)
}
