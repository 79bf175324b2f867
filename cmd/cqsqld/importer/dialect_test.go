package importer_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
)

type reading struct {
	at     time.Time
	site   string
	amount int64 // in thousandths; 0 is missing
}

// dialect is a way to save readings.
type dialect struct {
	separator, lineEnd, layout, missing, title string
	order                                      cell.Order
	mark                                       cell.Mark
	grouped, quoteAll, header, splitTime       bool
	padding                                    int
	columns                                    []int
}

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func drawDialect(t *rapid.T) dialect {
	d := dialect{
		separator: pick(t, "separator", ",", ";", "\t", "|"), lineEnd: pick(t, "line end", "\n", "\r\n", "\r"),
		missing: pick(t, "missing", "", "NA", "NULL", "-"), title: pick(t, "title", "", "Readings", "Export, 2024; all sites"),
		order: pick(t, "order", cell.Orders[:]...), mark: pick(t, "mark", cell.Point, cell.Comma),
		grouped: pick(t, "grouped", false, true), quoteAll: pick(t, "quote all", false, true), header: pick(t, "header", true, true, false),
		splitTime: pick(t, "split time", false, true), padding: pick(t, "padding", 0, 0, 2),
		columns: rapid.Permutation([]int{0, 1, 2}).Draw(t, "columns"),
	}
	d.layout = pick(t, "date", [...][]string{
		cell.DayFirst:   {"02.01.2006", "2.1.06", "02/01/2006", "02/01/06", "02-01-2006", "2-Jan-06", "Mon, 2 January 2006"},
		cell.MonthFirst: {"1/2/2006", "1/2/06", "01-02-2006", "Jan 2, 2006"},
		cell.YearFirst:  {"2006-01-02", "2006/1/2", "2006.01.02"},
	}[d.order]...) + "\x00" + pick(t, "clock", "15:04", "15:04:05", "3:04 PM", "03:04:05.000pm")
	return d
}

func (d dialect) number(thousandths int64) string {
	if thousandths == 0 {
		return d.missing
	}
	whole := fmt.Sprint(thousandths / 1000)
	for at := len(whole) - 3; d.grouped && at > 0; at -= 3 {
		whole = whole[:at] + ",."[d.mark:d.mark+1] + whole[at:]
	}
	return whole + strings.TrimRight(strings.TrimRight(fmt.Sprintf("%c%03d", ".,"[d.mark], thousandths%1000), "0"), ".,")
}

func (d dialect) line(values ...string) string {
	var cells []string
	for _, column := range d.columns {
		if d.splitTime {
			cells = append(cells, strings.Split(values[column], "\x00")...)
		} else {
			cells = append(cells, strings.ReplaceAll(values[column], "\x00", " "))
		}
	}
	for i, c := range cells {
		if d.quoteAll || strings.ContainsAny(c, d.separator+"\"\n") {
			cells[i] = `"` + strings.ReplaceAll(c, `"`, `""`) + `"`
		}
	}
	return strings.Join(cells, d.separator) + strings.Repeat(d.separator, d.padding) + d.lineEnd
}

func (d dialect) write(t *rapid.T, rows []reading) string {
	var text string
	if d.header {
		text = d.title + d.lineEnd + d.line("Date\x00Time", "Site", "Amount")
	}
	for _, r := range rows {
		text += d.line(r.at.Format(d.layout), r.site, d.number(r.amount)) + pick(t, "blank line", "", "", d.lineEnd)
	}
	text, err := pick[encoding.Encoding](t, "encoding", unicode.UTF8, unicode.UTF8BOM, charmap.Windows1252,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)).NewEncoder().String(text)
	require.NoError(t, err)
	if !pick(t, "gzip", false, true) {
		return text
	}
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err = zipper.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, zipper.Close())
	return zipped.String()
}

func drawReadings(t *rapid.T) (rows []reading) {
	at := time.Date(2024, pick[time.Month](t, "month", 1, 2, 6, 12), rapid.IntRange(1, 28).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
	step := pick(t, "step", 15*time.Minute, 12*time.Hour, 5*24*time.Hour)
	for i := range rapid.IntRange(1, 12).Draw(t, "rows") {
		rows = append(rows, reading{
			at.Add(time.Duration(i) * step), pick(t, "site", "north", "Köln", "a;b", "x, y", `the "mill"`, "two\nlines", `C:\temp`),
			rapid.Int64Range(int64(max(0, 1-i)), 5_000_000).Draw(t, "amount") * pick[int64](t, "scale", 1, 100, 1000),
		})
	}
	return rows
}

// isGuessable reports whether numbers that all look like 1.234 or 1,234 would be taken rightly, where custom decides.
func (d dialect) isGuessable() bool {
	return !d.grouped || d.mark == cell.Point && d.separator != ";" || d.mark == cell.Comma && d.separator == ";"
}

// TestDialects saves a table in any dialect, and wants the same rows back, if need be after answering a question.
func TestDialects(t *testing.T) {
	t.Parallel()
	b := newBench(t, cqsql.Config{})
	rapid.Check(t, func(t *rapid.T) {
		d, rows := drawDialect(t), drawReadings(t)
		file, o := d.write(t, rows), options{}
		if !d.isGuessable() {
			o.Decimal = &d.mark
		}
		b.Exec("DROP TABLE IF EXISTS t")
		report, err := b.load(t.Context(), o, file)
		for ; err != nil; report, err = b.load(t.Context(), o, file) {
			switch message := err.Error(); {
			case strings.Contains(message, "ambiguous") && strings.Contains(message, "--decimal") && o.Decimal == nil:
				o.Decimal = &d.mark
			case strings.Contains(message, "--date-order="+d.order.String()) && o.DateOrder == nil:
				o.DateOrder = &d.order
			default:
				t.Fatalf("%v\n%q", err, file)
			}
		}
		names := b.Rows("SELECT column_name FROM information_schema.columns WHERE table_schema = 'test' ORDER BY ordinal_position")
		name := func(column int) string { return names[slices.Index(d.columns, column)] }
		var want []string
		for _, r := range rows {
			want = append(want, fmt.Sprintf("%s | %s | %d", r.at.Format(time.DateTime), r.site, r.amount))
		}
		require.GreaterOrEqual(t, len(names), 3, "%s%q", report, file)
		got, err := b.Try(fmt.Sprintf("SELECT `%s`, `%s`, CAST(IFNULL(`%s` * 1000, 0) AS SIGNED) FROM t ORDER BY 1", name(0), name(1), name(2)))
		require.NoError(t, err)
		require.Equal(t, want, got, "%s%q", report, file)
	})
}
