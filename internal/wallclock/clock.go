package wallclock

import (
	"fmt"
	"strings"
	"time"
)

// MaxClock is the longest TIME.
const MaxClock = 838*time.Hour + 59*time.Minute + 59*time.Second

// ParseClock reads [-][days ]hh[:mm[:ss]][.fraction] or [-]hhmmss[.fraction], and returns what follows that.
func ParseClock(text string) (clock time.Duration, rest string, ok bool) {
	const manyHours = 1_000_000 // out of a TIME's range, and within a Duration's
	rest, negative := strings.CutPrefix(text, "-")
	s := scanner{rest: rest}
	ok = s.digitRun() > 0
	first := s.wholeNumber()
	hour, minute, second := first/10000, first/100%100, first%100
	if hasDays := s.digitsAfter(' '); hasDays || strings.HasPrefix(s.rest, ":") {
		if hour, minute, second = first, 0, 0; hasDays {
			hour = first*24 + s.wholeNumber()
		}
		for _, field := range []*int{&minute, &second} {
			if s.digitsAfter(':') {
				*field = s.wholeNumber()
			}
		}
	}
	clock = time.Duration(min(hour, manyHours))*time.Hour + time.Duration(minute)*time.Minute + time.Duration(second)*time.Second
	if ahead := s; ahead.digitsAfter('.') {
		clock, ok = clock+s.fraction().Round(time.Microsecond), true
	}
	if negative {
		clock = -clock
	}
	return clock, s.rest, ok && minute < 60 && second < 60
}

// wholeNumber reads all the digits that come next. A huge number comes out as a large one.
func (s *scanner) wholeNumber() int {
	const enoughDigits = 15
	n := s.number(enoughDigits)
	s.rest = s.rest[s.digitRun():]
	return n
}

// digitsAfter skips a separator, if a digit follows it.
func (s *scanner) digitsAfter(separator byte) bool {
	found := len(s.rest) > 1 && s.rest[0] == separator && s.rest[1]-'0' <= 9
	if found {
		s.rest = s.rest[1:]
	}
	return found
}

// ClockText writes a TIME with so many digits of its fraction.
func ClockText(clock time.Duration, digits int) string {
	sign, size := "", clock.Abs()
	if clock < 0 {
		sign = "-"
	}
	text := fmt.Sprintf("%s%02d:%02d:%02d.%06d", sign, size/time.Hour, size/time.Minute%60, size/time.Second%60, size%time.Second/time.Microsecond)
	return strings.TrimSuffix(text[:len(text)-len("000000")+digits], ".")
}
