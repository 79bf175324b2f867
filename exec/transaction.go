package exec

import (
	"context"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/variable"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/kill"
)

// transaction is a session's transaction that outlasts a statement.
type transaction struct {
	open       *txn.Txn // nil if there is none
	savepoints []savepoint
	next       *characteristics // from SET TRANSACTION, for one transaction
	lastCommit tso.TSO
}

type savepoint struct {
	name string
	mark txn.Mark
}

// Status is what drivers keep track of.
type Status struct{ Autocommit, InTransaction, ReadOnly bool }

// Status returns the state of the session's transaction.
func (s *Session) Status() Status {
	return Status{Autocommit: s.autocommit, InTransaction: s.open != nil, ReadOnly: s.open != nil && s.open.Options().ReadOnly}
}

func (s *Session) nextCharacteristics() characteristics {
	if s.next != nil {
		return *s.next
	}
	return s.characteristics
}

func (s *Session) newTxn(c characteristics, implicit bool) *txn.Txn {
	var under kill.ID
	if s.tablesHolder != nil {
		under = s.tablesHolder.ID()
	}
	return s.engine.Txns.Begin(txn.Options{
		Owner: s.login.Account, ConnectionID: s.ID(), Implicit: implicit, ReadOnly: c.readOnly, Isolation: c.isolation,
		Priority: s.priority, MaxBytes: s.engine.limits.TransactionSize.Load(), Memory: s.engine.buffers, Files: s.engine.Buffered, Under: under,
	})
}

// killedError returns the error that each statement gets once the open transaction has been killed.
func (s *Session) killedError() error {
	if s.open == nil || s.open.Err() == nil {
		return nil
	}
	return errTransactionKilled(s.open)
}

func errTransactionKilled(t *txn.Txn) error {
	if t.Options().Implicit {
		return sqlerr.New(sqlerr.Interrupted, "Query execution was interrupted: its transaction %s was killed", t.ID())
	}
	return sqlerr.New(sqlerr.Interrupted, "Transaction %s was killed and has been rolled back: send ROLLBACK to go on", t.ID())
}

func errNotCommitted(t *txn.Txn) error {
	return sqlerr.New(sqlerr.Interrupted, "Transaction %s was killed: nothing of it is committed", t.ID())
}

// commit commits the open transaction, if there is one. It is over even if that fails.
func (s *Session) commit(ctx context.Context) error {
	t := s.open
	if t == nil {
		return nil
	}
	s.open, s.savepoints = nil, nil
	return s.commitTxn(ctx, t)
}

func (s *Session) commitTxn(ctx context.Context, t *txn.Txn) error {
	var at tso.TSO
	var err error
	if q, ok := ctx.Value(queryKey{}).(*query); ok && t.IsLarge() {
		at, err = q.commitLarge(t)
	} else {
		at, err = t.Commit(ctx)
	}
	if err != nil && t.Err() != nil {
		return errNotCommitted(t)
	}
	if at != 0 {
		s.lastCommit = at
	}
	return err
}

// commitLarge lets a kill stop a commit for as long as that is being staged.
func (q *query) commitLarge(t *txn.Txn) (tso.TSO, error) {
	if wasSealed := q.unseal(); wasSealed {
		return t.CommitSealed(q, q.seal)
	}
	return t.Commit(q)
}

func (s *Session) rollback() {
	if s.open != nil {
		s.open.Rollback()
		s.open, s.savepoints = nil, nil
	}
}

func (s *Session) startTransaction(ctx context.Context, stmt *parse.Statement, begin *ast.Begin) error {
	if err := s.commit(ctx); err != nil {
		return err
	}
	s.releaseTables()
	c := s.nextCharacteristics()
	if begin.TransactionCharacteristic != "" {
		c.readOnly = begin.TransactionCharacteristic == ast.TxReadOnly
	}
	s.open, s.next = s.newTxn(c, false), nil
	if !stmt.Has("CONSISTENT", "SNAPSHOT") {
		return nil
	}
	statement, err := s.open.BeginStatement(ctx, txn.StatementOptions{})
	if err != nil {
		return err
	}
	defer statement.End()
	_, err = statement.Consistent(ctx)
	return err
}

func (s *Session) endTransaction(ctx context.Context, stmt *parse.Statement, commit bool) error {
	if stmt.Has("RELEASE") && !stmt.Has("NO", "RELEASE") {
		return sqlerr.New(sqlerr.NotSupported, "RELEASE is not supported: end the transaction, and then disconnect")
	}
	c := s.nextCharacteristics()
	if s.open != nil {
		c = characteristics{isolation: s.open.Options().Isolation, readOnly: s.open.Options().ReadOnly}
	}
	if !commit {
		s.rollback()
	} else if err := s.commit(ctx); err != nil {
		return err
	}
	if stmt.Has("AND", "CHAIN") {
		s.open = s.newTxn(c, false)
	}
	return nil
}

func setsNextTransaction(set *ast.Set) bool {
	return len(set.Exprs) > 0 && set.Exprs[0].Scope == ast.SetScope_None && set.Exprs[0].Name.EqualString(ast.TransactionStr)
}

func (s *Session) setNextTransaction(stmt *parse.Statement) error {
	if s.open != nil {
		return sqlerr.New(sqlerr.TransactionInProgress, "Transaction characteristics can't be changed while a transaction is in progress")
	}
	c := s.nextCharacteristics()
	switch {
	case stmt.Has("SERIALIZABLE"):
		c.isolation = txn.Serializable
	case stmt.Has("READ", "UNCOMMITTED"):
		return variable.ErrIsolation("READ-UNCOMMITTED")
	case stmt.Has("READ", "COMMITTED"):
		c.isolation = txn.ReadCommitted
	case stmt.Has("REPEATABLE", "READ"):
		c.isolation = txn.RepeatableRead
	}
	c.readOnly = stmt.Has("READ", "ONLY") || c.readOnly && !stmt.Has("READ", "WRITE")
	s.next = &c
	return nil
}

func (s *Session) setSavepoint(name string) error {
	const maxSavepoints = 10_000
	if err := catalog.CheckName(name); err != nil {
		return err
	}
	if s.open == nil {
		if s.autocommit {
			return nil // it would end with this statement
		}
		s.open, s.next = s.newTxn(s.nextCharacteristics(), false), nil
	}
	if at, err := s.findSavepoint(name); err == nil {
		s.savepoints = slices.Delete(s.savepoints, at, at+1)
	}
	if len(s.savepoints) == maxSavepoints {
		return sqlerr.New(sqlerr.TransactionTooLarge, "A transaction can have at most %d savepoints: release some", maxSavepoints)
	}
	s.savepoints = append(s.savepoints, savepoint{name, s.open.Mark()})
	return nil
}

func (s *Session) findSavepoint(name string) (int, error) {
	at := slices.IndexFunc(s.savepoints, func(p savepoint) bool { return strings.EqualFold(p.name, name) })
	if at < 0 {
		return 0, sqlerr.New(sqlerr.DoesNotExist, "SAVEPOINT %s does not exist", name)
	}
	return at, nil
}

func (s *Session) rollbackToSavepoint(name string) error {
	at, err := s.findSavepoint(name)
	if err == nil {
		s.open.RollbackTo(s.savepoints[at].mark)
		s.savepoints = s.savepoints[:at+1]
	}
	return err
}

func (s *Session) releaseSavepoint(name string) error {
	at, err := s.findSavepoint(name)
	if err == nil {
		s.savepoints = s.savepoints[:at]
	}
	return err
}
