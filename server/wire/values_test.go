package wire

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The texts are those of MySQL 9.6.
func TestFloatText(t *testing.T) {
	for _, text := range []string{
		"0", "-0", "6000000", "100000000000000", "1e15", "-1e15", "1.234567890123456e15", "1234567890123456.8",
		"123456789012345.6", "1.2345678901234568e17", "1e21", "0.30000000000000004", "0.0000001", "0.000000000000001",
		"-0.0000000000000012345678901234568", "1e-16", "1.2345678901234568e-16", "1.7976931348623157e308", "5e-324",
	} {
		f, err := strconv.ParseFloat(text, 64)
		require.NoError(t, err)
		require.Equal(t, text, string(appendFloat(nil, f, 64)))
	}
	for f, text := range map[float32]string{
		123456789: "123457000", 1.2345678: "1.23457", 0.3: "0.3", 999999.5: "1000000", 100000.5: "100000",
		1e15: "1e15", 1.234567e-5: "0.0000123457", 3.4e38: "3.4e38", 1e-45: "1.4013e-45",
	} {
		require.Equal(t, text, string(appendFloat(nil, float64(f), 32)))
	}
}

func TestFloatTextReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.Float64().Draw(t, "f")
		got, err := strconv.ParseFloat(string(appendFloat(nil, f, 64)), 64)
		require.NoError(t, err)
		require.Equal(t, math.Float64bits(f), math.Float64bits(got))
	})
}

type valueCase struct {
	column Column
	value  any
	want   string // as the driver shows it in both protocols; empty if it does not fit
}

func (v valueCase) write(out *Results) {
	switch value := v.value.(type) {
	case nil:
		out.Null()
	case int:
		out.Int(int64(value))
	case uint64:
		out.Uint(value)
	case float32:
		out.Float32(value)
	case float64:
		out.Float64(value)
	case time.Time:
		out.DateTime(value)
	case dateTime:
		out.ZeroDateTime()
	case time.Duration:
		out.Time(value.Microseconds())
	case []byte:
		out.Bytes(value)
	case string:
		out.String(value)
	}
}

var (
	moment     = time.Date(2024, 2, 29, 1, 2, 3, 50_678_900, time.FixedZone("", 5*3600))
	valueCases = []valueCase{
		{Column{Type: TypeTiny}, -128, "-128"},
		{Column{Type: TypeTiny}, 128, ""},
		{Column{Type: TypeTiny}, -129, ""},
		{Column{Type: TypeTiny, Flags: FlagUnsigned}, 255, "255"},
		{Column{Type: TypeTiny, Flags: FlagUnsigned}, -1, ""},
		{Column{Type: TypeShort}, []byte("-300"), "-300"},
		{Column{Type: TypeYear, Flags: FlagUnsigned}, 2024, "2024"},
		{Column{Type: TypeInt24}, 6e6, "6000000"},
		{Column{Type: TypeLong}, 1.5, ""},
		{Column{Type: TypeLong}, "12 apples", ""},
		{Column{Type: TypeLong}, moment, ""},
		{Column{Type: TypeLongLong}, "12", "12"},
		{Column{Type: TypeLongLong}, 1e18, "1000000000000000000"},
		{Column{Type: TypeLongLong}, math.MinInt64, "-9223372036854775808"},
		{Column{Type: TypeLongLong}, uint64(1 << 63), ""},
		{Column{Type: TypeLongLong, Flags: FlagUnsigned}, uint64(math.MaxUint64), "18446744073709551615"},
		{Column{Type: TypeLongLong}, nil, "NULL"},
		{Column{Type: TypeNull}, nil, "NULL"},
		{Column{Type: TypeNull}, 0, ""},
		{Column{Type: TypeBit, Length: 9}, 258, "\x01\x02"},
		{Column{Type: TypeFloat}, float32(0.1), "0.1"},
		{Column{Type: TypeFloat}, 1e300, ""},
		{Column{Type: TypeDouble}, 0.1, "0.1"},
		{Column{Type: TypeDouble}, -3, "-3"},
		{Column{Type: TypeDouble}, "2.5", "2.5"},
		{Column{Type: TypeDouble}, math.NaN(), ""},
		{Column{Type: TypeNewDecimal, Decimals: 2}, 1.5, "1.50"},
		{Column{Type: TypeNewDecimal}, 1e21, "1000000000000000000000"},
		{Column{Type: TypeDate}, moment, "2024-02-29"},
		{Column{Type: TypeDate}, dateTime{}, "0000-00-00"},
		{Column{Type: TypeDate}, "2024-13-01", ""},
		{Column{Type: TypeDateTime}, moment, "2024-02-29 01:02:03"},
		{Column{Type: TypeDateTime}, moment.AddDate(8000, 0, 0), ""},
		{Column{Type: TypeDateTime}, moment.AddDate(-3000, 0, 0), ""},
		{Column{Type: TypeDateTime, Decimals: 2}, "0001-02-03 04:05:06.07", "0001-02-03 04:05:06.07"},
		{Column{Type: TypeDateTime, Decimals: 1}, dateTime{}, "0000-00-00 00:00:00.0"},
		{Column{Type: TypeTimestamp, Decimals: 3}, moment, "2024-02-29 01:02:03.050"},
		{Column{Type: TypeTimestamp, Decimals: 6}, moment.Truncate(time.Hour), "2024-02-29 01:00:00.000000"},
		{Column{Type: TypeTime}, time.Duration(0), "00:00:00"},
		{Column{Type: TypeTime}, moment, "01:02:03"},
		{Column{Type: TypeTime, Decimals: 6}, -838*time.Hour - time.Microsecond, "-838:00:00.000001"},
		{Column{Type: TypeTime, Decimals: 1}, "-25:01:02.5", "-25:01:02.5"},
		{Column{Type: TypeTime}, "1:2", ""},
		{Column{Type: TypeVarString}, moment, "2024-02-29 01:02:03.050678"},
		{Column{Type: TypeVarString}, time.Hour, "01:00:00"},
		{Column{Type: TypeVarString}, 1e21, "1e21"},
		{Column{Type: TypeVarString, Flags: FlagZeroFill, Length: 4}, 7, "0007"},
		{Column{Type: TypeBlob}, []byte{0, 251}, "\x00\xfb"},
	}
)

func TestValuesInBothProtocols(t *testing.T) {
	cases := make(chan valueCase, 1)
	conn := listen(t, script{"value": func(c call) error {
		v := <-cases
		_ = c.Columns([]Column{v.column})
		v.write(c.Results)
		return c.EndRow()
	}}).driver("")
	for _, v := range valueCases {
		cases <- v
		got, err := queryText(t, conn, "value ?", 0)
		if v.want == "" {
			requireCode(t, sqlerr.OutOfRange, err)
			continue
		}
		require.NoError(t, err, v)
		require.Equal(t, v.want, got, v)
		cases <- v
		requireText(t, conn, v.want, "value")
	}
}

func TestNullsAcrossAWideRow(t *testing.T) {
	const width = 23
	conn := listen(t, script{"wide": func(c call) error {
		_ = c.Columns(make([]Column, width))
		for i := range int64(width) {
			if c.params[0].Int>>i&1 == 0 {
				c.Null()
			} else {
				c.Int(i)
			}
		}
		return c.EndRow()
	}}).driver("")
	rapid.Check(t, func(t *rapid.T) {
		present := rapid.Int64Range(0, 1<<width-1).Draw(t, "present")
		got, targets := make([]*int, width), make([]any, width)
		for i := range got {
			targets[i] = &got[i]
		}
		require.NoError(t, conn.QueryRowContext(t.Context(), "wide ?", present).Scan(targets...))
		for i, value := range got {
			require.Equal(t, present>>i&1 == 1, value != nil && *value == i, "column %d", i)
		}
	})
}

func TestRowsDoNotAllocate(t *testing.T) {
	var (
		fitting []valueCase
		columns []Column
	)
	for _, v := range valueCases {
		if v.want != "" {
			fitting, columns = append(fitting, v), append(columns, v.column)
		}
	}
	for _, binary := range []bool{false, true} {
		out := &newConn(NewServer(Config{}), &sink{}).results
		out.binary = binary
		err := out.Columns(columns)
		require.Zero(t, testing.AllocsPerRun(1000, func() {
			for _, v := range fitting {
				v.write(out)
			}
			err = out.EndRow()
		}))
		require.NoError(t, err)
	}
}
