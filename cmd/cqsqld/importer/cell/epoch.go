package cell

import (
	"strconv"
	"time"
)

// Epoch is a way to write a time as one number.
type Epoch string

// The epochs.
const (
	Seconds      Epoch = "s"
	Milliseconds Epoch = "ms"
	Microseconds Epoch = "us"
	Nanoseconds  Epoch = "ns"
	Excel        Epoch = "excel"  // days, on the local clock
	Packed       Epoch = "packed" // yyyymmdd, and then perhaps hh, mm and ss
)

// unixPlaces says how many places of a second each of Unix's units is.
var unixPlaces = map[Epoch]int{Seconds: 0, Milliseconds: 3, Microseconds: 6, Nanoseconds: 9}

// IsUnix reports whether e counts from the start of 1970 in UTC.
func (e Epoch) IsUnix() bool {
	_, ok := unixPlaces[e]
	return ok
}

// GuessEpoch returns the unit of Unix time that puts least and most in a span of years, or none.
// The span must be so short that only one can.
func GuessEpoch(least, most float64, fromYear, toYear int) Epoch {
	start := func(year int) float64 { return float64(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC).Unix()) }
	for _, unit := range []Epoch{Seconds, Milliseconds, Microseconds, Nanoseconds} {
		if least >= start(fromYear) && most < start(toYear) {
			return unit
		}
		least, most = least/1000, most/1000
	}
	return ""
}

// Time returns the time that n stands for: an instant if e is Unix's, or else a clock's reading, in UTC.
func (e Epoch) Time(n Number) (time.Time, bool) {
	switch e {
	case Packed:
		const layout = "20060102150405"
		if len(n.Whole) < 8 || len(n.Whole) > len(layout) || len(n.Whole)%2 == 1 || n.Fraction != "" || n.Negative {
			return time.Time{}, false
		}
		t, err := time.Parse(layout[:len(n.Whole)], n.Whole)
		return t, err == nil && t.Year() >= 1800 && t.Year() < 2200
	case Excel:
		const firstTrueDay, unixDay, lastDay = 61, 25569, 2958465 // Excel has a 29 February 1900
		days, err := strconv.ParseFloat(n.String(), 64)
		seconds := (days - unixDay) * 24 * 60 * 60
		// A fraction of a day is seldom written out far enough to give the second exactly.
		return time.UnixMilli(int64(seconds * 1000)).Round(time.Second).UTC(), err == nil && days >= firstTrueDay && days <= lastDay
	}
	n = n.Shift(-unixPlaces[e])
	seconds, nanoseconds := int64(value(n.Whole)), int64(value((n.Fraction + "000000000")[:9]))
	if n.Negative {
		seconds, nanoseconds = -seconds, -nanoseconds
	}
	return time.Unix(seconds, nanoseconds).UTC(), len(n.Whole) <= 11
}

// Count returns t in a unit of Unix time.
func (e Epoch) Count(t time.Time) Number {
	seconds, nanoseconds := t.Unix(), t.Nanosecond()
	n := Number{Negative: seconds < 0}
	if n.Negative && nanoseconds > 0 {
		seconds, nanoseconds = seconds+1, 1e9-nanoseconds
	}
	n.Whole, n.Fraction = strconv.FormatInt(max(seconds, -seconds), 10), strconv.Itoa(1e9 + nanoseconds)[1:]
	return n.Shift(unixPlaces[e])
}
