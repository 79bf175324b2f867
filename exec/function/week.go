package function

import "time"

// weekMode is the mode of WEEK: three bits that say how weeks are counted.
type weekMode int64

const (
	fromMonday  weekMode = 1 << iota // and not from Sunday
	acrossYears                      // a week has one number, and so may belong to the year before or after
	otherStart                       // swaps the rule for the first week: see firstWeek

	isoWeeks = fromMonday | acrossYears
)

// weekModeOf returns the mode of a format's specifier.
func weekModeOf(specifier byte) weekMode {
	switch specifier {
	case 'u':
		return fromMonday
	case 'V', 'X':
		return acrossYears
	case 'v', 'x':
		return isoWeeks
	}
	return 0
}

// dayOfWeek counts from 0, the week's first day.
func (m weekMode) dayOfWeek(weekday time.Weekday) int {
	return (int(weekday) + 7 - int(m&fromMonday)) % 7
}

// firstWeek returns when week 1 starts. A week from Monday needs four days in
// the year, and a week from Sunday all seven.
func (m weekMode) firstWeek(year int) time.Time {
	holds := time.Date(year, time.January, 7, 0, 0, 0, 0, time.UTC)
	if (m&fromMonday != 0) != (m&otherStart != 0) {
		holds = holds.Add(-3 * day)
	}
	return holds.Add(-time.Duration(m.dayOfWeek(holds.Weekday())) * day)
}

// week returns the number of a date's week, and the year that it is counted in.
func (m weekMode) week(wall time.Time) (year, week int) {
	const likeYearZero = 2006 // which in MySQL begins on a Sunday, and has no leap day
	if wall.Year() == 0 {
		year, week := m.week(wall.AddDate(likeYearZero, 0, 0))
		return year - likeYearZero, week
	}
	year = wall.Year()
	start := m.firstWeek(year)
	switch {
	case m&acrossYears == 0 && wall.Before(start):
		return year, 0
	case wall.Before(start):
		year--
		start = m.firstWeek(year)
	case m&acrossYears != 0 && wall.Month() == time.December && !wall.Before(m.firstWeek(year+1)):
		return year + 1, 1
	}
	return year, int(wall.Sub(start)/(7*day)) + 1
}
