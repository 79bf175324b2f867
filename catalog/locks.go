package catalog

import (
	"bytes"
	"context"
	"errors"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/codec"
	"github.com/cqsql/cqsql/internal/lock"
	"github.com/cqsql/cqsql/internal/txn"
)

func tableObject(def *schema.Table) lock.Object {
	return lock.Object{ID: uint64(def.ID), Name: def.FullName()}
}

func indexObject(def *schema.Table, index *schema.Keys) lock.Object {
	return lock.Object{ID: uint64(index.Space), Name: def.FullName() + "." + index.Name}
}

// Hold locks the table as a whole until the transaction ends, and restarts the
// statement if it has been redefined since the statement was planned.
func (t *Table) Hold(ctx context.Context, mode lock.Mode) error {
	a, err := AccessOf(ctx)
	if err != nil || t.temporary {
		return err
	}
	return a.holdTable(ctx, t.def, mode)
}

func (a *Access) holdTable(ctx context.Context, def *schema.Table, mode lock.Mode) error {
	a.usedData = true
	held, isHeld := a.held[def.ID]
	if isHeld && (held == mode || held == lock.X || mode == lock.IS) {
		return nil
	}
	if err := a.Statement.LockObject(ctx, tableObject(def), mode); err != nil {
		return a.fail(err)
	}
	if a.held == nil {
		a.held = map[codec.TableID]lock.Mode{}
	}
	a.held[def.ID] = mode
	version, _, err := a.Statement.Current(ctx, schema.VersionKey)
	if err != nil || string(version) == string(a.version) {
		return a.fail(err)
	}
	return a.verifyRecord(ctx, schema.KeyFor(def))
}

// ownTable waits for a table's writers and keeps new ones out. From then on the
// statement sees all their rows.
func (a *Access) ownTable(ctx context.Context, def *schema.Table) error {
	if err := a.claim(ctx, schema.KeyFor(def), lock.X); err != nil {
		return err
	}
	if err := a.holdTable(ctx, def, lock.X); err != nil {
		return err
	}
	a.latest = true
	a.Statement.Refresh()
	return nil
}

// LockLast locks the row last read through this mention of the table. It
// returns txn.ErrRestart if that row is no longer the current one.
func (t *Table) LockLast(ctx context.Context, mode lock.Mode, wait txn.Wait) error {
	a, err := AccessOf(ctx)
	if err != nil || t.temporary {
		return err
	}
	intention := lock.IX
	if mode == lock.S {
		intention = lock.IS
	}
	if err := a.holdTable(ctx, t.def, intention); err != nil {
		return err
	}
	return a.lockRow(ctx, tableObject(t.def), t.cursor.Key(), mode, wait)
}

// lockRow locks a row that the statement has read, and checks that it has not changed.
func (a *Access) lockRow(ctx context.Context, table lock.Object, key []byte, mode lock.Mode, wait txn.Wait) error {
	if bytes.Equal(key, a.verified) {
		return nil
	}
	err := a.Statement.LockKey(ctx, table, key, mode, wait)
	if errors.Is(err, lock.ErrWouldWait) {
		return err // for SKIP LOCKED that is no failure
	}
	if err == nil {
		err = a.Statement.Validate(ctx, key)
	}
	if err == nil && mode == lock.X {
		a.verified = append(a.verified[:0], key...)
	}
	return a.fail(err)
}

// lockCurrent locks a key exclusively and returns what it then holds, whatever the snapshot says.
func (a *Access) lockCurrent(ctx context.Context, object lock.Object, key []byte) (value []byte, found bool, err error) {
	if err = a.Statement.LockKey(ctx, object, key, lock.X, txn.Block); err == nil {
		value, found, err = a.Statement.Current(ctx, key)
	}
	return value, found, a.fail(err)
}
