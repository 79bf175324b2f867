package calendar

import (
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// must is for a test's own constants.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func duration(text string) Duration   { return must(ParseDuration(text)) }
func zone(name string) *time.Location { return must(LoadZone(name)) }
func instant(text string) time.Time   { return must(time.Parse(time.RFC3339Nano, text)) }

// optional reads a duration that may be left out, as "" or "-".
func optional(text string) *Duration {
	if text == "" || text == "-" {
		return nil
	}
	return new(duration(text))
}

func requireSameInstant(t require.TestingT, want, got time.Time) {
	require.Equal(t, want.UTC().Format(time.RFC3339Nano), got.UTC().Format(time.RFC3339Nano))
}

// drawZone has clock changes at midnight, by half an hour and by two hours, but
// no jump of the date line.
func drawZone(t *rapid.T) *time.Location {
	return zone(rapid.SampledFrom([]string{
		"America/New_York", "Europe/Berlin", "America/Sao_Paulo", "America/Havana", "Australia/Lord_Howe",
		"Antarctica/Troll", "Africa/Casablanca", "Asia/Kathmandu", "UTC", "-03:30",
	}).Draw(t, "zone"))
}

// drawInstant favours the ends of months, and times of day that a clock change
// skips or repeats, on that day or some months or days before.
func drawInstant(t *rapid.T, zone *time.Location) time.Time {
	number := func(name string, least, most int) int { return rapid.IntRange(least, most).Draw(t, name) }
	at := time.Date(number("year", 1990, 2060), time.Month(number("month", 1, 12)), 1-number("days back", 0, 30), number("hour", 0, 23), 0, 0, 0, zone)
	if _, change := at.ZoneBounds(); !change.IsZero() && rapid.Bool().Draw(t, "at a change") {
		at = change.Add(time.Duration(number("quarters", -8, 8))*15*time.Minute).AddDate(0, -number("months before", 0, 1), -number("days before", 0, 1))
	}
	return at.Add(time.Duration(number("nanoseconds", -1, 1)))
}

func drawDuration(t *rapid.T) Duration {
	part := func(name string, most int64) int64 {
		return rapid.OneOf(rapid.Just[int64](0), rapid.Int64Range(1, most)).Draw(t, name)
	}
	return Duration{part("months", 14), part("days", 35), time.Duration(part("half hours", 60)) * 30 * time.Minute}
}

func drawPeriod(t *rapid.T) Duration {
	return rapid.Custom(drawDuration).Filter(func(d Duration) bool { return !d.IsZero() }).Draw(t, "period")
}

// drawSchedule returns a valid schedule without buckets.
func drawSchedule(t *rapid.T) Schedule {
	zone, every, end := drawZone(t), drawPeriod(t), drawDuration(t)
	s, err := NewSchedule(Definition{
		Zone: zone, Boundary: new(drawInstant(t, zone)), Every: &every, StartOffset: new(must(every.Add(end))), EndOffset: &end,
	}, Limits{})
	require.NoError(t, err)
	return s
}

// plainApply follows the rules of Apply word for word, and finds the instants of
// a local time by trying every offset.
func plainApply(anchor time.Time, d Duration) time.Time {
	year, month, dayOfMonth := anchor.Date()
	wall := time.Date(year, month+time.Month(d.Months), 1, anchor.Hour(), anchor.Minute(), anchor.Second(), anchor.Nanosecond(), time.UTC)
	wall = wall.AddDate(0, 0, min(dayOfMonth, wall.AddDate(0, 1, -1).Day())-1+int(d.Days))
	_, ownOffset := anchor.Zone()
	var found, pastGap time.Time
	for offset := 15 * 3600; offset >= -15*3600; offset -= 15 * 60 { // earlier instants first
		candidate := wall.Add(-time.Duration(offset) * time.Second).In(anchor.Location())
		switch _, actual := candidate.Zone(); {
		case actual == offset && (found.IsZero() || offset == ownOffset):
			found = candidate
		case actual < offset: // the clocks show an earlier time, so any gap is still ahead
			pastGap = wall.Add(-time.Duration(actual) * time.Second)
		}
	}
	if found.IsZero() {
		found = pastGap
	}
	return found.Add(d.Fixed)
}

// sum returns base + n*d.
func sum(base Duration, n int64, d Duration) Duration { return must(base.Add(must(d.Mul(n)))) }
