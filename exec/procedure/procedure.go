// Package procedure runs stored procedures and triggers. It serves the server and is not a supported API.
//
// It stands in for the engine's interpreter, which lets a handler swallow a kill,
// keeps the result of every statement, misses variables in most clauses, and
// runs a SELECT ... INTO only once. A procedure is compiled into steps, in whose
// SQL each variable has become a parameter, and a Host runs that SQL.
package procedure

import (
	"context"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Host runs the SQL of procedures. Its errors are *sqlerr.Error.
type Host interface {
	// Run runs a statement, and sends its rows, if it has any, to the client.
	Run(stmt *parse.Statement, args []sql.Expression) error
	// Query runs a statement, and shows visit its rows.
	Query(stmt *parse.Statement, args []sql.Expression, visit func(sql.Schema, sql.Row) error) error
	// Find returns the procedure that a CALL names, if the session may call it.
	Find(call *ast.Call) (*Procedure, error)
	// Enter has run run in the procedure's database and sql_mode, and with its privileges, unless that would be recursion.
	Enter(p *Procedure, run func() error) error
	// Explain gives an error its number.
	Explain(err error) *sqlerr.Error
}

// Procedure is a compiled procedure.
type Procedure struct {
	*schema.Procedure
	AsInvoker bool // SQL SECURITY INVOKER

	params    []ast.ProcedureParamDirection // of the first variables
	variables []sql.Type                    // nil for one that takes the type of its value
	cursors   int
	body      step
	size      int64
}

// Compile checks a CREATE PROCEDURE and returns its procedure.
func Compile(ctx context.Context, record *schema.Procedure, collation sql.CollationID, maxDepth int) (*Procedure, error) {
	options := parse.ModeOf(record.SQLMode)
	options.MaxDepth, options.NoBackslashEscapes = maxDepth, false // the stored text has been mended
	stmt, err := parse.Only(ctx, record.Create, options)
	if err != nil {
		return nil, err
	}
	create, ok := stmt.AST.(*ast.DDL)
	if !ok || create.ProcedureSpec == nil {
		return nil, sqlerr.New(sqlerr.Internal, "The stored text of procedure %s does not create one", record.Name)
	}
	p := &Procedure{Procedure: record, AsInvoker: parse.RunsAsInvoker(create.ProcedureSpec), size: stmt.Extent.Bytes}
	c := &compiler{procedure: p, source: stmt.Source, collation: collation, alterations: parse.Alterations(stmt.Source, options.Mode), scope: &scope{}}
	for _, param := range create.ProcedureSpec.Params {
		c.declareVariable(param.Name, &param.Type, sqlerr.DuplicateParameter)
		p.params = append(p.params, param.Direction)
	}
	p.body = c.statement(create.ProcedureSpec.Body)
	return p, c.err
}

// Value is a value with its type.
type Value struct {
	Value coltype.Value
	Type  sql.Type
}

// Argument is what a CALL gives for one parameter.
type Argument struct {
	Get func() (Value, error)
	Set func(Value) error // nil unless it is a variable
}

// UserVariable returns the argument @name.
func UserVariable(ctx *sql.Context, name string) Argument {
	name = strings.Trim(name, "@`")
	return Argument{
		Get: func() (Value, error) {
			t, v, err := ctx.GetUserVariable(ctx, name)
			return Value{v, t}, err
		},
		Set: func(v Value) error { return function.SetVariable(ctx, name, v.Value, v.Type) },
	}
}

// Call runs a client's CALL, which has one of args for each ? in it. Unless output
// is nil, a ? can stand for an OUT or INOUT parameter, and output is given its value.
func Call(ctx *sql.Context, host Host, call *ast.Call, args []sql.Expression, output func(Value) error) error {
	c := &compiler{procedure: &Procedure{Procedure: &schema.Procedure{}}, scope: &scope{}}
	run := c.call(call)
	if c.err != nil {
		return c.err
	}
	return run(&frame{ctx: ctx, host: host, procedure: c.procedure, args: args, output: output})
}

// Invoke runs the procedure that a CALL names, with arguments in place of the CALL's own.
func Invoke(ctx *sql.Context, host Host, call *ast.Call, arguments []Argument) error {
	p, err := host.Find(call)
	if err != nil {
		return err
	}
	if len(arguments) != len(p.params) {
		return sqlerr.New(sqlerr.ProcedureArguments, "Incorrect number of arguments for PROCEDURE %s.%s; expected %d, got %d",
			p.Database, p.Name, len(p.params), len(arguments))
	}
	f := newFrame(ctx, host, p)
	defer f.close()
	if err := budget.Of(ctx).Reserve(p.size); err != nil {
		return err
	}
	defer budget.Of(ctx).Release(p.size)
	if err := f.takeIn(arguments); err != nil {
		return err
	}
	if err := host.Enter(p, func() error { return p.body(f) }); err != nil {
		return err
	}
	for i, direction := range p.params {
		if direction != ast.ProcedureParamDirection_In && err == nil {
			err = arguments[i].Set(f.get(i))
		}
	}
	return err
}

func (f *frame) takeIn(arguments []Argument) error {
	p := f.procedure
	for i, direction := range p.params {
		if direction != ast.ProcedureParamDirection_In && arguments[i].Set == nil {
			return sqlerr.New(sqlerr.ArgumentNotVariable, "OUT or INOUT argument %d for routine %s.%s is not a variable", i+1, p.Database, p.Name)
		}
		if direction == ast.ProcedureParamDirection_Out {
			continue
		}
		v, err := arguments[i].Get()
		if err == nil {
			err = f.set(i, v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
