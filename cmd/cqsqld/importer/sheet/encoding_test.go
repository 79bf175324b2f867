package sheet_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/sheet"
)

func TestTextIsReadRightlyOrRefused(t *testing.T) {
	wide := func(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
		encoded, err := unicode.UTF16(order, mark).NewEncoder().String(text)
		require.NoError(t, err)
		return encoded
	}
	const head, table = "n,s\n", "n,s\n1,Köln\n"
	long := head + strings.Repeat("1,plain\n", 20_000)
	for name, c := range map[string]struct {
		file, named string
		skip        int

		encoding, last string // what is found, and the last cell
		refusal        string
	}{
		"ASCII":                    {file: head + "1,a\n", encoding: "utf-8", last: "a"},
		"UTF-8":                    {file: table, encoding: "utf-8", last: "Köln"},
		"UTF-8 with a mark":        {file: "\ufeff" + table, encoding: "utf-8", last: "Köln"},
		"UTF-8 in the last bytes":  {file: head + "1,café", encoding: "utf-8", last: "café"},
		"UTF-8, late":              {file: long + "2,Köln\n", encoding: "utf-8", last: "Köln"},
		"UTF-8, a long run":        {file: head + "1,x" + strings.Repeat("東", 400), encoding: "utf-8", last: "x" + strings.Repeat("東", 400)},
		"the file's own U+FFFD":    {file: head + "1,\ufffd\n", encoding: "utf-8", last: "\ufffd"},
		"a web page in a cell":     {file: head + "1,é<meta charset=koi8-r>\n", encoding: "utf-8", last: "é<meta charset=koi8-r>"},
		"Windows-1252, late":       {file: long + "2,K\xf6ln \x80\n", encoding: "windows-1252", last: "Köln €"},
		"Windows-1252, last byte":  {file: head + "1,caf\xe9", encoding: "windows-1252", last: "café"},
		"Windows-1252 like a mark": {file: head + "1,\xff\xfe\n", encoding: "windows-1252", last: "ÿþ"},
		"Western words":            {file: head + "1,S\xc3O \xe7\xe0 \xe0 A\xc7\xd5ES p\xe4\xe4 \xb0C\n", encoding: "windows-1252", last: "SÃO çà à AÇÕES pää °C"},
		"UTF-16LE":                 {file: wide(unicode.LittleEndian, unicode.UseBOM, table), encoding: "utf-16le", last: "Köln"},
		"UTF-16BE":                 {file: wide(unicode.BigEndian, unicode.UseBOM, table), encoding: "utf-16be", last: "Köln"},

		"named":                 {file: head + "1,\xa3\xf3d\x9f\n", named: "cp1250", encoding: "windows-1250", last: "Łódź"},
		"named, though UTF-8":   {file: head + "1,Gru\xdf\x93\n", named: "latin1", encoding: "windows-1252", last: "Gruß“"},
		"named, with no mark":   {file: wide(unicode.LittleEndian, unicode.IgnoreBOM, table), named: "utf-16le", encoding: "utf-16le", last: "Köln"},
		"named, a zero byte":    {file: head + "1,a\x00b\n", named: "utf-8", encoding: "utf-8", last: "a\x00b"},
		"a skipped line is not": {file: "Z\xe4hler\n" + table, named: "utf-8", skip: 1, encoding: "utf-8", last: "Köln"},

		"UTF-8, then not":          {file: table + long + "2,K\xf6ln\n", refusal: "line 20004 is not UTF-8"},
		"Windows-1252, then UTF-8": {file: head + "1,K\xf6ln\n2,Köln\n", refusal: "line 3 is not WINDOWS-1252"},
		"both in one line":         {file: head + "1,Z\xfcrich Köln\n", refusal: "line 2 is not WINDOWS-1252"},
		"Shift-JIS":                {file: head + "1,\x93\x8c\x8b\x9e\n", refusal: "line 2 is not WINDOWS-1252"},
		"GBK":                      {file: head + "1,\xb1\xb1\xbe\xa9\n", refusal: "line 2 is not WINDOWS-1252"},
		"ISO-2022-JP":              {file: head + "1,\x1b$BEl5~\x1b(B\n", refusal: "line 2 is not UTF-8"},
		"short Cyrillic":           {file: head + "1,\xd3\xf4\xe0\n", refusal: "line 2 is not WINDOWS-1252"},
		"Cyrillic capitals":        {file: head + "1,\xd2\xcf-1\n", refusal: "line 2 is not WINDOWS-1252"},
		"a byte that has no sign":  {file: head + "1,\x81\n", refusal: "line 2 is not WINDOWS-1252"},
		"UTF-16 with no mark":      {file: wide(unicode.BigEndian, unicode.IgnoreBOM, table), refusal: "line 1 has a zero byte"},
		"half a surrogate pair":    {file: wide(unicode.LittleEndian, unicode.UseBOM, table) + "\x00\xd8\n\x00", refusal: "line 3 is not UTF-16LE"},
		"UTF-16, cut short":        {file: wide(unicode.LittleEndian, unicode.UseBOM, table) + "2", refusal: "line 3 is not UTF-16LE"},
		"misnamed, in the header":  {file: "n,Z\xe4hler\n1,2\n", named: "utf-8", refusal: "line 1 is not UTF-8"},
		"named against the mark":   {file: "\ufeff" + table, named: "cp1252", refusal: "line 1 has the byte-order mark of UTF-8"},
		"an unknown name":          {file: table, named: "klingon", refusal: "klingon is not known"},
	} {
		t.Run(name, func(t *testing.T) {
			f, err := sheet.Open(t.Context(), "-", strings.NewReader(c.file), sheet.Options{Encoding: c.named, SkipLines: c.skip})
			if c.refusal != "" {
				require.ErrorContains(t, err, c.refusal)
				require.ErrorContains(t, err, "--encoding")
				return
			}
			require.NoError(t, err)
			defer f.Close()
			last, rows := "", f.Rows(t.Context())
			for rows.Next() {
				last = rows.Cells[1].Text
			}
			require.NoError(t, rows.Err())
			require.Equal(t, c.encoding, f.Encoding)
			require.Equal(t, c.last, last)
		})
	}
}

func TestCutGzipIsNotBlamedOnTheEncoding(t *testing.T) {
	var zipped bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&zipped, gzip.NoCompression)
	require.NoError(t, err)
	_, err = zipper.Write([]byte("n,s\n1,é\n2,é\n"))
	require.NoError(t, err)
	require.NoError(t, zipper.Close())
	midCharacter := bytes.LastIndex(zipped.Bytes(), []byte("é")) + 1
	_, err = sheet.Open(t.Context(), "-", bytes.NewReader(zipped.Bytes()[:midCharacter]), sheet.Options{})
	require.EqualError(t, err, "standard input: the gzip data is cut short")
}
