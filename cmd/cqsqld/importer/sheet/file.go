// Package sheet finds the table in a text file, and reads its rows as often as
// it is asked to. It works out the compression, the encoding, the separator,
// and which lines are titles, names, units and totals. It serves the importer
// and is not a supported API.
package sheet

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
)

// Options settle what would otherwise be detected. The zero value detects everything.
type Options struct {
	Encoding  string
	Separator byte // a space stands for any run of blanks
	SkipLines int
	Header    Header
	ShortRows bool // a row may leave out its last fields
	// IsKnown, if it is not nil, reports whether a name is one that the header is expected to have.
	IsKnown func(name string) bool
	// Progress, if it is not nil, is told how far each reading of the file has come, from 0 to 1.
	Progress func(file string, done float64)
}

// Header says whether a file names its columns.
type Header string

// The answers. Any other leaves it to be detected.
const (
	WithHeader    Header = "yes"
	WithoutHeader Header = "no"
)

// File is an open file whose layout is known.
type File struct {
	Name     string
	Gzipped  bool
	Encoding string
	Sample   string // a word by which a reader can tell whether an encoding that was guessed is right
	Layout

	options  Options
	content  *os.File
	size     int64 // when it was opened, so that all readings of a growing file agree
	spooled  bool
	encoding encoding.Encoding // nil for UTF-8
}

// Open opens a file and detects its layout. The path "-" is stdin.
func Open(ctx context.Context, path string, stdin io.Reader, options Options) (*File, error) {
	f := &File{Name: path, options: options}
	var err error
	if path == "-" {
		f.Name = "standard input"
		err = f.spool(stdin)
	} else {
		err = f.open(path)
	}
	if err == nil {
		if err = f.detect(ctx); errors.Is(err, io.ErrUnexpectedEOF) {
			err = errors.New("the gzip data is cut short")
		}
		err = f.ErrorAt(0, "", err)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) open(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		f.content, f.size = file, info.Size()
		return nil
	}
	defer file.Close()
	if err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: name the files in it", path)
	}
	return f.spool(file)
}

// spool copies what can be read only once.
func (f *File) spool(source io.Reader) (err error) {
	if f.content, err = os.CreateTemp("", "cqsql-import-"); err != nil {
		return fmt.Errorf("keep a copy of %s: %w", f.Name, err)
	}
	f.spooled = os.Remove(f.content.Name()) != nil // where an open file can be removed, not even a crash leaves it
	if f.size, err = io.Copy(f.content, source); err != nil {
		return fmt.Errorf("read %s: %w", f.Name, err)
	}
	return nil
}

// Close releases the file.
func (f *File) Close() {
	if f.content != nil {
		f.content.Close()
	}
	if f.spooled {
		os.Remove(f.content.Name())
	}
}

func (f *File) detect(ctx context.Context) error {
	var magic [2]byte
	_, _ = f.content.ReadAt(magic[:], 0) // a shorter file is not gzip, and any other failure comes again
	f.Gzipped = string(magic[:]) == "\x1f\x8b"
	content, err := f.bytes(ctx)
	if err != nil {
		return err
	}
	start, _ := content.Peek(1024) // it may be shorter, and a failure comes again
	if err := refuseOtherFormats(start); err != nil {
		return err
	}
	if err := f.chooseEncoding(content); err != nil {
		return err
	}
	if err := f.refuseMisfits(ctx); err != nil {
		return err
	}
	head, err := f.head(ctx)
	if err == nil {
		f.Layout, err = detectLayout(head, f.options)
	}
	return err
}

// head returns the whole lines at the start of the text.
func (f *File) head(ctx context.Context) ([]byte, error) {
	const size = 1 << 20
	text, err := f.text(ctx)
	if err != nil {
		return nil, err
	}
	head, err := io.ReadAll(io.LimitReader(text, size))
	if end := bytes.LastIndexAny(head, "\r\n"); len(head) == size && end > 0 {
		head = head[:end]
	}
	return head, err
}

// bytes starts a reading of the content, uncompressed.
func (f *File) bytes(ctx context.Context) (*bufio.Reader, error) {
	const bufferSize = 64 << 10
	reader := bufio.NewReaderSize(&reading{ctx: ctx, file: f}, bufferSize)
	if !f.Gzipped {
		return reader, nil
	}
	unzipped, err := gzip.NewReader(reader)
	if err != nil {
		return nil, fmt.Errorf("read gzip: %w", err)
	}
	return bufio.NewReaderSize(unzipped, bufferSize), nil
}

// reading is one pass over a file's bytes.
type reading struct {
	ctx  context.Context
	file *File
	at   int64
}

func (r *reading) Read(p []byte) (int, error) {
	f := r.file
	if r.ctx.Err() != nil {
		return 0, r.ctx.Err()
	}
	if r.at == f.size {
		return 0, io.EOF
	}
	n, err := f.content.ReadAt(p[:min(int64(len(p)), f.size-r.at)], r.at)
	if r.at += int64(n); f.options.Progress != nil {
		f.options.Progress(f.Name, float64(r.at)/float64(f.size))
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the file has shrunk since it was opened")
	}
	return n, err
}

// ErrorAt adds the file to an error, and the line and the column unless they are zero. It keeps nil.
func (f *File) ErrorAt(line int, column string, err error) error {
	if err == nil {
		return nil
	}
	place := f.Name
	if line > 0 {
		place += fmt.Sprintf(", line %d", line)
	}
	if column != "" {
		place += fmt.Sprintf(", column %q", column)
	}
	return fmt.Errorf("%s: %w", place, err)
}
