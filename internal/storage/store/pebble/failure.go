package pebble

import (
	"os"
	"runtime/debug"
	"strings"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"
)

// logger passes Pebble's messages on.
type logger struct{ log zerolog.Logger }

func (l logger) Infof(format string, args ...any) { l.write(zerolog.DebugLevel, format, args) }

func (l logger) Errorf(format string, args ...any) { l.write(zerolog.ErrorLevel, format, args) }

// Fatalf must not return: memory may be ahead of the disk, and only recovery can bring them together.
func (l logger) Fatalf(format string, args ...any) {
	l.write(zerolog.FatalLevel, "stopping, as the store cannot go on: "+format, args)
	os.Exit(1)
}

func (l logger) write(level zerolog.Level, format string, args []any) {
	l.log.WithLevel(level).Str("component", "pebble").Msgf(format, args...)
}

// exitOnPanic is deferred around a write. A panic leaves Pebble's locks held, so if
// a statement recovered from it, all later ones would wait for ever.
func (l logger) exitOnPanic() {
	if cause := recover(); cause != nil {
		l.Fatalf("%v\n%s", cause, debug.Stack())
	}
}

// strictFS stops the process, and says why, when an open store's log cannot be
// written. Pebble would panic, in some places beyond recovery.
type strictFS struct {
	vfs.FS
	log  logger
	open *atomic.Bool // until then a failure is Open's error
}

func (s *strictFS) must(verb, name string, err error) error {
	if err != nil && s.open.Load() {
		s.log.Fatalf("%s %s: %v", verb, name, err)
	}
	return err
}

func (s *strictFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := s.FS.Create(name, category)
	return s.watchIfLog(name, file, err)
}

func (s *strictFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := s.FS.ReuseForWrite(old, name, category)
	return s.watchIfLog(name, file, err)
}

func (s *strictFS) watchIfLog(name string, file vfs.File, err error) (vfs.File, error) {
	if !strings.HasSuffix(name, ".log") || s.must("create", name, err) != nil {
		return file, err
	}
	return strictFile{file, s, name}, nil
}

// OpenDir watches a folder, since a new log is not durable until that is synced.
func (s *strictFS) OpenDir(name string) (vfs.File, error) {
	dir, err := s.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return strictFile{dir, s, name}, nil
}

type strictFile struct {
	vfs.File
	fs   *strictFS
	name string
}

func (f strictFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	return n, f.fs.must("write", f.name, err)
}

func (f strictFile) Stat() (vfs.FileInfo, error) {
	info, err := f.File.Stat()
	return info, f.fs.must("stat", f.name, err)
}

func (f strictFile) Sync() error     { return f.fs.must("sync", f.name, f.File.Sync()) }
func (f strictFile) SyncData() error { return f.fs.must("sync", f.name, f.File.SyncData()) }
func (f strictFile) Close() error    { return f.fs.must("close", f.name, f.File.Close()) }
