package table

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

func tableObject(def *schema.Table) lock.Object {
	return lock.Object{ID: uint64(def.ID), Name: def.FullName()}
}

func indexObject(def *schema.Table, index *schema.Keys) lock.Object {
	return lock.Object{ID: uint64(index.Space), Name: def.FullName() + "." + index.Name}
}

// object returns what the table's rows are locked under.
func (t *Table) object() lock.Object {
	if t.lockObject.Name == "" {
		t.lockObject = tableObject(t.def)
	}
	return t.lockObject
}

// objectOf returns what the keys of an index, or of the rows, are locked under.
func (t *Table) objectOf(index *schema.Keys) lock.Object {
	if index == t.rows.Primary {
		return t.object()
	}
	return indexObject(t.def, index)
}

// Hold locks the table as a whole until the transaction ends, and restarts the
// statement if it has been redefined since the statement was planned.
func (t *Table) Hold(ctx context.Context, mode lock.Mode) error {
	a, err := accessOf(ctx)
	if err != nil || t.Temporary {
		return err
	}
	if err := t.checkLocked(a, mode); err != nil {
		return err
	}
	return a.HoldTable(ctx, t.def, mode)
}

// HoldTable is Table.Hold, whatever LOCK TABLES has named.
func (a *Access) HoldTable(ctx context.Context, def *schema.Table, mode lock.Mode) error {
	a.usedData = true
	held, isHeld := a.held[def.ID]
	if isHeld && (held == mode || held == lock.X || mode == lock.IS) {
		return nil
	}
	if err := a.Statement.LockObject(ctx, tableObject(def), mode); err != nil {
		return a.Fail(err)
	}
	if a.held == nil {
		a.held = map[codec.TableID]lock.Mode{}
	}
	a.held[def.ID] = mode
	return a.definitions.CheckCurrent(ctx, def)
}

// lockRow locks a row that the statement has read.
func (a *Access) lockRow(ctx context.Context, table lock.Object, key []byte, mode lock.Mode, wait txn.Wait) error {
	if bytes.Equal(key, a.lastLocked) {
		return nil
	}
	err := a.Statement.Lock(ctx, lock.Request{Object: table, Key: key, Existing: true, Mode: mode, NoWait: wait == txn.NoWait})
	if errors.Is(err, lock.ErrWouldWait) {
		return err // for SKIP LOCKED that is no failure
	}
	if err == nil && mode == lock.X {
		a.lastLocked = append(a.lastLocked[:0], key...)
	}
	return a.Fail(err)
}

// keysPerRequest is how many locks share a call of the leader.
const keysPerRequest = 1024

// lockLater has a key locked by the end of the statement, together with others. That is soon enough for a row that a range
// protects already, and for a new index entry: who locks its range first does not see it, and the statement then waits for them.
func (a *Access) lockLater(ctx context.Context, object lock.Object, key []byte, mode lock.Mode) error {
	at := slices.IndexFunc(a.owedLocks, func(r lock.Request) bool { return r.Object.ID == object.ID && r.Mode == mode })
	if at < 0 {
		at, a.owedLocks = len(a.owedLocks), append(a.owedLocks, lock.Request{Object: object, Mode: mode, Existing: mode != lock.IX})
	}
	req := &a.owedLocks[at]
	if req.Keys = append(req.Keys, bytes.Clone(key)); len(req.Keys) < keysPerRequest {
		return nil
	}
	return a.LockOwed(ctx)
}

// LockOwed takes the locks that have been put off. It must come before the statement ends.
func (a *Access) LockOwed(ctx context.Context) error {
	for i := range a.owedLocks {
		if req := &a.owedLocks[i]; len(req.Keys) > 0 {
			if err := a.Statement.Lock(ctx, *req); err != nil {
				return a.Fail(err)
			}
			req.Keys = make([][]byte, 0, len(req.Keys)) // a call that was given up may still be reading the others
		}
	}
	return nil
}
