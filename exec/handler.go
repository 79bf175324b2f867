package exec

import (
	"fmt"
	"reflect"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// Handler runs one kind of our own statements. It checks privileges itself.
type Handler[S syntax.Statement] struct {
	Effect  parse.Effect
	Columns sql.Schema // nil if it returns no rows
	// Run may be called again, after all that it did has been undone.
	Run func(st *Statement, stmt S) error

	steer func(q *query, stmt S) error // in place of Run, for one that begins or ends transactions itself
}

type handlers map[reflect.Type]Handler[syntax.Statement]

// Handle registers the handler of statements of type S. Call it before the first statement.
func Handle[S syntax.Statement](e *Engine, h Handler[S]) {
	untyped := Handler[syntax.Statement]{
		Effect:  h.Effect,
		Columns: h.Columns,
		Run: func(st *Statement, stmt syntax.Statement) error {
			typed, _ := stmt.(S) // the map's key is that type
			return h.Run(st, typed)
		},
	}
	if h.steer != nil {
		untyped.steer = func(q *query, stmt syntax.Statement) error {
			typed, _ := stmt.(S)
			return h.steer(q, typed)
		}
	}
	e.handlers[reflect.TypeFor[S]()] = untyped
}

func (e *Engine) handlerOf(stmt *parse.Statement) (Handler[syntax.Statement], error) {
	h, ok := e.handlers[reflect.TypeOf(stmt.Own)]
	if !ok {
		return h, sqlerr.New(sqlerr.NotSupported, "This server does not support %.40s", stmt.Text)
	}
	return h, nil
}

func (q *query) runOwn(stmt *parse.Statement, args []sql.Expression) error {
	h, err := q.session.engine.handlerOf(stmt)
	if err != nil {
		return err
	}
	if err := q.session.acting.RequireKnown(); err != nil {
		return err
	}
	if q.enter(Execution); h.steer != nil {
		return h.steer(q, stmt.Own)
	}
	return q.transact(h.Effect, func(st *Statement) error {
		st.args, st.held.Schema = args, h.Columns
		return h.Run(st, stmt.Own)
	})
}

// Text returns the value of an argument, which may be a ? or a variable.
func (st *Statement) Text(arg syntax.Value) (string, error) {
	var source sql.Expression
	switch arg.Kind {
	case syntax.ParamValue:
		if arg.Index >= len(st.args) {
			return "", sqlerr.New(sqlerr.Syntax, "A ? is allowed only in a prepared statement")
		}
		source = st.args[arg.Index]
	case syntax.VariableValue:
		source = expression.NewUserVar(arg.Text)
	default:
		return arg.Text, nil
	}
	value, err := source.Eval(st.ctx, nil)
	switch value := value.(type) {
	case nil:
		if err == nil {
			err = sqlerr.New(sqlerr.WrongArguments, "%s is NULL, where a value is needed", source)
		}
		return "", err
	case time.Time:
		return value.Format(sql.TimestampDatetimeLayout), nil
	case []byte:
		return string(value), nil
	}
	return fmt.Sprint(value), nil
}
