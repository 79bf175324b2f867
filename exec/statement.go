package exec

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/txn"
	syntax "github.com/cqsql/cqsql/sql"
)

// Statement is a statement while it runs within its transaction.
type Statement struct {
	query    *query
	session  *Session
	ctx      *sql.Context
	access   *catalog.Access
	effect   parse.Effect
	args     []sql.Expression
	parts    budget.Account  // its tree and plan, and those of its views and triggers
	outer    *Statement      // that it is a part of
	changing *plan.Statement // while that runs

	sink     Sink
	held     Collector // the result, unless it is streamed
	streamed bool

	usedData bool
}

// Context returns the context of the statement's work. A kill cancels it.
func (st *Statement) Context() *sql.Context { return st.ctx }

// Session returns the statement's session.
func (st *Statement) Session() *Session { return st.session }

// Catalog returns the statement's way to the tables.
func (st *Statement) Catalog() *catalog.Access { return st.access }

// Store returns the statement's way to keys of its own.
func (st *Statement) Store() *txn.Statement { return st.access.Statement }

// Database returns name, or if that is empty the current database.
func (st *Statement) Database(name string) (string, error) {
	if name == "" {
		name = st.session.GetCurrentDatabase()
	}
	if name == "" {
		return "", sqlerr.New(sqlerr.NoDatabaseSelected, "No database selected")
	}
	return name, nil
}

// Warn adds a warning to the result.
func (st *Statement) Warn(code sqlerr.Code, format string, args ...any) {
	st.ctx.Warn(int(code), format, args...)
}

// Note adds a warning of the mildest level.
func (st *Statement) Note(code sqlerr.Code, format string, args ...any) {
	st.session.Warn(&sql.Warning{Level: "Note", Code: int(code), Message: fmt.Sprintf(format, args...)})
}

// SetAffected makes the result a count of rows.
func (st *Statement) SetAffected(rows int) {
	st.held.OK(types.NewOkResult(rows))
	st.session.GetLastQueryInfo().RowCount.Store(int64(rows))
}

// AddRow adds a row to the result, which is sent when the statement has succeeded.
func (st *Statement) AddRow(row sql.Row) error {
	if err := st.query.budget.Reserve(budget.RowSize(row)); err != nil {
		return err
	}
	return st.held.Row(st.ctx, row)
}

// SendRow sends a row of the result at once. It is for a statement that only reads, and cannot then run again.
func (st *Statement) SendRow(row sql.Row) error {
	if !st.streamed {
		st.streamed, st.access.Unrepeatable = true, true
		if err := st.sink.Columns(st.ctx, st.held.Schema); err != nil {
			return err
		}
	}
	return st.sendRow(row)
}

// Query runs one of the engine's statements as a part of this one, with the
// session's privileges. It sees what this one has written, and a fresh snapshot.
func (st *Statement) Query(text string, args ...sql.Expression) (*Collector, error) {
	if stmt := st.query.statementOf(parse.Shape{Text: text}, st.ownOptions()); stmt != nil {
		return st.nested(stmt, args)
	}
	stmt, err := st.parse(text)
	if err != nil {
		return nil, err
	}
	return st.nested(stmt, args)
}

// ownOptions are for a text of ours, which is written with backslash escapes.
func (st *Statement) ownOptions() parse.Options {
	options := st.session.parseOptions()
	options.NoBackslashEscapes = false
	return options
}

func (st *Statement) parse(text string) (*parse.Statement, error) {
	return parse.Only(st.ctx, text, st.ownOptions())
}

// Edit runs work, which writes rows itself, as a part of this statement. Its privileges are the caller's to check.
func (st *Statement) Edit(work func(*Statement) error) error {
	_, err := st.query.attempt(st.access.Txn, parse.Writes, &Collector{}, func(inner *Statement) error {
		inner.access.Lock(st.access.Locking())
		inner.access.ReadLatest()
		return work(inner)
	})
	return st.access.Adopt(err)
}

func (st *Statement) nested(stmt *parse.Statement, args []sql.Expression) (*Collector, error) {
	result := &Collector{}
	inner, err := st.query.attempt(st.access.Txn, stmt.Effect(), result, func(inner *Statement) error {
		inner.access.Lock(st.access.Locking())
		return inner.executeHeld(stmt, args)
	})
	if err := st.access.Adopt(err); err != nil {
		return nil, err
	}
	if stmt.Effect() == parse.Defines {
		st.access.ForgetSchema()
	}
	return &inner.held, nil
}

// Alter is Query for an ALTER TABLE.
func (st *Statement) Alter(text string) error {
	stmt, err := st.parse(text)
	if err != nil {
		return err
	}
	defer st.access.ForgetSchema()
	_, err = st.query.attempt(st.access.Txn, parse.Defines, &Collector{}, func(inner *Statement) error { return inner.execute(stmt, nil) })
	return st.access.Adopt(err)
}

// Describe binds a query or a change of rows without running it. That checks
// its names and privileges, and gives the columns of its result.
func (st *Statement) Describe(text string) (columns sql.Schema, err error) {
	stmt, err := st.parse(text)
	if err != nil {
		return nil, err
	}
	bound, err := st.bind(stmt, stmt.AST, bind.Options{})
	if err != nil {
		return nil, err
	}
	return bound.Result, nil
}

// FindTable returns a table, or nil if there is none. It checks no privilege.
func (st *Statement) FindTable(name ast.TableName) (*catalog.Table, error) {
	database, err := st.Database(name.DbQualifier.String())
	if err != nil {
		return nil, err
	}
	return st.access.Table(st.ctx, database, name.Name.String())
}

// Mode returns the parts of sql_mode that change how text is read.
func (st *Statement) Mode() syntax.Mode { return st.session.Mode() }

// RunPlan runs a plan to its end, and shows visit its rows.
func (st *Statement) RunPlan(node sql.Node, visit func(sql.Row) error) error {
	return st.runPlan(st.ctx, node, &Collector{}, visit)
}
