package exec

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/variable"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// run runs a statement and sends its result.
func (q *query) run(stmt *parse.Statement, args []sql.Expression) error {
	s := q.session
	q.enter(Optimization)
	if err := context.Cause(q); err != nil {
		return err
	}
	diagnostic := isDiagnostic(stmt)
	if !diagnostic {
		s.ClearWarnings()
	}
	if err := q.dispatch(stmt, args); err != nil {
		return err
	}
	if diagnostic {
		return q.sink.End(0)
	}
	return q.sink.End(s.warnings)
}

func isDiagnostic(stmt *parse.Statement) bool {
	show, ok := stmt.AST.(*ast.Show)
	return ok && (strings.EqualFold(show.Type, "warnings") || strings.EqualFold(show.Type, "errors"))
}

// dispatch runs a statement and sends all but the End of its result.
func (q *query) dispatch(stmt *parse.Statement, args []sql.Expression) error {
	s := q.session
	if err := q.admit(stmt); err != nil {
		return err
	}
	if control := s.controlOf(stmt); control != nil {
		// These wait for nothing but a commit, which cannot be stopped.
		if err := q.seal(); err != nil {
			return err
		}
		q.enter(Execution)
		err := control(context.WithoutCancel(q))
		if err == nil {
			q.sink.OK(types.OkResult{})
		}
		return err
	}
	switch node := stmt.AST.(type) {
	case nil:
		return q.runOwn(stmt, args)
	case *ast.Prepare:
		return q.prepareNamed(node)
	case *ast.Execute:
		return q.executeNamed(node)
	case *ast.Call:
		return q.call(node, args)
	}
	return q.runOnEngine(stmt, args)
}

// admit refuses a statement whose session has lost its transaction or its locks, unless it is the way to go on, and readies a commit.
func (q *query) admit(stmt *parse.Statement) error {
	s := q.session
	switch stmt.AST.(type) {
	case *ast.Rollback:
		return nil
	case *ast.Commit:
		return q.awaitCommit()
	case *ast.Begin:
		return cmp.Or(s.killedError(), q.awaitCommit())
	}
	if _, unlocks := stmt.Own.(*syntax.UnlockTables); unlocks {
		return nil
	}
	return cmp.Or(s.killedError(), s.checkSessionLocks(q))
}

// controlOf returns the work of a statement that only steers the session, or nil.
func (s *Session) controlOf(stmt *parse.Statement) func(context.Context) error {
	switch node := stmt.AST.(type) {
	case nil:
		if stmt.Own == nil { // only comments
			return func(context.Context) error { return nil }
		}
	case *ast.Begin:
		return func(ctx context.Context) error { return s.startTransaction(ctx, stmt, node) }
	case *ast.Commit:
		return func(ctx context.Context) error { return s.endTransaction(ctx, stmt, true) }
	case *ast.Rollback:
		return func(ctx context.Context) error { return s.endTransaction(ctx, stmt, false) }
	case *ast.Savepoint:
		return func(context.Context) error { return s.setSavepoint(node.Identifier) }
	case *ast.RollbackSavepoint:
		return func(context.Context) error { return s.rollbackToSavepoint(node.Identifier) }
	case *ast.ReleaseSavepoint:
		return func(context.Context) error { return s.releaseSavepoint(node.Identifier) }
	case *ast.Deallocate:
		return func(context.Context) error { return s.deallocate(node.Name) }
	case *ast.Set:
		if setsNextTransaction(node) {
			return func(context.Context) error { return s.setNextTransaction(stmt) }
		}
	}
	return nil
}

func (q *query) runOnEngine(stmt *parse.Statement, args []sql.Expression) error {
	s := q.session
	if limit := q.timeLimit(stmt); limit > 0 {
		timer := time.AfterFunc(limit, func() {
			q.stop(sqlerr.New(sqlerr.StatementTimeout, "Query execution was interrupted, maximum statement execution time exceeded"))
		})
		defer timer.Stop()
	}
	variable.ReadRealAsFloat(stmt.AST, s.sqlMode)
	wasAutocommit := s.autocommit
	err := q.transactAsGranted(stmt.Effect(), func(st *Statement) error {
		if err := st.followGrants(); err != nil {
			return err
		}
		st.lockAsIsolated()
		return st.execute(stmt, args)
	})
	if s.autocommit && !wasAutocommit && err == nil {
		return q.commitFirst()
	}
	return err
}

// timeLimit returns max_execution_time, or its hint. As in MySQL, only a SELECT has one.
func (q *query) timeLimit(stmt *parse.Statement) time.Duration {
	if _, isSelect := stmt.AST.(ast.SelectStatement); !isSelect || q.parent != nil && q.parent.procedure != "" {
		return 0
	}
	if hinted := stmt.MaxExecutionTime(); hinted > 0 {
		return hinted
	}
	return q.session.maxExecutionTime
}
