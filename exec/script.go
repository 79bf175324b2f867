package exec

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Run runs the one statement in text. Its errors are *sqlerr.Error.
func (s *Session) Run(ctx context.Context, text string, sink Sink) error {
	return s.request(ctx, text, sink, func(q *query) error {
		if ran, err := q.runShaped(text); ran {
			return err
		}
		stmt, err := parse.Only(q, text, s.parseOptions())
		if err != nil {
			return err
		}
		return q.runFirst(stmt)
	})
}

// Exec is Run without the result.
func (s *Session) Exec(ctx context.Context, text string) error { return s.Run(ctx, text, &Collector{}) }

// RunScript runs the statements in text until one fails. If there are several,
// the script is a query of its own, and the parent of theirs.
func (s *Session) RunScript(ctx context.Context, text string, sink Sink) error {
	return s.request(ctx, text, sink, func(script *query) error {
		if ran, err := script.runShaped(text); ran {
			return err
		}
		stmt, rest, err := parse.First(script, text, s.parseOptions())
		if err != nil {
			return err
		}
		if rest == "" {
			return script.runFirst(stmt)
		}
		script.beginScript()
		for {
			if err := script.runChild(stmt, nil, sink); err != nil {
				return err
			}
			if rest == "" {
				return script.seal()
			}
			// Each is parsed in its turn: the one before may have changed sql_mode.
			if stmt, rest, err = parse.First(script, rest, s.parseOptions()); err != nil {
				return err
			}
		}
	})
}

// request runs work as a registered query, and gives its error a number.
func (s *Session) request(ctx context.Context, text string, sink Sink, work func(q *query) error) error {
	q := s.begin(ctx, text, sink)
	defer q.end()
	err := q.protect(func() error { return work(q) })
	if err == nil {
		q.report(0)
		return nil
	}
	failure := q.explain(err)
	q.report(failure.Code)
	if failure.Code == sqlerr.StorageFailed {
		s.rollback() // so that the transaction can be tried again from its start
	}
	if Phase(q.phase.Load()) == Initialization {
		s.ClearWarnings()
	}
	s.Warn(&sql.Warning{Level: "Error", Code: int(failure.Code), Message: failure.Message})
	return failure
}

func (s *Session) parseOptions() parse.Options {
	options := s.parsing
	options.MaxDepth = int(s.engine.limits.NestingDepth.Load())
	return options
}

// runFirst runs a request's only statement as that request.
func (q *query) runFirst(stmt *parse.Statement) error {
	if stmt.Text == "" {
		return sqlerr.New(sqlerr.EmptyQuery, "Query was empty")
	}
	q.setText(stmt.Text)
	return q.run(stmt, nil)
}

// runChild runs one statement of a script as a query of its own.
func (q *query) runChild(stmt *parse.Statement, args []sql.Expression, sink Sink) error {
	child := q.session.begin(q, stmt.Text, sink)
	defer child.end()
	err := child.protect(func() error { return child.run(stmt, args) })
	q.rowsRead.Add(child.rowsRead.Load())
	if err == nil {
		child.report(0)
		return nil
	}
	failure := child.explain(err)
	child.report(failure.Code)
	return failure
}
