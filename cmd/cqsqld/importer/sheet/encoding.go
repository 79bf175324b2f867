package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/transform"
)

// chooseEncoding takes the encoding that is named, or else the library's.
func (f *File) chooseEncoding(content *bufio.Reader) error {
	sample, err := firstBeyondASCII(content)
	if err != nil {
		return err
	}
	// The library drops a last character, and calls ASCII Windows-1252. This ending changes no other answer.
	_, detected, marked := charset.DetermineEncoding(append(sample, " é\n"...), "")
	switch f.encoding, f.Encoding = charset.Lookup(cmp.Or(f.options.Encoding, detected)); {
	case f.encoding == nil:
		return fmt.Errorf("--encoding=%s is not known: write a name such as utf-8, windows-1250 or shift_jis", f.options.Encoding)
	case marked && f.Encoding != detected:
		return fmt.Errorf("line 1 has the byte-order mark of %s: leave out --encoding", strings.ToUpper(detected))
	case f.Encoding == "utf-8":
		f.encoding = nil
	}
	return nil
}

// firstBeyondASCII returns the first run of such bytes, however late it comes, as the library reads only a kilobyte.
// The byte before the run is kept, so that only the start of a file can pass for a byte-order mark.
func firstBeyondASCII(content *bufio.Reader) (run []byte, err error) {
	const enough = 1024
	for found := false; len(run) < enough; {
		if held, _ := content.Peek(content.Buffered()); !found && len(held) > 1 { // passes all but the last of a stretch of ASCII
			plain := slices.IndexFunc(held, func(b byte) bool { return b >= utf8.RuneSelf })
			if plain < 0 {
				plain = len(held)
			}
			_, _ = content.Discard(max(plain-1, 0)) // they are in the buffer
		}
		switch b, err := content.ReadByte(); {
		case errors.Is(err, io.EOF):
			return run, nil
		case err != nil:
			return nil, err
		case b >= utf8.RuneSelf:
			run, found = append(run, b), true
		case found:
			return run, nil
		default:
			run = append(run[:0], b)
		}
	}
	return run, nil
}

// text starts a reading of the content as UTF-8.
func (f *File) text(ctx context.Context) (io.Reader, error) {
	content, err := f.bytes(ctx)
	if err != nil || f.encoding == nil {
		return content, err
	}
	return transform.NewReader(content, f.encoding.NewDecoder()), nil
}

// refuseMisfits reads all the text, and fails at the first line that the encoding would garble.
func (f *File) refuseMisfits(ctx context.Context) error {
	text, err := f.text(ctx)
	if err != nil {
		return err
	}
	lines := newLines(text)
	for number := 1; lines.Scan() && lines.Err() == nil; number++ { // a failure may cut a character in two
		switch line := lines.Bytes(); {
		case number <= f.options.SkipLines:
		case f.options.Encoding == "" && bytes.IndexByte(line, 0) >= 0:
			return fmt.Errorf("line %d has a zero byte: mend it, or name the file's encoding, such as utf-16le, with --encoding", number)
		case !f.fits(line), f.options.Encoding == "" && bytes.Contains(line, []byte(shiftToKanji)):
			return fmt.Errorf("line %d is not %s text: mend it, or name the file's encoding with --encoding", number, strings.ToUpper(f.Encoding))
		case f.isGuessed() && f.Sample == "" && utf8.RuneCount(line) < len(line):
			f.Sample = string(wordBeyondASCII.Find(line))
		}
	}
	return lines.Err()
}

// shiftToKanji is how ISO-2022-JP, which is all ASCII, begins a word.
const shiftToKanji = "\x1b$"

// isGuessed reports whether the encoding is one that any bytes would pass for.
func (f *File) isGuessed() bool { return f.options.Encoding == "" && f.Encoding == "windows-1252" }

// fits reports whether a decoded line is what the file meant.
func (f *File) fits(line []byte) bool {
	switch {
	case f.encoding == nil:
		return utf8.Valid(line)
	case bytes.ContainsRune(line, utf8.RuneError):
		return false
	case !f.isGuessed() || utf8.RuneCount(line) == len(line):
		return true
	}
	written, err := f.encoding.NewEncoder().Bytes(line)
	return err == nil && !utf8.Valid(written) && !notWestern.Match(line) // its decoder would take either without complaint
}

// notWestern is what other text becomes: a long run beyond ASCII, a whole word of accented letters, or a letter of UTF-8.
var notWestern = regexp.MustCompile(`[^\x00-\x7f]{4}|(?:^|\PL)(?:[À-ÖØ-öø-ÿ]{3}|[À-ÖØ-Þ]{2})(?:$|\PL)|Ã[\x{a1}-\x{bf}]`)

var wordBeyondASCII = regexp.MustCompile(`\w{0,10}[^\x00-\x7f]{1,3}\w{0,10}`)
