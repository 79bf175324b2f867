package txn

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
	"github.com/cqsql/cqsql/internal/storage/spill"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// RowWrite is an insert, an update or a delete of one row.
type RowWrite struct {
	Table codec.TableID
	Shape *column.Shape // of its rows, if that is known
	// OldKey is nil for an insert, and NewKey for a delete. Both are full keys.
	OldKey, NewKey []byte
	// Before is the row under OldKey, and After the row for NewKey.
	Before, After []byte
}

// Put buffers a copy of a write that is no row change. It takes no lock.
func (s *Statement) Put(key, value []byte) error { return s.write(plainPut, key, value) }

// PutStamped has the commit store under key a value followed by its TSO, in eight bytes, big-endian.
// Views do not show that, and it must be the transaction's only write of the key.
func (s *Statement) PutStamped(key, value []byte) error {
	if err := s.admit(0); err != nil {
		return err
	}
	w := &s.txn.writes
	w.stamps = append(w.stamps, stamp{step: w.step(), key: slices.Clone(key), value: slices.Clone(value)})
	return nil
}

// Delete buffers the removal of a key that is no row. It takes no lock.
func (s *Statement) Delete(key []byte) error { return s.write(plainDelete, key, nil) }

func (s *Statement) write(kind recordKind, key, value []byte) error {
	size := len(key) + len(value)
	if err := s.admit(size); err != nil {
		return err
	}
	s.txn.writes.add(kind, key, value)
	return nil
}

// WriteRow buffers a copy of a row's write, and its change record. It takes no lock.
func (s *Statement) WriteRow(w RowWrite) error {
	if err := w.check(); err != nil {
		return err
	}
	if err := s.admit(len(w.OldKey) + len(w.Before) + len(w.NewKey) + len(w.After)); err != nil {
		return err
	}
	writes := &s.txn.writes
	writes.addRow(w)
	s.txn.rowsWritten.Store(writes.rows)
	return nil
}

func (w RowWrite) check() error {
	valid := func(key []byte) bool { return key == nil || len(key) >= codec.SpacePrefixLen }
	if (w.OldKey == nil && w.NewKey == nil) || !valid(w.OldKey) || !valid(w.NewKey) {
		return fmt.Errorf("a row cannot go from key %x to key %x", w.OldKey, w.NewKey)
	}
	return nil
}

// LogInserted records in a table's history some rows that the statement has put in a chunk, of which those are the columns.
func (s *Statement) LogInserted(table codec.TableID, shape *column.Shape, rows int, columns [][]byte) error {
	w := &s.txn.writes
	packed := changelog.PackInserts(shape, w.seq, rows, columns)
	if err := s.admit(len(packed)); err != nil {
		return err
	}
	w.addPacked(table, rows, packed)
	return nil
}

// ShowWritten says how many rows the statement has been given so far, which it has yet to write.
func (s *Statement) ShowWritten(rows int64) { s.txn.rowsWritten.Store(s.start.rows + rows) }

// Spilling returns a context in which temporary files are the transaction's.
func (s *Statement) Spilling(ctx context.Context) context.Context {
	return context.WithValue(ctx, spill.Key{}, &s.txn.files)
}

// LogTruncate records in a table's history that all its rows went.
func (s *Statement) LogTruncate(table codec.TableID) error {
	if err := s.admit(0); err != nil {
		return err
	}
	s.txn.writes.addLogged(table, tableTruncated, nil)
	return nil
}

// LogRetired records in a table's history that retention has removed so many bytes of rows.
func (s *Statement) LogRetired(table codec.TableID, bytes uint64) error {
	if err := s.admit(0); err != nil {
		return err
	}
	s.txn.writes.addLogged(table, rowsRetired, binary.BigEndian.AppendUint64(nil, bytes))
	s.MarkEssential()
	return nil
}

// MarkEssential lets a small commit onto a disk that is nearly full, as it leads to space being freed.
func (s *Statement) MarkEssential() { s.txn.writes.essential = true }

// Expect makes the commit fail with store.ErrGuardFailed unless key then holds value.
func (s *Statement) Expect(key, value []byte) {
	s.txn.writes.guards = append(s.txn.writes.guards, store.Guard{Key: key, Value: value, Present: value != nil})
}

// DeleteRangeOnCommit makes the commit remove all that span holds, with what
// the transaction has written there so far. Views do not show that. In a READ
// ONLY transaction it makes Commit fail.
func (s *Statement) DeleteRangeOnCommit(span store.Span) {
	if s.usable() == nil {
		s.txn.writes.addRange(span.Clone())
	}
}

// AfterCommit has hook run once the commit is durable, before the locks are
// released. It gets what Commit returns. Hooks run in the order given.
func (s *Statement) AfterCommit(hook func(tso.TSO)) {
	if s.usable() == nil {
		s.txn.writes.addHook(hook)
	}
}

// AddOnCommit has the commit add to a counter, which is only an estimate: past the first many, a partial rollback may not take it back.
func (s *Statement) AddOnCommit(counter *atomic.Int64, n int64) {
	const many = 64
	w := &s.txn.writes
	for i := len(w.additions) - 1; i >= 0 && len(w.additions) >= many; i-- {
		if w.additions[i].counter == counter {
			w.additions[i].n += n
			return
		}
	}
	w.additions = append(w.additions, addition{w.steps, counter, n})
}

// ToBeAdded returns what the commit would add to a counter.
func (s *Statement) ToBeAdded(counter *atomic.Int64) (n int64) {
	for _, a := range s.txn.writes.additions {
		if a.counter == counter {
			n += a.n
		}
	}
	return n
}

func (s *Statement) admit(size int) error {
	t := s.txn
	switch err := s.usable(); {
	case err != nil:
		return err
	case t.opts.ReadOnly && s.isPrivate:
		t.wrotePrivately = true
	case t.opts.ReadOnly:
		return ErrReadOnly
	}
	if t.opts.MaxBytes > 0 && t.writes.bytes+int64(size) > t.opts.MaxBytes {
		return &TooLargeError{Limit: t.opts.MaxBytes}
	}
	return s.makeRoom(int64(size))
}
