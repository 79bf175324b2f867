package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

const initialBuffer = 256 << 10

var byteOrderMark = []byte("\xef\xbb\xbf")

// Field is one value of a record.
type Field struct {
	Text []byte
	Null bool
}

// Reader splits a stream into records, by MySQL's rules.
type Reader struct {
	source    io.Reader
	format    Format
	maxRecord int
	quote     int // a byte, or -1 for none
	escape    int
	special   [256]bool // the bytes at which a field may do more than go on

	buffer   []byte
	unread   []byte // the part of buffer not yet made into records
	ended    bool   // source has no more
	started  bool
	fields   []Field
	text     []byte // of the fields that had to be unescaped
	line     int64  // on which the last record began
	nextLine int64
}

// NewReader returns a reader of records of at most maxRecord bytes.
func NewReader(source io.Reader, format Format, maxRecord int) *Reader {
	r := &Reader{source: source, format: format, maxRecord: maxRecord, quote: -1, escape: -1, nextLine: 1}
	r.special[format.FieldEnd[0]], r.special[format.LineEnd[0]] = true, true
	if format.Quote != "" {
		r.quote = int(format.Quote[0])
		r.special[r.quote] = true
	}
	if format.Escape != "" && format.Escape != format.Quote { // a quote escapes only itself
		r.escape = int(format.Escape[0])
		r.special[r.escape] = true
	}
	return r
}

// Line returns the line on which the last record began, from 1.
func (r *Reader) Line() int64 { return r.line }

// errShort says that the record goes on past the buffer.
var errShort = errors.New("more input is needed")

// Next returns the next record, which is valid until the next call, or io.EOF.
func (r *Reader) Next() ([]Field, error) {
	for {
		r.line = r.nextLine
		length, err := r.parseRecord()
		if !errors.Is(err, errShort) {
			r.nextLine += int64(bytes.Count(r.unread[:length], []byte(r.format.LineEnd)))
			r.unread = r.unread[length:]
			return r.fields, err
		}
		if err := r.fill(); err != nil {
			return nil, err
		}
	}
}

// fill reads until the buffer is full, after making it larger if one record fills it.
func (r *Reader) fill() error {
	if len(r.unread) > r.maxRecord {
		return sqlerr.New(sqlerr.PacketTooLarge,
			"A record is longer than max_allowed_packet: is a quote left open, or LINES TERMINATED BY wrong?")
	}
	if size := max(initialBuffer, 2*len(r.unread)); size > len(r.buffer) {
		r.buffer = make([]byte, size)
	}
	kept := copy(r.buffer, r.unread)
	for r.unread = r.buffer[:kept]; len(r.unread) < len(r.buffer) && !r.ended; {
		n, err := r.source.Read(r.buffer[len(r.unread):])
		r.unread, r.ended = r.buffer[:len(r.unread)+n], errors.Is(err, io.EOF)
		if err != nil && !r.ended {
			return fmt.Errorf("read the file: %w", err)
		}
	}
	if !r.started {
		r.unread, r.started = bytes.TrimPrefix(r.unread, byteOrderMark), true
	}
	return nil
}

// parseRecord fills r.fields from the start of r.unread, and returns how much that took.
func (r *Reader) parseRecord() (at int, err error) {
	r.fields, r.text = r.fields[:0], r.text[:0]
	if start := r.format.LineStart; start != "" {
		if at = bytes.Index(r.unread, []byte(start)) + len(start); at < len(start) {
			at = len(r.unread)
		}
	}
	if at == len(r.unread) {
		return 0, r.atEnd(io.EOF)
	}
	for last := false; !last; {
		if at, last, err = r.parseField(at); err != nil {
			return 0, err
		}
	}
	return at, nil
}

// atEnd returns err if the input really ends where the buffer does.
func (r *Reader) atEnd(err error) error {
	if !r.ended {
		return errShort
	}
	return err
}

// parseField reads one field and what ends it.
func (r *Reader) parseField(at int) (next int, last bool, err error) {
	in := r.unread
	quoted := at < len(in) && int(in[at]) == r.quote
	if quoted {
		at++
	}
	start, copied, textStart := at, at, len(r.text) // in[copied:at] is still to be added to r.text
	for ; ; at++ {
		for at < len(in) && !r.special[in[at]] {
			at++
		}
		if len(in)-at <= max(len(r.format.FieldEnd), len(r.format.LineEnd)) && !r.ended {
			return 0, false, errShort
		}
		end := at
		switch {
		case at == len(in) && quoted:
			return 0, false, sqlerr.New(sqlerr.TooFewFields,
				"A quoted field is not closed before the end of the file. %s", windowsAdvice)
		case at == len(in):
		case at+1 < len(in) && (int(in[at]) == r.escape || quoted && int(in[at]) == r.quote && in[at+1] == in[at]):
			r.text = append(append(r.text, in[copied:at]...), unescape(in[at+1], int(in[at]) == r.escape))
			at, copied = at+1, at+2
			continue
		case quoted && int(in[at]) != r.quote:
			continue
		case quoted:
			end++
		}
		length, last, ends := r.terminator(in[end:])
		if !ends {
			continue
		}
		field := Field{Text: in[start:at], Null: r.isNull(in[start:at], quoted)}
		if copied > start {
			r.text = append(r.text, in[copied:at]...)
			field.Text = r.text[textStart:]
		}
		r.fields = append(r.fields, field)
		return end + length, last, nil
	}
}

// terminator reports whether rest begins with the end of a field, and if that is also the record's.
func (r *Reader) terminator(rest []byte) (length int, last, ends bool) {
	hasPrefix := func(s string) bool { return rest[0] == s[0] && (len(s) == 1 || bytes.HasPrefix(rest, []byte(s))) }
	switch {
	case len(rest) == 0:
		return 0, true, true
	case hasPrefix(r.format.LineEnd):
		return len(r.format.LineEnd), true, true
	}
	return len(r.format.FieldEnd), false, hasPrefix(r.format.FieldEnd)
}

func (r *Reader) isNull(raw []byte, quoted bool) bool {
	return len(raw) == 2 && int(raw[0]) == r.escape && raw[1] == 'N' || !quoted && r.quote >= 0 && string(raw) == "NULL"
}

func unescape(c byte, escaped bool) byte {
	if at := bytes.IndexByte([]byte("0bnrtZ"), c); escaped && at >= 0 {
		return "\x00\b\n\r\t\x1a"[at]
	}
	return c
}
