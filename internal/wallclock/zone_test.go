package wallclock

import (
	"slices"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// nearChange draws a zone and a source of instants within hours of one of its clock changes.
func nearChange(t *rapid.T) (*Zone, *rapid.Generator[int64]) {
	name := rapid.SampledFrom([]string{
		"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Sao_Paulo", "Africa/Casablanca",
	}).Draw(t, "zone")
	location, err := time.LoadLocation(name)
	require.NoError(t, err)
	year := rapid.IntRange(1990, 2060).Draw(t, "year")
	change, _ := time.Date(year, time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 1, 0, 0, 0, 0, location).ZoneBounds()
	return NewZone(location), rapid.Map(rapid.Int64Range(-12, 12), func(quarters int64) int64 {
		return change.Add(time.Duration(quarters) * 15 * time.Minute).UnixMicro()
	})
}

// reading is the plain model: the local fields, by the standard library.
func reading(z *Zone, instant int64) time.Time {
	l := time.UnixMicro(instant).In(z.Location())
	return time.Date(l.Year(), l.Month(), l.Day(), l.Hour(), l.Minute(), l.Second(), l.Nanosecond(), time.UTC)
}

func TestInstantsSurviveTheWallClock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		z, instants := nearChange(t)
		for range 20 {
			instant := instants.Draw(t, "instant") + rapid.Int64Range(-1, 1).Draw(t, "nudge")
			wall := z.Wall(instant)
			require.Equal(t, reading(z, instant), wall.Round(time.Microsecond))
			back, exists := z.Instant(wall)
			require.True(t, exists)
			require.Equal(t, instant, back)
		}
	})
}

func TestSpansHoldExactlyTheReadingsInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		z, instants := nearChange(t)
		shift := time.Duration(rapid.IntRange(-2, 2).Draw(t, "shift")) * 30 * time.Minute // reaches into gaps
		from, to := reading(z, instants.Draw(t, "from")).Add(shift), reading(z, instants.Draw(t, "to")).Add(shift)
		spans := Intersect(z.From(from), Complement(z.After(to)))
		for range 30 {
			instant := instants.Draw(t, "instant")
			wall := reading(z, instant)
			held := slices.ContainsFunc(spans, func(s Span) bool { return s.Holds(instant) })
			require.Equal(t, !wall.Before(from) && !wall.After(to), held)
		}
	})
}

func TestUnmarkedReadings(t *testing.T) {
	location, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	z := NewZone(location)

	instant, exists := z.Instant(time.Date(2024, 11, 3, 1, 30, 0, 0, time.UTC))
	require.True(t, exists)
	require.Equal(t, time.Date(2024, 11, 3, 5, 30, 0, 0, time.UTC).UnixMicro(), instant, "the earlier of the two")

	_, exists = z.Instant(time.Date(2024, 3, 10, 2, 30, 0, 0, time.UTC))
	require.False(t, exists)
}
