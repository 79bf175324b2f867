package txn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/cqsql/cqsql/internal/storage/spill"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// version is a record, and its place among all that were written. In a run a removal has no value.
type version struct {
	record
	at ref
}

// run is a file of versions by key, and for one key newest first. It never changes, but for its limit.
type run struct {
	file   *spill.File
	blocks []block
	bytes  int64 // before compression
	index  int64 // the bytes of blocks
	first  ref   // no version is below this
	limit  ref   // those from here on have been undone
	merges int   // that its versions have been through
	// recent has blocks at which cursors began. A join opens a cursor for each row, mostly near the last.
	recent [4]atomic.Pointer[decodedBlock]
}

// decodedBlock never changes.
type decodedBlock struct {
	number   int
	versions []version
}

// block is some versions of one space: for each the lengths of its key and value, its kind, its place, its key and its value.
type block struct {
	spill.Extent
	first, last []byte
}

// A run has at most about mostBlocks, so that its index stays small.
const leastBlockBytes, mostBlocks = 4 << 10, 32 << 10

// writeRun stores the versions that each gives, which come to about so many bytes.
func writeRun(ctx context.Context, files *spill.Scope, first ref, size int64, each func(func(version) error) error) (*run, error) {
	file, err := files.Create()
	if err != nil {
		return nil, err
	}
	w := runWriter{run: &run{file: file, first: first, limit: noRef}, out: spill.BlockWriter{File: file}}
	blockBytes := int(max(size/mostBlocks, leastBlockBytes))
	err = each(func(v version) error {
		if len(w.pending) >= blockBytes || spaceOf(v.key) != spaceOf(w.first) {
			if err := cmp.Or(w.endBlock(), context.Cause(ctx)); err != nil {
				return err
			}
		}
		w.add(v)
		return nil
	})
	if err = cmp.Or(err, w.endBlock(), w.out.Flush()); err != nil {
		file.Close()
		return nil, err
	}
	return w.run, nil
}

type runWriter struct {
	run         *run
	out         spill.BlockWriter
	pending     []byte
	first, last []byte // keys in pending, or in what that was before it grew
}

func (w *runWriter) add(v version) {
	if v.removes() {
		v.value = nil
	}
	isFirst := len(w.pending) == 0
	b := binary.AppendUvarint(binary.AppendUvarint(w.pending, uint64(len(v.key))), uint64(len(v.value)))
	b = append(binary.LittleEndian.AppendUint64(append(b, byte(v.kind)), uint64(v.at)), v.key...)
	w.last, b = b[len(b)-len(v.key):], append(b, v.value...)
	if w.pending = b; isFirst {
		w.first = w.last
	}
}

func (w *runWriter) endBlock() error {
	const blockSize = 64
	if len(w.pending) == 0 {
		return nil
	}
	at, err := w.out.Append(w.pending)
	r, bounds := w.run, slices.Concat(w.first, w.last)
	r.blocks = append(r.blocks, block{at, bounds[:len(w.first)], bounds[len(w.first):]})
	r.bytes, r.index = r.bytes+int64(len(w.pending)), r.index+blockSize+int64(len(bounds))
	w.pending = w.pending[:0]
	return err
}

// blockFrom returns the number of the first block that has a key at or above key.
func (r *run) blockFrom(key []byte) int {
	return sort.Search(len(r.blocks), func(i int) bool { return bytes.Compare(r.blocks[i].last, key) >= 0 })
}

// sharedBlock returns the versions of a block, which must not be changed.
func (r *run) sharedBlock(number int) ([]version, error) {
	slot := &r.recent[number%len(r.recent)]
	if kept := slot.Load(); kept != nil && kept.number == number {
		return kept.versions, nil
	}
	encoded, err := new(spill.BlockReader).Read(r.file, r.blocks[number].Extent)
	if err != nil {
		return nil, err
	}
	versions := decodeBlock(nil, encoded)
	slot.Store(&decodedBlock{number, versions})
	return versions, nil
}

// runCursor walks the versions of a run that have not been undone, within a span.
type runCursor struct {
	run      *run
	span     store.Span
	step     int // 1 or -1
	reader   spill.BlockReader
	loaded   *block
	versions []version // of that
	own      []version // the room for those of any block but its first
	block    int
	slot     int
}

func (c *runCursor) version() *version { return &c.versions[c.slot] }

// seek is as store.Iterator's, for a key within the span. Backward, nil is above all.
func (c *runCursor) seek(key []byte) (valid bool, err error) {
	blocks := c.run.blocks
	if c.block = c.run.blockFrom(key); c.step < 0 && key == nil {
		c.block = len(blocks)
	}
	if c.step < 0 && (c.block == len(blocks) || bytes.Compare(blocks[c.block].first, key) >= 0) {
		c.block--
	}
	if valid, err = c.load(); !valid {
		return false, err
	}
	if key != nil {
		c.slot = sort.Search(len(c.versions), func(i int) bool { return bytes.Compare(c.versions[i].key, key) >= 0 }) + min(c.step, 0)
	}
	return c.settle()
}

func (c *runCursor) next() (valid bool, err error) {
	c.slot += c.step
	return c.settle()
}

func (c *runCursor) settle() (valid bool, err error) {
	for {
		if c.slot < 0 || c.slot == len(c.versions) {
			c.block += c.step
			if valid, err = c.load(); !valid {
				return false, err
			}
		}
		if v := c.version(); v.at < c.run.limit {
			return c.span.Contains(v.key), nil
		}
		c.slot += c.step
	}
}

// load moves to the near end of the block, unless that is past the span.
func (c *runCursor) load() (valid bool, _ error) {
	if c.block < 0 || c.block >= len(c.run.blocks) {
		return false, nil
	}
	b := &c.run.blocks[c.block]
	if bytes.Compare(b.last, c.span.Start) < 0 || c.span.End != nil && bytes.Compare(b.first, c.span.End) >= 0 {
		return false, nil
	}
	if c.loaded != b {
		if err := c.read(b); err != nil {
			c.loaded = nil
			return false, err
		}
		c.loaded = b
	}
	if c.slot = 0; c.step < 0 {
		c.slot = len(c.versions) - 1
	}
	return true, nil
}

func (c *runCursor) read(b *block) (err error) {
	if c.loaded == nil {
		c.versions, err = c.run.sharedBlock(c.block)
		return err
	}
	encoded, err := c.reader.Read(c.run.file, b.Extent)
	c.own = decodeBlock(c.own[:0], encoded)
	c.versions = c.own
	return err
}

func decodeBlock(versions []version, b []byte) []version {
	for len(b) > 0 {
		keyLen, n := binary.Uvarint(b)
		valueLen, m := binary.Uvarint(b[n:])
		b = b[n+m:]
		keyEnd := 1 + 8 + keyLen
		r := record{kind: recordKind(b[0]), key: b[1+8 : keyEnd : keyEnd], value: b[keyEnd : keyEnd+valueLen : keyEnd+valueLen]}
		versions, b = append(versions, version{r, ref(binary.LittleEndian.Uint64(b[1:]))}), b[keyEnd+valueLen:]
	}
	return versions
}
