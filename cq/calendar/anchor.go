package calendar

import "time"

// DefaultAnchor returns the anchor of a schedule or grid that names none, in
// zone. For a period with a calendar part it is local midnight on 1970-01-01, or
// on Monday 1970-01-05 if the period is whole calendar weeks. For a fixed period
// it is the Unix epoch.
func DefaultAnchor(period Duration, zone *time.Location) time.Time {
	epoch := time.Unix(0, 0)
	if !period.IsCalendar() {
		return epoch.In(zone)
	}
	if period.Months == 0 && period.Fixed == 0 && period.Days%7 == 0 {
		epoch = epoch.Add(4 * day)
	}
	anchor, _ := ResolveLocal(epoch, zone)
	return anchor
}

// Apply returns the instant d after anchor, by the calendar of anchor's location.
//
// It adds the months to the local date, clamping to the month's last day, then
// the days, turns the result back into an instant, and adds the fixed part. A
// skipped local time moves forward by the length of the gap. A repeated one
// keeps the anchor's offset if it can, and otherwise takes the earlier instant.
func Apply(anchor time.Time, d Duration) (time.Time, error) {
	t, err := shift{}.plus(1, d).from(anchor)
	if err != nil {
		return time.Time{}, err
	}
	return inRange(t)
}

// shift is a sum of multiples of durations. Its fixed part is wider than a
// Duration's, which could reach only 292 years from the anchor.
type shift struct {
	months, days, seconds, nanos int64
	checked
}

// plus returns s + n*d.
func (s shift) plus(n int64, d Duration) shift {
	const billion = int64(time.Second)
	seconds, nanos := int64(d.Fixed)/billion, int64(d.Fixed)%billion
	s.months = s.add(s.months, s.mul(n, d.Months))
	s.days = s.add(s.days, s.mul(n, d.Days))
	// n*nanos is taken in two halves, neither of which can overflow.
	s.nanos += n % billion * nanos
	s.seconds = s.add(s.add(s.seconds, s.mul(n, seconds)), n/billion*nanos+s.nanos/billion)
	s.nanos %= billion
	return s
}

// averageSeconds estimates the length of s.
func (s shift) averageSeconds() float64 {
	days := float64(s.months)*daysPerCycle/monthsPerCycle + float64(s.days)
	return days*secondsPerDay + float64(s.seconds) + float64(s.nanos)/1e9
}

// from is Apply without the limit on years, so that a search may look past it.
func (s shift) from(anchor time.Time) (time.Time, error) {
	const farYears = 1_000_000 // keeps the sums below well inside their integers
	within := func(n, perYear int64) bool { return -farYears*perYear < n && n < farYears*perYear }
	if s.overflowed || !within(s.months, 12) || !within(s.days, 366) || !within(s.seconds, 366*secondsPerDay) {
		return time.Time{}, errYears
	}
	unix := anchor.Unix()
	if s.months != 0 || s.days != 0 {
		unix = s.moveDate(unix, anchor.Location())
	}
	return time.Unix(unix+s.seconds, int64(anchor.Nanosecond())+s.nanos).In(anchor.Location()), nil
}

func (s shift) moveDate(unix int64, zone *time.Location) int64 {
	ownOffset := offsetAt(unix, zone)
	wall := unix + ownOffset
	days := s.days
	if s.months != 0 {
		year, month, dayOfMonth := time.Unix(wall, 0).UTC().Date()
		target := month + time.Month(s.months)
		lastDay := dayNumber(year, target+1, 0)
		days += min(dayNumber(year, target, dayOfMonth), lastDay) - dayNumber(year, month, dayOfMonth)
	}
	wall += days * secondsPerDay
	earlier, later, _ := localOffsets(wall, zone)
	if later == ownOffset {
		return wall - later
	}
	return wall - earlier
}
