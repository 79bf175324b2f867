package wallclock

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"2024-02-10":                      "2024-02-10 00:00:00",
		" 2024-2-1 1:2:3 ":                "2024-02-01 01:02:03",
		"2024/02/10 13.05.06":             "2024-02-10 13:05:06",
		"2024-02-10T11:00":                "2024-02-10 11:00:00",
		"2024-02-10 11":                   "2024-02-10 11:00:00",
		"69-01-01":                        "2069-01-01 00:00:00",
		"700101":                          "1970-01-01 00:00:00",
		"20240210130506.5":                "2024-02-10 13:05:06.5",
		"20240210T130506":                 "2024-02-10 13:05:06",
		"2024-02-10 13:00:00.0500":        "2024-02-10 13:00:00.05",
		"2024-02-10 13:00:59.9999995":     "2024-02-10 13:01:00",
		"2024-02-10 13:00:00+02:00":       "2024-02-10 11:00:00",
		"2024-02-10 13:00-05:30":          "2024-02-10 18:30:00",
		"2024-02-10 13:00:00.25-05":       "2024-02-10 18:00:00.25",
		"2024-02-10T13:00:00.000001Z":     "2024-02-10 13:00:00.000001",
		"2024-02-10T13:00:00.123456+0100": "2024-02-10 12:00:00.123456",
	} {
		parsed, ok := Parse(text)
		require.True(t, ok, text)
		require.Equal(t, want, parsed.In(UTC).Format("2006-01-02 15:04:05.999999"), text)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{
		"", "soon", "2024", "2024-02", "2024-02-30", "2023-02-29", "2024-13-01", "2024-00-10", "2024-02-10 24:00:00",
		"2024-02-10 13:00:00 PM", "2024-02-10 13:00:00+15:00", "2024-02-100", "2024021", "2024-02-10x",
	} {
		_, ok := Parse(text)
		require.False(t, ok, text)
	}
}

func TestParseZeroDate(t *testing.T) {
	for _, text := range []string{"0000-00-00", "0000-00-00 00:00:00.000", "00000000"} {
		parsed, ok := Parse(text)
		require.True(t, ok && parsed.IsZero, text)
	}
}

func TestTheShortCutEqualsTheScanner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(0000|2023|2024)-[01][0-3]-[023][0189] [02][034]:[056]0:[056][0x]`).Draw(t, "text")
		want, wantOK := Parse(text + " ")
		got, ok := Parse(text)
		require.Equal(t, wantOK, ok)
		require.Equal(t, want, got)
	})
}
