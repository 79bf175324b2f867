package procedure

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// condition is an error number, a SQLSTATE, or else a class of those.
type condition struct {
	code  sqlerr.Code
	state string
	class ast.DeclareHandlerConditionValue
}

// The classes of SQLSTATE that are not errors.
const (
	success  = "00"
	warned   = "01"
	notFound = "02"
)

// warning is a condition after which the procedure goes on, if no handler takes it.
type warning struct{ cause *sqlerr.Error }

func (w warning) Error() string { return w.cause.Message }

func firstWarning(ctx *sql.Context) error {
	if ctx.WarningCount() == 0 {
		return nil
	}
	first := ctx.Warnings()[0]
	return warning{&sqlerr.Error{Code: sqlerr.Code(first.Code), Message: first.Message}}
}

// fit says how closely the condition describes what was raised. Zero is not at all.
func (c condition) fit(raised *sqlerr.Error, isWarning bool) int {
	class := raised.SQLState()[:2]
	switch {
	case c.code == raised.Code:
		return 4
	case c.state == raised.SQLState():
		return 3
	case c.class == ast.DeclareHandlerCondition_NotFound && class == notFound,
		c.class == ast.DeclareHandlerCondition_SqlException && class != notFound && class != warned && !isWarning:
		return 2
	case c.class == ast.DeclareHandlerCondition_SqlWarning && (class == warned || isWarning):
		return 1
	}
	return 0
}

func (c *compiler) condition(code *ast.SQLVal, state string) condition {
	if code != nil {
		number, err := strconv.ParseUint(string(code.Val), 10, 16)
		if err != nil || number == 0 {
			c.fail(sqlerr.WrongValue, "Incorrect CONDITION value: '%s'", code.Val)
		}
		return condition{code: sqlerr.Code(number)}
	}
	if len(state) != len("45000") || strings.HasPrefix(state, success) {
		c.fail(sqlerr.BadSQLState, "Bad SQLSTATE: '%s'", state)
	}
	return condition{state: state}
}

func (c *compiler) conditionNamed(text string) condition {
	d, ok := c.lookUp(conditionName, text)
	if !ok {
		c.fail(sqlerr.UndefinedCondition, "Undefined CONDITION: %s", text)
	}
	return d.condition
}

type handler struct {
	conditions []condition
	body       step
	then       error // nil for CONTINUE; for EXIT, the jump out of its block
}

func (c *compiler) handler(d *ast.DeclareHandler, block *label) *handler {
	h := &handler{}
	switch d.Action {
	case ast.DeclareHandlerAction_Exit:
		h.then = block.leave
	case ast.DeclareHandlerAction_Undo:
		c.fail(sqlerr.NotSupported, "UNDO handlers are not supported")
	}
	for _, v := range d.ConditionValues {
		switch v.ValueType {
		case ast.DeclareHandlerCondition_MysqlErrorCode, ast.DeclareHandlerCondition_SqlState:
			h.conditions = append(h.conditions, c.condition(v.MysqlErrorCode, v.String))
		case ast.DeclareHandlerCondition_ConditionName:
			h.conditions = append(h.conditions, c.conditionNamed(v.String))
		default:
			h.conditions = append(h.conditions, condition{class: v.ValueType})
		}
	}
	labels := c.labels
	c.labels = nil // a handler cannot jump to those around it
	h.body = c.statement(d.Statement)
	c.labels = labels
	return h
}

// handlers returns those that apply here, by block, from the innermost.
func (c *compiler) handlers() (byBlock [][]*handler) {
	for s := c.scope; s != nil; s = s.outer {
		if len(s.handlers) > 0 {
			byBlock = append(byBlock, s.handlers)
		}
	}
	return byBlock
}

// handled has the handlers see the errors of a step.
func (c *compiler) handled(s step) step {
	handlers := c.handlers()
	return func(f *frame) error {
		if err := s(f); err != nil {
			return f.raise(handlers, err)
		}
		return nil
	}
}

// raise runs the handler of a condition, and returns nil if the procedure goes on. A kill has no handler.
func (f *frame) raise(handlers [][]*handler, err error) error {
	w, isWarning := errors.AsType[warning](err)
	raised := w.cause
	if !isWarning {
		raised = f.host.Explain(err)
	}
	if f.ctx.Err() != nil || raised.Code == sqlerr.Interrupted {
		return cmp.Or[error](context.Cause(f.ctx), raised)
	}
	for _, block := range handlers {
		if h := bestOf(block, raised, isWarning); h != nil {
			defer func(outer *sqlerr.Error) { f.handling = outer }(f.handling)
			f.handling = raised
			f.ctx.ClearWarnings()
			return cmp.Or(h.body(f), h.then)
		}
	}
	if isWarning {
		return nil
	}
	return raised
}

func bestOf(handlers []*handler, raised *sqlerr.Error, isWarning bool) (best *handler) {
	closest := 0
	for _, h := range handlers {
		for _, c := range h.conditions {
			if fit := c.fit(raised, isWarning); fit > closest {
				best, closest = h, fit
			}
		}
	}
	return best
}

// signal is SIGNAL or RESIGNAL. Of the items only the number and the message can be read by anyone.
func (c *compiler) signal(s *ast.Signal, again bool) step {
	var state string
	if s.ConditionName != "" {
		if state = c.conditionNamed(s.ConditionName).state; state == "" {
			c.fail(sqlerr.SignalNeedsState, "SIGNAL/RESIGNAL can only use a CONDITION defined with SQLSTATE")
		}
	} else if s.SqlStateValue != "" || !again {
		state = c.condition(nil, s.SqlStateValue).state
	}
	items := map[ast.SignalConditionItemName]template{}
	for _, item := range s.Info {
		items[item.ConditionItemName] = c.expression(item.Value)
	}
	return func(f *frame) error {
		if again && f.handling == nil {
			return sqlerr.New(sqlerr.NoActiveHandler, "RESIGNAL when handler not active")
		}
		raised := unhandled(state)
		if again && state == "" {
			raised = *f.handling
			raised.State = raised.SQLState()
		} else if again {
			raised.Message = f.handling.Message
		}
		if err := f.setItems(&raised, items); err != nil {
			return err
		}
		if strings.HasPrefix(raised.State, warned) {
			f.ctx.Warn(int(raised.Code), "%s", raised.Message)
			return warning{&raised}
		}
		return &raised
	}
}

func unhandled(state string) sqlerr.Error {
	switch {
	case strings.HasPrefix(state, warned):
		return sqlerr.Error{Code: sqlerr.SignalledWarning, State: state, Message: "Unhandled user-defined warning condition"}
	case strings.HasPrefix(state, notFound):
		return sqlerr.Error{Code: sqlerr.SignalledNotFound, State: state, Message: "Unhandled user-defined not found condition"}
	}
	return sqlerr.Error{Code: sqlerr.SignalledException, State: state, Message: "Unhandled user-defined exception condition"}
}

func (f *frame) setItems(raised *sqlerr.Error, items map[ast.SignalConditionItemName]template) error {
	const longestMessage = 128
	for name, item := range items {
		v, err := f.evaluate(item)
		if err != nil {
			return err
		}
		text := "NULL"
		if v.Value != nil {
			if text, err = types.ConvertToString(f.ctx, v.Value, types.LongText, nil); err != nil {
				return err
			}
		}
		number, _ := strconv.ParseUint(text, 10, 64) // zero is refused below
		switch isNumber := name == ast.SignalConditionItemName_MysqlErrno; {
		case v.Value == nil, isNumber && (number == 0 || number > math.MaxUint16):
			return sqlerr.New(sqlerr.BadVariableValue, "Variable '%s' can't be set to the value of '%.64s'", strings.ToUpper(string(name)), text)
		case utf8.RuneCountInString(text) > longestMessage:
			return sqlerr.New(sqlerr.ItemTooLong, "Data too long for condition item '%s'", strings.ToUpper(string(name)))
		case isNumber:
			raised.Code = sqlerr.Code(number)
		case name == ast.SignalConditionItemName_MessageText:
			raised.Message = text
		}
	}
	return nil
}
