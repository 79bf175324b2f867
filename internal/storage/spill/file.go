package spill

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// File is a temporary file, for one goroutine. It does not buffer.
type File struct {
	scope *Scope
	file  *os.File
	size  int64
	read  int64
}

// Create returns an empty file.
func (s *Scope) Create() (*File, error) {
	if s.Space.files.Add(1) > mostFiles {
		s.Space.files.Add(-1)
		return nil, sqlerr.New(sqlerr.TempFull, "Queries and cursors need more than the %d temporary files that they share", mostFiles)
	}
	file, err := os.CreateTemp(s.Space.dir, "cqsql-spill-")
	if err != nil {
		s.Space.files.Add(-1)
		return nil, failed(err)
	}
	f := &File{scope: s, file: file}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.files == nil {
		s.files = map[*File]struct{}{}
	}
	s.files[f] = struct{}{}
	if err := os.Remove(file.Name()); err != nil {
		s.release(f)
		return nil, failed(err)
	}
	return f, nil
}

// Write appends, or fails with an error that names the limit.
func (f *File) Write(p []byte) (int, error) {
	if err := f.scope.Space.reserve(filepath.Dir(f.file.Name()), int64(len(p))); err != nil {
		return 0, err
	}
	n, err := f.file.WriteAt(p, f.size)
	f.size += int64(len(p))
	if err != nil {
		err = failed(err)
	}
	return n, err
}

// Read goes through the file from its start.
func (f *File) Read(p []byte) (int, error) {
	n, err := f.file.ReadAt(p, f.read)
	switch f.read += int64(n); {
	case err == nil, n == 0 && f.read == f.size && errors.Is(err, io.EOF):
		return n, err
	case f.read == f.size:
		return n, nil
	}
	return n, failed(err)
}

// Size returns the bytes written.
func (f *File) Size() int64 { return f.size }

// Close gives back the file's room. It does nothing to nil, or a second time.
func (f *File) Close() {
	if f != nil {
		f.scope.mu.Lock()
		defer f.scope.mu.Unlock()
		f.scope.release(f)
	}
}

// ReadAt fills p with bytes that have been written.
func (f *File) ReadAt(p []byte, offset int64) error {
	if n, err := f.file.ReadAt(p, offset); n < len(p) {
		return failed(err)
	}
	return nil
}
