package sheet

import (
	"errors"
	"slices"
	"strings"
)

// Layout is where the table lies in a file. Lines count from 1.
type Layout struct {
	Separator  byte
	Names      []string       // one for each column, empty where it has none
	HeaderLine int            // 0 if there is no header
	UnitsLine  int            // 0 if there is no row of units
	Units      map[int]string // by column
	FirstLine  int            // from which the rows are data

	header     []Cell
	required   int // how many fields a row must have
	dateColumn int // the first, or -1
}

func detectLayout(head []byte, options Options) (Layout, error) {
	l, skip := Layout{Separator: options.Separator, Units: map[int]string{}}, options.SkipLines
	if declared := separatorLine.FindSubmatch(head); declared != nil {
		if skip = max(skip, 1); l.Separator == 0 {
			l.Separator = declared[1][0]
		}
	}
	if l.Separator == 0 {
		l.Separator = detectSeparator(head, skip)
	}
	rows := sampleRows(head, l.Separator, skip)
	if len(rows) == 0 {
		return l, errors.New("the file is empty")
	}
	t := shapeOf(rows)
	if l.dateColumn = t.dateColumn; l.Separator == ' ' {
		t.makeRoomForClock()
	}
	if levels := t.headerLevels(); levels != nil && options.Header != WithoutHeader {
		l.takeLevels(levels, t.rows[t.firstData-1])
		return l, nil
	}
	if at := t.findHeader(options); at >= 0 {
		l.takeHeader(t, at)
		return l, nil
	}
	first := 0
	for options.Header != WithoutHeader && first < t.firstData && (len(rows[first].Cells) < t.used || isComment(rows[first].Row)) {
		first++
	}
	l.FirstLine, l.Names, l.required = rows[first].Line, make([]string, t.width), t.used
	return l, nil
}

func (l *Layout) takeHeader(t shape, at int) {
	header := t.rows[at]
	l.header, l.HeaderLine, l.FirstLine = header.Cells, header.Line, header.Line+1
	for _, c := range header.Cells {
		l.Names = append(l.Names, strings.Join(strings.Fields(c.Text), " "))
		l.FirstLine += strings.Count(c.Text, "\n")
	}
	if name, ok := strings.CutPrefix(l.Names[0], "#"); ok && name != "" && !header.Cells[0].Quoted {
		l.Names[0] = strings.TrimSpace(name)
	}
	if at+1 < len(t.rows) && t.used == len(l.Names)+1 && hasRowNames(header, t.rows[at+1]) {
		l.Names = slices.Insert(l.Names, 0, "") // R's write.table has no header cell above its row names
	}
	for i, name := range l.Names {
		if name != "" {
			l.required = i + 1
		}
	}
	for at++; at < t.firstData && t.holdsUnits(t.rows[at]); at++ {
		l.UnitsLine, l.FirstLine = t.rows[at].Line, t.rows[at].Line+1
		for column, c := range t.rows[at].Cells {
			l.Units[column] += " " + c.Text
		}
	}
}

// takeLevels names each column by the first of pandas's levels, or by all if that is not enough.
func (l *Layout) takeLevels(levels []sample, index sample) {
	l.HeaderLine, l.FirstLine, l.required = levels[0].Line, index.Line+1, len(index.Cells)
	top := levels[0].Cells
	unique := !slices.ContainsFunc(top[1:], func(c Cell) bool { return slices.Contains(top[slices.Index(top, c)+1:], c) })
	if unique {
		levels = levels[:1]
	}
	l.Names = make([]string, len(top))
	for _, level := range levels {
		for column, c := range level.Cells {
			l.Names[column] = strings.TrimSpace(l.Names[column] + " " + c.Text)
		}
	}
	l.Names[0] = index.Cells[0].Text
}
