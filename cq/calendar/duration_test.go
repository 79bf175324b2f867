package calendar

import (
	"encoding/json"
	"math"
	"math/big"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]Duration{
		"1mo3d": {Months: 1, Fixed: 72 * time.Hour}, "3d1mo": {Months: 1, Fixed: 72 * time.Hour},
		"1Y2Month": {Months: 14}, "1year": {Months: 12}, "2cw1CD": {Days: 15}, "1w": {Fixed: 168 * time.Hour},
		"1M": {Fixed: time.Minute}, "1h1h": {Fixed: 2 * time.Hour}, "1s2ms3us4ns": {Fixed: 1_002_003_004}, "00mo": {},
	} {
		require.Equal(t, want, duration(text), text)
	}
	for text, mention := range map[string]string{
		"": "whole numbers", "-1h": "no signs", "+1h": "no signs", "1.5h": "whole numbers", "1h 30m": "spaces",
		"2months": "write 2month", "2days": "unknown unit", "60": "no unit", "1h30": "no unit", "mo": "a number must come before",
	} {
		_, err := ParseDuration(text)
		require.ErrorContains(t, err, mention, text)
		require.NotErrorIs(t, err, ErrOverflow)
	}
	for _, text := range []string{"9223372036854775808ns", "9223372036854775807ns1ns", "106752d", "768614336404564651y"} {
		_, err := ParseDuration(text)
		require.ErrorIs(t, err, ErrOverflow, text)
	}
}

func TestDurationText(t *testing.T) {
	for text, want := range map[string]string{"12mo": "1y", "1y2mo": "14mo", "14cd": "2cw", "90m1cd": "1cd1h30m", "1w": "7d", "0y": "0s"} {
		require.Equal(t, `"`+want+`"`, string(must(json.Marshal(duration(text)))))
	}
	_, err := json.Marshal(Duration{Days: -1})
	require.ErrorContains(t, err, "negative")
	require.Error(t, json.Unmarshal([]byte(`"1x"`), new(Duration)))
}

func FuzzParseDuration(f *testing.F) {
	for _, seed := range []string{"1mo3d", "1Y2cw3cd4w5d6h7m8s9ms1us2ns", "9223372036854775807ns", "2months", "1.5h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDuration(text)
		if err != nil {
			return
		}
		var again Duration
		require.NoError(t, again.UnmarshalText(must(d.MarshalText())))
		require.Equal(t, d, again)
		require.Equal(t, d.IsZero(), d.Compare(Duration{}) != Greater)
		if after, err := Apply(time.Unix(0, 0).UTC(), d); err != nil {
			require.ErrorIs(t, err, ErrOverflow)
		} else {
			require.Equal(t, d.IsZero(), !after.After(time.Unix(0, 0)))
		}
	})
}

func TestArithmeticIsExactOrOverflows(t *testing.T) {
	edgy := rapid.OneOf(rapid.Int64(), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64, -1, 0, 1, 1 << 32}))
	parts := []func(int64) Duration{
		func(n int64) Duration { return Duration{Months: n} },
		func(n int64) Duration { return Duration{Days: n} },
		func(n int64) Duration { return Duration{Fixed: time.Duration(n)} },
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b := edgy.Draw(t, "a"), edgy.Draw(t, "b")
		for _, part := range parts {
			check := func(exact func(z, x, y *big.Int) *big.Int) func(Duration, error) {
				return func(got Duration, err error) {
					if want := exact(new(big.Int), big.NewInt(a), big.NewInt(b)); want.IsInt64() {
						require.NoError(t, err)
						require.Equal(t, part(want.Int64()), got)
					} else {
						require.ErrorIs(t, err, ErrOverflow)
					}
				}
			}
			check((*big.Int).Add)(part(a).Add(part(b)))
			check((*big.Int).Sub)(part(a).Sub(part(b)))
			check((*big.Int).Mul)(part(a).Mul(b))
		}
	})
}

func TestCompare(t *testing.T) {
	mirror := map[Order]Order{Less: Greater, Greater: Less, Equal: Equal, Ambiguous: Ambiguous}
	for want, pairs := range map[Order][][2]string{
		Greater: {{"1mo3d", "1mo"}, {"1mo", "20d"}, {"1y", "300d"}, {"1mo1ns", "1mo"}, {"1cd", "21h59m"}, {"2mo", "58d"}, {"9223372036854775807mo", "1ns"}},
		Less:    {{"1mo", "40d"}, {"1mo", "31d2h1ns"}, {"1mo", "32cd"}},
		Equal:   {{"12mo", "1y"}, {"1cw", "7cd"}, {"1d", "24h"}},
		Ambiguous: {
			{"1mo", "28d"}, {"1mo", "29d"}, {"1mo", "30d"}, {"1mo", "31d"}, {"1y", "365d"}, {"1y", "366d"},
			{"1cd", "24h"}, {"1cd", "22h"}, {"1cd", "26h"}, {"1mo", "31cd"}, {"1cw", "1w"},
		},
	} {
		for _, pair := range pairs {
			require.Equal(t, want, duration(pair[0]).Compare(duration(pair[1])), pair)
			require.Equal(t, mirror[want], duration(pair[1]).Compare(duration(pair[0])), pair)
		}
	}
}

func TestAnOrderHoldsOnEveryDate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		anchor, d := drawInstant(t, drawZone(t)), drawDuration(t)
		// Trade months for days and days for hours, to land close to d.
		months, days := rapid.Int64Range(0, d.Months).Draw(t, "months traded"), rapid.Int64Range(0, d.Days).Draw(t, "days traded")
		base := Duration{d.Months - months, d.Days - days + months*30, d.Fixed + time.Duration(days)*day}
		for halfHours := range 8 * 48 {
			e := sum(base, int64(halfHours-4*48), Duration{Fixed: 30 * time.Minute})
			order := d.Compare(e)
			if order == Ambiguous {
				continue
			}
			require.Equal(t, int(order), must(Apply(anchor, d)).Compare(must(Apply(anchor, e))), "%s against %s", d, e)
			back := func(d Duration) time.Time { return must(Apply(anchor, must(d.Mul(-1)))) }
			require.Equal(t, int(order), back(e).Compare(back(d)), "%s against %s, backwards", d, e)
		}
	})
}
