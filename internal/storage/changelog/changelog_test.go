package changelog_test

import (
	"bytes"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

type batchSink struct{ store.Batch }

func (s *batchSink) Put(key, value []byte) error {
	s.Batch.Put(bytes.Clone(key), bytes.Clone(value))
	return nil
}

func encode(t require.TestingT, table codec.TableID, ts tso.TSO, entries ...changelog.Entry) *store.Batch {
	var sink batchSink
	w := changelog.NewWriter(&sink, table, ts)
	for _, e := range entries {
		if e.Truncate {
			require.NoError(t, w.Truncate(e.Seq))
		} else {
			require.NoError(t, w.Add(e.Seq, e.Change))
		}
	}
	require.NoError(t, w.Close())
	return &sink.Batch
}

func read(t testing.TB, s store.Store, table codec.TableID, start, end tso.TSO) (entries []changelog.Entry, err error) {
	snap, err := s.Snapshot(t.Context())
	require.NoError(t, err)
	defer snap.Close()
	r := changelog.Read(t.Context(), snap, table, start, end)
	defer r.Close()
	for r.Next() {
		e := r.Entry()
		e.Change = changelog.Change{Key: bytes.Clone(e.Key), NewKey: bytes.Clone(e.NewKey), Before: bytes.Clone(e.Before), After: bytes.Clone(e.After)}
		entries = append(entries, e)
	}
	return entries, r.Err()
}

func TestStoredBytes(t *testing.T) {
	k, b, a := []byte("k"), []byte("b"), []byte("aa")
	batch := encode(t, 7, 0x0102,
		changelog.Entry{Seq: 0, Change: changelog.Change{Key: k, After: a}},
		changelog.Entry{Seq: 1, Change: changelog.Change{Key: k, Before: b}},
		changelog.Entry{Seq: 2, Change: changelog.Change{Key: k, Before: b, After: []byte{}}},
		changelog.Entry{Seq: 3, Change: changelog.Change{Key: k, NewKey: []byte("n"), Before: b, After: a}},
		changelog.Entry{Seq: 300, Truncate: true},
	)
	require.Equal(t, []store.Op{{
		Key:   []byte("c\x00\x00\x00\x00\x00\x00\x00\x07\x00\x00\x00\x00\x00\x00\x01\x02\x00\x00\x00\x00"),
		Value: []byte("\x01" + "\x01\x00\x01k\x02aa" + "\x02\x01\x01k\x01b" + "\x03\x02\x01k\x01b\x00" + "\x04\x03\x01k\x01n\x01b\x02aa" + "\x05\xac\x02"),
	}}, batch.Ops)
}

func drawEntry(t *rapid.T, ts tso.TSO) changelog.Entry {
	field := func() []byte {
		return bytes.Repeat([]byte{rapid.Byte().Draw(t, "byte")}, rapid.SampledFrom([]int{0, 3, 20_000}).Draw(t, "length"))
	}
	e := changelog.Entry{TSO: ts, Seq: rapid.Uint64().Draw(t, "seq")}
	switch rapid.IntRange(0, 4).Draw(t, "op") {
	case 0:
		e.Key, e.After = field(), field()
	case 1:
		e.Key, e.Before = field(), field()
	case 2:
		e.Key, e.Before, e.After = field(), field(), field()
	case 3:
		e.Key, e.NewKey, e.Before, e.After = field(), field(), field(), field()
	default:
		e.Truncate = true
	}
	return e
}

func TestAWindowGivesWhatWasWrittenInIt(t *testing.T) {
	s, table := storetest.InMemory(t), changelog.NoTable
	rapid.Check(t, func(rt *rapid.T) {
		table++
		start, end := tso.TSO(rapid.IntRange(0, 5).Draw(rt, "start")), tso.TSO(rapid.IntRange(0, 5).Draw(rt, "end"))
		var want []changelog.Entry
		for ts := tso.TSO(1); ts <= 4; ts++ {
			entries := make([]changelog.Entry, rapid.IntRange(0, 5).Draw(rt, "count"))
			for i := range entries {
				entries[i] = drawEntry(rt, ts)
			}
			require.NoError(rt, s.Commit(t.Context(), encode(rt, table, ts, entries...)))
			if start <= ts && ts < end {
				want = append(want, entries...)
			}
		}
		got, err := read(t, s, table, start, end)
		require.NoError(rt, err)
		require.Equal(rt, want, got)
	})
}

func TestLargeRecordsAreChunked(t *testing.T) {
	entries := make([]changelog.Entry, 10_000)
	for i := range entries {
		entries[i].After = make([]byte, 100)
	}
	for _, op := range encode(t, 1, 1, entries...).Ops {
		require.Less(t, len(op.Value), 64<<10)
	}
}

func TestLatestAndExpiry(t *testing.T) {
	s := storetest.InMemory(t)
	for _, c := range [][2]int{{1, 99}, {2, 10}, {2, 20}, {2, 30}, {3, 5}} {
		require.NoError(t, s.Commit(t.Context(), encode(t, codec.TableID(c[0]), tso.TSO(c[1]), changelog.Entry{Truncate: true})))
	}
	var expire store.Batch
	expire.DeleteRange(changelog.SpanBelow(2, 20))
	require.NoError(t, s.Commit(t.Context(), &expire))
	left, err := read(t, s, 2, 0, math.MaxUint64)
	require.NoError(t, err)
	require.Equal(t, []changelog.Entry{{TSO: 20, Truncate: true}, {TSO: 30, Truncate: true}}, left)

	snap, err := s.Snapshot(t.Context())
	require.NoError(t, err)
	defer snap.Close()
	for table, want := range map[codec.TableID]tso.TSO{1: 99, 2: 30, 3: 5, 4: 0} {
		latest, err := changelog.Latest(t.Context(), snap, table)
		require.NoError(t, err)
		require.Equal(t, want, latest)
	}
}

func readChunk(t *testing.T, s store.Store, chunk []byte) error {
	var batch store.Batch
	batch.Put(changelog.RecordKey(1, 1), chunk)
	require.NoError(t, s.Commit(t.Context(), &batch))
	_, err := read(t, s, 1, 0, 2)
	return err
}

func TestBadRecordsAreRefused(t *testing.T) {
	s := storetest.InMemory(t)
	require.ErrorContains(t, readChunk(t, s, []byte{4}), "a change record has format version 4")
	for _, chunk := range []string{"", "\x00", "\x02", "\x03", string(changelog.Pointer(1, 1)), "\x01\x09\x00", "\x01\x01", "\x01\x01\x00\x05k", "\x01\x01\x00\x01k"} {
		require.ErrorIs(t, readChunk(t, s, []byte(chunk)), codec.ErrCorrupt, "%q", chunk)
	}
}

func FuzzReader(f *testing.F) {
	s := storetest.InMemory(f)
	f.Add([]byte("\x04\x03\x01k\x01n\x01b\x02aa"))
	f.Add([]byte("\x01\x00\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"))
	f.Fuzz(func(t *testing.T, entries []byte) {
		if err := readChunk(t, s, append([]byte{1}, entries...)); err != nil {
			require.ErrorIs(t, err, codec.ErrCorrupt)
		}
	})
}
