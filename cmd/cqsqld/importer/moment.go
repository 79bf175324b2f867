package importer

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
	"github.com/cqsql/cqsql/cmd/cqsqld/importer/sheet"
	"github.com/cqsql/cqsql/cq/calendar"
)

// RepeatedHour says which instant a local time is when the clocks show it twice.
type RepeatedHour string

// The answers. With none, such a time is an error.
const (
	Earlier RepeatedHour = "earlier"
	Later   RepeatedHour = "later"
	ByOrder RepeatedHour = "order" // the earlier, until the times of its series step back
)

// moment is a time as a file gives it.
type moment struct {
	wall     time.Time      // the clock's reading, in UTC
	zone     *time.Location // nil if the file names none
	hasClock bool
}

// readMoment reads a field's time, if the row has one.
func (j *job) readMoment(f *field, cells []sheet.Cell) (m moment, ok bool, err error) {
	written := f.written(cells)
	if j.isMissing(written) {
		return m, false, nil
	}
	d, err := f.readDate(written, &m)
	if err != nil {
		return m, false, err
	}
	if f.clock != nil {
		written = f.clock.written(cells)
		if d.Clock, m.hasClock = cell.ParseClock(written); !m.hasClock {
			return m, false, fmt.Errorf("%.80q, in column %q, is not a time of day", written, f.clock.label())
		}
		m.zone = cmp.Or(m.zone, f.clock.zone)
	}
	if err := f.qualify(&d.Clock, cells); err != nil {
		return m, false, err
	}
	m.wall, m.zone = m.wall.Add(d.SinceMidnight), cmp.Or(m.zone, f.zone)
	switch {
	case d.HasOffset:
		m.zone = time.FixedZone("", int(d.Offset.Seconds()))
	case d.Abbreviation != "":
		m.zone, err = j.abbreviatedZone(m.wall, d.Abbreviation)
	}
	return m, true, err
}

// readDate puts in m what does not come from a written time of day.
func (f *field) readDate(written string, m *moment) (d cell.Date, err error) {
	var ok bool
	if f.epoch != "" && f.column.kind.isTime() {
		n, isNumber := cell.ParseNumber(written, f.mark)
		if m.wall, ok = f.epoch.Time(n); !ok || !isNumber {
			return d, fmt.Errorf("%.80q is not a time by --epoch=%s", written, f.epoch)
		}
		if f.epoch.IsUnix() {
			m.zone = time.UTC
		}
		m.hasClock = f.epoch.IsUnix() || n.Fraction != "" || len(n.Whole) > len("yyyymmdd")
		return d, nil
	}
	if d, ok = cell.ParseDate(written); !ok {
		return d, fmt.Errorf("%.80q is not a date or a time; if it stands for no value, name it in --null", written)
	}
	switch m.wall, ok = d.Day(f.order); {
	case !ok && d.Separator != 0:
		return d, fmt.Errorf("there is no date %q by --date-order=%s", written, f.order)
	case !ok:
		return d, fmt.Errorf("there is no date %q", written)
	}
	m.hasClock = d.HasClock
	return d, nil
}

// abbreviatedZone returns the offset that the local zone has when it goes by an abbreviation.
func (j *job) abbreviatedZone(wall time.Time, abbreviation string) (*time.Location, error) {
	for _, days := range []int{-1, 1} {
		if name, offset := wall.AddDate(0, 0, days).In(cmp.Or(j.localZone, time.UTC)).Zone(); name == abbreviation {
			return time.FixedZone(name, offset), nil
		}
	}
	return nil, fmt.Errorf("%s does not tell which zone it is: name that with --time-zone", abbreviation)
}

// roughly returns m's instant, without minding the changes of the clocks.
func (j *job) roughly(m moment) time.Time {
	t, _ := calendar.ResolveLocal(m.wall, cmp.Or(m.zone, j.localZone, time.UTC))
	return t
}

var (
	errNoZone = errors.New("the server's time zone is not known here: give --time-zone")
	// errOrderOpen says that a time depends on its series, which is not yet known.
	errOrderOpen = errors.New("the time is in a repeated hour")
)

// instant returns when m was.
func (c *converter) instant(f *field, m moment, cells []sheet.Cell) (time.Time, error) {
	if m.zone == nil && c.TimeZone == nil && f.hint != nil {
		return time.Time{}, fmt.Errorf("the column %q speaks of a zone, but does not settle which clocks these are: "+
			"give one such as --time-zone=America/New_York, or --time-zone=-05:00 if they never change", f.hint.label())
	}
	zone := cmp.Or(m.zone, c.localZone)
	if zone == nil {
		return time.Time{}, errNoZone
	}
	earlier, kind := calendar.ResolveLocal(m.wall, zone)
	switch {
	case kind == calendar.Skipped:
		return earlier, fmt.Errorf("the clocks in %s skip %s: name the zone that the file is in with --time-zone, such as UTC or +01:00", zone, m.wall.Format(time.DateTime))
	case kind == calendar.Unique || c.RepeatedHour == Earlier:
		return earlier, nil
	case c.RepeatedHour == "":
		return earlier, fmt.Errorf("%s is ambiguous, as the clocks in %s show it twice: give --repeated-hour=order (by the order of the rows), earlier or later",
			m.wall.Format(time.DateTime), zone)
	}
	_, offsetAfter := earlier.Add(24 * time.Hour).Zone()
	later := m.wall.Add(-time.Duration(offsetAfter) * time.Second)
	if c.RepeatedHour == Later {
		return later, nil
	}
	second, err := c.inSecondPass(f, m.wall, cells)
	if second != f.descending {
		return later, err
	}
	return earlier, err
}

// crossing is one series going through one repeated hour.
type crossing struct {
	field  *field
	series string
	day    time.Time
}

type crossingState struct {
	last   time.Time
	second bool
}

// inSecondPass reports whether a row's series has already been through the repeated hour once.
func (c *converter) inSecondPass(f *field, wall time.Time, cells []sheet.Cell) (bool, error) {
	if c.seriesOpen {
		return false, errOrderOpen
	}
	at := crossing{field: f, day: wall.Truncate(24 * time.Hour)}
	for _, column := range c.table.key {
		if part := f.source.fieldFor(column); part != nil && part != f && !column.kind.isTime() {
			at.series += cells[part.at].Text + "\x00"
		}
	}
	state, seen := c.crossings[at]
	if step := wall.Compare(state.last); seen && (step == 0 || step < 0 != f.descending) {
		if state.second {
			return false, fmt.Errorf("the order of the rows does not tell which %s this is, as its series steps back twice: "+
				"give --repeated-hour=earlier or later, or name the series' columns in --key", wall.Format(time.DateTime))
		}
		state.second = true
	}
	c.crossings[at] = crossingState{wall, state.second}
	return state.second, nil
}

// placesOf returns how many places of a second a duration needs.
func placesOf(d time.Duration) (places int) {
	for unit := time.Second; d%unit != 0; unit /= 10 {
		places++
	}
	return places
}
