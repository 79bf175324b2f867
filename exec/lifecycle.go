package exec

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// Do runs work as one statement that writes, shown and killed as text. Work may
// be called again, after all that it did has been undone.
func (s *Session) Do(ctx context.Context, text string, work func(*Statement) error) error {
	return s.request(ctx, text, &Collector{}, func(q *query) error {
		q.enter(Execution)
		s.ClearWarnings()
		q.ownWork = true
		return q.transact(parse.Writes, work)
	})
}

// transact runs work as one statement, within the session's transaction or else
// its own, and sends all but the End of its result.
func (q *query) transact(effect parse.Effect, work func(*Statement) error) error {
	if err := q.followGrants(effect); err != nil {
		return err
	}
	return q.transactAsGranted(effect, work)
}

func (q *query) transactAsGranted(effect parse.Effect, work func(*Statement) error) error {
	for {
		// A definition may depend on something that no lock covers, such as which nodes there are.
		if err := q.transactOnce(effect, work); effect != parse.Defines || !errors.Is(err, store.ErrGuardFailed) {
			return err
		}
		q.unseal()
		q.session.ClearWarnings()
	}
}

func (q *query) transactOnce(effect parse.Effect, work func(*Statement) error) error {
	s := q.session
	if effect == parse.Defines {
		if err := q.commitFirst(); err != nil {
			return err
		}
	}
	t, isNew := s.open, s.open == nil
	if isNew {
		t = s.newTxn(s.nextCharacteristics(), s.autocommit || effect == parse.Defines)
	}
	q.setTransaction(t, effect)
	st, err := q.attempt(t, effect, q.sink, work)
	if errors.Is(err, txn.ErrKilled) {
		err = errTransactionKilled(t)
	}
	if isNew && st.usedData {
		s.next = nil
	}
	switch {
	case errors.Is(err, lock.ErrDeadlock), errors.Is(err, store.ErrUnavailable):
		s.open = t
		s.rollback()
	case !isNew:
	case !t.Options().Implicit && (st.usedData || t.Err() != nil):
		s.open = t // with autocommit off, a transaction begins when it first uses a table
	case err != nil:
		t.Rollback()
	default:
		err = s.commitTxn(context.WithoutCancel(q), t)
	}
	if err != nil || effect == parse.Reads {
		return err
	}
	return st.held.sendTo(st.ctx, q.sink) // a write is reported only once it is safe
}

// attempt runs work as a statement of t, again for as long as it asks to be, and
// keeps what it wrote only if it succeeds. The statement is never nil.
func (q *query) attempt(t *txn.Txn, effect parse.Effect, sink Sink, work func(*Statement) error) (*Statement, error) {
	s, outer := q.session, q.statement
	st := &Statement{query: q, session: s, effect: effect, sink: sink, outer: outer, parts: budget.Open(q)}
	if t.Options().ReadOnly && (effect == parse.Defines || effect == parse.Writes && s.temporary.IsEmpty()) {
		return st, txn.ErrReadOnly
	}
	statement, err := t.BeginStatement(q, q.statementOptions(t, effect))
	if err != nil {
		return st, err
	}
	defer statement.End()
	locked := s.lockedTables
	if st.ctx = s.newContext(q); outer != nil && outer.changing != nil { // LOCK TABLES need not name what triggers use
		locked = nil
	}
	var alteration *catalog.Alteration
	if outer != nil {
		alteration = outer.access.Alteration
	}
	st.access = s.engine.Catalog.NewAccess(
		table.Scope{Txn: t, Statement: statement, Zone: s.zone, RowsRead: &q.rowsRead, Locked: locked},
		catalog.Scope{Temporary: &s.temporary, Bind: s.engine.bindColumns, Timestamps: s.engine.Timestamps, Stride: s.stride, Assign: assign, Alteration: alteration})
	q.statement = st
	defer func() { q.statement = outer }()

	err = st.runToEnd(work)
	if err == nil && effect == parse.Reads && !st.streamed {
		err = st.held.sendTo(st.ctx, sink)
	}
	if err == nil && outer == nil {
		err = q.seal()
	}
	if cause := context.Cause(q); err != nil && cause != nil {
		err = cause // whatever failed, failed because of this
	}
	if err != nil {
		st.access.Undo()
	}
	st.usedData = st.access.UsedData()
	return st, err
}

func (st *Statement) runToEnd(work func(*Statement) error) error {
	reserved := st.query.budget.Used()
	for {
		err := st.query.protect(func() error { return work(st) })
		st.access.CloseCursors()
		st.parts.Clear()
		if failure := st.access.Failure(); failure != nil {
			err = failure
		}
		if err == nil {
			return st.access.Finish(st.ctx)
		}
		if !errors.Is(err, txn.ErrRestart) || st.query.Err() != nil {
			return err
		}
		if st.access.Unrepeatable {
			return fmt.Errorf("%w: what the statement read has changed, and it cannot run again", lock.ErrDeadlock)
		}
		st.access.Restart()
		st.held = Collector{}
		st.query.budget.Release(st.query.budget.Used() - reserved)
		st.session.ClearWarnings()
	}
}

// protect turns a panic into an error, so that a fault of ours or of the engine's fails one statement.
func (q *query) protect(work func() error) (err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case unhandleable:
			err = recovered.err
		default:
			q.session.engine.Log.Error().Str("sql", truncate(q.info().SQL, 1000)).Str("panic", fmt.Sprint(recovered)).
				Bytes("stack", debug.Stack()).Msg("statement panicked")
			err = sqlerr.New(sqlerr.Internal, "Internal error: %v", recovered)
		}
	}()
	return work()
}
