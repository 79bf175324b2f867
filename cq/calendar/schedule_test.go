package calendar

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// written is a definition as text. Its offsets and buckets may be pairs, as in "3h, 1h".
type written struct{ zone, every, boundary, offsets, buckets string }

func (w written) schedule(limits Limits) (Schedule, error) {
	pair := func(text string) (*Duration, *Duration) {
		first, second, _ := strings.Cut(text, ",")
		return optional(first), optional(strings.TrimSpace(second))
	}
	def := Definition{Every: optional(w.every)}
	if w.zone != "" {
		def.Zone = zone(w.zone)
	}
	if w.boundary != "" && w.boundary != "-" {
		def.Boundary = new(must(ParseInstant(w.boundary, def.Zone)))
	}
	def.StartOffset, def.EndOffset = pair(w.offsets)
	def.Width, def.Step = pair(w.buckets)
	return NewSchedule(def, limits)
}

// The rows were computed with java.time. Those of a case list its occurrences in order.
func TestKnownSchedules(t *testing.T) {
	rows := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/schedules.tsv")))), "\n")[1:]
	require.Len(t, rows, 884)
	listed := map[string]int64{}
	for _, row := range rows {
		fields := strings.Split(row, "\t")
		s, err := written{zone: fields[1], every: fields[2], boundary: fields[3], offsets: fields[4]}.schedule(Limits{})
		require.NoError(t, err, row)
		n := must(s.FirstNotBefore(must(ParseInstant(fields[5], s.Zone)))) + listed[fields[0]]
		listed[fields[0]]++
		window := must(s.Window(n))
		require.Equal(t, fields[6:], []string{
			strconv.FormatInt(n, 10), FormatInstant(must(s.Execution(n))), FormatInstant(window.Start), FormatInstant(window.End),
			strconv.FormatInt(must(s.Timeout(n)).Milliseconds(), 10),
		}, row)
	}
}

func TestDefaults(t *testing.T) {
	month := duration("1mo")
	require.Equal(t,
		Schedule{Anchor: time.Unix(0, 0).UTC(), Zone: time.UTC, Every: month, StartOffset: month, Width: month, Step: month},
		must(written{buckets: "1mo"}.schedule(Limits{})))
}

func TestChecks(t *testing.T) {
	limits := Limits{MinEvery: duration("1s"), Tick: time.Microsecond, MaxBuckets: 1000}
	for w, mention := range map[written]string{
		{}:                                 "needs a period",
		{every: "0s"}:                      "EVERY (0s) must be greater than zero",
		{every: "999ms"}:                   "--min-every (1s); write EVERY 1s or more",
		{every: "1h", offsets: "0s"}:       "start offset (0s) must be greater than zero",
		{every: "1h", offsets: "2h, 2h"}:   "write the larger first",
		{every: "2h", offsets: "1h"}:       "write RANGE 2h or more",
		{every: "1h", buckets: "2h"}:       "or a narrower time()",
		{every: "1h", buckets: "0s"}:       "width (0s) must be greater than zero",
		{every: "1h", buckets: "1h, 0s"}:   "step (0s) must be greater than zero",
		{every: "1s1ns"}:                   "write a multiple of 1us",
		{every: "1001s", buckets: "1s"}:    "could have 1001 buckets",
		{every: "1mo", offsets: "30d"}:     "ambiguous",
		{every: "1cd", buckets: "24h"}:     "ambiguous",
		{every: "1d", offsets: "1y, 365d"}: "ambiguous",
		{every: "9000y"}:                   "overflow",
		{every: "1h", offsets: "2000y"}:    "overflow",
		{zone: "UTC", every: "1h", boundary: "2024-01-01 00:00:00.0000001"}: "finer than the time column's ticks",
	} {
		_, err := w.schedule(limits)
		require.ErrorContains(t, err, mention, w)
		if sentinel := map[string]error{"ambiguous": ErrAmbiguous, "overflow": ErrOverflow}[mention]; sentinel != nil {
			require.ErrorIs(t, err, sentinel)
		}
	}
	for _, w := range []written{{every: "1s"}, {every: "1000s", buckets: "1s"}, {every: "1mo", offsets: "40d, 1cd", buckets: "1mo, 1w"}} {
		_, err := w.schedule(limits)
		require.NoError(t, err, w)
	}
	require.ErrorContains(t, Schedule{}.Check(limits), "no time zone")
	require.ErrorContains(t, Schedule{Zone: time.UTC, EndOffset: Duration{Fixed: -time.Hour}}.Check(limits), "must not be negative")
}

func TestExecutionsRiseAndWindowsTouch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n := drawSchedule(t), rapid.Int64Range(-3, 200).Draw(t, "n")
		requireSameInstant(t, s.Anchor, must(s.Execution(0)))
		this, next := must(s.Execution(n)), must(s.Execution(n+1))
		requireSameInstant(t, plainApply(s.Anchor, sum(Duration{}, n, s.Every)), this)
		require.True(t, next.After(this))
		require.Equal(t, next.Sub(this), must(s.Timeout(n)))
		requireSameInstant(t, must(s.Window(n)).End, must(s.Window(n+1)).Start)
	})
}

func TestSearchesFindTheFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSchedule(t)
		window := must(s.Window(rapid.Int64Range(-3, 50).Draw(t, "n")))
		at := rapid.SampledFrom([]time.Time{drawInstant(t, s.Zone), window.Start, window.End.Add(1), window.End.Add(-1)}).Draw(t, "at")
		first := func(n int64, holds func(n int64) bool) { require.True(t, holds(n) && !holds(n-1), "n = %d", n) }
		first(must(s.FirstNotBefore(at)), func(n int64) bool { return n >= 0 && !must(s.Execution(n)).Before(at) })
		first(must(s.FirstStartingFrom(at)), func(n int64) bool { return !must(s.Window(n)).Start.Before(at) })
		first(must(s.FirstEndingAfter(at)), func(n int64) bool { return must(s.Window(n)).End.After(at) })
	})
}

func TestFarOccurrencesAreExactOrOverflow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n := drawSchedule(t), rapid.Int64Range(1<<28, math.MaxInt64).Draw(t, "n")
		for _, n := range []int64{n, -n, math.MinInt64} {
			_, executionErr := s.Execution(n)
			_, windowErr := s.Window(n)
			_, timeoutErr := s.Timeout(n)
			_, bucketsErr := s.Buckets(n)
			for _, err := range []error{executionErr, windowErr, timeoutErr, bucketsErr} {
				require.ErrorIs(t, err, ErrOverflow)
			}
		}
	})
	last := instant("9999-12-31T23:59:59.999999Z")
	micros := must(written{every: "1us"}.schedule(Limits{}))
	require.Equal(t, last.UnixMicro(), must(micros.FirstNotBefore(last)))
	requireSameInstant(t, last, must(micros.Execution(last.UnixMicro())))
	_, err := must(written{every: "1ns"}.schedule(Limits{})).FirstNotBefore(last)
	require.ErrorIs(t, err, ErrOverflow)
}

func TestTimeoutRoundsUp(t *testing.T) {
	for every, millis := range map[string]int64{"1ns": 1, "1ms": 1, "1ms1ns": 2, "1s999us": 1001} {
		require.Equal(t, time.Duration(millis)*time.Millisecond, must(must(written{every: every}.schedule(Limits{})).Timeout(7)), every)
	}
}

func TestADayThatAZoneSkips(t *testing.T) {
	s := must(written{zone: "Pacific/Apia", every: "1cd", boundary: "2011-12-29", buckets: "1h"}.schedule(Limits{}))
	var got []string
	for n := range int64(3) {
		got = append(got, fmt.Sprint(must(s.Window(n+1)), must(s.Buckets(n+1)).Len(), must(s.Timeout(n))))
	}
	require.Equal(t, []string{
		"[2011-12-29T00:00:00-10:00, 2011-12-31T00:00:00+14:00) 24 24h0m0s",
		"[2011-12-31T00:00:00+14:00, 2011-12-31T00:00:00+14:00) 0 1ms",
		"[2011-12-31T00:00:00+14:00, 2012-01-01T00:00:00+14:00) 24 24h0m0s",
	}, got)
}

func TestWarnings(t *testing.T) {
	const cut, slides, newYork = "cut short", "PARTIAL RESULTS", "America/New_York"
	for w, want := range map[written]string{
		{zone: newYork, buckets: "1mo"}:                  "",
		{zone: newYork, every: "1mo", buckets: "1cd"}:    "",
		{zone: newYork, every: "1cd", buckets: "1h"}:     "",
		{every: "1mo", buckets: "1d"}:                    "",
		{every: "1h", offsets: "2h", buckets: "1h, 10m"}: "",
		{every: "1mo", offsets: "3mo"}:                   "",
		{zone: newYork, every: "1mo", buckets: "1d"}:     cut,
		{every: "1mo", buckets: "1mo, 1w"}:               cut,
		{every: "1h", buckets: "25m"}:                    cut,
		{every: "1h", buckets: "1h, 10m"}:                cut,
		{every: "1h", offsets: "1mo"}:                    slides,
		{every: "1h", offsets: "1cd", buckets: "1cd"}:    slides,
	} {
		warnings := must(w.schedule(Limits{})).Warnings(instant("2024-06-15T00:00:00Z"))
		if want == "" {
			require.Empty(t, warnings, w)
		} else {
			require.Len(t, warnings, 1, w)
			require.Contains(t, warnings[0], want, w)
		}
	}
}
