package exec

import (
	"context"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Prepared is a parsed statement that its session can run many times.
type Prepared struct {
	Params  int
	Columns sql.Schema    // nil if it returns no rows, or they are not known yet
	Origins []plan.Origin // of the columns, or nil

	session *Session
	stmt    *parse.Statement
}

// Prepare parses a statement and checks its names.
func (s *Session) Prepare(ctx context.Context, text string) (p *Prepared, err error) {
	err = s.request(ctx, text, &Collector{}, func(q *query) error {
		p, err = q.prepare(text)
		return err
	})
	return p, err
}

func (q *query) prepare(text string) (*Prepared, error) {
	s := q.session
	stmt, err := parse.Only(q, text, s.parseOptions())
	if err != nil {
		return nil, err
	}
	p := &Prepared{Params: stmt.Params(s.Mode()), session: s, stmt: stmt}
	stmt.Recurs = true
	switch stmt.AST.(type) {
	case nil:
		if stmt.Own == nil {
			return nil, sqlerr.New(sqlerr.EmptyQuery, "Query was empty")
		}
		h, err := s.engine.handlerOf(stmt)
		p.Columns = h.Columns
		return p, err
	case *ast.Prepare, *ast.Execute, *ast.Deallocate:
		return nil, sqlerr.New(sqlerr.NotPreparable, "This command is not supported in the prepared statement protocol yet")
	case ast.SelectStatement, *ast.Insert, *ast.Update, *ast.Delete, *ast.Show:
		q.enter(Optimization)
		p.Columns, p.Origins, err = q.columnsOf(stmt)
	}
	return p, err
}

// columnsOf binds a statement in a transaction of its own, which leaves the session's alone.
func (q *query) columnsOf(stmt *parse.Statement) (columns sql.Schema, origins []plan.Origin, err error) {
	if err := q.followGrants(parse.Reads); err != nil {
		return nil, nil, err
	}
	t := q.session.newTxn(characteristics{readOnly: true}, true)
	defer t.Rollback()
	_, err = q.attempt(t, parse.Reads, &Collector{}, func(st *Statement) error {
		var bound *plan.Statement
		if show, ok := stmt.AST.(*ast.Show); ok {
			bound, err = st.bindShow(stmt, show, bind.Options{Describes: true})
		} else {
			bound, err = st.bind(stmt, stmt.AST, bind.Options{Describes: true})
		}
		if query, ok := stmt.AST.(ast.SelectStatement); bound != nil && !stmt.Discards && (!ok || query.GetInto() == nil) {
			columns, origins = bound.Result, bound.Origins
		}
		return err
	})
	return columns, origins, err
}

// Execute runs the statement with one literal for each parameter.
func (p *Prepared) Execute(ctx context.Context, args []sql.Expression, sink Sink) error {
	return p.session.request(ctx, p.stmt.Text, sink, func(q *query) error {
		if err := p.checkArgs(len(args)); err != nil {
			return err
		}
		return q.run(p.stmt, args)
	})
}

// DecimalLiteral returns the argument for a decimal number, with the digits that it is written with.
func DecimalLiteral(text string) (sql.Expression, error) {
	d, _, err := apd.NewFromString(text)
	if err != nil || d.Form != apd.Finite || d.NumDigits()+int64(max(d.Exponent, -d.Exponent)) > 2*types.DecimalTypeMaxPrecision {
		return nil, sqlerr.New(sqlerr.IncorrectValue, "Incorrect decimal value in a parameter: '%.80s'", text)
	}
	scale := int64(max(-d.Exponent, 0))
	digits := max(d.NumDigits()+int64(max(d.Exponent, 0)), scale)
	return expression.NewLiteral(d, types.CreateLiteralDecimalType(uint8(digits), uint8(scale))), nil
}

func (p *Prepared) checkArgs(count int) error {
	if count != p.Params {
		return sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to EXECUTE: the statement has %d parameters, not %d", p.Params, count)
	}
	return nil
}

// maxNamedStatements is MySQL's max_prepared_stmt_count, but for each session.
const maxNamedStatements = 16382

func (q *query) prepareNamed(node *ast.Prepare) error {
	if err := catalog.CheckName(node.Name); err != nil {
		return err
	}
	s, name, text := q.session, strings.ToLower(node.Name), node.Expr
	if variable, ok := strings.CutPrefix(text, "@"); ok {
		_, value, err := s.GetUserVariable(s.newContext(q), strings.Trim(variable, "`"))
		if err != nil {
			return err
		}
		if text = "NULL"; value != nil {
			text, err = types.ConvertToString(q, value, types.LongText, nil)
		}
		if err != nil {
			return err
		}
	}
	_ = s.deallocate(name) // there may be none
	if len(s.prepared) >= maxNamedStatements {
		return sqlerr.New(sqlerr.TooManyPrepared, "A session can't have more than %d prepared statements", maxNamedStatements)
	}
	p, err := q.prepare(text)
	if err == nil {
		err = p.Keep()
	}
	if err == nil {
		s.prepared[name] = p
		q.sink.OK(types.OkResult{})
	}
	return err
}

func (s *Session) named(name string) (*Prepared, error) {
	p, ok := s.prepared[strings.ToLower(name)]
	if !ok {
		return nil, sqlerr.New(sqlerr.UnknownStatement, "Unknown prepared statement handler (%s)", name)
	}
	return p, nil
}

func (q *query) executeNamed(node *ast.Execute) error {
	s := q.session
	p, err := s.named(node.Name)
	if err != nil {
		return err
	}
	if err := p.checkArgs(len(node.VarList)); err != nil {
		return err
	}
	args := make([]sql.Expression, len(node.VarList))
	for i, name := range node.VarList {
		t, value, err := s.GetUserVariable(s.newContext(q), strings.Trim(name, "@`"))
		if err != nil {
			return err
		}
		if value == nil {
			t = types.Null
		}
		args[i] = expression.NewLiteral(value, t)
	}
	q.setText(p.stmt.Text)
	return q.dispatch(p.stmt, args)
}

func (s *Session) deallocate(name string) error {
	p, err := s.named(name)
	p.Close()
	delete(s.prepared, strings.ToLower(name))
	return err
}
