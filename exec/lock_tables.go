package exec

import (
	"cmp"
	"context"
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/txn"
	syntax "github.com/cqsql/cqsql/sql"
)

// sessionLocks are the locks that outlast a session's transactions. Each kind is held
// by a transaction of its own that writes nothing, so that it shows in the views and can be killed.
type sessionLocks struct {
	tablesHolder *txn.Txn // of LOCK TABLES
	lockedTables table.LockedTables
	readersOut   bool
	globalHolder *txn.Txn // of FLUSH TABLES WITH READ LOCK
}

const (
	hasLockedTables sqlerr.Code = 1192
	hasReadLock     sqlerr.Code = 1223
)

func (e *Engine) handleTableLocks() {
	Handle(e, Handler[*syntax.LockTables]{steer: (*query).lockTables})
	Handle(e, Handler[*syntax.FlushTables]{steer: (*query).flushTables})
	Handle(e, Handler[*syntax.UnlockTables]{steer: (*query).unlockTables})
}

func (q *query) lockTables(command *syntax.LockTables) error {
	s := q.session
	if command.Flush && s.tablesHolder != nil {
		return errHasLockedTables
	}
	if err := q.commitFirst(); err != nil {
		return err
	}
	s.releaseTables()
	var locked table.LockedTables
	err := q.takeSessionLocks(&s.tablesHolder, func(st *Statement) error {
		locked = table.LockedTables{}
		return st.lockEach(command, locked)
	})
	if err != nil {
		return err
	}
	var written []codec.TableID
	for id, mode := range locked {
		if mode == lock.X {
			written = append(written, id)
		}
	}
	if s.lockedTables, s.readersOut = locked, written != nil; s.readersOut {
		s.engine.Catalog.Tables.KeepReadersOut(q, s.tablesHolder.ID(), written)
	}
	q.sink.OK(types.OkResult{})
	return nil
}

var errHasLockedTables = sqlerr.New(hasLockedTables, "Can't execute the given command because you have active locked tables or an active transaction")

func (st *Statement) lockEach(command *syntax.LockTables, locked table.LockedTables) error {
	if command.Flush {
		if err := st.Acting().RequireGlobal("RELOAD", "FLUSH_TABLES"); err != nil {
			return err
		}
	}
	tables := make([][]*catalog.Table, len(command.Tables))
	for i, named := range command.Tables {
		var err error
		if tables[i], err = st.tablesToLock(named.Table); err != nil {
			return err
		}
	}
	for i, named := range command.Tables {
		mode := lock.S
		if named.Write {
			mode = lock.X
			if err := st.Store().LockObject(st.ctx, lock.Writes, lock.IX); err != nil {
				return err
			}
		}
		for _, table := range tables[i] {
			if err := table.Hold(st.ctx, mode); err != nil {
				return err
			}
			locked[table.Definition().ID] = max(locked[table.Definition().ID], mode)
		}
	}
	return nil
}

// tablesToLock returns a table, or those under a view.
func (st *Statement) tablesToLock(name syntax.Name) (_ []*catalog.Table, err error) {
	database, err := st.Database(name.Schema)
	if err != nil {
		return nil, err
	}
	table, err := st.access.Table(st.ctx, database, name.Name)
	if err != nil || table != nil && table.IsTemporary() {
		return nil, err
	}
	if err := cmp.Or(st.Require(sql.PrivilegeType_LockTables, database, ""), st.Require(sql.PrivilegeType_Select, database, name.Name)); err != nil {
		return nil, err
	}
	if table != nil {
		return []*catalog.Table{table}, nil
	}
	named := st.access.NamedBy(func() {
		_, err = st.Describe("SELECT 1 FROM " + syntax.QuoteName(database) + "." + syntax.QuoteName(name.Name))
	})
	return named.Tables, err
}

// flushTables has nothing to flush: what is committed is on disk.
func (q *query) flushTables(command *syntax.FlushTables) error {
	s := q.session
	if command.ReadLock && s.tablesHolder != nil {
		return errHasLockedTables
	}
	if err := q.commitFirst(); err != nil {
		return err
	}
	require := func(st *Statement) error { return st.Acting().RequireGlobal("RELOAD", "FLUSH_TABLES") }
	if !command.ReadLock || s.globalHolder != nil {
		return q.transact(parse.Reads, require)
	}
	err := q.takeSessionLocks(&s.globalHolder, func(st *Statement) error {
		if err := require(st); err != nil {
			return err
		}
		return shutGates(st.ctx, st.Store())
	})
	if err == nil {
		q.sink.OK(types.OkResult{})
	}
	return err
}

// shutGates waits for the statements that are writing and the commits under way, and keeps later ones out.
func shutGates(ctx context.Context, statement *txn.Statement) error {
	if err := statement.LockObject(ctx, lock.Writes, lock.S); err != nil {
		return err
	}
	return statement.LockObject(ctx, lock.Commits, lock.S)
}

// takeSessionLocks runs take in a new holder. In a deadlock it gives way and tries again, but not for ever.
func (q *query) takeSessionLocks(holder **txn.Txn, take func(*Statement) error) error {
	const concessions = 3
	s := q.session
	if err := q.followGrants(parse.Defines); err != nil {
		return err
	}
	for try := 0; ; try++ {
		priority := lock.Low
		if try >= concessions {
			priority = lock.High
		}
		t := s.engine.Txns.Begin(txn.Options{Owner: s.login.Account, ConnectionID: s.ID(), Priority: priority})
		*holder = t
		q.setTransaction(t, parse.Defines)
		_, err := q.attempt(t, parse.Defines, &Collector{}, func(st *Statement) error {
			if err := take(st); err != nil {
				return err
			}
			return proveHeld(st.ctx, st.Store())
		})
		if err == nil {
			return nil
		}
		t.Rollback()
		if *holder = nil; !errors.Is(err, lock.ErrDeadlock) {
			return err
		}
	}
}

// proveHeld takes a lock that is in nobody's way. Asking again costs nothing, and fails if the leader that granted it has gone.
func proveHeld(ctx context.Context, statement *txn.Statement) error {
	return statement.LockObject(ctx, lock.Writes, lock.IS)
}

// checkSessionLocks fails each statement of a session that believes that it has locks, and has not.
func (s *Session) checkSessionLocks(ctx context.Context) error {
	for _, holder := range [...]*txn.Txn{s.tablesHolder, s.globalHolder} {
		if holder == nil {
			continue
		}
		statement, err := holder.BeginStatement(ctx, txn.StatementOptions{})
		if err == nil {
			err = proveHeld(ctx, statement)
			statement.End()
		}
		if errors.Is(err, txn.ErrKilled) || errors.Is(err, lock.ErrLost) {
			return sqlerr.New(sqlerr.Interrupted, "The session's table locks were killed, or lost with the leader: send UNLOCK TABLES to go on")
		}
	}
	return nil
}

func (q *query) unlockTables(*syntax.UnlockTables) (err error) {
	s := q.session
	if s.tablesHolder != nil {
		err = q.commitFirst()
	}
	if err == nil {
		err = q.seal()
	}
	if err == nil {
		s.releaseSessionLocks()
		q.sink.OK(types.OkResult{})
	}
	return err
}

func (s *Session) releaseTables() {
	if s.readersOut {
		s.engine.Catalog.Tables.KeepReadersOut(context.Background(), s.tablesHolder.ID(), nil)
	}
	if s.tablesHolder != nil {
		s.tablesHolder.Rollback()
	}
	s.sessionLocks = sessionLocks{globalHolder: s.globalHolder}
}

func (s *Session) releaseSessionLocks() {
	if s.releaseTables(); s.globalHolder != nil {
		s.globalHolder.Rollback()
		s.globalHolder = nil
	}
}

// RefuseUnderTableLocks is for a statement that waits for a job, which might in turn wait for the session's own LOCK TABLES.
func (st *Statement) RefuseUnderTableLocks() error {
	const hasLockedTables sqlerr.Code = 1192
	if s := st.session; s.tablesHolder == nil && s.globalHolder == nil {
		return nil
	}
	return sqlerr.New(hasLockedTables, "Can't execute the given command because you have active locked tables: UNLOCK TABLES first")
}
