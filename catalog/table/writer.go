package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// Writer changes encoded rows and keeps their index entries in step. A change
// that meets a duplicate writes nothing, so that IGNORE has nothing to undo.
type Writer struct {
	*Table
	access   *Access
	estimate *estimate
	added    int64 // rows inserted less rows deleted
	key      []byte
	entries  []entryChange // one for each index
	watch    func(ctx context.Context, row []byte) error
}

// entryChange is what one change of a row does to one index.
type entryChange struct {
	object   lock.Object
	old, new []byte // empty for none
}

// Writer returns a writer, which the caller must close.
func (t *Table) Writer(ctx context.Context) (*Writer, error) {
	a, err := accessOf(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.Hold(ctx, lock.IX); err != nil {
		return nil, err
	}
	w := &Writer{Table: t, access: a, entries: make([]entryChange, len(t.rows.Indexes))}
	for i, index := range t.rows.Indexes {
		w.entries[i].object = indexObject(t.def, index)
	}
	if a.engine.Watch != nil && !t.Temporary {
		w.watch = a.engine.Watch(t.def, t.rows)
	}
	if w.estimate, err = a.engine.estimateOf(ctx, t.def); err != nil {
		return nil, err
	}
	return w, nil
}

// Close ends the changes.
func (w *Writer) Close() {
	if added, estimate := w.added, w.estimate; added != 0 {
		w.access.Statement.AddOnCommit(&estimate.rows, added)
		w.added = 0
	}
}

// Insert adds a row.
func (w *Writer) Insert(ctx context.Context, row []byte) (err error) {
	switch w.key, err = w.keyOfNew(ctx, w.key, row); {
	case err != nil:
	case w.rows.IsKeyless():
		err = w.announce(ctx, w.object(), w.key)
	default:
		err = w.claimKey(ctx, w.key, row)
	}
	if err != nil {
		return err
	}
	return w.apply(ctx, txn.RowWrite{NewKey: w.key, After: row})
}

// keyOfNew returns, in buffer, the key that a row is to have.
func (w *Writer) keyOfNew(ctx context.Context, buffer, row []byte) ([]byte, error) {
	key, _ := w.rows.Primary.Key(buffer, row)
	if !w.rows.IsKeyless() {
		return key, nil
	}
	id, err := w.access.engine.hiddenKeys.Next(ctx)
	return binary.BigEndian.AppendUint64(key, id), err
}

// Update replaces the locked row before, which is stored under key.
func (w *Writer) Update(ctx context.Context, key, before, after []byte) error {
	if bytes.Equal(before, after) {
		return nil
	}
	if w.rows.IsKeyless() {
		w.key = append(w.key[:0], key...)
	} else {
		w.key, _ = w.rows.Primary.Key(w.key, after)
	}
	newKey := w.key
	if !bytes.Equal(key, newKey) {
		if err := w.claimKey(ctx, newKey, after); err != nil {
			return err
		}
	}
	return w.apply(ctx, txn.RowWrite{OldKey: key, NewKey: newKey, Before: before, After: after})
}

// Delete removes the locked row before, which is stored under key.
func (w *Writer) Delete(ctx context.Context, key, before []byte) error {
	return w.apply(ctx, txn.RowWrite{OldKey: key, Before: before})
}

// Locate locks a row that the statement has read, and returns its key, which is in buffer if that has room, and what is
// stored there. That is nil if the statement has deleted it already, as one with a join may have.
func (w *Writer) Locate(ctx context.Context, buffer, row []byte) (key, stored []byte, err error) {
	if w.rows.IsKeyless() {
		return w.findTwin(ctx, row)
	}
	key, _ = w.rows.Primary.Key(buffer, row)
	stored, err = w.Reread(ctx, key)
	return key, stored, err
}

// Reread locks a row that the statement has read, and returns it, or nil if it is gone.
func (w *Writer) Reread(ctx context.Context, key []byte) ([]byte, error) {
	if !w.Temporary {
		if err := w.access.lockRow(ctx, w.object(), key, lock.X, txn.Block); err != nil {
			return nil, err
		}
	}
	stored, found, err := w.access.Statement.Current(ctx, key)
	if err != nil || !found {
		return nil, w.access.Fail(err)
	}
	return w.current(ctx, stored, new(schema.Scratch))
}

// lockCurrent locks a key exclusively and returns what it then holds, whatever the snapshot says.
func (w *Writer) lockCurrent(ctx context.Context, req lock.Request) (value []byte, found bool, err error) {
	if err = w.lock(ctx, req); err == nil {
		value, found, err = w.access.Statement.Current(ctx, req.Key)
	}
	return value, found, w.access.Fail(err)
}

func (w *Writer) lock(ctx context.Context, req lock.Request) error {
	if req.Mode = lock.X; w.Temporary {
		return nil
	}
	return w.access.Fail(w.access.Statement.Lock(ctx, req))
}

// claimKey locks the primary key that row is to have, which must be free.
func (w *Writer) claimKey(ctx context.Context, key, row []byte) error {
	existing, found, err := w.lockCurrent(ctx, lock.Request{Object: w.object(), Key: key})
	if err != nil || !found {
		return err
	}
	w.access.lastLocked = append(w.access.lastLocked[:0], key...)
	return w.duplicate(ctx, w.rows.Primary, row, key, existing)
}

// claimEntry locks the unique entry that row is to have, which must be free.
func (w *Writer) claimEntry(ctx context.Context, index *schema.Keys, change *entryChange, row []byte) error {
	primaryKey, found, err := w.lockCurrent(ctx, lock.Request{Object: change.object, Key: change.new})
	if err != nil || !found {
		return err
	}
	if !w.Upserts {
		return w.duplicate(ctx, index, row, nil, nil)
	}
	key := w.rows.RowKey(nil, primaryKey)
	existing, found, err := w.lockCurrent(ctx, lock.Request{Object: w.object(), Key: key, Existing: true})
	if err != nil {
		return err
	}
	if !found {
		return fmt.Errorf("%w: entry %x of index %s has no row", codec.ErrCorrupt, change.new, index.Name)
	}
	w.access.lastLocked = key
	return w.duplicate(ctx, index, row, key, existing)
}

func (w *Writer) apply(ctx context.Context, write txn.RowWrite) error {
	if err := w.followInIndexes(ctx, write); err != nil {
		return err
	}
	if w.watch != nil {
		if err := errors.Join(w.watch(ctx, write.Before), w.watch(ctx, write.After)); err != nil {
			return w.access.Fail(err)
		}
	}
	w.rememberTwin(w.access, write.NewKey, write.After)
	write.Table, write.Shape = w.def.ID, w.rows.Primary.Shape
	return w.access.Fail(w.access.Statement.WriteRow(write))
}

// followInIndexes does all of a write but that to the row itself.
func (w *Writer) followInIndexes(ctx context.Context, write txn.RowWrite) error {
	for i, index := range w.rows.Indexes {
		if err := w.planEntry(ctx, index, &w.entries[i], write); err != nil {
			return err
		}
	}
	for i := range w.entries {
		if err := w.writeEntry(&w.entries[i], write); err != nil {
			return w.access.Fail(err)
		}
	}
	switch {
	case write.OldKey == nil:
		w.added++
	case write.NewKey == nil:
		w.added--
	}
	return nil
}

// planEntry works out one index's change and locks its entries.
func (w *Writer) planEntry(ctx context.Context, index *schema.Keys, change *entryChange, write txn.RowWrite) error {
	var oldUnique, newUnique bool
	change.old, change.new = change.old[:0], change.new[:0]
	if write.OldKey != nil {
		change.old, oldUnique = index.Entry(change.old, write.OldKey, write.Before)
	}
	if write.NewKey != nil {
		change.new, newUnique = index.Entry(change.new, write.NewKey, write.After)
	}
	same := bytes.Equal(change.old, change.new)
	if same && bytes.Equal(write.OldKey, write.NewKey) {
		return nil // the entry stays as it is, and leads to a row that is locked
	}
	if oldUnique {
		if err := w.lock(ctx, lock.Request{Object: change.object, Key: change.old, Existing: true}); err != nil {
			return err
		}
	}
	switch {
	case same || write.NewKey == nil:
		return nil
	case newUnique:
		return w.claimEntry(ctx, index, change, write.After)
	}
	return w.announce(ctx, change.object, change.new)
}

// announce makes a new key that no other writer can have known to those who lock ranges.
func (w *Writer) announce(ctx context.Context, object lock.Object, key []byte) error {
	if w.Temporary {
		return nil
	}
	return w.access.lockLater(ctx, object, key, lock.IX)
}

func (w *Writer) writeEntry(change *entryChange, write txn.RowWrite) error {
	statement, same := w.access.Statement, bytes.Equal(change.old, change.new)
	if len(change.old) > 0 && !same {
		if err := statement.Delete(change.old); err != nil {
			return err
		}
	}
	// A longer transaction writes even an unchanged entry: its snapshot may be too old to have it.
	if len(change.new) == 0 || same && bytes.Equal(write.OldKey, write.NewKey) && w.access.Txn.Options().Implicit {
		return nil
	}
	return statement.Put(change.new, schema.PrimaryKey(write.NewKey))
}

// LastKey returns where the last Insert or Update has put its row. It is valid until the next.
func (w *Writer) LastKey() []byte { return w.key }
