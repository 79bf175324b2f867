package sheet

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Rows is one reading of a file's rows of data.
type Rows struct {
	// Row is the current one, with a cell for each column. Its cells are reused.
	Row
	// Skipped counts the totals, remarks and repeated headers so far, and FirstSkipped is the line of the first.
	Skipped, FirstSkipped int

	file  *File
	split *splitter
	err   error
}

// Rows starts a reading, which ends when ctx does.
func (f *File) Rows(ctx context.Context) *Rows {
	text, err := f.text(ctx)
	if err != nil {
		return &Rows{err: f.ErrorAt(0, "", err)}
	}
	return &Rows{file: f, split: newSplitter(text, f.Separator, f.FirstLine-1)}
}

// Next moves to the next row. When it returns false, Err says whether the file has ended.
func (r *Rows) Next() bool {
	for r.err == nil && r.split.next() {
		switch row := r.split.row; {
		case isBlank(row):
		case r.file.isAside(row):
			if r.Skipped++; r.Skipped == 1 {
				r.FirstSkipped = row.Line
			}
		default:
			r.err = r.take(row)
			return r.err == nil
		}
	}
	return false
}

// Err returns what ended the reading, or nil for the end of the file.
func (r *Rows) Err() error {
	if r.split != nil && r.split.lines.Err() != nil { // which may have cut the last row short
		return r.file.ErrorAt(r.split.line, "", r.split.lines.Err())
	}
	return r.err
}

func (r *Rows) take(row Row) error {
	f, width := r.file, len(r.file.Names)
	switch {
	case row.flaw != nil:
		return f.ErrorAt(row.Line, "", row.flaw)
	case f.isOtherHeader(row):
		return f.ErrorAt(row.Line, "", fmt.Errorf("another table begins, with a header unlike that on line %d: split the file here, and import the parts together", f.HeaderLine))
	case len(row.Cells) > width && !isBlank(Row{Cells: row.Cells[width:]}):
		return f.ErrorAt(row.Line, "", fmt.Errorf("the row has %d fields, where %d are expected: is there a separator in a value that has no quotes?", len(row.Cells), width))
	case len(row.Cells) < f.required && !f.options.ShortRows:
		return f.ErrorAt(row.Line, f.Names[len(row.Cells)],
			fmt.Errorf("the row ends after %d of %d fields: if the rest are meant to be empty, give --short-rows", len(row.Cells), f.required))
	}
	for len(row.Cells) < width {
		row.Cells = append(row.Cells, Cell{})
	}
	r.Row = Row{Line: row.Line, Cells: row.Cells[:width]}
	return nil
}

var rule = regexp.MustCompile(`^\+?-{3,}(?:\+-+)+\+?$`)

// isBlank reports whether a row is empty, or is the rule of a table drawn in text, or DOS's end of file.
func isBlank(row Row) bool {
	if first := row.Cells[0].Text; len(row.Cells) == 1 && (first == "\x1a" || rule.MatchString(first)) {
		return true
	}
	longest := 0
	for _, c := range row.Cells {
		if longest = max(longest, len(c.Text)); c.Text != "" && (c.Text[0] != '-' && c.Text[0] != ':' || strings.Trim(c.Text, "-:") != "") {
			return false
		}
	}
	return longest == 0 || longest >= len("---") && len(row.Cells) > 1 // shorter dashes, or lone ones, are missing values
}

func isComment(row Row) bool {
	return !row.Cells[0].Quoted && strings.HasPrefix(row.Cells[0].Text, "#")
}

var (
	total      = regexp.MustCompile(`(?i)^(?:(?:grand |sub)?totals?|sum|summe|gesamt\pL*|somme|average|mean|mittelwert|min|max|minimum|maximum)\b`)
	rowCount   = regexp.MustCompile(`^(?:\(\d+ rows?(?: affected)?\)|\d+ rows? in set\b.*)$`)
	bareTotal  = regexp.MustCompile(`(?i)^(?:(?:grand |sub)?totals?|sum|summe|gesamt(?:summe|ergebnis)?|somme):?$`)
	annotation = regexp.MustCompile(`^#(?:group|datatype|default)$`) // InfluxDB's
)

// isRemark reports whether a row has only a phrase, in its first cell. What is mostly digits may be a damaged date.
func isRemark(row Row) bool {
	if slices.ContainsFunc(row.Cells[1:], func(c Cell) bool { return c.Text != "" }) || row.flaw != nil {
		return false
	}
	phrase, lead := row.Cells[0].Text, 0 // of letters over digits
	for _, r := range phrase {
		if unicode.IsLetter(r) {
			lead++
		} else if unicode.IsDigit(r) {
			lead--
		}
	}
	return lead > 0 && strings.Contains(phrase, " ") && classOf(row.Cells[0]) == words
}

// isAside reports whether a row among the data is surely none: a total, a remark, or the header again.
func (l *Layout) isAside(row Row) bool {
	first := row.Cells[0].Text
	switch {
	case len(row.Cells) == 1 && l.required > 1 && rowCount.MatchString(first):
		return true
	case first != "" && '0' <= first[0] && first[0] <= '9':
		return false
	case isComment(row) && (len(row.Cells) == 1 && l.required > 1 || annotation.MatchString(first)):
		return true
	case len(row.Cells) == 1 && rowCount.MatchString(first), l.dateColumn == 0 && total.MatchString(first):
		return true
	case l.dateColumn > 0 && l.dateColumn < len(row.Cells) && l.isLateTotal(row):
		return true
	case l.required > 1 && (l.dateColumn == 0 || l.dateColumn > 0 && len(row.Cells) == 1) && isRemark(row):
		return true
	}
	return len(row.Cells) > 1 && slices.Equal(row.Cells, l.header)
}

// isLateTotal reports whether a row is a total in a table whose dates are not in the first column.
// It must say just that and have no date, as Total is also a company.
func (l *Layout) isLateTotal(row Row) bool {
	day := row.Cells[l.dateColumn].Text
	if day != "" {
		return day[0] > '9' && bareTotal.MatchString(day)
	}
	return slices.ContainsFunc(row.Cells[:l.dateColumn], func(c Cell) bool { return bareTotal.MatchString(c.Text) })
}

// isOtherHeader reports whether a row has the name of the dates' column, and no date there.
func (l *Layout) isOtherHeader(row Row) bool {
	if l.dateColumn < 0 || l.dateColumn >= min(len(l.header), len(row.Cells)) {
		return false
	}
	name := l.header[l.dateColumn]
	return name.Text != "" && slices.Contains(row.Cells, name) && classOf(row.Cells[l.dateColumn]) == words
}
