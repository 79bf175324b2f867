package procedure

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

func (c *compiler) statement(stmt ast.Statement) step {
	switch s := stmt.(type) {
	case *ast.BeginEndBlock:
		return c.block(s)
	case *ast.IfStatement:
		return c.ifThen(s)
	case *ast.CaseStatement:
		return c.caseWhen(s)
	case *ast.Loop:
		return c.loop(s.Label, nil, s.Statements, nil)
	case *ast.While:
		return c.loop(s.Label, s.Condition, s.Statements, nil)
	case *ast.Repeat:
		return c.loop(s.Label, nil, s.Statements, s.Condition)
	case *ast.Leave:
		return c.jump("LEAVE", s.Label)
	case *ast.Iterate:
		return c.jump("ITERATE", s.Label)
	case *ast.Set:
		return c.set(s)
	case *ast.Declare:
		c.fail(sqlerr.Syntax, "DECLARE is allowed only at the start of a BEGIN ... END block")
		return nil
	}
	return c.handled(c.simple(stmt))
}

// simple compiles a statement that has no others within it.
func (c *compiler) simple(stmt ast.Statement) step {
	switch s := stmt.(type) {
	case *ast.Call:
		return c.call(s)
	case *ast.Signal:
		return c.signal(s, false)
	case *ast.Resignal:
		return c.signal(&s.Signal, true)
	case *ast.OpenCursor:
		return c.open(s.Name)
	case *ast.FetchCursor:
		return c.fetch(s)
	case *ast.CloseCursor:
		return c.onOpenCursor(s.Name, func(_ *frame, cur *cursor) error { cur.close(); return nil })
	case *ast.Select:
		if into := s.Into; into != nil && len(into.Variables) > 0 {
			s.Into = nil
			return c.selectInto(s, into.Variables)
		}
	case *ast.SetOp:
		if into := s.Into; into != nil && len(into.Variables) > 0 {
			s.Into = nil
			return c.selectInto(s, into.Variables)
		}
	case *ast.DDL:
		if s.ViewSpec != nil || s.TriggerSpec != nil || s.ProcedureSpec != nil || s.EventSpec != nil {
			c.fail(sqlerr.NotSupported, "A procedure cannot create or drop triggers and procedures, or create views: use PREPARE and EXECUTE")
		}
	case *ast.Use, *ast.LockTables, *ast.UnlockTables, *ast.Load, *ast.Kill:
		c.fail(sqlerr.NotInProcedure, "%.40s is not allowed in stored procedures", ast.String(stmt))
	}
	t := c.template(stmt)
	return func(f *frame) error {
		if err := f.host.Run(t.stmt, f.argsOf(t)); err != nil {
			return err
		}
		return firstWarning(f.ctx)
	}
}

// set assigns from left to right. Only the engine knows the forms that have no local variable.
func (c *compiler) set(s *ast.Set) step {
	isLocal := func(e *ast.SetVarExpr) bool {
		_, ok := c.variableIn(e.Name)
		return ok && e.Scope == ast.SetScope_None
	}
	if !slices.ContainsFunc(s.Exprs, isLocal) {
		return c.handled(c.simple(s))
	}
	var steps []step
	for _, e := range s.Exprs {
		if at, _ := c.variableIn(e.Name); isLocal(e) {
			c.checkAssignable(e.Name)
			steps = append(steps, c.handled(assignment(c.expression(e.Expr), at)))
		} else {
			steps = append(steps, c.handled(c.simple(&ast.Set{Exprs: ast.SetVarExprs{e}})))
		}
	}
	return sequence(steps)
}

func assignment(value template, variables ...int) step {
	return func(f *frame) error {
		v, err := f.evaluate(value)
		for i := 0; i < len(variables) && err == nil; i++ {
			err = f.set(variables[i], v)
		}
		return err
	}
}

func (c *compiler) call(s *ast.Call) step {
	arguments := make([]target, len(s.Params))
	for i, param := range s.Params {
		column, isName := param.(*ast.ColName)
		if at, isLocal := c.variableIn(param); isLocal && c.isAssignable(column) {
			arguments[i] = localTarget(at)
			continue
		} else if isName && isUserVariable(column.Name.String()) {
			arguments[i] = c.target(column.Name.String())
			continue
		}
		value := c.expression(param)
		constant, isConstant := param.(*ast.SQLVal)
		arguments[i] = func(f *frame) Argument {
			argument := Argument{Get: func() (Value, error) { return f.evaluate(value) }}
			if isConstant && constant.Type == ast.ValArg {
				argument.Set = f.output
			}
			return argument
		}
	}
	return func(f *frame) error {
		given := make([]Argument, len(arguments))
		for i, argument := range arguments {
			given[i] = argument(f)
		}
		return Invoke(f.ctx, f.host, s, given)
	}
}

const noData = "No data - zero rows fetched, selected, or processed"

func (c *compiler) selectInto(query ast.Statement, variables ast.Variables) step {
	targets := make([]target, len(variables))
	for i, v := range variables {
		targets[i] = c.target(v.String())
	}
	t := c.template(query)
	return func(f *frame) error {
		var columns sql.Schema
		var only sql.Row
		err := f.host.Query(t.stmt, f.argsOf(t), func(schema sql.Schema, row sql.Row) error {
			if only != nil {
				return sqlerr.New(sqlerr.TooManyRows, "Result consisted of more than one row")
			}
			columns, only = schema, row
			return nil
		})
		switch {
		case err != nil:
			return err
		case only == nil:
			f.ctx.Warn(int(sqlerr.NoData), noData)
			return warning{sqlerr.New(sqlerr.NoData, noData)}
		case len(columns) != len(targets):
			return sqlerr.New(sqlerr.SelectColumnCount, "The used SELECT statements have a different number of columns")
		}
		return f.assign(targets, columns, only)
	}
}

func (c *compiler) cursorNamed(text string) declared {
	d, ok := c.lookUp(cursorName, text)
	if !ok {
		c.fail(sqlerr.UndefinedCursor, "Undefined CURSOR: %s", text)
	}
	return d
}

func (c *compiler) open(text string) step {
	d := c.cursorNamed(text)
	return func(f *frame) error {
		cur := &f.cursors[d.at]
		if cur.open {
			return sqlerr.New(sqlerr.CursorOpen, "Cursor is already open")
		}
		*cur = cursor{open: true, account: budget.Open(f.ctx)}
		err := f.host.Query(d.query.stmt, f.argsOf(d.query), func(columns sql.Schema, row sql.Row) error {
			cur.schema, cur.rows = columns, append(cur.rows, row)
			return cur.account.Add(budget.RowSize(row))
		})
		if err != nil {
			cur.close()
		}
		return err
	}
}

func (c *compiler) onOpenCursor(text string, use func(*frame, *cursor) error) step {
	at := c.cursorNamed(text).at
	return func(f *frame) error {
		if !f.cursors[at].open {
			return sqlerr.New(sqlerr.CursorNotOpen, "Cursor is not open")
		}
		return use(f, &f.cursors[at])
	}
}

func (c *compiler) fetch(s *ast.FetchCursor) step {
	targets := make([]target, len(s.Variables))
	for i, text := range s.Variables {
		targets[i] = c.target(text)
	}
	return c.onOpenCursor(s.Name, func(f *frame, cur *cursor) error {
		switch {
		case len(cur.rows) == 0:
			return sqlerr.New(sqlerr.NoData, noData)
		case len(cur.schema) != len(targets):
			return sqlerr.New(sqlerr.FetchCount, "Incorrect number of FETCH variables")
		}
		row := cur.rows[0]
		cur.rows = cur.rows[1:]
		return f.assign(targets, cur.schema, row)
	})
}
