package procedure

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// step runs one statement of a procedure.
type step func(*frame) error

// frame is one call of a procedure. What its variables and cursors hold counts against the CALL's memory.
type frame struct {
	ctx       *sql.Context
	host      Host
	procedure *Procedure
	args      []sql.Expression  // of a prepared CALL
	output    func(Value) error // takes what the CALL gives back for a ?
	values    []slot
	cursors   []cursor
	handling  *sqlerr.Error // what the innermost handler that is running has caught
}

type slot struct {
	Value
	account budget.Account
}

// cursor holds all its rows from OPEN on, as MySQL's does.
type cursor struct {
	open    bool
	schema  sql.Schema
	rows    []sql.Row
	account budget.Account
}

func newFrame(ctx *sql.Context, host Host, p *Procedure) *frame {
	f := &frame{ctx: ctx, host: host, procedure: p, values: make([]slot, len(p.variables)), cursors: make([]cursor, p.cursors)}
	for i := range f.values {
		f.clear(i)
	}
	return f
}

func (f *frame) close() {
	for i := range f.values {
		f.values[i].account.Clear()
	}
	for i := range f.cursors {
		f.cursors[i].close()
	}
}

func (c *cursor) close() {
	c.account.Clear()
	*c = cursor{}
}

func (f *frame) get(at int) Value { return f.values[at].Value }

// set converts a value as a column of the variable's type would. If that fails the variable is NULL, as in MySQL.
func (f *frame) set(at int, v Value) (err error) {
	f.clear(at)
	switch t := f.procedure.variables[at]; {
	case t == nil:
	case types.IsText(t) || coltype.HasMembers(t):
		v.Value, _, err = types.TypeAwareConversion(f.ctx, v.Value, v.Type, t)
		v.Type = t
	default:
		v.Value, _, err = coltype.Strict(t).Convert(f.ctx, v.Value)
		v.Type = t
	}
	if err != nil {
		return err
	}
	if err := f.values[at].account.Add(budget.ValueSize(v.Value)); err != nil {
		return err
	}
	f.values[at].Value = v
	return nil
}

// clear makes a variable NULL.
func (f *frame) clear(at int) {
	f.values[at].account.Clear()
	f.values[at] = slot{Value{Type: f.procedure.variables[at]}, budget.Open(f.ctx)}
}

// argsOf returns the values of a statement's variables.
func (f *frame) argsOf(t template) []sql.Expression {
	if f.args != nil {
		return f.args
	}
	args := make([]sql.Expression, len(t.variables))
	for i, at := range t.variables {
		v := f.get(at)
		args[i] = expression.NewLiteral(v.Value, v.Type)
	}
	return args
}

// evaluate returns the value of an expression, and leaves ROW_COUNT() and FOUND_ROWS() as they were.
func (f *frame) evaluate(t template) (v Value, err error) {
	last := f.ctx.GetLastQueryInfo()
	defer last.RowCount.Store(last.RowCount.Load())
	defer last.FoundRows.Store(last.FoundRows.Load())
	err = f.host.Query(t.stmt, f.argsOf(t), func(columns sql.Schema, row sql.Row) error {
		v = Value{row[0], columns[0].Type}
		return nil
	})
	return v, err
}

func (f *frame) holds(condition template) (bool, error) {
	v, err := f.evaluate(condition)
	if v.Value == nil || err != nil {
		return false, err
	}
	return sql.ConvertToBool(f.ctx, v.Value)
}

// target is a variable to assign to.
type target func(*frame) Argument

func localTarget(at int) target {
	return func(f *frame) Argument {
		return Argument{
			Get: func() (Value, error) { return f.get(at), nil },
			Set: func(v Value) error { return f.set(at, v) },
		}
	}
}

func (f *frame) assign(targets []target, columns sql.Schema, row sql.Row) error {
	for i, t := range targets {
		if err := t(f).Set(Value{row[i], columns[i].Type}); err != nil {
			return err
		}
	}
	return nil
}
