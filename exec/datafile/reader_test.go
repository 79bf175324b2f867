package datafile

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var (
	tabs = Format{FieldEnd: "\t", LineEnd: "\n", Escape: `\`}
	csv  = Format{FieldEnd: ",", LineEnd: "\n", Quote: `"`, Escape: `\`}
)

func readAll(source io.Reader, format Format) (rows []sql.Row, err error) {
	for r := NewReader(source, format, 1<<20); ; {
		fields, err := r.Next()
		if err == io.EOF { //nolint:errorlint // Next returns it bare
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		row := make(sql.Row, len(fields))
		for i, field := range fields {
			if !field.Null {
				row[i] = string(field.Text)
			}
		}
		rows = append(rows, row)
	}
}

func TestReader(t *testing.T) {
	for _, c := range []struct {
		format Format
		text   string
		want   []sql.Row
	}{
		{csv, "\xef\xbb\xbf" + `"a ""b""","x` + "\n" + `y",NULL,"NULL",\N`, []sql.Row{{`a "b"`, "x\ny", nil, "NULL", nil}}},
		{csv, `5" nail,"a"b",,""` + "\n\n", []sql.Row{{`5" nail`, `a"b`, "", ""}, {""}}},
		{tabs, "NULL\ta\\\tb\\n\\0\t\\\\N\n", []sql.Row{{"NULL", "a\tb\n\x00", `\N`}}},
		{Format{FieldEnd: "||", LineEnd: "\r\n", LineStart: ">"}, "skipped\r\nx>a|b||c\\\r\n>d\n||\r\nrest", []sql.Row{{"a|b", `c\`}, {"d\n", ""}}},
	} {
		rows, err := readAll(iotest.OneByteReader(strings.NewReader(c.text)), c.format)
		require.NoError(t, err)
		require.Equal(t, c.want, rows, "%q", c.text)
	}
}

func TestReaderRefusesAnOpenQuote(t *testing.T) {
	_, err := readAll(strings.NewReader("a\n\"b,c\n"), csv)
	require.ErrorContains(t, err, "not closed")
	_, err = readAll(strings.NewReader(`"`+strings.Repeat("x", 4<<20)), csv)
	require.ErrorContains(t, err, "max_allowed_packet")
}

// TestWhatIsWrittenReadsBack also puts the end of the reader's buffer at each place in a record.
func TestWhatIsWrittenReadsBack(t *testing.T) {
	ctx, columns := sql.NewEmptyContext(), sql.Schema{{Type: types.LongText}, {Type: types.LongText}}
	value := rapid.OneOf(rapid.Just[any](nil), rapid.Just[any]("NULL"), rapid.StringOfN(rapid.SampledFrom([]rune("aN\\\",\t\r\n\x00")), 0, 6, -1).AsAny())
	rapid.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom([]Format{tabs, csv, {FieldEnd: ",", LineEnd: "\r\n", Quote: `"`, Escape: `"`}}).Draw(t, "format")
		rows := []sql.Row{{strings.Repeat("x", initialBuffer-rapid.IntRange(0, 30).Draw(t, "room")), "y"}}
		for range 3 {
			rows = append(rows, sql.Row{value.Draw(t, "a"), value.Draw(t, "b")})
		}
		var file []byte
		for _, row := range rows {
			var err error
			file, err = format.appendRecord(ctx, file, columns, row)
			require.NoError(t, err)
		}
		got, err := readAll(bytes.NewReader(file), format)
		require.NoError(t, err)
		require.Len(t, got, len(rows))
		require.Equal(t, rows[1:], got[1:])
	})
}
