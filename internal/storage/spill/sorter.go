package spill

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"sync"

	"github.com/cqsql/cqsql/internal/budget"
)

// longestRun is in bytes. Longer ones sort more slowly than they merge.
const longestRun = 24 << 20

// Record is a value under a key.
type Record struct{ Key, Value []byte }

// Sorter orders any number of records by the bytes of their keys; equal ones stay in the order added.
// It is for one goroutine: Add any number of times, then Next until io.EOF, and Close at any time.
type Sorter struct {
	arena   []byte
	entries []entry
	small   *smallRoom // where those begin
	account budget.Account
	runs    *Runs[Record]
	written int64 // bytes, to runs
	fetched byte  // keeps the compiler from leaving out reads that only fill the cache
	reading bool
	current Record
}

// entry is where a record lies in the arena. The start of its key settles most comparisons.
type entry struct {
	high, low  uint64
	start, end uint32
}

// smallRoom is enough for most sorts, and is used again.
type smallRoom struct {
	arena   [48 << 10]byte
	entries [256]entry
}

var smallRooms = sync.Pool{New: func() any { return new(smallRoom) }}

// NewSorter returns an empty one.
func NewSorter(ctx context.Context) *Sorter {
	room, _ := smallRooms.Get().(*smallRoom)
	return &Sorter{small: room, arena: room.arena[:0], entries: room.entries[:0], account: budget.Open(ctx), runs: NewRuns[Record](byKey{})}
}

// Add copies a record.
func (s *Sorter) Add(ctx context.Context, key, value []byte) error {
	const entrySize = 2 * 24 // with its room while it is sorted
	high, low := prefixOf(key)
	start, held := len(s.arena), cap(s.arena)+entrySize*cap(s.entries)
	s.arena = append(append(binary.AppendUvarint(s.arena, uint64(len(key))), key...), value...)
	s.entries = append(s.entries, entry{high, low, uint32(start), uint32(len(s.arena))})
	if err := s.account.Add(int64(cap(s.arena) + entrySize*cap(s.entries) - held)); err != nil {
		return err
	}
	if int64(len(s.arena)+entrySize*len(s.entries)) < min(budget.Of(ctx).Share(), longestRun) {
		return nil
	}
	return s.writeRun(ctx)
}

func (s *Sorter) writeRun(ctx context.Context) error {
	const fetchAhead = 16
	stopped, arena, left := s.sort(ctx), s.arena, s.entries
	s.written += int64(len(arena))
	s.arena, s.entries = s.arena[:0], s.entries[:0]
	return s.runs.Write(ctx, func() ([]byte, error) {
		if len(left) == 0 {
			return nil, io.EOF
		}
		if len(left)%fetchAhead == 0 { // reads that wait for memory together cost little more than one
			for _, e := range left[:fetchAhead] {
				s.fetched += arena[e.start] + arena[e.end-1]
			}
		}
		e := left[0]
		left = left[1:]
		return arena[e.start:e.end], stopped
	})
}

// Next returns the record with the least key that is left, which is valid until the next call.
func (s *Sorter) Next(ctx context.Context) (_ *Record, err error) {
	switch {
	case s.reading:
	case s.written == 0:
		err = s.sort(ctx)
	default:
		err = s.writeRun(ctx)
		s.dropArena()
	}
	switch s.reading = true; {
	case err != nil:
		return nil, err
	case s.written > 0:
		return s.runs.Next(ctx)
	case len(s.entries) == 0:
		return nil, io.EOF
	}
	s.current, s.entries = split(s.arena[s.entries[0].start:s.entries[0].end]), s.entries[1:]
	return &s.current, nil
}

// Usage returns the bytes that it has in memory, and those that it has written out.
func (s *Sorter) Usage() (memory, disk int64) { return s.account.Used(), s.written }

func (s *Sorter) dropArena() {
	if s.small != nil {
		smallRooms.Put(s.small)
	}
	s.arena, s.entries, s.small = nil, nil, nil
	s.account.Clear()
}

// Close gives back the files and the memory.
func (s *Sorter) Close() {
	s.dropArena()
	s.runs.Close()
}

func split(record []byte) Record {
	length, size := binary.Uvarint(record)
	return Record{record[size : size+int(length)], record[size+int(length):]}
}

type byKey struct{}

func (byKey) Decode(record []byte, into *Record) error {
	*into = split(record)
	return nil
}

func (byKey) Compare(a, b *Record) (int, error) { return bytes.Compare(a.Key, b.Key), nil }
