package txn

import (
	"bytes"
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/spill"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// runsPerMerge is how many runs of a size become one, so that there are few however large the transaction is.
const runsPerMerge = 16

// frozen is the part of a buffer that is on disk. The zero value has none.
type frozen struct {
	runs    []*run // oldest first
	spaces  map[space]*spaceSummary
	noted   *spaceSummary // of the last key
	cursors []runCursor   // the writer's, one for each run, which keep their blocks
	// wanting has the spaces for which a filter, or a larger one, would now pay.
	wanting []*spaceSummary
}

// space is the start of a key.
type space [codec.SpacePrefixLen]byte

func spaceOf(key []byte) (s space) {
	copy(s[:], key)
	return s
}

// spaceSummary tells of most keys that no run has them. It may also know of some that have been undone.
type spaceSummary struct {
	space           space
	lowest, highest []byte
	versions        int64
	misses          int64 // since it was last given a filter
	filter          filter
}

func (s *spaceSummary) mayHold(key []byte) bool {
	return s != nil && bytes.Compare(key, s.highest) <= 0 && bytes.Compare(key, s.lowest) >= 0 && s.filter.mayHold(key)
}

// note is told of each key that goes into a run.
func (f *frozen) note(key []byte) {
	s := f.noted
	if in := spaceOf(key); s == nil || s.space != in {
		if f.spaces == nil {
			f.spaces = map[space]*spaceSummary{}
		}
		if f.spaces[in] == nil {
			f.spaces[in] = &spaceSummary{space: in, lowest: bytes.Clone(key)}
		}
		s, f.noted = f.spaces[in], f.spaces[in]
	}
	if bytes.Compare(key, s.highest) > 0 {
		s.highest = append(s.highest[:0], key...)
	} else if bytes.Compare(key, s.lowest) < 0 {
		s.lowest = append(s.lowest[:0], key...)
	}
	s.versions++
	s.filter.add(key)
}

// held returns the bytes that it keeps in memory.
func (f *frozen) held() (size int64) {
	for _, r := range f.runs {
		size += r.index
	}
	for _, s := range f.spaces {
		size += s.filter.size()
	}
	return size
}

var spareCursors = sync.Pool{New: func() any { return new(runCursor) }}

// get returns the newest version of key below limit.
func (f *frozen) get(key []byte, limit ref) (r record, found bool, err error) {
	if len(f.runs) == 0 || f.runs[0].first >= limit || !f.spaces[spaceOf(key)].mayHold(key) {
		return r, false, nil
	}
	c, _ := spareCursors.Get().(*runCursor)
	defer spareCursors.Put(c)
	for i := len(f.runs) - 1; i >= 0 && !found && err == nil; i-- {
		r, found, err = c.find(f.runs[i], key, limit)
	}
	r.key, r.value = key, bytes.Clone(r.value)
	return r, found, err
}

// prepare is get for the writer. The record is valid until its next call.
func (f *frozen) prepare(key []byte) (r record, found bool, err error) {
	if len(f.runs) == 0 {
		return r, false, nil
	}
	s := f.spaces[spaceOf(key)]
	if !s.mayHold(key) {
		return r, false, nil
	}
	f.cursors = append(f.cursors, make([]runCursor, max(len(f.runs)-len(f.cursors), 0))...)
	for i := len(f.runs) - 1; i >= 0 && !found && err == nil; i-- {
		r, found, err = f.cursors[i].find(f.runs[i], key, noRef)
	}
	// A miss costs as much as it does to put some hundreds of keys in a filter.
	if !found && err == nil {
		if s.misses++; s.misses > s.versions/256 && s.filter.isCrowded(s.versions) {
			f.wanting, s.misses = append(f.wanting, s), 0
		}
	}
	return r, found, err
}

func (c *runCursor) find(in *run, key []byte, limit ref) (_ record, found bool, err error) {
	if at := in.blockFrom(key); at == len(in.blocks) || bytes.Compare(in.blocks[at].first, key) > 0 {
		return record{}, false, nil
	}
	c.run, c.step = in, 1
	valid, err := c.seek(key)
	for ; valid && bytes.Equal(c.version().key, key); valid, err = c.next() {
		if c.version().at < limit {
			return c.version().record, true, nil
		}
	}
	return record{}, false, err
}

// refilter gives a space a filter that has room to grow, of at most so many more bytes.
func (f *frozen) refilter(ctx context.Context, s *spaceSummary, spare int64) error {
	const growth = 4
	size := min(growth*s.versions*bytesPerKey, (spare+s.filter.size())/2)
	if size < 3*s.filter.size()/2 || size < filterLine {
		return nil
	}
	s.filter = nil
	filter, seen := newFilter(size), uint16(0)
	span := store.Span{Start: s.lowest, End: store.Successor(s.highest)}
	for _, r := range f.runs {
		err := mergeOf([]*run{r}, span, false, noRef).each(span.Start, func(v version) error {
			if filter.add(v.key); seen == 0 && ctx.Err() != nil {
				return context.Cause(ctx)
			}
			seen++
			return nil
		})
		if err != nil {
			return err
		}
	}
	s.filter = filter
	return nil
}

// merge joins the last runs while enough of them are of one size.
func (f *frozen) merge(ctx context.Context, files *spill.Scope) error {
	for len(f.runs) >= runsPerMerge {
		kept := len(f.runs) - runsPerMerge
		last := f.runs[kept:]
		if last[0].merges > last[runsPerMerge-1].merges {
			break
		}
		var size int64
		for _, r := range last {
			size += r.bytes
		}
		merged, err := writeRun(ctx, files, last[0].first, size, func(visit func(version) error) error {
			return mergeOf(last, store.Span{}, false, noRef).each(nil, visit)
		})
		if err != nil {
			return err
		}
		merged.merges = last[0].merges + 1
		f.dropFrom(kept)
		f.runs = append(f.runs, merged)
	}
	return nil
}

func (f *frozen) dropFrom(kept int) {
	for _, r := range f.runs[kept:] {
		r.file.Close()
	}
	f.runs, f.cursors = slices.Delete(f.runs, kept, len(f.runs)), nil
}

// truncate forgets the versions from end on.
func (f *frozen) truncate(end ref) {
	f.dropFrom(sort.Search(len(f.runs), func(i int) bool { return f.runs[i].first >= end }))
	if len(f.runs) == 0 {
		*f = frozen{}
		return
	}
	last := f.runs[len(f.runs)-1]
	last.limit = min(last.limit, end)
}
