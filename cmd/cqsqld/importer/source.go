package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
	"github.com/cqsql/cqsql/cmd/cqsqld/importer/sheet"
)

// source is one of the files.
type source struct {
	*sheet.File
	fields                []*field
	rows                  int64
	skipped, firstSkipped int
}

// field is a column of a file, and how it is read.
type field struct {
	profile
	source *source
	at     int
	name   string // empty if it has none
	clock  *field // the time of day, where that has a column of its own
	joined bool   // it is another field's clock

	qualifiers []*field // the columns after its time of day that have AM or PM, or the zone
	zones      int64    // cells that are an offset or an abbreviation, if its name says that it holds zones
	namesZone  bool
	hint       *field // as zoneHint has it

	column     *column // where it goes, or nil
	mark       cell.Mark
	order      cell.Order
	epoch      cell.Epoch     // of its numbers, or of the column's if it holds dates
	zone       *time.Location // that the header declares, or nil
	nullWords  bool           // NA and the like mean no value, unless they are quoted
	descending bool           // its times mostly fall from row to row
	rounded    int64          // values, in the last reading
}

// label is what messages call the field.
func (f *field) label() string {
	if f.name == "" {
		return fmt.Sprintf("column_%d", f.at+1)
	}
	return f.name
}

// written returns the field's text in a row, without the blanks that quotes may hold.
func (f *field) written(cells []sheet.Cell) string { return strings.TrimSpace(cells[f.at].Text) }

// holdsTimes reports whether a loaded field is read as times, if only to be stored as numbers.
func (f *field) holdsTimes() bool { return f.column.kind.isTime() || f.epoch != "" }

func (f *field) errorAt(line int, format string, args ...any) error {
	return f.source.ErrorAt(line, f.label(), fmt.Errorf(format, args...))
}

// isIn reports whether a flag's list names the field.
func (f *field) isIn(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, f.label()) })
}

// loaded returns the fields that go into a column.
func (s *source) loaded() []*field {
	return slices.DeleteFunc(slices.Clone(s.fields), func(f *field) bool { return f.column == nil })
}

// fieldFor returns the field that goes into a column, or nil.
func (s *source) fieldFor(c *column) *field {
	return s.find(func(f *field) bool { return f.column == c })
}

// find returns the first field that matches, or nil.
func (s *source) find(matches func(*field) bool) *field {
	if at := slices.IndexFunc(s.fields, matches); at >= 0 {
		return s.fields[at]
	}
	return nil
}

func (s *source) survey(ctx context.Context, options *Options) error {
	if err := s.nameFields(options.Columns); err != nil {
		return err
	}
	rows := s.Rows(ctx)
	for ; rows.Next(); s.rows++ {
		for _, f := range s.fields {
			f.add(rows.Cells[f.at], rows.Line, s.rows, options)
			if f.namesZone && new(cell.Clock).Qualify(f.written(rows.Cells)) {
				f.zones++
			}
		}
	}
	s.skipped, s.firstSkipped = rows.Skipped, rows.FirstSkipped
	s.fields = slices.DeleteFunc(s.fields, func(f *field) bool { return s.HeaderLine > 0 && f.name == "" && f.empty == s.rows })
	return rows.Err()
}

func (s *source) nameFields(given []string) error {
	names := s.Names
	if given != nil {
		if len(given) > len(names) || slices.ContainsFunc(names[len(given):], func(name string) bool { return name != "" }) {
			return s.ErrorAt(0, "", fmt.Errorf("--columns has %d names, and the file %d columns; write - for one to leave out", len(given), len(names)))
		}
		names = append(slices.Clone(given), names[len(given):]...)
	}
	for at, name := range names {
		if given == nil || name != "-" {
			s.fields = append(s.fields, &field{source: s, at: at, name: name, namesZone: cell.NamesZone(name), zone: cell.ZoneInName(name + " " + s.Units[at])})
		}
	}
	return nil
}

// isMissing reports whether text stands for no value in a column that is not of text.
func (o *Options) isMissing(text string) bool {
	if o.Null != nil {
		return text == "" || slices.Contains(o.Null, text)
	}
	return cell.IsMissing(text)
}

// hasEscapes reports whether the file is a database's tab-separated dump, with \t and \n in its text.
func (s *source) hasEscapes() bool {
	return s.Separator == '\t' && slices.ContainsFunc(s.fields, func(f *field) bool { return f.escapedNull })
}
