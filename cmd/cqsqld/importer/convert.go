package importer

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
	"github.com/cqsql/cqsql/cmd/cqsqld/importer/sheet"
)

// null is no value, as LOAD DATA reads it.
const null = `\N`

var (
	escaper   = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\x00", `\0`, "\ufeff", "\\\ufeff")
	unescaper = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r", `\0`, "\x00")
)

// converter spells the cells of one reading of a file as LOAD DATA reads them, which is one way for each value.
type converter struct {
	*job
	fields     []*field
	escapes    bool
	crossings  map[crossing]crossingState
	last       lastTime
	seriesOpen bool // the key is still being looked for
}

func (j *job) newConverter(s *source, fields []*field) *converter {
	for _, f := range fields {
		f.rounded = 0
	}
	return &converter{job: j, fields: fields, escapes: s.hasEscapes(), crossings: map[crossing]crossingState{}}
}

// appendRow adds a line to out.
func (c *converter) appendRow(out []byte, row sheet.Row) ([]byte, error) {
	for _, f := range c.fields {
		value, err := c.value(f, row.Cells)
		if value == null && err == nil && f.column.notNull && !f.column.automatic {
			err = errors.New("there is no value, and the table's column is NOT NULL")
		}
		if err != nil {
			return out, f.errorAt(row.Line, "%w", err)
		}
		out = append(append(out, value...), '\t')
	}
	out[len(out)-1] = '\n'
	return out, nil
}

func (c *converter) value(f *field, cells []sheet.Cell) (string, error) {
	written := f.written(cells)
	switch kind := f.column.kind; {
	case kind == text:
		return c.text(f, cells[f.at]), nil
	case c.isMissing(written):
		return null, nil
	case kind == clock:
		return timeOfDay(written)
	case f.holdsTimes():
		return c.timeOrLast(f, written, cells)
	}
	n, ok := cell.ParseNumber(written, f.mark)
	if !ok {
		return truthValue(written, f.mark)
	}
	return c.number(f, n)
}

func (c *converter) text(f *field, written sheet.Cell) string {
	var isNull bool
	switch {
	case written.Text == "":
		isNull = !written.Quoted && !f.column.notNull
	case c.Null != nil || f.nullWords && !written.Quoted:
		isNull = c.isMissing(written.Text)
	default:
		isNull = isNullAsText(written)
	}
	if isNull {
		return null
	}
	if c.escapes {
		written.Text = unescaper.Replace(written.Text)
	}
	return escaper.Replace(written.Text)
}

// isNullAsText reports whether a cell is no value as databases write that.
func isNullAsText(c sheet.Cell) bool { return !c.Quoted && (c.Text == null || c.Text == "NULL") }

// truthValue reads what is in a column of numbers, and is none.
func truthValue(written string, mark cell.Mark) (string, error) {
	value, ok := cell.ParseBool(written)
	switch lower := strings.ToLower(written); {
	case value || slices.Contains([]string{"t", "yes"}, lower):
		return "1", nil
	case ok || slices.Contains([]string{"f", "no"}, lower):
		return "0", nil
	}
	return "", fmt.Errorf("%.80q is not a number with a decimal %s; if it stands for no value, name it in --null", written, mark)
}

func (c *converter) number(f *field, n cell.Number) (string, error) {
	if column := f.column; column.kind == float && !n.FitsFloat(column.bits) || column.kind == exact && n.Places() > column.scale {
		return n.String(), c.allowRounding(f, n.String()) // the server rounds
	}
	return n.String(), nil
}

func (c *converter) allowRounding(f *field, value string) error {
	if f.rounded++; !c.Round {
		return fmt.Errorf("the table's %s would round %s: widen the column with ALTER TABLE, or allow that with --round", f.column.sqlType, value)
	}
	return nil
}

var minutesAndSeconds = regexp.MustCompile(`^\d\d?:\d\d\.\d+$`)

func timeOfDay(written string) (string, error) {
	if minutesAndSeconds.MatchString(written) { // the server would take the minutes for hours
		return "", fmt.Errorf("%q has no hour: save the file with the times formatted as hh:mm:ss", written)
	}
	t, ok := cell.ParseClock(written)
	if !ok || t.Zoned() {
		return escaper.Replace(written), nil // the server knows lengths such as 100:00:00, and refuses the rest
	}
	return fmt.Sprintf("%02d", t.SinceMidnight/time.Hour) + time.Time{}.Add(t.SinceMidnight).Format(":04:05.999999"), nil
}

// lastTime is the last that was converted. The rows of many series come with the same.
type lastTime struct {
	field          *field
	written, value string
	rounded        int64
}

func (c *converter) timeOrLast(f *field, written string, cells []sheet.Cell) (value string, err error) {
	if last := &c.last; last.field == f && last.written == written {
		f.rounded += last.rounded
		return last.value, nil
	}
	before := f.rounded
	if value, err = c.time(f, cells); err == nil && f.clock == nil && len(f.qualifiers) == 0 && c.RepeatedHour != ByOrder {
		c.last = lastTime{f, written, value, f.rounded - before}
	}
	return value, err
}

func (c *converter) time(f *field, cells []sheet.Cell) (string, error) {
	m, _, err := c.readMoment(f, cells)
	if err != nil {
		return "", err
	}
	column, t := f.column, m.wall
	switch {
	case column.kind == instant || column.kind.isNumber() || column.holdsUTC():
		t, err = c.instant(f, m, cells)
		t = t.UTC()
	case m.zone == nil || column.kind == date && isMidnight(t):
	case c.localZone == nil:
		err = errNoZone
	default:
		t, err = c.instant(f, m, cells)
		t = t.In(c.localZone)
	}
	if err == nil && column.kind.isNumber() {
		return c.number(f, f.epoch.Count(t))
	}
	if err == nil {
		t, err = c.fit(f, t)
	}
	switch {
	case err != nil:
		return "", err
	case column.kind == date:
		return t.Format(time.DateOnly), nil
	case column.kind == local:
		return timeText(t, ""), nil
	case !fitsTimestamp(t.Unix()):
		return "", fmt.Errorf("%s UTC is outside the years 1970 to 2038 of a TIMESTAMP: make the column a DATETIME", timeText(t, ""))
	}
	return timeText(t, "+00:00"), nil
}

// timeText goes by way of RFC 3339, the one layout that Go writes quickly.
func timeText(t time.Time, offset string) string {
	var room [40]byte
	_, east := t.Zone()
	text := t.Add(time.Duration(east)*time.Second).UTC().AppendFormat(room[:0], time.RFC3339Nano)
	text[bytes.IndexByte(text, 'T')] = ' '
	return string(append(text[:len(text)-len("Z")], offset...))
}

// fit cuts off what a time has beyond its column's precision. Rounding up could move it to another day.
func (c *converter) fit(f *field, t time.Time) (time.Time, error) {
	kept := t.Truncate(time.Duration(math.Pow10(9 - f.column.scale)))
	switch {
	case kept.Equal(t) && (f.column.kind != date || isMidnight(t)):
		return t, nil
	case f.column.scale == maxSecondPlaces: // no column could hold more, so it is only reported
		f.rounded++
		return kept, nil
	}
	return kept, c.allowRounding(f, t.Format("2006-01-02 15:04:05.999999999"))
}

func isMidnight(t time.Time) bool { return t.Hour()+t.Minute()+t.Second()+t.Nanosecond() == 0 }
