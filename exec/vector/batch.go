package vector

import "strings"

const (
	// BatchRows is the most rows in a batch.
	BatchRows = 1024
	// BatchBytes is the size at which a batch of long values ends early.
	BatchBytes = 1 << 20
)

// Batch is some rows.
type Batch struct {
	Columns []*Vector
	Len     int     // of each of those
	Rows    []int32 // the ones that count, in order; never changed by a reader
}

var ascending = func() (rows [BatchRows]int32) {
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

// Span returns the rows from start up to end, which must not be changed.
func Span(start, end int) []int32 { return ascending[start:end:end] }

// Fill says that the columns have n rows, which all count.
func (b *Batch) Fill(n int) *Batch {
	b.Len, b.Rows = n, Span(0, n)
	return b
}

// Reset gives each column n rows that have yet to be set.
func (b *Batch) Reset(n int) {
	for _, column := range b.Columns {
		column.Reset(n)
	}
	b.Fill(n)
}

// Arena makes strings without an allocation for each. They stay valid for ever, and each keeps its neighbours alive.
type Arena struct{ chunk strings.Builder }

const largestChunk = 32 << 10

// room reports whether a text of that size is to share a chunk, which it has then made ready.
func (a *Arena) room(size int) bool {
	if size > largestChunk/8 {
		return false
	}
	if had := a.chunk.Cap(); had-a.chunk.Len() < size {
		a.chunk.Reset()
		a.chunk.Grow(min(max(2*had, size), largestChunk))
	}
	return true
}

// String returns a copy of some bytes.
func (a *Arena) String(data []byte) string {
	if !a.room(len(data)) {
		return string(data)
	}
	a.chunk.Write(data)
	return a.chunk.String()[a.chunk.Len()-len(data):]
}

// Keep returns a text that keeps nothing alive but what else the arena has.
func (a *Arena) Keep(text string) string {
	if !a.room(len(text)) {
		return text
	}
	a.chunk.WriteString(text)
	return a.chunk.String()[a.chunk.Len()-len(text):]
}

// Table is rows that are kept in memory.
type Table struct {
	Columns []*Vector
	Len     int
	arena   Arena
}

// NewTable returns a table of no rows.
func NewTable(types []*Type) *Table { return &Table{Columns: NewEach(types)} }

// Append copies some rows, and returns about how many bytes they take.
func (t *Table) Append(from []*Vector, rows []int32) (size int64) {
	for c, column := range t.Columns {
		column.Append(from[c], rows)
		for i := t.Len; i < len(column.Texts); i++ {
			if column.Nulls[i] {
				column.Texts[i] = ""
			}
			column.Texts[i] = t.arena.Keep(column.Texts[i])
		}
		size += column.Size(t.Len, column.Len())
	}
	t.Len += len(rows)
	return size + size/2 // slices grow ahead
}
