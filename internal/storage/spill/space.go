// Package spill keeps on disk what does not fit in memory. It serves the server and is not a supported API.
//
//	Space   the node's folder and limit
//	Scope   the files of one statement or connection, which end with it
//	File    bytes, written once and read once
//	Blocks  compressed pieces of a file, to be read in any order
//	Runs    files of records in order, merged into one order
//	Sorter  records in any order, by their keys
//
// A file has no name once it is open, so a crash leaves nothing to clean up.
package spill

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

const (
	// leastFree is twice what the store keeps free, so that spilling is refused well before writes are.
	leastFree = 512 << 20
	// mostFiles leaves the process's other descriptors to the store and the clients.
	mostFiles = 2048
)

// Space is the disk that a node spills to. It is safe for concurrent use.
type Space struct {
	dir   string
	limit func() int64
	fs    vfs.FS // tells the free space

	used, files atomic.Int64
	closing     sync.WaitGroup
}

// NewSpace returns a space of at most limit bytes in dir, or in the system's temporary folder if that is empty.
func NewSpace(dir string, limit func() int64) *Space {
	return &Space{dir: dir, limit: limit, fs: vfs.Default}
}

// Unlimited returns another space in the same folder, which only the disk bounds.
func (s *Space) Unlimited() *Space { return NewSpace(s.dir, func() int64 { return math.MaxInt64 }) }

// Used returns the bytes in open files.
func (s *Space) Used() int64 { return s.used.Load() }

// Wait returns once the files that were closed have been freed.
func (s *Space) Wait() { s.closing.Wait() }

// reserve counts n more bytes in dir, unless they would pass the limit or take more than they leave free.
func (s *Space) reserve(dir string, n int64) (err error) {
	used := s.used.Add(n)
	if limit := s.limit(); used > limit {
		err = sqlerr.New(sqlerr.TempFull, "Queries and cursors need more than the %d MiB of temporary files that they share: see temp_limit (--temp-limit)", limit>>20)
	} else if disk, unknown := s.fs.GetDiskUsage(dir); unknown == nil && int64(disk.AvailBytes)-n < max(used, leastFree) {
		err = sqlerr.New(sqlerr.DiskFull, "No room for temporary files: they have %d MiB of %s, and leave its last %d MiB free", used>>20, dir, disk.AvailBytes>>20)
	}
	if err != nil {
		s.used.Add(-n)
	}
	return err
}

// Scope owns files, so that those which their users forget are closed. It is safe for concurrent use.
type Scope struct {
	Space *Space

	mu    sync.Mutex
	files map[*File]struct{}
}

// Key is the context key under which a statement offers its *Scope.
type Key struct{}

// Of returns the scope of the statement that ctx belongs to, or nil.
func Of(ctx context.Context) *Scope {
	s, _ := ctx.Value(Key{}).(*Scope)
	return s
}

// Close closes the files that are still open.
func (s *Scope) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for f := range s.files {
		s.release(f)
	}
}

// release frees a file in the background, as the kernel takes a while over a large one, and a kill must not. s.mu is held.
func (s *Scope) release(f *File) {
	if _, open := s.files[f]; open {
		delete(s.files, f)
		s.Space.used.Add(-f.size)
		s.Space.closing.Go(func() {
			_ = f.file.Close() // nothing in it is wanted
			s.Space.files.Add(-1)
		})
	}
}

func failed(err error) error {
	return sqlerr.New(sqlerr.TempFailed, "A temporary file failed: %v", err).Because(err)
}
