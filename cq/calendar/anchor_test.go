package calendar

import (
	"maps"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestApply(t *testing.T) {
	for _, c := range []struct{ anchor, d, want string }{
		{"2024-01-31T09:00:00-05:00", "1mo", "2024-02-29T09:00:00-05:00"},
		{"2024-01-31T09:00:00-05:00", "2mo", "2024-03-31T09:00:00-04:00"},
		{"2024-01-31T09:00:00-05:00", "1mo1cd", "2024-03-01T09:00:00-05:00"},
		{"2024-02-29T09:00:00-05:00", "1y", "2025-02-28T09:00:00-05:00"},
		{"2024-03-09T09:00:00-05:00", "1cd", "2024-03-10T09:00:00-04:00"},
		{"2024-03-09T09:00:00-05:00", "1d", "2024-03-10T10:00:00-04:00"},
		{"2024-03-09T02:30:00-05:00", "1cd", "2024-03-10T03:30:00-04:00"},
		{"2024-10-03T01:30:00-04:00", "1mo", "2024-11-03T01:30:00-04:00"},
		{"2024-01-03T01:30:00-05:00", "10mo", "2024-11-03T01:30:00-05:00"},
		{"1880-11-03T06:26:02Z", "144y", "2024-11-03T01:30:00-04:00"}, // local mean time is neither offset
	} {
		got := must(Apply(instant(c.anchor).In(zone("America/New_York")), duration(c.d)))
		require.Equal(t, c.want, FormatInstant(got), c)
	}
}

func TestApplyFollowsItsRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		anchor := drawInstant(t, drawZone(t))
		requireSameInstant(t, anchor, must(Apply(anchor, Duration{})))
		drawn := drawDuration(t)
		for _, d := range []Duration{drawn, must(drawn.Mul(-1)), {Months: 1}, {Days: 1}, {Months: 1, Days: 1}} {
			requireSameInstant(t, plainApply(anchor, d), must(Apply(anchor, d)))
		}
	})
}

func TestApplyOverflows(t *testing.T) {
	anchor := instant("2024-01-01T00:00:00Z")
	for _, d := range []Duration{{Months: 12 * 7976}, {Months: -12*2023 - 1}, {Months: math.MaxInt64}, {Days: math.MinInt64}, {Days: 1 << 57}} {
		_, err := Apply(anchor, d)
		require.ErrorIs(t, err, ErrOverflow, d)
	}
	require.Equal(t, 9999, must(Apply(anchor, Duration{Months: 12*7976 - 1})).Year())
}

func TestDefaultAnchor(t *testing.T) {
	for period, want := range map[string]string{
		"1mo": "1970-01-01T00:00:00", "1cd": "1970-01-01T00:00:00", "1cw1h": "1970-01-01T00:00:00",
		"2cw": "1970-01-05T00:00:00", "1w": "1970-01-01T08:00:00", "1h": "1970-01-01T08:00:00",
	} {
		require.Equal(t, want+"+08:00", FormatInstant(DefaultAnchor(duration(period), zone("Asia/Shanghai"))), period)
	}
}

func TestEveryZoneLoadsAndStartsAtMidnight(t *testing.T) {
	for name := range maps.Values(zoneSpellings()) {
		loaded := zone(strings.ToUpper(name))
		require.Equal(t, name, loaded.String())
		require.Equal(t, "1970-01-01 00:00:00", DefaultAnchor(duration("1mo"), loaded).Format(time.DateTime), name)
	}
}

func TestLoadZone(t *testing.T) {
	for name, want := range map[string]string{"+5:30": "+05:30", "-00:00": "+00:00", "-13:59": "-13:59", "+14:00": "+14:00"} {
		require.Equal(t, want, zone(name).String())
		require.Equal(t, want, time.Unix(0, 0).In(zone(name)).Format("-07:00"))
	}
	for _, name := range []string{"", "Local", "Europe", "Mars/Olympus", "./UTC", "+14:01", "-14:00", "+01:60", "01:00"} {
		_, err := LoadZone(name)
		require.ErrorContains(t, err, "unknown time zone", name)
	}
}

func TestParseInstant(t *testing.T) {
	newYork := zone("America/New_York")
	for text, want := range map[string]string{
		"0":                          "1970-01-01T00:00:00Z",
		"-1500":                      "1969-12-31T23:59:58.5Z",
		"2024-01-31":                 "2024-01-31T05:00:00Z",
		" 2024-7-1 9:00 ":            "2024-07-01T13:00:00Z",
		"2024-07-01t09:00:01.25":     "2024-07-01T13:00:01.25Z",
		"2024-07-01T09:00:00Z":       "2024-07-01T09:00:00Z",
		"2024-07-01 09:00:00 +05:30": "2024-07-01T03:30:00Z",
		"2024-11-03T01:30-0500":      "2024-11-03T06:30:00Z",
	} {
		got := must(ParseInstant(text, newYork))
		requireSameInstant(t, instant(want), got)
		require.Same(t, newYork, got.Location())
	}
	for text, mention := range map[string]string{
		"2024-03-10 02:30":     "skips that local time; add an offset, as in 2024-03-10T02:30:00-05:00 or 2024-03-10T02:30:00-04:00",
		"2024-11-03 01:30":     "repeats that local time; add an offset, as in 2024-11-03T01:30:00-04:00 or 2024-11-03T01:30:00-05:00",
		"2023-02-29":           "no such date",
		"2024-01-01 24:00":     "no such date",
		"2024-01-01 00:60":     "no such date",
		"31/01/2024":           "write epoch milliseconds",
		"":                     "write epoch milliseconds",
		"0000-06-01":           "overflow",
		"9223372036854775807":  "overflow",
		"99999999999999999999": "overflow",
	} {
		_, err := ParseInstant(text, newYork)
		require.ErrorContains(t, err, mention, text)
	}
}

func TestFormatInstantReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := drawInstant(t, drawZone(t)).AddDate(-rapid.IntRange(0, 200).Draw(t, "years back"), 0, 0)
		requireSameInstant(t, at, must(ParseInstant(FormatInstant(at), drawZone(t))))
	})
}
