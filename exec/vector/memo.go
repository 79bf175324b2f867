package vector

import (
	"bytes"
	"slices"
	"unsafe"
)

// HasNull reports whether any row is NULL from the first of some to the last.
func (v *Vector) HasNull(rows []int32) bool {
	if len(rows) == 0 {
		return false
	}
	nulls := v.Nulls[rows[0] : rows[len(rows)-1]+1]
	return bytes.IndexByte(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(nulls))), len(nulls)), 1) >= 0 //nolint:gosec // a bool is a byte
}

// Numbered is a number for each of some rows.
type Numbered struct {
	// Numbers has one for each row or, if Ends is set, one for each run of rows.
	Numbers []int32
	Ends    []int32 // among the rows
}

// Each returns the number of every row, in buffer if it has to.
func (n Numbered) Each(buffer *[]int32) []int32 {
	if n.Ends == nil {
		return n.Numbers
	}
	all, start := resized(*buffer, int(n.Ends[len(n.Ends)-1])), int32(0)
	for i, end := range n.Ends {
		for number, run := n.Numbers[i], all[start:end]; len(run) > 0; run = run[1:] {
			run[0] = number
		}
		start = end
	}
	*buffer = all
	return all
}

// Memo spares asking twice about rows that are plainly the same: those of a run, and those that have the very bits and the very
// texts of an earlier one. A chunk's equal texts share their memory, so this is how work is done once for each value of a dictionary.
// It is for one goroutine, and one list of columns. The zero value is ready.
type Memo struct {
	words   []uint64 // of a batch: for each row, one for each column
	nulls   []uint32 // and which of those are NULL
	slots   []uint64 // each the words of a row, and then its NULLs above two more than its number, or 0
	mask    int      // of the number of slots
	texts   []string // which keep their places in memory from being used again
	entries int
	asked   int // rows, since it was last empty
	resting int // batches for which it is not worth trying

	changed             []uint8
	heads, ends         []int32
	numbers, missed, at []int32
}

const mostEntries = 1<<14 - 2*BatchRows

// Reset forgets the answers.
func (m *Memo) Reset() { m.slots, m.texts, m.entries, m.asked = nil, nil, 0, 0 }

// Number returns what ask gives for some rows, which is at least Absent. That gets some of them, in order. The result is valid until the next call.
func (m *Memo) Number(columns []*Vector, rows []int32, ask func(rows []int32) ([]int32, error)) (n Numbered, err error) {
	const few = 64
	if len(rows) < few || slices.ContainsFunc(columns, func(v *Vector) bool { return len(v.Values) > 0 || v.Kind == Boxed }) {
		n.Numbers, err = ask(rows)
		return n, err
	}
	if m.findRuns(columns, rows[:few]) && m.findRuns(columns, rows) {
		rows, n.Ends = m.heads, m.ends
	}
	if m.resting--; m.resting >= 0 || len(columns) == 0 || len(columns) > 32 || !m.gather(columns, rows) {
		n.Numbers, err = ask(rows)
		return n, err
	}
	if m.recall(len(columns), rows); len(m.missed) > 0 {
		answers, err := ask(m.missed)
		if err != nil {
			return n, err
		}
		m.learn(columns, answers)
	}
	n.Numbers = m.numbers
	return n, nil
}

// wordOf tells a text that is not long by its place in memory.
func wordOf(text string) uint64 {
	return uint64(uintptr(unsafe.Pointer(unsafe.StringData(text)))) ^ uint64(len(text))<<48 //nolint:gosec // it is only compared
}

const longestText = 1<<10 - 1

// findRuns reports whether the rows come in runs that are worth taking as one.
func (m *Memo) findRuns(columns []*Vector, rows []int32) bool {
	changed := resized(m.changed, len(rows))
	clear(changed)
	for _, v := range columns {
		v.markChanges(changed, rows)
	}
	ends, count := resized(m.ends, len(rows)), 0
	for i, isHead := range changed[1:] {
		ends[count] = int32(i + 1)
		count += int(isHead)
	}
	ends[count] = int32(len(rows))
	if m.changed, m.ends = changed, ends[:count+1]; 3*count > len(rows) {
		return false
	}
	m.heads = append(m.heads[:0], rows[0])
	for _, end := range ends[:count] {
		m.heads = append(m.heads, rows[end])
	}
	return true
}

func bit(holds bool) uint8 {
	if holds {
		return 1
	}
	return 0
}

func (v *Vector) markChanges(changed []uint8, rows []int32) {
	changed = changed[:len(rows)]
	if v.HasNull(rows) {
		for i := 1; i < len(rows); i++ {
			changed[i] |= bit(v.Nulls[rows[i]] != v.Nulls[rows[i-1]])
		}
	}
	if v.Kind == Text {
		texts := v.Texts
		last := texts[rows[0]]
		for i, row := range rows {
			text := texts[row]
			changed[i], last = changed[i]|bit(unsafe.StringData(text) != unsafe.StringData(last))|bit(len(text) != len(last)), text //nolint:gosec // they are only compared
		}
		return
	}
	ints := v.Ints
	last := ints[rows[0]]
	for i, row := range rows {
		changed[i], last = changed[i]|bit(ints[row] != last), ints[row]
	}
}

// gather reports false for rows that words cannot tell apart.
func (m *Memo) gather(columns []*Vector, rows []int32) bool {
	width, lengths := len(columns), 0
	m.words, m.nulls = resized(m.words, width*len(rows)), resized(m.nulls, len(rows))
	clear(m.nulls)
	for c, v := range columns {
		words := m.words[c:]
		if texts, ints := v.Texts, v.Ints; v.Kind == Text {
			for i, row := range rows {
				words[i*width], lengths = wordOf(texts[row]), lengths|len(texts[row])
			}
		} else {
			for i, row := range rows {
				words[i*width] = uint64(ints[row])
			}
		}
		if !v.HasNull(rows) {
			continue
		}
		for i, row := range rows {
			if v.Nulls[row] {
				words[i*width], m.nulls[i] = 0, m.nulls[i]|1<<c
			}
		}
	}
	return lengths <= longestText
}

const odd = 0x9e3779b97f4a7c15

// slot returns the one that has a row, or is to have it.
func (m *Memo) slot(words []uint64, nulls uint32) []uint64 {
	var hash uint64
	for _, word := range words {
		hash = (hash ^ hash>>32 ^ word) * odd
	}
	for at := int(hash >> 40); ; at++ {
		slot := m.slots[(at&m.mask)*(len(words)+1):][:len(words)+1]
		difference := slot[len(words)]>>32 ^ uint64(nulls)
		for i, word := range words {
			difference |= slot[i] ^ word
		}
		if difference == 0 || slot[len(words)] == 0 {
			return slot
		}
	}
}

func (m *Memo) recall(width int, rows []int32) {
	const first = 64
	if m.slots == nil {
		m.slots, m.mask = make([]uint64, first*(width+1)), first-1
	}
	m.numbers, m.missed, m.at, m.asked = resized(m.numbers, len(rows)), m.missed[:0], m.at[:0], m.asked+len(rows)
	numbers, words, slots, mask := m.numbers, m.words, m.slots, m.mask
	for i, nulls := range m.nulls {
		// The first slot of one or two words is looked at without a call.
		var last, difference uint64 = 0, 1
		switch width {
		case 1:
			slot := slots[2*(int(words[i]*odd>>40)&mask):][:2]
			last, difference = slot[1], slot[0]^words[i]
		case 2:
			hash := words[2*i] * odd
			slot := slots[3*(int((hash^hash>>32^words[2*i+1])*odd>>40)&mask):][:3]
			last, difference = slot[2], (slot[0]^words[2*i])|(slot[1]^words[2*i+1])
		}
		if difference|(last>>32^uint64(nulls)) != 0 {
			last = m.slot(words[i*width:][:width], nulls)[width]
		}
		if numbers[i] = int32(last) - 2; last == 0 {
			m.missed, m.at = append(m.missed, rows[i]), append(m.at, int32(i))
		}
	}
}

// learn starts afresh once it is full, and takes a rest if most rows have been new.
func (m *Memo) learn(columns []*Vector, answers []int32) {
	const restingBatches = 1024
	width := len(columns)
	for n, i := range m.at {
		m.numbers[i] = answers[n]
		slot := m.slot(m.words[int(i)*width:][:width], m.nulls[i])
		if slot[width] != 0 {
			continue
		}
		copy(slot, m.words[int(i)*width:][:width])
		slot[width] = uint64(m.nulls[i])<<32 | uint64(answers[n]+2)
		for _, v := range columns {
			if v.Kind == Text {
				m.texts = append(m.texts, v.Texts[m.missed[n]])
			}
		}
		if m.entries++; 4*m.entries > m.mask {
			m.grow(width)
		}
	}
	if m.entries >= mostEntries {
		if m.asked < 4*m.entries {
			m.resting = restingBatches
		}
		m.Reset()
	}
}

func (m *Memo) grow(width int) {
	old := m.slots
	m.slots, m.mask = make([]uint64, 4*len(old)), 4*m.mask+3
	for slot := range slices.Chunk(old, width+1) {
		if slot[width] != 0 {
			copy(m.slot(slot[:width], uint32(slot[width]>>32)), slot)
		}
	}
}
