package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

const (
	maxRecord     = 64 << 20
	byteOrderMark = "\ufeff"
)

// Cell is one field of a row, without its quotes or the spaces outside them.
type Cell struct {
	Text   string
	Quoted bool
}

// Row is one record of a file.
type Row struct {
	Line  int // on which it begins, from 1
	Cells []Cell

	flaw error // in its quoting, which matters only if it is data
}

// newLines returns a scanner of lines with their ends, which are LF, CRLF or CR.
func newLines(text io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), maxRecord)
	lines.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		end := lineEnd(data) + 1
		switch {
		case !atEnd && (end == 0 || end == len(data)) || len(data) == 0:
			return 0, nil, nil
		case end == 0:
			end = len(data)
		case end < len(data) && data[end-1] == '\r' && data[end] == '\n':
			end++
		}
		return end, data[:end], nil
	})
	return lines
}

// lineEnd returns the place of the first CR or LF, or -1. It looks at a little at a time, as a file may have only one of them.
func lineEnd(data []byte) int {
	const step = 256
	for at := 0; at < len(data); at += step {
		part := data[at:min(at+step, len(data))]
		feed := bytes.IndexByte(part, '\n')
		if feed >= 0 {
			part = part[:feed]
		}
		if back := bytes.IndexByte(part, '\r'); back >= 0 {
			return at + back
		} else if feed >= 0 {
			return at + feed
		}
	}
	return -1
}

// splitter makes rows of lines. Package csv would not tell "NA" from NA, nor end a line at CR.
type splitter struct {
	lines     *bufio.Scanner
	separator byte
	line      int
	rest, end string // what is left of the current line, and its line end
	row       Row
}

// newSplitter returns a splitter that begins after some lines.
func newSplitter(text io.Reader, separator byte, skip int) *splitter {
	s := &splitter{lines: newLines(text), separator: separator}
	for s.line < skip && s.lines.Scan() {
		s.line++
	}
	return s
}

func (s *splitter) nextLine() bool {
	if !s.lines.Scan() {
		return false
	}
	line := s.lines.Text()
	s.rest = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	s.line, s.end = s.line+1, line[len(s.rest):]
	return true
}

// next fills s.row, reusing its cells. At the end, s.lines.Err says why.
func (s *splitter) next() bool {
	if !s.nextLine() {
		return false
	}
	s.rest = strings.TrimPrefix(s.rest, byteOrderMark) // on any line, as files get joined
	if s.separator == ' ' {
		s.rest = strings.TrimSpace(strings.ReplaceAll(s.rest, "\t", " "))
	}
	s.row = Row{Line: s.line, Cells: s.row.Cells[:0]}
	for {
		s.row.Cells = append(s.row.Cells, s.cell())
		if s.rest == "" {
			return true
		}
		s.rest = s.rest[1:]
	}
}

// cell reads up to the next separator.
func (s *splitter) cell() Cell {
	s.rest = strings.TrimLeft(s.rest, " ")
	if strings.HasPrefix(s.rest, `"`) || strings.HasPrefix(s.rest, `="`) { // the second keeps Excel from dropping zeros
		written, line := s.rest, s.line
		text, err := s.quoted()
		if err == nil {
			return Cell{Text: text, Quoted: true}
		}
		if s.line == line {
			s.rest = written
		}
		if s.line > line || s.separator != '\t' && written[0] == '"' { // databases write tab-separated text with no quoting
			s.row.flaw = err
		}
	}
	end := strings.IndexByte(s.rest, s.separator)
	if end < 0 {
		end = len(s.rest)
	}
	text := strings.TrimRight(s.rest[:end], " ")
	s.rest = s.rest[end:]
	return Cell{Text: text}
}

var (
	errOpenQuote  = errors.New("a quote is never closed")
	errStrayQuote = errors.New("a quoted field goes on after its closing quote")
)

// quoted reads a field in quotes, where a quote is doubled or, if nothing else makes sense, follows a backslash.
func (s *splitter) quoted() (string, error) {
	var text strings.Builder
	_, s.rest, _ = strings.Cut(s.rest, `"`)
	for backslashes := false; ; {
		before, after, found := strings.Cut(s.rest, `"`)
		if !found {
			if text.WriteString(before + s.end); text.Len() > maxRecord || !s.nextLine() {
				return "", errOpenQuote
			}
			continue
		}
		if s.rest = after; s.separator != ' ' {
			after = strings.TrimLeft(after, " ")
		}
		closes, doubled := after == "" || after[0] == s.separator, strings.HasPrefix(s.rest, `"`)
		switch {
		case strings.HasSuffix(before, `\`) && (backslashes || !closes && !doubled):
			text.WriteString(before[:len(before)-1] + `"`)
			backslashes = true
		case doubled:
			text.WriteString(before + `"`)
			s.rest = s.rest[1:]
		case closes:
			s.rest = after
			return text.String() + before, nil
		default:
			return "", errStrayQuote
		}
	}
}
