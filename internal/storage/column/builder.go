package column

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"unsafe"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// Builder gathers keys and values of one shape, and encodes them. It is for one goroutine.
type Builder struct {
	*Shape
	Rows int
	// Bytes is about what the rows would take unpacked.
	Bytes int

	columns []gathered
	cells   []codec.Cell
	weight  int
}

// gathered is one column. Its numbers are, for Bytes, places among the distinct texts.
type gathered struct {
	numbers []int64
	nulls   []int32 // the rows
	texts   []byte
	ends    []int
	places  map[string]int64 // nil for numbers
}

// NewBuilder returns one of no rows.
func NewBuilder(s *Shape) *Builder {
	b := &Builder{Shape: s, columns: make([]gathered, len(s.Forms)), cells: make([]codec.Cell, len(s.Forms))}
	for i, form := range s.Forms {
		if form == codec.Bytes {
			b.columns[i].ends, b.columns[i].places = []int{0}, map[string]int64{}
		}
	}
	return b
}

// IsHeavy reports whether long texts or many columns make its rows enough, however few.
func (b *Builder) IsHeavy() bool { return b.weight+2*b.Rows*len(b.columns) >= 1<<20 }

// Add copies a key, without its space, and a value. It adds nothing, and reports false, if they do not have the shape.
func (b *Builder) Add(key, value []byte) bool {
	if !b.split(b.cells, key, value) {
		return false
	}
	for i := range b.cells {
		switch cell, g := &b.cells[i], &b.columns[i]; {
		case cell.Null:
			g.numbers, g.nulls = append(g.numbers, 0), append(g.nulls, int32(b.Rows))
		case g.places == nil:
			g.numbers = append(g.numbers, int64(cell.Bits))
		default:
			g.numbers, b.weight = append(g.numbers, g.placeOf(cell.Bytes())), b.weight+len(cell.Bytes())
		}
	}
	b.Rows, b.Bytes = b.Rows+1, b.Bytes+len(key)+len(value)
	return true
}

func (g *gathered) placeOf(text []byte) int64 {
	if len(g.numbers) > 0 && len(g.places) > 0 {
		if last := g.numbers[len(g.numbers)-1]; bytes.Equal(text, g.texts[g.ends[last]:g.ends[last+1]]) {
			return last
		}
	}
	place, isKnown := g.places[string(text)]
	if !isKnown {
		place, g.texts = int64(len(g.places)), append(g.texts, text...)
		g.ends = append(g.ends, len(g.texts))
		g.places[unsafe.String(unsafe.SliceData(g.texts[g.ends[place]:]), len(text))] = place //nolint:gosec // Encode clears the map before it reuses those
	}
	return place
}

// Copy adds some rows of a block of the same shape, which take so many bytes each.
func (b *Builder) Copy(from *Block, rows Rows, bytesEach int) {
	count := rows.To - rows.From
	for i, c := range from.Columns {
		g := &b.columns[i]
		g.numbers = slices.Grow(g.numbers, count)
		numbers := g.numbers[b.Rows : b.Rows+count]
		if c.nulls != nil {
			c.nulls.read(numbers, rows.From)
			for row, isNull := range numbers {
				if isNull != 0 {
					g.nulls = append(g.nulls, int32(b.Rows+row))
				}
			}
		}
		c.values.read(numbers, rows.From)
		for row := 0; g.places != nil && row < count; row++ {
			text := c.text(numbers[row])
			g.numbers, b.weight = append(g.numbers, g.placeOf(text)), b.weight+len(text)
		}
		g.numbers = g.numbers[:b.Rows+count]
	}
	b.Rows, b.Bytes = b.Rows+count, b.Bytes+count*bytesEach
}

// Encode returns the columns of its rows, of which there must be some, and leaves it empty.
func (b *Builder) Encode() (encoded [][]byte, summaries []Summary) {
	period := b.period()
	for i, form := range b.Forms {
		g := &b.columns[i]
		summary := Summary{Nulls: len(g.nulls)}
		column := g.appendNulls(nil)
		switch form {
		case codec.Bytes:
			column = g.appendTexts(column)
			column = appendSequence(column, g.numbers, thorough, period)
		case codec.Float:
			column = appendDoubles(column, g.numbers, period)
		default:
			column = appendSequence(column, g.numbers, utmost, period)
		}
		if form != codec.Bytes {
			summary.Bounds = boundsOf(g.numbers, form.Order())
		}
		encoded, summaries = append(encoded, column), append(summaries, summary)
		clear(g.places)
		g.numbers, g.nulls, g.texts, g.ends = g.numbers[:0], g.nulls[:0], g.texts[:0], g.ends[:min(len(g.ends), 1)]
	}
	b.Rows, b.Bytes, b.weight = 0, 0, 0
	return encoded, summaries
}

// period returns how many rows lie between two of one series, if the series take turns. A part of the key then comes round again.
func (b *Builder) period() int {
	for _, part := range b.Key {
		if numbers := b.columns[part.Column].numbers; len(numbers) > 2 && numbers[1] != numbers[0] {
			if again := slices.Index(numbers[1:], numbers[0]); again > 0 {
				return 1 + again
			}
		}
	}
	return 0
}

// appendNulls also gives each the value of a neighbour, which costs least.
func (g *gathered) appendNulls(to []byte) []byte {
	if len(g.nulls) == 0 {
		return append(to, 0)
	}
	flags, leading := make([]int64, len(g.numbers)), 0
	for leading < len(g.nulls) && int(g.nulls[leading]) == leading {
		leading++
	}
	for _, row := range g.nulls {
		flags[row], g.numbers[row] = 1, g.numbers[min(max(int(row)-1, leading), len(flags)-1)]
	}
	return appendSequence(append(to, 1), flags, thorough, 0)
}

// appendTexts puts texts that recur in order, so that neighbouring chunks are likely to have the same dictionary.
func (g *gathered) appendTexts(to []byte) []byte {
	lengths, texts := make([]int64, max(len(g.places), 1)), g.texts // NULLs too need a place
	for i := range len(g.places) {
		lengths[i] = int64(g.ends[i+1] - g.ends[i])
	}
	if recurs(len(g.places), len(g.numbers)) {
		moved := make([]int64, len(lengths))
		texts = make([]byte, 0, len(texts))
		for i, text := range slices.Sorted(maps.Keys(g.places)) {
			moved[g.places[text]], lengths[i], texts = int64(i), int64(len(text)), append(texts, text...)
		}
		for row, place := range g.numbers {
			g.numbers[row] = moved[place]
		}
	}
	return appendCompressed(appendSequence(binary.AppendUvarint(to, uint64(len(lengths))), lengths, thorough, 0), texts)
}

func recurs(texts, rows int) bool { return texts <= max(rows/4, 4) }
