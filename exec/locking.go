package exec

import (
	"context"
	"time"

	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// lockAsIsolated has a client's statement lock what InnoDB would at its transaction's level.
func (st *Statement) lockAsIsolated() {
	options := st.access.Txn.Options()
	locksReads := options.Isolation == txn.Serializable && !options.Implicit
	switch {
	case options.Isolation == txn.ReadCommitted:
		st.access.Lock(table.LockRows)
	case st.effect == parse.Writes || locksReads:
		st.access.Lock(table.LockSources)
	default:
		st.access.Lock(table.LockRanges)
	}
	if locksReads {
		st.access.ReadLatest()
	}
}

// usualLockTimeout is the default of innodb_lock_wait_timeout.
const usualLockTimeout = 50 * time.Second

func (q *query) statementOptions(t *txn.Txn, effect parse.Effect) txn.StatementOptions {
	s := q.session
	options := txn.StatementOptions{
		LockTimeout: s.lockTimeout, TableTimeout: s.tableTimeout, WriteBan: s.banOnWrites,
		Need: q.need(effect), Cancel: func(cause error) { q.stop(cause) },
	}
	if s.lockTimeout < usualLockTimeout { // who has asked for short waits gets them, whatever is in the way
		options.TableTimeout = min(s.lockTimeout, s.tableTimeout)
	}
	if t == s.tablesHolder || t == s.globalHolder {
		options.LockTimeout = options.TableTimeout
	}
	return options
}

// writeBan returns why the session may not write to stored tables now, or nil.
func (s *Session) writeBan() error {
	if s.globalHolder != nil {
		return sqlerr.New(hasReadLock, "Can't execute the query because you have a conflicting read lock")
	}
	return s.engine.readOnly.ban(s)
}

// awaitCommit does the waiting that the commit of the open transaction may need, while the query can still be killed.
func (q *query) awaitCommit() error {
	s := q.session
	if s.open == nil || s.open.Err() != nil {
		return nil
	}
	q.setTransaction(s.open, parse.Writes)
	err := s.open.AwaitCommit(q, q.statementOptions(s.open, parse.Writes))
	if s.open.Err() != nil {
		err = errNotCommitted(s.open)
	}
	if err != nil {
		s.rollback() // a COMMIT that fails leaves no transaction
	}
	return err
}

// commitFirst is the implicit commit before a statement that cannot be in a transaction.
func (q *query) commitFirst() error {
	if err := q.awaitCommit(); err != nil {
		return err
	}
	return q.session.commit(context.WithoutCancel(q))
}
