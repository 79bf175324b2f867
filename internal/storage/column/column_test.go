package column

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// patterns make the value of a row from the one before. Between them they call for every encoding.
var patterns = map[string]func(random *rand.Rand, row int, last int64) int64{
	"constant": func(*rand.Rand, int, int64) int64 { return -7 },
	"times":    func(r *rand.Rand, _ int, last int64) int64 { return last + 60e6*(1+int64(r.IntN(300)/299)) },
	"runs":     func(r *rand.Rand, _ int, last int64) int64 { return last + int64(r.IntN(10)/9*r.IntN(1000)) },
	"register": func(r *rand.Rand, _ int, last int64) int64 { return last + r.Int64N(256) },
	"noise":    func(r *rand.Rand, _ int, _ int64) int64 { return r.Int64N(1024) },
	"any":      func(r *rand.Rand, _ int, _ int64) int64 { return int64(r.Uint64()) >> r.IntN(2) },
	"wide":     func(r *rand.Rand, _ int, _ int64) int64 { return r.Int64N(1 << 56) },
	"few": func(r *rand.Rand, _ int, _ int64) int64 {
		return []int64{math.MinInt64, -1, 0, 1e9 + 7, math.MaxInt64}[r.IntN(5)]
	},
	"skewed": func(r *rand.Rand, _ int, _ int64) int64 { return int64(r.IntN(50) / 49 * r.IntN(60000)) },
	"cycle":  func(_ *rand.Rand, row int, _ int64) int64 { return int64(row % 37 * (row % 37) % 11) },
}

var doubles = []func(int64) float64{
	func(n int64) float64 { return float64(n) / 1000 },
	func(n int64) float64 { return float64(float32(float64(n) / 10)) },
	func(n int64) float64 { return float64(n) * 1.15078 },
	func(n int64) float64 { return math.Float64frombits(uint64(n)) },
	func(n int64) float64 {
		return []float64{math.Copysign(0, -1), float64(n) / 100, float64(n) / 100, math.Pi, 1e300}[uint64(n)%5]
	},
}

func numbers(pattern string, seed uint64, rows int) []int64 {
	random, values := rand.New(rand.NewPCG(seed, 0)), make([]int64, rows)
	for row := range values {
		values[row] = patterns[pattern](random, row, values[max(row-1, 0)])
	}
	return values
}

// encodeCells gives the cells keys that count up.
func encodeCells(t require.TestingT, form codec.Form, cells []codec.Cell) ([]byte, Summary) {
	b := NewBuilder((&Shape{Forms: []codec.Form{form, codec.Uint32}, Key: []Part{{Column: 1}}, Fields: 1, Layout: 1}).Compile())
	for row := range cells {
		require.True(t, b.Add(binary.BigEndian.AppendUint32(nil, uint32(row)), b.layout.Encode(nil, cells[row:row+1])))
	}
	columns, summaries := b.Encode()
	return columns[0], summaries[0]
}

func drawCells(t *rapid.T) (codec.Form, []codec.Cell) {
	form := rapid.SampledFrom([]codec.Form{codec.Int64, codec.Uint64, codec.Float, codec.Bytes}).Draw(t, "form")
	pattern, rows := rapid.SampledFrom(slices.Sorted(maps.Keys(patterns))).Draw(t, "pattern"), rapid.SampledFrom([]int{1, 2, 127, 128, 129, 700, 3000}).Draw(t, "rows")
	seed, nulls, double := rapid.Uint64().Draw(t, "seed"), rapid.SampledFrom([]int{0, 1, 50, 100}).Draw(t, "nulls"), rapid.SampledFrom(doubles).Draw(t, "double")
	random, cells := rand.New(rand.NewPCG(seed, 1)), make([]codec.Cell, rows)
	for row, n := range numbers(pattern, seed, rows) {
		switch {
		case random.IntN(100) < nulls:
			cells[row].Null = true
		case form == codec.Bytes:
			cells[row] = codec.BytesCell(bytes.Repeat(strconv.AppendInt([]byte{0}, n, 7), int(uint64(n)%3)))
		case form == codec.Float:
			cells[row].Bits = math.Float64bits(double(n))
		default:
			cells[row].Bits = uint64(n)
		}
	}
	return form, cells
}

func isSame(a, b codec.Cell) bool {
	return a.Null == b.Null && (a.Null || a.Bits == b.Bits && bytes.Equal(a.Bytes(), b.Bytes()))
}

// readAll takes the ways in which scans read a column.
func readAll(c *Column, from, to int) []codec.Cell {
	nulls, room, texts, cells := make([]bool, to-from), make([]int64, to-from), make([]string, to-from), make([]codec.Cell, to-from)
	if c.Nulls(nulls, from, room); c.form == codec.Bytes {
		c.Texts(texts, from, room)
		clear(room)
	} else {
		c.Numbers(room, from)
	}
	for i := range cells {
		cells[i] = codec.BytesCell([]byte(texts[i]))
		cells[i].Null, cells[i].Bits = nulls[i], uint64(room[i])
	}
	return cells
}

func TestCellsComeBackBitForBit(t *testing.T) {
	for range 10 {
		rapid.Check(t, func(t *rapid.T) {
			form, cells := drawCells(t)
			encoded, summary := encodeCells(t, form, cells)
			c, err := Parse(encoded, form, len(cells))
			require.NoError(t, err)
			require.Equal(t, summary, c.Summary())
			for row, cell := range cells {
				if !isSame(cell, c.Cell(row)) {
					t.Fatalf("row %d is %v, not %v", row, c.Cell(row), cell)
				}
			}
			from := rapid.IntRange(0, len(cells)-1).Draw(t, "from")
			to := rapid.IntRange(from, len(cells)).Draw(t, "to")
			require.True(t, slices.EqualFunc(cells[from:to], readAll(c, from, to), isSame))
		})
	}
}

func TestASieveKeepsEveryRowThatIsWanted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		form, cells := drawCells(t)
		encoded, summary := encodeCells(t, form, cells)
		c, err := Parse(encoded, form, len(cells))
		require.NoError(t, err)
		wanted := cells[rapid.IntRange(0, len(cells)-1).Draw(t, "row")]
		s := Sieve{Null: wanted.Null, Order: form.Order(), Ranks: []Bounds{{form.Order().Rank(wanted.Bits), form.Order().Rank(wanted.Bits)}}}
		if form == codec.Bytes {
			s.Text = func(text []byte) bool { return bytes.Equal(text, wanted.Bytes()) }
		}
		mayHave, mayNarrow := s.Judge(summary, len(cells))
		require.True(t, mayHave)
		left := []Rows{{0, len(cells)}}
		if mayNarrow {
			left = s.Narrow(nil, left, c)
		}
		for row, cell := range cells {
			require.True(t, !isSame(cell, wanted) || slices.ContainsFunc(left, func(r Rows) bool { return r.From <= row && row < r.To }))
		}
	})
}

func TestEachPatternTakesAboutWhatItHolds(t *testing.T) {
	const rows = 8192
	for pattern, bitsEach := range map[string]float64{"constant": 0.01, "times": 0.1, "runs": 2, "register": 8.4, "noise": 10.2, "few": 3.2, "skewed": 1.4, "cycle": 0.15} {
		cells, tenths := make([]codec.Cell, rows), make([]codec.Cell, rows)
		for row, n := range numbers(pattern, 1, rows) {
			cells[row].Bits, tenths[row].Bits = uint64(n), math.Float64bits(float64(n)/10)
		}
		whole, _ := encodeCells(t, codec.Int64, cells)
		decimal, _ := encodeCells(t, codec.Float, tenths)
		require.LessOrEqual(t, float64(8*max(len(whole), len(decimal)))/rows, bitsEach, pattern)
	}
}

func FuzzParse(f *testing.F) {
	for pattern := range patterns {
		for form := range 3 {
			cells := make([]codec.Cell, 600)
			for row, n := range numbers(pattern, 1, len(cells)) {
				cells[row] = codec.BytesCell(strconv.AppendInt(nil, n, 10))
				cells[row].Null, cells[row].Bits = row%97 == 0, []uint64{0, math.Float64bits(doubles[4](n)), uint64(n) % 100}[form]
			}
			encoded, _ := encodeCells(f, codec.Forms[form], cells)
			f.Add(encoded, uint8(form), uint16(len(cells)))
		}
	}
	f.Fuzz(func(t *testing.T, encoded []byte, form uint8, rows uint16) {
		_, _ = ParseShape(encoded, nil) // it must only not panic
		c, err := Parse(encoded, codec.Forms[form%3], int(rows%MostRows)+1)
		if err != nil {
			require.ErrorIs(t, err, codec.ErrCorrupt)
			return
		}
		c.zonesOf()
		for row, cell := range readAll(c, 0, c.rows) {
			if row%61 == 0 && !isSame(cell, c.Cell(row)) {
				t.Fatalf("row %d is read in two ways", row)
			}
		}
	})
}
