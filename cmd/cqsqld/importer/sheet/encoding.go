package sheet

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"
)

const (
	utf8Name      = "utf-8"
	byteOrderMark = "\ufeff"
)

// otherFormats are the first bytes of what people take for a data file, and is not text.
var otherFormats = map[string]string{
	"PK\x03\x04":       "a zip archive or an Excel workbook: unpack it, or save it as CSV",
	"\xd0\xcf\x11\xe0": "an Excel workbook: save it as CSV",
	"PAR1\x15":         "Parquet: export it as CSV",
	"\x28\xb5\x2f\xfd": "compressed with zstd: unpack it, or pipe it to -",
	"\xfd7zXZ":         "compressed with xz: unpack it, or pipe it to -",
	"BZh91AY":          "compressed with bzip2: unpack it, or pipe it to -",
	`{"`:               "JSON: convert it to CSV",
	`[{`:               "JSON: convert it to CSV",
}

var lineProtocol = regexp.MustCompile(`^(?:(?:#|CREATE DATABASE ).*\n)*[\w.-]+(?:,[^\s,=]+=[^\s,]+)* [^\s,=]+=\S+ \d{10,19}\s`)

func (f *File) detectEncoding(ctx context.Context) error {
	content, err := f.bytes(ctx)
	if err != nil {
		return err
	}
	start, _ := content.Peek(1024) // it may be shorter, and a failure comes again
	for magic, what := range otherFormats {
		if bytes.HasPrefix(start, []byte(magic)) {
			return fmt.Errorf("the file is %s", what)
		}
	}
	if lineProtocol.Match(start) {
		return errors.New("the file is InfluxDB's line protocol: export it as CSV")
	}
	if f.Encoding = f.options.Encoding; f.Encoding == "" {
		f.Encoding = unicodeForm(start)
	}
	if f.Encoding == "" {
		if f.Encoding, err = narrowEncoding(content); err != nil {
			return err
		}
	}
	named, err := htmlindex.Get(f.Encoding)
	if err != nil {
		return fmt.Errorf("--encoding=%s is not known: write a name such as utf-8, windows-1250 or shift_jis", f.Encoding)
	}
	if f.Encoding, _ = htmlindex.Name(named); f.Encoding != utf8Name { // what Get gives has a name
		f.encoding = named
	}
	return nil
}

// unicodeForm tells an encoding by its byte-order mark, or UTF-16 by where its zero bytes are.
func unicodeForm(start []byte) string {
	var zeros [2]int
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case bytes.HasPrefix(start, []byte(byteOrderMark)):
		return utf8Name
	case bytes.HasPrefix(start, []byte("\xff\xfe")), zeros[1] > len(start)/4:
		return "utf-16le"
	case bytes.HasPrefix(start, []byte("\xfe\xff")), zeros[0] > len(start)/4:
		return "utf-16be"
	}
	return ""
}

// narrowEncoding reads everything to choose between UTF-8 and Windows-1252.
func narrowEncoding(content io.Reader) (string, error) {
	const longestWesternRun = 3 // of letters beyond ASCII; other scripts make whole words of them
	var good, bad, firstBad int // lines beyond ASCII
	lines := newLines(content)
	for number := 1; lines.Scan(); number++ {
		run := longestRunBeyondASCII(lines.Bytes())
		switch {
		case run == 0:
		case utf8.Valid(lines.Bytes()):
			good++
		case run > longestWesternRun:
			return "", fmt.Errorf("line %d is neither UTF-8 nor Western European text: name the encoding with --encoding", number)
		default:
			if bad++; bad == 1 {
				firstBad = number
			}
		}
	}
	switch {
	case lines.Err() != nil || bad == 0:
		return utf8Name, lines.Err()
	case good*20 > bad: // more than chance would give
		return "", fmt.Errorf("line %d is not UTF-8, though others are: mend it, or name the encoding with --encoding", firstBad)
	}
	return "windows-1252", nil
}

func longestRunBeyondASCII(line []byte) (longest int) {
	run := 0
	for _, b := range line {
		if run++; b < utf8.RuneSelf {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// text starts a reading of the content as UTF-8.
func (f *File) text(ctx context.Context) (io.Reader, error) {
	content, err := f.bytes(ctx)
	if err != nil || f.encoding == nil {
		return content, err
	}
	return transform.NewReader(content, f.encoding.NewDecoder()), nil
}

var errEncoding = errors.New("the text is not in the file's encoding: name the right one with --encoding")
