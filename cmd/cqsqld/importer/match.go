package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	syntax "github.com/cqsql/cqsql/sql"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
)

// clockOf returns the field that has the time of day for a field of dates, or nil.
func (j *job) clockOf(day *field) *field {
	packed := day.asNumbers().packed == day.values && day.asNumbers().whole == len("yyyymmdd") && cell.NamesTime(day.name)
	if day.values == 0 || day.isIn(j.Text...) || !packed && (!day.mostly(day.dates.failed) || day.dates.withClock > 0) {
		return nil
	}
	fields := day.source.fields
	at := slices.Index(fields, day)
	for _, near := range []int{at + 1, at - 1, at + 2} {
		if near < 0 || near >= len(fields) {
			continue
		}
		if f := fields[near]; 2*f.clocks > f.values && !f.joined && !f.isIn(j.Text...) && (f.name == "" || cell.NamesTime(f.name)) {
			return f
		}
	}
	return nil
}

// matchColumns gives a file's fields the columns of an existing table.
func (j *job) matchColumns(s *source) error {
	match := j.matchByName
	if s.HeaderLine == 0 && j.Columns == nil {
		match = j.matchByPosition
	}
	if err := match(s); err != nil {
		return s.ErrorAt(s.HeaderLine, "", err)
	}
	for _, c := range j.table.columns {
		if c.isRequired() && s.fieldFor(c) == nil {
			return s.ErrorAt(s.HeaderLine, "", fmt.Errorf("no column is named %q, which the table requires: name the file's columns with --columns", c.name))
		}
	}
	return nil
}

func (j *job) matchByName(s *source) error {
	for _, exactly := range []bool{true, false} {
		for _, f := range s.fields {
			c := j.table.column(f.name)
			if c == nil || c.generated || exactly != strings.EqualFold(c.name, f.name) {
				continue
			}
			if other := s.fieldFor(c); other == nil {
				f.column = c
			} else if exactly || !strings.EqualFold(c.name, other.name) {
				return fmt.Errorf("both %q and %q name the column %s: rename one with --columns", other.name, f.name, syntax.QuoteName(c.name))
			}
		}
	}
	if len(s.loaded()) == 0 {
		return fmt.Errorf("the header has none of the table's columns (%s): name the file's with --columns, or give --header=no", quoteAll(j.table.columns))
	}
	j.joinClocks(s)
	j.matchLoneTime(s)
	return nil
}

// joinClocks reads a date and a time of day as one value, unless the table keeps them apart too.
func (j *job) joinClocks(s *source) {
	for _, day := range s.fields {
		f := j.clockOf(day)
		switch {
		case f == nil || day.column != nil && day.column.kind < local:
		case f.column == nil:
			day.clock, f.joined = f, true
		case f.column.kind >= local && day.column == nil:
			day.clock, f.joined, day.column, f.column = f, true, f.column, nil
		}
	}
}

// matchLoneTime pairs the table's one time column with the file's, whatever they are called, if
// neither has a partner. A time that the table fills in by itself is left to it.
func (j *job) matchLoneTime(s *source) {
	columns := slices.DeleteFunc(slices.Clone(j.table.columns), func(c *column) bool {
		return !c.kind.isTime() || c.generated || s.fieldFor(c) != nil || c.hasDefault && j.TimeColumn == ""
	})
	fields := slices.DeleteFunc(slices.Clone(s.fields), func(f *field) bool {
		return f.column != nil || f.joined || f.values == 0 || !j.kindOf(f).isTime() || j.TimeColumn != "" && !f.isIn(j.TimeColumn)
	})
	hasTime := slices.ContainsFunc(s.loaded(), func(f *field) bool { return f.column.kind.isTime() })
	if len(columns) == 1 && len(fields) == 1 && (!hasTime || j.TimeColumn != "") {
		fields[0].column = columns[0]
	}
}

func (j *job) matchByPosition(s *source) error {
	columns := slices.DeleteFunc(slices.Clone(j.table.columns), func(c *column) bool { return c.generated })
	if !slices.ContainsFunc(columns, func(c *column) bool { return c.kind == clock }) {
		j.joinClocks(s)
	}
	fields := slices.DeleteFunc(slices.Clone(s.fields), func(f *field) bool { return f.joined })
	for len(fields) > len(columns) && fields[len(fields)-1].empty == s.rows {
		fields = fields[:len(fields)-1]
	}
	if len(fields) < len(columns) {
		columns = slices.DeleteFunc(columns, func(c *column) bool { return c.automatic })
	}
	if len(fields) != len(columns) {
		return errors.New("the file has no header, and not as many columns as the table: name them with --columns")
	}
	for i, f := range fields {
		f.column = columns[i]
	}
	return nil
}

// proposeColumns gives a file's fields the columns of a new table, adding those that it lacks.
func (j *job) proposeColumns(s *source) error {
	for _, day := range s.fields {
		if day.clock = j.clockOf(day); day.clock != nil {
			day.clock.joined = true
		}
	}
	for _, f := range s.fields {
		if f.joined || f.isRowNumber() {
			continue
		}
		for n := 1; f.column == nil; n++ {
			name := j.columnName(f, n)
			at := slices.IndexFunc(j.table.columns, func(c *column) bool { return strings.EqualFold(c.name, name) })
			if at < 0 {
				at, j.table.columns = len(j.table.columns), append(j.table.columns, &column{name: name})
			}
			if s.fieldFor(j.table.columns[at]) == nil {
				f.column = j.table.columns[at]
			}
		}
	}
	if len(s.loaded()) == 0 {
		return s.ErrorAt(0, "", errors.New("no column is left to import"))
	}
	return nil
}

// isRowNumber reports whether the field is the row names of R or the index of pandas.
func (f *field) isRowNumber() bool {
	return f.at == 0 && f.name == "" && f.source.HeaderLine > 0 && f.asNumbers().rowNumbers == f.source.rows
}

// columnName returns the nth choice of a name for a field's new column.
func (j *job) columnName(f *field, n int) string {
	const longest, highestRune = 64, 0xffff // of MySQL's names
	name, suffix := f.label(), ""
	if (f.name == "" || f.clock != nil) && j.kindOf(f).isTime() {
		name = "ts"
	}
	if n > 1 {
		suffix = fmt.Sprintf("_%d", n)
	}
	runes := []rune(name)
	for i, r := range runes {
		if r < ' ' || r > highestRune {
			runes[i] = '_'
		}
	}
	return strings.TrimSpace(string(runes[:min(len(runes), longest-len(suffix))])) + suffix
}
