package txn

import (
	"slices"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// Mark is a point in a transaction's writes. The zero Mark is its start.
type Mark struct {
	tally
	end ref
}

// tally counts what a writeSet holds.
type tally struct {
	steps     int64 // additions of every kind, which puts marks in order
	bytes     int64
	rows      int64
	seq       uint64 // row changes and truncations
	removals  int64  // of keys, less the keys that are put
	essential bool
}

// writeSet is all that a transaction will do at its commit. Everything in it
// is appended, so that a rollback only cuts tails off.
type writeSet struct {
	tally
	buffer buffer
	runs   []run
	ranges []rangeDelete
	stamps []stamp
	hooks  []hook
	guards []store.Guard // which no rollback takes back
}

// run says that the row records from start, up to the next run, belong to
// table. So a change record costs no memory beyond its row and before image.
type run struct {
	step     int64
	table    codec.TableID
	start    ref
	seq      uint64 // of its first entry
	truncate bool   // that entry is a truncation
	retired  uint64 // or, unless this is zero, the work of retention
}

type rangeDelete struct {
	step int64
	span store.Span
	end  ref // it also removes the buffered records below this
}

type stamp struct {
	step       int64
	key, value []byte
}

type hook struct {
	step int64
	call func(tso.TSO)
}

func (w *writeSet) mark() Mark { return Mark{tally: w.tally, end: w.buffer.arena.end()} }

func (w *writeSet) step() int64 {
	w.steps++
	return w.steps
}

func (w *writeSet) add(kind recordKind, key, value []byte) {
	w.step()
	w.bytes += int64(len(key) + len(value))
	if (record{kind: kind}).removes() {
		w.removals++
	} else {
		w.removals--
	}
	w.buffer.add(kind, key, value)
}

func (w *writeSet) addRow(row RowWrite) {
	if len(w.runs) == 0 || w.runs[len(w.runs)-1].table != row.Table {
		w.startRun(row.Table, false)
	}
	switch {
	case row.OldKey == nil:
		w.add(rowInsert, row.NewKey, row.After)
	case row.NewKey == nil:
		w.add(rowDelete, row.OldKey, row.Before)
	default:
		w.add(rowUpdateFrom, row.OldKey, row.Before)
		w.add(rowUpdateTo, row.NewKey, row.After)
	}
	w.rows++
	w.seq++
}

func (w *writeSet) addTruncate(table codec.TableID) {
	w.startRun(table, true)
	w.seq++
}

func (w *writeSet) addRetired(table codec.TableID, bytes uint64) {
	w.startRun(table, false)
	w.runs[len(w.runs)-1].retired = bytes
	w.seq++
}

func (w *writeSet) startRun(table codec.TableID, truncate bool) {
	w.runs = append(w.runs, run{step: w.step(), table: table, start: w.buffer.arena.end(), seq: w.seq, truncate: truncate})
}

func (w *writeSet) addRange(span store.Span) {
	w.ranges = append(w.ranges, rangeDelete{step: w.step(), span: span, end: w.buffer.arena.end()})
}

func (w *writeSet) addHook(call func(tso.TSO)) {
	w.hooks = append(w.hooks, hook{step: w.step(), call: call})
}

// empty reports whether a commit has nothing to store.
func (w *writeSet) empty() bool { return w.steps == int64(len(w.hooks)) }

// rangeDeleted reports whether a later range deletion removes the record at r.
func (w *writeSet) rangeDeleted(r ref, key []byte) bool {
	return slices.ContainsFunc(w.ranges, func(d rangeDelete) bool { return r < d.end && d.span.Contains(key) })
}

func (w *writeSet) rollbackTo(m Mark) {
	w.buffer.truncate(m.end, w.steps-m.steps)
	w.runs = cutTail(w.runs, func(r run) bool { return r.step > m.steps })
	w.ranges = cutTail(w.ranges, func(d rangeDelete) bool { return d.step > m.steps })
	w.stamps = cutTail(w.stamps, func(s stamp) bool { return s.step > m.steps })
	w.hooks = cutTail(w.hooks, func(h hook) bool { return h.step > m.steps })
	w.tally = m.tally
}

func cutTail[T any](list []T, undone func(T) bool) []T {
	n := len(list)
	for n > 0 && undone(list[n-1]) {
		n--
	}
	return slices.Delete(list, n, len(list))
}
