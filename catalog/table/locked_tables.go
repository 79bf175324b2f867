package table

import (
	"context"
	"maps"
	"slices"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/kill"
)

// LockedTables is what a session has named in LOCK TABLES, in mode S or X. It is nil without that.
type LockedTables map[codec.TableID]lock.Mode

// The errors of a session that strays from its LOCK TABLES.
const (
	notLockedForWrite sqlerr.Code = 1099
	notLocked         sqlerr.Code = 1100
)

// checkLocked keeps a session with LOCK TABLES to those. Triggers and foreign keys take their locks as they go.
func (t *Table) checkLocked(a *Access, mode lock.Mode) error {
	if a.Locked == nil || t.Temporary || t.OwnWrites || a.owned[t.def.ID] {
		return nil
	}
	switch held, ok := a.Locked[t.def.ID]; {
	case !ok:
		return a.Fail(sqlerr.New(notLocked, "Table '%s' was not locked with LOCK TABLES", t.def.Name))
	case !held.Covers(mode):
		return a.Fail(t.ErrLockedForReading())
	}
	return nil
}

// ErrLockedForReading is for a change of a table that the session has locked with READ.
func (t *Table) ErrLockedForReading() error {
	return sqlerr.New(notLockedForWrite, "Table '%s' was locked with a READ lock and can't be updated", t.def.Name)
}

// writeLocks is the tables under LOCK TABLES ... WRITE, by holder. It is never changed.
//
// A plain read asks nothing of the lock table, which may be on another node, unless this says that it might have to wait.
type writeLocks map[kill.ID][]codec.TableID

func (w *writeLocks) has(table codec.TableID) bool {
	if w != nil {
		for _, tables := range *w {
			if slices.Contains(tables, table) {
				return true
			}
		}
	}
	return false
}

type writeLockNotice struct {
	Holder kill.ID
	Tables []codec.TableID // none once it lets go
}

// KeepReadersOut has every node's plain reads wait for a holder's tables, or with none, no longer.
func (e *Engine) KeepReadersOut(ctx context.Context, holder kill.ID, tables []codec.TableID) {
	_, _ = e.tellWriteLocks.Gather(ctx, writeLockNotice{holder, tables}) // a node that misses it reads committed rows all the same
}

func (e *Engine) noteWriteLocks(_ context.Context, notice writeLockNotice) (nodes.Nothing, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	all := writeLocks{}
	if old := e.writeLocked.Load(); old != nil {
		all = maps.Clone(*old)
	}
	if all[notice.Holder] = notice.Tables; len(notice.Tables) == 0 {
		delete(all, notice.Holder)
	}
	e.writeLocked.Store(&all)
	return nodes.Nothing{}, nil
}

// awaitUnlock restarts a plain read whose snapshot may show a table halfway through another session's LOCK TABLES ... WRITE.
func (t *Table) awaitUnlock(ctx context.Context, a *Access) error {
	id := t.def.ID
	if a.locking == LockQuietly || t.Temporary {
		return nil
	}
	if a.Locked != nil {
		return t.checkLocked(a, lock.IS)
	}
	if !a.writeLocked[0].has(id) && !a.writeLocked[1].has(id) || slices.Contains(a.awaited, id) {
		return nil
	}
	a.awaited = append(a.awaited, id)
	if err := a.Statement.Lock(ctx, lock.Request{Object: t.object(), Mode: lock.IS, Brief: true}); err != nil || a.Unrepeatable {
		return err
	}
	return a.AskRestart()
}
