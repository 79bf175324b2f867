package exec

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// IDType is the type of a column that holds the id of a query, transaction or job.
var IDType = types.MustCreateStringWithDefaults(sqltypes.VarChar, 36)

func (e *Engine) handleJobs() {
	Handle(e, Handler[*syntax.SubmitJob]{Columns: sql.Schema{{Name: "JOB_ID", Type: IDType}}, Run: e.submitJob})
}

// inheritedVariables are what a job takes from the session that submits it.
var inheritedVariables = []string{
	"time_zone", "sql_mode", "foreign_key_checks", "innodb_lock_wait_timeout", "lock_wait_timeout", "transaction_isolation",
	"auto_increment_increment", "auto_increment_offset", "collation_connection", "group_concat_max_len", "cte_max_recursion_depth", "default_week_format", "sql_safe_updates",
}

func (e *Engine) submitJob(st *Statement, submit *syntax.SubmitJob) error {
	stmt, err := parse.Only(st.ctx, submit.Statement, st.session.parseOptions())
	if err != nil {
		return err
	}
	if stmt.Effect() == parse.Reads {
		return sqlerr.New(sqlerr.WrongArguments, "SUBMIT JOB takes a statement that writes rows or changes the schema")
	}
	if st.access.Txn.Options().ReadOnly {
		return sql.ErrReadOnlyTransaction.New()
	}
	s, err := st.session.background(st.ctx, stmt)
	if err != nil {
		return err
	}
	const subjectLen = 200
	args := st.args
	spec := jobs.Spec{Kind: "STATEMENT", Subject: truncate(syntax.Redact(stmt.Text, s.Mode()), subjectLen), Owner: s.Account()}
	if err := st.query.seal(); err != nil { // a KILL must not claim to have stopped what goes on
		return err
	}
	job, err := e.Jobs.Submit(spec, func(ctx context.Context) error {
		defer s.Close()
		result := &Collector{}
		err := s.request(ctx, stmt.Text, result, func(q *query) error { return q.run(stmt, args) })
		jobs.FromContext(ctx).AddRows(int64(result.Result.RowsAffected))
		return err
	})
	if err != nil {
		return err
	}
	return st.AddRow(sql.Row{job.ID().String()})
}

// NewBackgroundSession returns a session for a job, whose transactions give way to clients'.
func (e *Engine) NewBackgroundSession(login Login) (*Session, error) {
	s, err := e.NewSession(login)
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]string{"transaction_priority": "LOW", "autocommit": "ON", "transaction_read_only": "OFF"} {
		if err := s.Set(name, value); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// background returns a session in which stmt means what it does in s.
func (s *Session) background(ctx *sql.Context, stmt *parse.Statement) (*Session, error) {
	copied, err := s.engine.NewBackgroundSession(Login{Account: s.Account()})
	if err != nil {
		return nil, err
	}
	if copied.Account() != s.Account() {
		return nil, sqlerr.New(sqlerr.AccessDenied, "Access denied: the account %s has been dropped", s.Account())
	}
	copied.SetCurrentDatabase(s.GetCurrentDatabase())
	for _, name := range inheritedVariables {
		value, err := s.GetSessionVariable(ctx, name)
		if err == nil {
			err = copied.SetSessionVariable(ctx, name, value)
		}
		if err != nil {
			return nil, err
		}
	}
	lexer := syntax.NewLexer(stmt.Text, s.Mode())
	for token := lexer.Next(); token.Kind != syntax.EOF; token = lexer.Next() {
		if token.Kind != syntax.Variable {
			continue
		}
		name := s.Mode().Unquote(token)
		t, value, err := s.GetUserVariable(ctx, name)
		if err == nil {
			err = copied.SetUserVariable(ctx, name, value, t)
		}
		if err != nil {
			return nil, err
		}
	}
	return copied, nil
}
