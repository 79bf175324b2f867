package procedure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// label is a block or a loop, as the end of a jump. A jump is an error that the
// steps in between pass on.
type label struct {
	name           string
	leave, iterate error // iterate is nil for a block
}

func (c *compiler) enterLabel(text string, isLoop bool) (l *label, exit func()) {
	l = &label{name: strings.ToLower(text), leave: errors.New("LEAVE")}
	if isLoop {
		l.iterate = errors.New("ITERATE")
	}
	if text != "" && c.labelNamed(text) != nil {
		c.fail(sqlerr.LabelRedefined, "Redefining label %s", text)
	}
	c.labels = append(c.labels, l)
	return l, func() { c.labels = c.labels[:len(c.labels)-1] }
}

func (c *compiler) labelNamed(text string) *label {
	if at := slices.IndexFunc(c.labels, func(l *label) bool { return strings.EqualFold(l.name, text) }); at >= 0 {
		return c.labels[at]
	}
	return nil
}

func (c *compiler) jump(verb, text string) step {
	var jump error
	if l := c.labelNamed(text); l != nil && verb == "LEAVE" {
		jump = l.leave
	} else if l != nil {
		jump = l.iterate
	}
	if jump == nil {
		c.fail(sqlerr.NoSuchLabel, "%s with no matching label: %s", verb, text)
	}
	return func(*frame) error { return jump }
}

func sequence(steps []step) step {
	return func(f *frame) error {
		for _, s := range steps {
			if err := s(f); err != nil {
				return err
			}
		}
		return nil
	}
}

func (c *compiler) statements(list ast.Statements) step {
	steps := make([]step, len(list))
	for i, stmt := range list {
		steps[i] = c.statement(stmt)
	}
	return sequence(steps)
}

func (c *compiler) block(s *ast.BeginEndBlock) step {
	l, exit := c.enterLabel(s.Label, false)
	defer exit()
	c.scope = &scope{outer: c.scope}
	defer func() { c.scope = c.scope.outer }()

	var steps []step
	var handlers []*handler
	firstCursor, rest := c.procedure.cursors, s.Statements
	for ; len(rest) > 0; rest = rest[1:] {
		d, ok := rest[0].(*ast.Declare)
		if !ok {
			break
		}
		switch {
		case d.Variables != nil:
			steps = append(steps, c.variables(d.Variables))
		case d.Condition != nil:
			c.declare(conditionName, d.Condition.Name, declared{condition: c.condition(d.Condition.MysqlErrorCode, d.Condition.SqlStateValue)}, sqlerr.DuplicateCondition)
		case d.Cursor != nil:
			c.declare(cursorName, d.Cursor.Name, declared{at: c.procedure.cursors, query: c.template(d.Cursor.SelectStmt)}, sqlerr.DuplicateCursor)
			c.procedure.cursors++
		case d.Handler != nil:
			handlers = append(handlers, c.handler(d.Handler, l))
		}
	}
	c.scope.handlers = handlers // only now, as they do not apply to each other or to the declarations
	lastCursor, body := c.procedure.cursors, sequence(append(steps, c.statements(rest)))
	return func(f *frame) error {
		err := body(f)
		for i := firstCursor; i < lastCursor; i++ {
			f.cursors[i].close()
		}
		if errors.Is(err, l.leave) {
			return nil
		}
		return err
	}
}

func (c *compiler) variables(d *ast.DeclareVariables) step {
	var initial template
	if d.VarType.Default != nil {
		initial = c.expression(d.VarType.Default)
	}
	places := make([]int, len(d.Names))
	for i, n := range d.Names {
		places[i] = c.declareVariable(n.String(), &d.VarType, sqlerr.DuplicateVariable)
	}
	return c.handled(func(f *frame) error {
		for _, at := range places {
			f.clear(at)
		}
		if initial.stmt == nil {
			return nil
		}
		return assignment(initial, places...)(f)
	})
}

// errSkipped ends a statement whose condition has failed, after a CONTINUE handler has run.
var errSkipped = errors.New("the statement is skipped")

// test returns a condition's check, which has handlers see its errors. An absent one gives absent.
func (c *compiler) test(condition ast.Expr, absent bool) func(*frame) (bool, error) {
	if condition == nil {
		return func(*frame) (bool, error) { return absent, nil }
	}
	t, handlers := c.expression(condition), c.handlers()
	return func(f *frame) (bool, error) {
		holds, err := f.holds(t)
		return holds, f.raiseOrSkip(handlers, err)
	}
}

func (f *frame) raiseOrSkip(handlers [][]*handler, err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(f.raise(handlers, err), errSkipped)
}

func unlessSkipped(err error) error {
	if errors.Is(err, errSkipped) {
		return nil
	}
	return err
}

// loop is WHILE, REPEAT and LOOP.
func (c *compiler) loop(text string, while ast.Expr, list ast.Statements, until ast.Expr) step {
	l, exit := c.enterLabel(text, true)
	defer exit()
	goesOn, body, isDone := c.test(while, true), c.statements(list), c.test(until, false)
	return func(f *frame) error {
		for f.ctx.Err() == nil {
			if ok, err := goesOn(f); !ok {
				return unlessSkipped(err)
			}
			switch err := body(f); {
			case errors.Is(err, l.iterate):
				continue
			case errors.Is(err, l.leave):
				return nil
			case err != nil:
				return err
			}
			if done, err := isDone(f); done || err != nil {
				return unlessSkipped(err)
			}
		}
		return context.Cause(f.ctx)
	}
}

type branch struct {
	applies func(*frame) (bool, error)
	body    step
}

func firstThatApplies(branches []branch, otherwise step) step {
	return func(f *frame) error {
		for _, b := range branches {
			applies, err := b.applies(f)
			if err != nil {
				return unlessSkipped(err)
			}
			if applies {
				return b.body(f)
			}
		}
		return otherwise(f)
	}
}

func (c *compiler) ifThen(s *ast.IfStatement) step {
	branches := make([]branch, len(s.Conditions))
	for i, when := range s.Conditions {
		branches[i] = branch{c.test(when.Expr, false), c.statements(when.Statements)}
	}
	return firstThatApplies(branches, c.statements(s.Else))
}

// caseWhen keeps its operand in a variable of no type, so that it is evaluated once.
func (c *compiler) caseWhen(s *ast.CaseStatement) step {
	const operandName = "case operand" // not a name that can be declared without quotes
	c.scope = &scope{outer: c.scope}
	defer func() { c.scope = c.scope.outer }()
	branches := make([]branch, 0, len(s.Cases)+1)
	if s.Expr != nil {
		operand, handlers := c.expression(s.Expr), c.handlers()
		at := c.addVariable(operandName, nil, sqlerr.DuplicateVariable)
		branches = append(branches, branch{applies: func(f *frame) (bool, error) {
			return false, f.raiseOrSkip(handlers, assignment(operand, at)(f))
		}})
	}
	for _, when := range s.Cases {
		condition := when.Case
		if s.Expr != nil {
			condition = &ast.ComparisonExpr{Operator: ast.EqualStr, Left: &ast.ColName{Name: ast.NewColIdent(operandName)}, Right: condition}
		}
		branches = append(branches, branch{c.test(condition, false), c.statements(when.Statements)})
	}
	if s.Else != nil {
		return firstThatApplies(branches, c.statements(s.Else))
	}
	return firstThatApplies(branches, c.handled(func(*frame) error { return sqlerr.New(sqlerr.CaseNotFound, "Case not found for CASE statement") }))
}
