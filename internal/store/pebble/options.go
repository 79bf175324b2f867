package pebble

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"
)

const (
	defaultCacheBytes = 256 << 20
	memTableBytes     = 8 << 20  // small, as it keeps every version of a hot row, and scans must pass them
	blockBytes        = 32 << 10 // large blocks suit scans; a point read searches one by bisection
	bloomBitsPerKey   = 10
)

// ErrInUse is returned by Open for a folder that another server has open.
var ErrInUse = errors.New("the folder is in use by another process")

func (s *Store) pebbleOptions(opts Options) *pebble.Options {
	o := &pebble.Options{
		FS:                          lockingFS{opts.FS},
		ReadOnly:                    opts.ReadOnly,
		Logger:                      s.log,
		FormatMajorVersion:          pebble.FormatValueSeparation,                                 // named, so that an upgrade of Pebble changes no files
		CacheSize:                   cmp.Or(opts.CacheBytes, defaultCacheBytes) + 2*memTableBytes, // memtables are charged to it
		MemTableSize:                memTableBytes,
		MemTableStopWritesThreshold: 8,
		L0CompactionThreshold:       2,
		L0StopWritesThreshold:       100,
		LBaseMaxBytes:               256 << 20,
		EventListener: &pebble.EventListener{
			FlushEnd:        s.unflushed.forgetFlushed,
			BackgroundError: func(err error) { s.log.Errorf("background work failed: %v", err) },
			// Pebble's default ends the process, though the read fails cleanly.
			DataCorruption: func(info pebble.DataCorruptionInfo) { s.log.Errorf("%s is corrupt: %v", info.Path, info.Details) },
		},
	}
	o.TargetFileSizes[0] = 8 << 20
	for i := range o.Levels {
		o.Levels[i].BlockSize = blockBytes
		o.Levels[i].IndexBlockSize = 256 << 10
		o.Levels[i].FilterPolicy = bloom.FilterPolicy(bloomBitsPerKey)
	}
	o.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionFastest })
	o.Experimental.ReadSamplingMultiplier = -1 // sampling costs every step of a scan
	o.Experimental.SpanPolicyFunc = s.unflushed.tableEnd
	o.Experimental.IngestSplit = func() bool { return true }
	o.Experimental.EnableColumnarBlocks = func() bool { return false } // row blocks scan about a tenth faster
	o.EnsureDefaults()
	return o
}

// lockingFS names the failure to lock the folder, which the system reports as
// "resource temporarily unavailable".
type lockingFS struct{ vfs.FS }

func (l lockingFS) Lock(name string) (io.Closer, error) {
	lock, err := l.FS.Lock(name)
	if _, cannotOpen := errors.AsType[*fs.PathError](err); err != nil && !cannotOpen {
		return nil, fmt.Errorf("%w (%w)", ErrInUse, err)
	}
	return lock, err
}

// logger passes Pebble's messages on.
type logger struct{ log zerolog.Logger }

func (l logger) Infof(format string, args ...any) { l.write(zerolog.DebugLevel, format, args) }

func (l logger) Errorf(format string, args ...any) { l.write(zerolog.ErrorLevel, format, args) }

// Fatalf must not return: Pebble calls it when the log cannot be written, and
// would then report the commit as a success.
func (l logger) Fatalf(format string, args ...any) {
	l.write(zerolog.FatalLevel, format, args)
	os.Exit(1)
}

func (l logger) write(level zerolog.Level, format string, args []any) {
	l.log.WithLevel(level).Str("component", "pebble").Msgf(format, args...)
}
