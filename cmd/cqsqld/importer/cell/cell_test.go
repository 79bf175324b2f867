package cell

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestNumbers(t *testing.T) {
	for written, want := range map[string][2]string{ // with a point and with a comma
		"1,234": {"1234", "1.234"}, "0,123": {"", "0.123"}, "1234.567": {"1234.567", ""}, "1,234,567.5": {"1234567.5", ""},
		"12,34,567": {"1234567", ""}, "1'234.5": {"1234.5", ""}, "1\u202f234,5 €": {"", "1234.5"}, "-$.50": {"-0.5", ""},
		"−3": {"-3", "-3"}, "-0.0": {"0", ""}, "1,5E-03": {"", "0.0015"}, "12e2": {"1200", "1200"}, "(5)": {"-5", "-5"},
		"1,23,4": {}, "1.2.3": {}, "1 23": {}, "e5": {}, "1e": {}, "1e999": {}, "$": {}, "0x10": {}, "10.0.0.1": {}, "$5%": {},
	} {
		var got [2]string
		for _, mark := range []Mark{Point, Comma} {
			if n, ok := ParseNumber(written, mark); ok {
				got[mark] = n.String()
			}
		}
		assert.Equal(t, want, got, written)
	}
}

func TestDates(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2024-03-05 00:00:00": {
			"2024-3-5", "2024/03/05", "5.3.2024", "05/03/24", "5-Mar-24", "05MAR2024", "5. März 2024", "5 mars 2024", "5 de marzo de 2024",
			"March 5th, 2024", "Tue, 05 Mar 2024", "2024年3月5日", "2024-03-05 12:00 AM", "04.03.2024 24:00", "2024-Mar-05",
		},
		"2024-03-05 13:04:00": {
			"2024-03-05T13:04", "20240305T130400Z", "2024-03-05 15:04:00+02", "2024-03-05 08:04 EST", "Mar 5, 2024, 1:04\u202fPM", "5.3.24, 13:04 Uhr",
			"Tue Mar  5 13:04:00 UTC 2024", "05/Mar/2024:06:04:00 -0700", "13:04 05.03.2024", "2024-03-05 13:04:00 +0000 UTC", "05/03/2024 13h04",
			"Tue Mar 05 2024 14:04:00 GMT+0100 (CET)", "2024-03-05T14:04+01:00[Europe/Berlin]", "05-MAR-24 01.04.00.000000 PM",
		},
		"2024-03-01 00:00:00": {"2024-03", "03/2024", "Mar 2024"},
		"1999-12-31 12:00:00": {"31.12.99 12 pm"},
		"": {
			"2024-02-30", "2024-13-01", "2024-03-05 25:00", "2024-03-05 13:00 PM", "2024-03-05 10:61", "2024-03-05 10:00 tomorrow",
			"05.03.2024 10:00-10:15", "10.0.0.1", "555-123-4567", "Mar-24", "2024-03/05", "0000-00-00", "May Street 5", "2024-03-05T10:00+25:00",
		},
	} {
		for _, written := range spellings {
			got := ""
			if d, ok := ParseDate(written); ok {
				if day, exists := d.Day(DayFirst); exists {
					got = day.Add(d.SinceMidnight - d.Offset).Format(time.DateTime)
				}
			}
			assert.Equal(t, want, got, written)
		}
	}
}

func TestEpochsBefore1970(t *testing.T) {
	at := time.Unix(-2, 750_000_000).UTC()
	assert.Equal(t, "-1250", Milliseconds.Count(at).String())
	back, ok := Milliseconds.Time(Milliseconds.Count(at))
	assert.True(t, ok)
	assert.Equal(t, at, back)
}
