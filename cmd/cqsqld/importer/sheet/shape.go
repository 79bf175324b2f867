package sheet

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
)

// shape is what the rows of data in a sample have in common, by which the rows above them are told apart.
type shape struct {
	rows       []sample
	width      int
	used       int     // columns up to the last that holds anything
	classes    []class // of each column
	dateColumn int     // the first, or -1
	firstData  int     // the first row that is surely data, or 0 if none is
}

func shapeOf(rows []sample) shape {
	body := lastRunOfValues(rows)
	t := shape{rows: rows}
	t.width, _ = usualWidth(body)
	for column := range t.width {
		var counts [date + 1]int
		for _, row := range body {
			if counts[row.class(column)]++; column < len(row.Cells) && row.Cells[column].Text != "" {
				t.used = column + 1
			}
		}
		usual := words
		for _, c := range []class{number, date} {
			if counts[c] > 0 && counts[c] >= counts[usual] {
				usual = c
			}
		}
		t.classes = append(t.classes, usual)
	}
	t.dateColumn = slices.Index(t.classes, date)
	t.firstData = max(0, slices.IndexFunc(rows, t.isData))
	if next := t.firstData + 1; next < len(rows) && t.namesTime(rows[next]) && !rows[next].hasValue() && !slices.ContainsFunc(rows[:next], t.namesTime) {
		t.firstData = next + max(0, slices.IndexFunc(rows[next:], t.isData)) // that was a date in the title
	}
	return t
}

// namesTime reports whether a row has something like "Date" above the dates.
func (t shape) namesTime(row sample) bool {
	return t.dateColumn >= 0 && row.class(t.dateColumn) == words && cell.NamesTime(row.Cells[t.dateColumn].Text)
}

// namesEpoch reports whether a row has something like "time" above long numbers, in a table without dates.
func (t shape) namesEpoch(row sample) bool {
	for column, c := range t.rows[t.firstData].Cells {
		isLong := len(c.Text) >= len("yyyymmdd") && t.rows[t.firstData].class(column) == number
		if t.dateColumn < 0 && isLong && row.class(column) == words && cell.NamesTime(row.Cells[column].Text) {
			return true
		}
	}
	return false
}

// makeRoomForClock adds an empty name to a header that has one name for a date and a time of day, which a blank has parted.
func (t shape) makeRoomForClock() {
	if t.firstData == 0 || t.dateColumn < 0 || t.dateColumn+1 >= len(t.rows[t.firstData].Cells) {
		return
	}
	header, first := &t.rows[t.firstData-1], t.rows[t.firstData]
	at, names := t.dateColumn+1, t.used-1
	if hasRowNames(*header, first) {
		at, names = at-1, names-1
	}
	if _, isClock := cell.ParseClock(first.Cells[t.dateColumn+1].Text); isClock && len(header.Cells) == names && at <= names && !header.hasValue() {
		header.Cells, header.classes = slices.Insert(header.Cells, at, Cell{}), slices.Insert(header.classes, at, missing)
		header.filled++
	}
}

// hasRowNames reports whether a header and the first row begin as R writes them.
func hasRowNames(header, first sample) bool {
	return header.Cells[0].Quoted && first.Cells[0] == Cell{"1", true}
}

// headerLevels returns the rows of a header that pandas has written on several, above one that only names the dates.
func (t shape) headerLevels() []sample {
	last := t.firstData - 1
	if last < 2 || t.dateColumn != 0 || t.width < 2 || t.rows[last].filled != 1 || !t.namesTime(t.rows[last]) ||
		slices.ContainsFunc(t.rows[:last+1], func(row sample) bool { return len(row.Cells) != t.width }) ||
		slices.ContainsFunc(t.rows[:last], func(row sample) bool { return row.filled < t.width-1 }) {
		return nil
	}
	return t.rows[:last]
}

// lastRunOfValues returns the last rows that have numbers or dates, without a footer; or all, if none has.
func lastRunOfValues(rows []sample) []sample {
	width, _ := usualWidth(rows)
	end := len(rows)
	for end > 0 && (!rows[end-1].hasValue() || len(rows[end-1].Cells) < width && end > 1 && rows[end-2].hasValue()) {
		end--
	}
	start := end
	for start > 0 && rows[start-1].hasValue() {
		start--
	}
	if start == end {
		return rows
	}
	return rows[start:end]
}

// compare counts the cells of a row that are what their column of numbers or dates holds, and those that are words.
func (t shape) compare(row sample) (alike, wordy int) {
	for column, usual := range t.classes {
		switch c := row.class(column); {
		case usual == words:
		case c == usual:
			alike++
		case c == words:
			wordy++
		}
	}
	return alike, wordy
}

func (t shape) isData(row sample) bool {
	alike, wordy := t.compare(row)
	if t.dateColumn >= 0 {
		return row.class(t.dateColumn) == date && (t.dateColumn == 0 && len(row.Cells) >= t.used || t.isFull(row))
	}
	return alike > wordy && t.isFull(row) && !isComment(row.Row)
}

// isFull reports whether a row has too many cells for a title. Headers often leave the first empty.
func (t shape) isFull(row sample) bool {
	return len(row.Cells) >= t.used-1 && (2*row.filled > t.used || row.Cells[0].Text == "" && row.filled == t.used-1)
}

// findHeader returns the row that names the columns, or -1.
func (t shape) findHeader(options Options) int {
	switch {
	case options.Header == WithoutHeader:
		return -1
	case options.Header == WithHeader && options.SkipLines > 0:
		return 0
	case !slices.ContainsFunc(t.rows, t.isData):
		return max(0, slices.IndexFunc(t.rows, func(row sample) bool { return t.isFull(row) && !isComment(row.Row) }))
	}
	mayBeWordyData := t.dateColumn < 0 || !slices.Contains(t.classes, number) // with both, such a row is a header
	best, bestScore := -1, 0
	for at, row := range t.rows[:t.firstData+1] {
		score := t.headerScore(row, at == t.firstData, options.IsKnown)
		if best >= 0 && (t.holdsUnits(row) || mayBeWordyData && row.Line == t.rows[at-1].Line+1 && row.filled <= t.rows[best].filled) {
			score--
		}
		if score > 0 && score >= bestScore {
			best, bestScore = at, score
		}
	}
	switch {
	case best < 0 && t.isCountingHeader(t.rows[t.firstData]):
		return t.firstData
	case best < 0 && options.Header == WithHeader:
		return max(0, slices.IndexFunc(t.rows, t.isFull))
	}
	return best
}

// headerScore says how much a row looks like the header: 0 if it cannot be.
func (t shape) headerScore(row sample, likeData bool, isKnown func(string) bool) (score int) {
	const perKnownName = 8
	known := 0
	for _, c := range row.Cells {
		if isKnown != nil && isKnown(c.Text) {
			known++
		}
	}
	_, wordy := t.compare(row)
	if !t.isFull(row) || likeData && 2*known <= row.filled || wordy+known == 0 && !t.isCountingHeader(row) {
		return 0
	}
	for _, sign := range []bool{true, !row.hasValue(), t.namesTime(row) || t.namesEpoch(row), len(row.Cells) >= t.used} {
		if sign {
			score++
		}
	}
	return score + known*perKnownName
}

// isCountingHeader reports whether a row is like "country,2020,2021", "meter,2024-01-01,2024-01-02", or pandas's ",0,1" for columns without names.
func (t shape) isCountingHeader(row sample) bool {
	if len(row.Cells) < 2 || row.class(0) >= number {
		return false
	}
	if t.dateColumn < 0 && slices.Contains(t.classes, number) && !slices.Contains(row.classes, number) && row.class(len(row.Cells)-1) == date && row.class(len(row.Cells)-2) == date {
		return true
	}
	first, _ := strconv.Atoi(row.Cells[1].Text) // what is no number fails below
	for i, c := range row.Cells[1:] {
		if c.Text != strconv.Itoa(first+i) {
			return false
		}
	}
	return first == 0 && row.Cells[0].Text == "" || first >= 1800 && first < 2100 && len(row.Cells) > 2
}

var (
	unit     = regexp.MustCompile(`^(?:[\[(].*[\])]|[^\d]{0,12}(?:\pL[\^-]?[23][^\d]{0,4})?)$`)
	dateUnit = regexp.MustCompile(`(?i)^(?:|-|[\[(].*[\])]|units?|einheit|unité|ts|utc|gmt|local(?: time)?|[ymdhstj]+[-/.: ][-/.: ymdhstja]+)$`)
)

// holdsUnits reports whether a row is like "[UTC], kWh, °C".
func (t shape) holdsUnits(row sample) bool {
	if _, wordy := t.compare(row); wordy == 0 || t.dateColumn >= 0 && t.dateColumn < len(row.Cells) && !dateUnit.MatchString(row.Cells[t.dateColumn].Text) {
		return false
	}
	for column, c := range row.Cells {
		if column != t.dateColumn && !unit.MatchString(c.Text) || t.dateColumn < 0 && t.namesSomething(column, c) {
			return false
		}
	}
	return true
}

// namesSomething reports whether a cell in a column of words holds one, as a row of units would not.
func (t shape) namesSomething(column int, c Cell) bool {
	return column < t.width && t.classes[column] == words && !dateUnit.MatchString(c.Text)
}
