package txn

import (
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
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
	updates   int64  // of those
	seq       uint64 // row changes and truncations
	removals  int64  // of keys, less the keys that are put
	essential bool
	table     int // the place in tables, from 1, of the one that the last change was to
}

// writeSet is all that a transaction will do at its commit. Everything in it
// is appended, so that a rollback only cuts tails off.
type writeSet struct {
	tally
	buffer    buffer
	tables    []changedTable
	ranges    []rangeDelete
	stamps    []stamp
	hooks     []hook
	additions []addition
	guards    []store.Guard // which no rollback takes back
}

// changedTable says where in the arena a table's changes lie. So a change record costs nothing beyond its row and before image.
type changedTable struct {
	step       int64
	id         codec.TableID
	shape      *column.Shape // of its last row; may be nil
	start, end ref           // the end is not kept up while it is the last to have been changed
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

type addition struct {
	step    int64 // the last before it
	counter *atomic.Int64
	n       int64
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
	w.enter(row.Table)
	w.tables[w.table-1].shape = row.Shape
	switch {
	case row.OldKey == nil:
		w.add(rowInsert, row.NewKey, row.After)
	case row.NewKey == nil:
		w.add(rowDelete, row.OldKey, row.Before)
	default:
		w.add(rowUpdateFrom, row.OldKey, row.Before)
		w.add(rowUpdateTo, row.NewKey, row.After)
		w.updates++
	}
	w.rows++
	w.seq++
}

// addLogged adds what is only in a table's history.
func (w *writeSet) addLogged(table codec.TableID, kind recordKind, value []byte) {
	w.enter(table)
	w.step()
	w.buffer.arena.append(record{kind: kind, value: value})
	w.seq++
}

func (w *writeSet) addPacked(table codec.TableID, rows int, packed []byte) {
	w.enter(table)
	w.step()
	w.buffer.arena.append(record{kind: rowsPacked, key: binary.BigEndian.AppendUint64(nil, uint64(rows)), value: packed})
	w.bytes, w.rows, w.seq = w.bytes+int64(len(packed)), w.rows+int64(rows), w.seq+uint64(rows)
}

// enter says that the changes to come are a table's.
func (w *writeSet) enter(table codec.TableID) {
	if w.table > 0 && w.tables[w.table-1].id == table {
		return
	}
	end := w.buffer.arena.end()
	if w.table > 0 {
		w.tables[w.table-1].end = end
	}
	if w.table = 1 + slices.IndexFunc(w.tables, func(t changedTable) bool { return t.id == table }); w.table == 0 {
		w.tables = append(w.tables, changedTable{step: w.step(), id: table, start: end})
		w.table = len(w.tables)
	}
	var key, value [8]byte
	w.buffer.arena.append(record{kind: tableEntered, key: binary.BigEndian.AppendUint64(key[:0], uint64(table)), value: binary.BigEndian.AppendUint64(value[:0], w.seq)})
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
	w.tables = cutTail(w.tables, func(t changedTable) bool { return t.step > m.steps })
	w.ranges = cutTail(w.ranges, func(d rangeDelete) bool { return d.step > m.steps })
	w.stamps = cutTail(w.stamps, func(s stamp) bool { return s.step > m.steps })
	w.hooks = cutTail(w.hooks, func(h hook) bool { return h.step > m.steps })
	w.additions = cutTail(w.additions, func(a addition) bool { return a.step > m.steps })
	w.tally = m.tally
}

func cutTail[T any](list []T, undone func(T) bool) []T {
	n := len(list)
	for n > 0 && undone(list[n-1]) {
		n--
	}
	return slices.Delete(list, n, len(list))
}
