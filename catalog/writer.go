package catalog

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/codec"
	"github.com/cqsql/cqsql/internal/lock"
	"github.com/cqsql/cqsql/internal/tso"
	"github.com/cqsql/cqsql/internal/txn"
)

// writer changes encoded rows and keeps their index entries in step. A change
// that meets a duplicate writes nothing, so that IGNORE has nothing to undo.
type writer struct {
	*mention
	access   *Access
	object   lock.Object
	estimate *estimate
	added    int64 // rows inserted less rows deleted
	key      []byte
	entries  []entryChange // one for each index
}

// entryChange is what one change of a row does to one index.
type entryChange struct {
	object   lock.Object
	old, new []byte // empty for none
}

func (t *Table) newWriter(ctx context.Context) (*writer, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.Hold(ctx, lock.IX); err != nil {
		return nil, err
	}
	w := &writer{mention: t.mention, access: a, object: tableObject(t.def), entries: make([]entryChange, len(t.rows.Indexes))}
	for i, index := range t.rows.Indexes {
		if index.Unique {
			w.entries[i].object = indexObject(t.def, index)
		}
	}
	if w.estimate, err = a.catalog.estimateOf(ctx, t.def); err != nil {
		return nil, err
	}
	return w, nil
}

func (w *writer) close() {
	if added, estimate := w.added, w.estimate; added != 0 {
		w.access.Statement.AfterCommit(func(tso.TSO) { estimate.rows.Add(added) })
		w.added = 0
	}
}

func (w *writer) insert(ctx context.Context, row []byte) error {
	if w.rows.IsKeyless() {
		id, err := w.access.catalog.hiddenKeys.Next(ctx)
		if err != nil {
			return err
		}
		w.key = binary.BigEndian.AppendUint64(w.rows.RowKey(w.key, nil), id)
	} else {
		w.key, _ = w.rows.Primary.Key(w.key, row)
		if err := w.claimKey(ctx, w.key, row); err != nil {
			return err
		}
	}
	return w.apply(ctx, txn.RowWrite{NewKey: w.key, After: row})
}

// update replaces the locked row before, which is stored under key.
func (w *writer) update(ctx context.Context, key, before, after []byte) error {
	if bytes.Equal(before, after) {
		return nil
	}
	newKey := key
	if !w.rows.IsKeyless() {
		w.key, _ = w.rows.Primary.Key(w.key, after)
		newKey = w.key
	}
	if !bytes.Equal(key, newKey) {
		if err := w.claimKey(ctx, newKey, after); err != nil {
			return err
		}
	}
	return w.apply(ctx, txn.RowWrite{OldKey: key, NewKey: newKey, Before: before, After: after})
}

// delete removes the locked row before, which is stored under key.
func (w *writer) delete(ctx context.Context, key, before []byte) error {
	return w.apply(ctx, txn.RowWrite{OldKey: key, Before: before})
}

// claimKey locks the primary key that row is to have, which must be free.
func (w *writer) claimKey(ctx context.Context, key, row []byte) error {
	existing, found, err := w.access.lockCurrent(ctx, w.object, key)
	if err != nil || !found {
		return err
	}
	if err := w.checkNotNew(ctx, key); err != nil {
		return err
	}
	w.access.verified = append(w.access.verified[:0], key...)
	return w.duplicate(ctx, w.rows.Primary, row, existing)
}

// claimEntry locks the unique entry that row is to have, which must be free.
func (w *writer) claimEntry(ctx context.Context, index *schema.Keys, change *entryChange, row []byte) error {
	primaryKey, found, err := w.access.lockCurrent(ctx, change.object, change.new)
	if err != nil || !found {
		return err
	}
	if err := w.checkNotNew(ctx, change.new); err != nil {
		return err
	}
	if !w.upserts {
		return w.duplicate(ctx, index, row, nil)
	}
	key := w.rows.RowKey(nil, primaryKey)
	existing, found, err := w.access.lockCurrent(ctx, w.object, key)
	if err != nil {
		return err
	}
	if !found {
		return fmt.Errorf("%w: entry %x of index %s has no row", codec.ErrCorrupt, change.new, index.Name)
	}
	w.access.verified = key
	return w.duplicate(ctx, index, row, existing)
}

// checkNotNew restarts a statement that may have chosen a key because its snapshot showed it free.
func (w *writer) checkNotNew(ctx context.Context, key []byte) error {
	if !w.access.hasRead {
		return nil
	}
	return w.access.fail(w.access.Statement.Validate(ctx, key))
}

func (w *writer) apply(ctx context.Context, write txn.RowWrite) error {
	if err := w.followInIndexes(ctx, write); err != nil {
		return err
	}
	w.rememberTwin(write.NewKey, write.After)
	write.Table = w.def.ID
	return w.access.fail(w.access.Statement.WriteRow(write))
}

// followInIndexes does all of a write but that to the row itself.
func (w *writer) followInIndexes(ctx context.Context, write txn.RowWrite) error {
	for i, index := range w.rows.Indexes {
		if err := w.planEntry(ctx, index, &w.entries[i], write); err != nil {
			return err
		}
	}
	for i := range w.entries {
		if err := w.writeEntry(&w.entries[i], write); err != nil {
			return w.access.fail(err)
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

// planEntry works out one index's change and locks its unique entries.
func (w *writer) planEntry(ctx context.Context, index *schema.Keys, change *entryChange, write txn.RowWrite) error {
	var oldUnique, newUnique bool
	change.old, change.new = change.old[:0], change.new[:0]
	if write.OldKey != nil {
		change.old, oldUnique = index.Entry(change.old, write.OldKey, write.Before)
	}
	if write.NewKey != nil {
		change.new, newUnique = index.Entry(change.new, write.NewKey, write.After)
	}
	if bytes.Equal(change.old, change.new) {
		return nil // the row's lock covers its entry
	}
	if oldUnique {
		if err := w.access.Statement.LockKey(ctx, change.object, change.old, lock.X, txn.Block); err != nil {
			return w.access.fail(err)
		}
	}
	if newUnique {
		return w.claimEntry(ctx, index, change, write.After)
	}
	return nil
}

func (w *writer) writeEntry(change *entryChange, write txn.RowWrite) error {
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
