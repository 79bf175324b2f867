package chunk

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Directory is the chunks of a space at one moment. It never changes. Nil has none.
type Directory struct {
	// Rows, Bytes and Unpacked are the sums of its chunks'. The rows include those that loose keys hide.
	Rows, Bytes, Unpacked int64
	Chunks                int

	version []byte
	runs    []*run
	ordered func() []*Chunk // by their first keys
}

type run struct {
	id     token
	head   []byte // as it is stored
	chunks []*Chunk
	ranks  []column.Bounds // of each part of its keys

	rows, bytes, unpacked int64
}

func (d *Directory) all() []*run {
	if d == nil {
		return nil
	}
	return d.runs
}

func (d *Directory) run(id token) *run {
	for _, r := range d.all() {
		if r.id == id {
			return r
		}
	}
	return nil
}

// Runs returns how many there are. A key may have to be looked for in each.
func (d *Directory) Runs() int { return len(d.all()) }

// All yields the chunks, run by run.
func (d *Directory) All(yield func(*Chunk) bool) {
	for _, r := range d.all() {
		for _, c := range r.chunks {
			if !yield(c) {
				return
			}
		}
	}
}

// directory returns the one that has a version, which a snapshot holds. It reads only the runs that are new to the cache.
func (s *source) directory(version []byte) (*Directory, error) {
	known := s.cache.directory(s.space)
	if version == nil {
		return nil, nil
	} else if known != nil && bytes.Equal(known.version, version) {
		return known, nil
	}
	d := &Directory{version: version}
	heads := store.PrefixSpan(keyOf(s.space, headKind))
	err := store.Each(s.ctx, s.raw, heads, func(key, head []byte) (err error) {
		var id [8]byte
		copy(id[:], key[len(heads.Start):])
		r := known.run(token(binary.BigEndian.Uint64(id[:])))
		if r == nil || !bytes.Equal(r.head, head) {
			r = &run{id: token(binary.BigEndian.Uint64(id[:])), head: bytes.Clone(head)}
			err = s.readRun(r, key)
		}
		d.runs, d.Chunks = append(d.runs, r), d.Chunks+len(r.chunks)
		d.Rows, d.Bytes, d.Unpacked = d.Rows+r.rows, d.Bytes+r.bytes, d.Unpacked+r.unpacked
		return err
	})
	if err == nil {
		err = s.checkHeads(d)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	slices.SortStableFunc(d.runs, func(a, b *run) int { return cmp.Compare(b.rows, a.rows) })
	d.ordered = sync.OnceValue(func() []*Chunk { return slices.SortedFunc(d.All, byFirstKey) })
	s.cache.keepDirectory(s.space, d)
	return d, nil
}

// checkHeads finds entries whose head is lost, which would else pass for no rows.
func (s *source) checkHeads(d *Directory) error {
	all := store.PrefixSpan(keyOf(s.space, entryKind))
	entries := s.raw.Scan(s.ctx, all, store.Forward)
	more := entries.Next()
	for _, r := range d.runs {
		if own := r.id.append(slices.Clip(all.Start)); more && bytes.HasPrefix(entries.Key(), own) {
			more = entries.Seek(store.PrefixEnd(own))
		}
	}
	if err := errors.Join(entries.Err(), entries.Close()); err != nil || !more {
		return err
	}
	return fmt.Errorf("%w: a run has no head", errMissing)
}

func byFirstKey(a, b *Chunk) int { return bytes.Compare(a.First, b.First) }

func encodeHead(chunks int) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(newToken())), uint64(chunks))
}

func (s *source) readRun(r *run, headKey []byte) error {
	head, err := unseal(headKey, r.head)
	if err != nil {
		return err
	}
	var shape *column.Shape
	prefix, entries := s.space.Prefix(), store.PrefixSpan(r.id.append(keyOf(s.space, entryKind)))
	err = store.Each(s.ctx, s.raw, entries, func(key, value []byte) error {
		content, err := unseal(key, value)
		if err != nil {
			return err
		}
		c, err := parseChunk(content, prefix, shape)
		if err == nil {
			id := key[len(entries.Start):] // which the checksum vouches for
			c.ID, c.run, shape = ID{token(binary.BigEndian.Uint64(id)), binary.BigEndian.Uint32(id[8:])}, r.id, c.Shape
			r.add(c, len(key)+len(value))
		}
		return err
	})
	slices.SortFunc(r.chunks, byFirstKey)
	in := codec.NewDecoder(head)
	in.Uvarint()
	if count := in.Count(math.MaxInt); err == nil && (count == 0 || count != len(r.chunks)) {
		return fmt.Errorf("%w: a run of %d chunks has %d", errMissing, count, len(r.chunks))
	}
	return err
}

func (r *run) add(c *Chunk, entryBytes int) {
	r.chunks, r.rows, r.bytes, r.unpacked = append(r.chunks, c), r.rows+int64(c.Rows), r.bytes+int64(c.Bytes+entryBytes), r.unpacked+int64(c.Unpacked)
	for part := range c.Key {
		if own := c.ranksOf(part); part == len(r.ranks) {
			r.ranks = append(r.ranks, own)
		} else {
			r.ranks[part] = column.Bounds{Least: min(own.Least, r.ranks[part].Least), Greatest: max(own.Greatest, r.ranks[part].Greatest)}
		}
	}
}

// ranksOf bounds a part of the keys, if that is a number and never NULL. It goes by ranks, as those need no order.
func (c *Chunk) ranksOf(part int) column.Bounds {
	at := c.Key[part].Column
	s := c.Summaries[at]
	if c.Forms[at] == codec.Bytes || s.Nulls > 0 {
		return column.Bounds{Greatest: math.MaxUint64}
	}
	return column.Bounds{Least: c.Order(at).Rank(s.Least), Greatest: c.Order(at).Rank(s.Greatest)}
}

// within returns those of some chunks, which are in order and do not overlap, that reach into a span.
func within(chunks []*Chunk, span store.Span) []*Chunk {
	chunks = chunks[sort.Search(len(chunks), func(i int) bool { return bytes.Compare(chunks[i].Last, span.Start) >= 0 }):]
	return chunks[:sort.Search(len(chunks), func(i int) bool { return span.End != nil && bytes.Compare(chunks[i].First, span.End) >= 0 })]
}

// cuts returns keys that part a span into about n with as many chunks each.
func (d *Directory) cuts(span store.Span, n int) (keys [][]byte) {
	all := d.ordered()
	first := sort.Search(len(all), func(i int) bool { return bytes.Compare(all[i].First, span.Start) > 0 })
	end := sort.Search(len(all), func(i int) bool { return span.End != nil && bytes.Compare(all[i].First, span.End) >= 0 })
	for i := 1; i < n && first < end; i++ {
		keys = append(keys, all[first+i*(end-first)/n].First)
	}
	return keys
}
