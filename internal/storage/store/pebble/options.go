package pebble

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"
)

const (
	defaultCacheBytes = 256 << 20
	memTableBytes     = 4 << 20  // small, as it keeps every version of a hot row, and scans must pass them
	blockBytes        = 32 << 10 // large blocks suit scans; a point read searches one by bisection
	bloomBitsPerKey   = 10
)

// ErrInUse is returned by Open for a folder that another server has open.
var ErrInUse = errors.New("the folder is in use by another process")

func (s *Store) pebbleOptions(opts Options) *pebble.Options {
	seldom := logger{opts.Log.Sample(&zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second})} // Pebble tries again at once
	o := &pebble.Options{
		FS:                          &strictFS{folderFS{opts.FS}, s.log, &s.open},
		ReadOnly:                    opts.ReadOnly,
		Logger:                      s.log,
		FormatMajorVersion:          pebble.FormatValueSeparation,                                 // named, so that an upgrade of Pebble changes no files
		CacheSize:                   cmp.Or(opts.CacheBytes, defaultCacheBytes) + 2*memTableBytes, // memtables are charged to it
		MemTableSize:                memTableBytes,
		MemTableStopWritesThreshold: 16,
		L0CompactionThreshold:       2,
		L0StopWritesThreshold:       100,
		LBaseMaxBytes:               256 << 20,
		EventListener: &pebble.EventListener{
			FlushEnd: s.unflushed.forgetFlushed,
			BackgroundError: func(err error) {
				if s.stall.hopeless(time.Now()) {
					s.log.Fatalf("writes wait for background work that keeps failing: %v", err)
				}
				seldom.Errorf("background work failed: %v", err)
			},
			// Pebble's default ends the process, though the read fails cleanly.
			DataCorruption: func(info pebble.DataCorruptionInfo) { s.log.Errorf("%s is corrupt: %v", info.Path, info.Details) },
		},
	}
	o.TargetFileSizes[0] = 8 << 20
	for i := range o.Levels {
		o.Levels[i].BlockSize = blockBytes
		o.Levels[i].BlockSizeThreshold = 1 // a huge value begins a block, or reading its neighbours would decompress it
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

// folderFS makes and locks the store's folder.
type folderFS struct{ vfs.FS }

// MkdirAll keeps other users out, as the files have the accounts' password hashes.
func (l folderFS) MkdirAll(dir string, _ fs.FileMode) error { return l.FS.MkdirAll(dir, 0o700) }

// Lock names the failure that the system reports as "resource temporarily unavailable".
func (l folderFS) Lock(name string) (io.Closer, error) {
	lock, err := l.FS.Lock(name)
	if _, cannotOpen := errors.AsType[*fs.PathError](err); err != nil && !cannotOpen {
		return nil, fmt.Errorf("%w (%w)", ErrInUse, err)
	}
	return lock, err
}
