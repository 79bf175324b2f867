package sheet

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
)

// class is what a cell looks like.
type class int

const (
	missing class = iota
	words
	number
	date
)

func classOf(c Cell) class {
	text := strings.TrimSpace(c.Text)
	_, withPoint := cell.ParseNumber(text, cell.Point)
	_, withComma := cell.ParseNumber(text, cell.Comma)
	_, isClock := cell.ParseClock(text)
	day, isDate := cell.ParseDate(text)
	switch {
	case cell.IsMissing(text):
		return missing
	case withPoint || withComma || isClock:
		return number
	case isDate && !day.IsPeriod: // titles have periods too
		return date
	}
	return words
}

// sample is a row near the start of a file.
type sample struct {
	Row
	classes []class
	filled  int // cells that are not empty
}

func (s sample) class(column int) class {
	if column >= len(s.classes) {
		return missing
	}
	return s.classes[column]
}

func (s sample) hasValue() bool {
	return slices.Contains(s.classes, number) || slices.Contains(s.classes, date)
}

// sampleRows returns the first rows that hold something.
func sampleRows(head []byte, separator byte, skip int) (rows []sample) {
	const enough = 500
	for s := newSplitter(bytes.NewReader(head), separator, skip); len(rows) < enough && s.next(); {
		if isBlank(s.row) {
			continue
		}
		row := sample{Row: s.row}
		row.Cells = slices.Clone(row.Cells)
		for _, c := range row.Cells {
			if row.classes = append(row.classes, classOf(c)); c.Text != "" {
				row.filled++
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// usualWidth returns the most common number of cells, the later rows winning a tie, and how many rows have it.
func usualWidth(rows []sample) (width, count int) {
	counts := map[int]int{}
	for _, row := range rows {
		if counts[len(row.Cells)]++; counts[len(row.Cells)] >= count {
			width, count = len(row.Cells), counts[len(row.Cells)]
		}
	}
	return width, count
}

// oneColumn is the separator of a file that has none.
const oneColumn = '\n'

var separatorLine = regexp.MustCompile(`^\x{feff}?"?(?i:sep)=([[:ascii:]])"?[,;\t]*[\r\n]`)

// fit is how well a separator splits a file.
type fit struct {
	width      int
	valueBytes int // in cells that are numbers or dates: a wrong separator cuts them up or glues them together
	rows       int
	evenRows   int // that have that width
	splitsTop  bool
}

func fitOf(head []byte, separator byte, skip int) (f fit) {
	rows := sampleRows(head, separator, skip)
	f.width, f.evenRows = usualWidth(rows)
	f.rows, f.splitsTop = len(rows), len(rows) > 0 && len(rows[0].Cells) > 1
	for _, row := range rows {
		for i, c := range row.Cells {
			if row.classes[i] >= number {
				f.valueBytes += len(c.Text)
			}
		}
	}
	return f
}

func detectSeparator(head []byte, skip int) byte {
	whole := fitOf(head, oneColumn, skip)
	const candidates = "\t;|,"
	var fits []fit
	for _, candidate := range []byte(candidates) {
		fits = append(fits, fitOf(head, candidate, skip))
	}
	// One that misses the first row may only be cutting up the values of one column.
	someSplitsAll := slices.ContainsFunc(fits, func(f fit) bool { return f.width > 1 && f.evenRows == f.rows })
	separator, best := byte(oneColumn), fit{}
	for i, f := range fits {
		cutsValues := !f.splitsTop && (someSplitsAll || f.valueBytes < whole.valueBytes)
		if f.width > 1 && !cutsValues && (f.valueBytes > best.valueBytes || f.valueBytes == best.valueBytes && f.evenRows > best.evenRows) {
			separator, best = candidates[i], f
		}
	}
	if separator == oneColumn {
		if f := fitOf(head, ' ', skip); f.width > 1 && f.valueBytes > whole.valueBytes && (f.evenRows+1)*10 >= whole.evenRows*7 {
			return ' '
		}
	}
	return separator
}
