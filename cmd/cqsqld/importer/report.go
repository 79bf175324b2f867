package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
	syntax "github.com/cqsql/cqsql/sql"
)

func count(n int64, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

func (j *job) reportPlan() {
	for _, s := range j.sources {
		j.say("%s: %s", s.Name, strings.Join(s.description(), ", "))
		var ignored, absent []string
		for _, f := range s.fields {
			if f.column == nil && !f.joined && !f.isQualifier() {
				ignored = append(ignored, fmt.Sprintf("%q", f.label()))
			} else if notes := j.notes(f); len(notes) > 0 {
				j.say("  %q: %s", f.label(), strings.Join(notes, "; "))
			}
		}
		for _, c := range j.table.columns {
			if s.fieldFor(c) == nil && !c.generated && !c.automatic {
				absent = append(absent, syntax.QuoteName(c.name))
			}
		}
		if ignored != nil {
			j.say("  ignored columns: %s", strings.Join(ignored, ", "))
		}
		if absent != nil {
			j.say("  not in the file, so left to their defaults: %s", strings.Join(absent, ", "))
		}
	}
	if j.table.keyNote != "" {
		j.say("%s", j.table.keyNote)
	}
	if !j.table.exists {
		j.say("%s;", j.definition())
	}
}

var separatorNames = map[byte]string{',': "commas", ';': "semicolons", '\t': "tabs", ' ': "blanks"}

func (s *source) description() []string {
	parts := []string{count(s.rows, "row"), strings.ToUpper(s.Encoding)}
	add := func(is bool, format string, args ...any) {
		if is {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(s.Sample != "", "as in %q", s.Sample)
	add(s.Gzipped, "gzip")
	add(len(s.Names) > 1, "separated by %s", cmp.Or(separatorNames[s.Separator], string(s.Separator)))
	add(slices.ContainsFunc(s.fields, func(f *field) bool { return f.mark == cell.Comma }), "decimal commas")
	add(s.hasEscapes(), "backslash escapes")
	add(s.HeaderLine > 0, "header on line %d", s.HeaderLine)
	add(s.HeaderLine == 0, "no header, data from line %d", s.FirstLine)
	add(s.UnitsLine > 0, "units on line %d", s.UnitsLine)
	add(s.skipped > 0, "skipped %s of totals, remarks or headers, from line %d", count(int64(s.skipped), "line"), s.firstSkipped)
	return parts
}

// notes returns what was decided about a field that its type does not show.
func (j *job) notes(f *field) (notes []string) {
	c := f.column
	if c == nil {
		return nil
	}
	if f.name != "" && !strings.EqualFold(f.name, c.name) {
		notes = append(notes, "goes into "+syntax.QuoteName(c.name))
	}
	switch n := f.numbers[f.mark]; {
	case c.kind == text:
		notes = append(notes, j.textNotes(f)...)
	case f.values == 0:
	case f.holdsTimes():
		notes = append(notes, j.timeNotes(f)...)
	case n.unit != "":
		notes = append(notes, "numbers, stored without their "+n.unit)
	case f.twoNumbers.count > 0 && strings.Contains(f.twoNumbers.text, ",") == (f.mark == cell.Point):
		read, _ := cell.ParseNumber(f.twoNumbers.text, f.mark) // it is a number under both
		notes = append(notes, fmt.Sprintf("%s is read as %s (--decimal)", f.twoNumbers.text, read))
	}
	return notes
}

func (j *job) textNotes(f *field) (notes []string) {
	if !j.table.exists && !f.isIn(j.Text...) {
		n := f.asNumbers()
		for _, odd := range []tally{n.failed, f.dates.failed, n.codes, n.mixedUnits} {
			if odd.count > 0 && notes == nil && (f.mostly(odd) || n.failed.count == 0 && odd != f.dates.failed) {
				notes = append(notes, fmt.Sprintf("text, because line %d has %.40q", odd.line, odd.text))
			}
		}
	}
	switch p := f.placeholders; {
	case p.count == 0 || j.Null != nil || p.text == null || p.text == "NULL":
	case f.nullWords:
		notes = append(notes, fmt.Sprintf("%s is NULL (--null)", p.text))
	default:
		notes = append(notes, fmt.Sprintf("%s is kept as text; --null=%[1]s would make it NULL", p.text))
	}
	return notes
}

var (
	orderNames = [...]string{cell.DayFirst: "day first", cell.MonthFirst: "month first", cell.YearFirst: "year first"}
	epochNames = map[cell.Epoch]string{
		cell.Seconds: "Unix time in seconds", cell.Milliseconds: "Unix time in milliseconds", cell.Microseconds: "Unix time in microseconds",
		cell.Nanoseconds: "Unix time in nanoseconds", cell.Excel: "Excel's count of days", cell.Packed: "digits of the year, month, day and so on",
	}
)

func (j *job) timeNotes(f *field) (notes []string) {
	c := f.column
	if f.clock != nil {
		notes = append(notes, fmt.Sprintf("with the time of day from %q", f.clock.label()))
	}
	for _, q := range f.qualifiers {
		notes = append(notes, fmt.Sprintf("read together with %q", q.label()))
	}
	if f.dates.periods > 0 {
		notes = append(notes, "the start of each period")
	}
	if f.dates.separator != 0 {
		notes = append(notes, orderNames[f.order]+" (--date-order)")
	}
	if f.epoch != "" {
		notes = append(notes, epochNames[f.epoch]+" (--epoch)")
	}
	zoned := f.dates.zoned == f.values || f.epoch.IsUnix() && c.kind.isTime() ||
		slices.ContainsFunc(f.qualifiers, func(q *field) bool { return q.namesZone })
	switch declared := f.declaredZone(); {
	case c.kind == date:
	case c.holdsWallClock() && (zoned || declared != nil || f.dates.zoned > 0):
		notes = append(notes, fmt.Sprintf("converted to the clocks of %s (--time-zone)", j.localZone))
	case zoned:
	case declared != nil:
		notes = append(notes, fmt.Sprintf("times in %s, as the header says", declared))
	case c.holdsWallClock() && !j.table.exists:
		notes = append(notes, "times in no zone, stored as written; --time-zone would make them instants")
	case !c.holdsWallClock():
		notes = append(notes, fmt.Sprintf("times in %s (--time-zone)", j.localZone))
	}
	if c.holdsUTC() {
		notes = append(notes, "stored in UTC, as a TIMESTAMP holds only 1970 to 2038")
	}
	return notes
}

func (j *job) reportOutcome() {
	for _, f := range j.loaded() {
		if f.rounded > 0 {
			j.say("%s: %s of %q had more digits than %s holds.", f.source.Name, count(f.rounded, "value"), f.label(), f.column.sqlType)
		}
	}
	if j.replaced > 0 {
		j.say("Replaced %s that had the same key.", count(j.replaced, "row"))
	}
	outcome := "Imported %s into %s.%s."
	if j.DryRun {
		outcome = "Would import %s into %s.%s. Nothing was changed."
	}
	j.say(outcome, count(j.rowCount(), "row"), j.Database, j.Table)
}
