package exec

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	engineplan "github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/variable"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// withValues returns a SET with what it computes in place of its expressions. As in MySQL, all are evaluated before any is assigned.
func (st *Statement) withValues(stmt *parse.Statement, set *ast.Set, args []sql.Expression) (*ast.Set, error) {
	computed, query := &ast.Set{Exprs: slices.Clone(set.Exprs)}, &ast.Select{}
	var places []int
	for i, e := range set.Exprs {
		if isComputed(e) {
			places, query.SelectExprs = append(places, i), append(query.SelectExprs, &ast.AliasedExpr{Expr: e.Expr, As: ast.NewColIdent("value")})
		}
	}
	if places == nil {
		return set, nil
	}
	p, err := st.optimize(st.bind(stmt, query, bind.Options{Args: args, Internal: true}))
	if err != nil {
		return nil, err
	}
	if st.query.enter(Execution); p.Locks {
		st.access.ReadLatest()
	}
	err = p.Read(st.ctx, st.access, valuesOf(args), func(row sql.Row) error {
		for n, at := range places {
			e := *set.Exprs[at]
			e.Expr, computed.Exprs[at] = ast.InjectedExpr{Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}, Expression: known{expression.NewLiteral(row[n], p.Result[n].Type)}}, &e
		}
		return nil
	})
	return computed, err
}

// isComputed is false for the words and constants that mean something special to a system variable.
func isComputed(e *ast.SetVarExpr) bool {
	switch value := e.Expr.(type) {
	case *ast.Default:
		return false
	case *ast.SQLVal:
		return e.Scope == ast.SetScope_User || value.Type == ast.ValArg
	case *ast.ColName:
		return e.Scope == ast.SetScope_User || strings.HasPrefix(ast.String(value), "@") || strings.HasPrefix(value.Name.String(), "@")
	}
	return true
}

// known is a value in a syntax tree.
type known struct{ *expression.Literal }

func (k known) WithResolvedChildren(context.Context, []any) (any, error) { return k.Literal, nil }

// selectInto assigns the one row of a query to user variables.
func (st *Statement) selectInto(variables ast.Variables, columns sql.Schema, read func(visit func(sql.Row) error) error) error {
	if at := slices.IndexFunc(variables, func(v ast.ColIdent) bool { return !strings.HasPrefix(v.String(), "@") }); at >= 0 {
		return sqlerr.New(sqlerr.UndeclaredVariable, "Undeclared variable: %s", variables[at])
	}
	if len(variables) != len(columns) {
		return sqlerr.New(sqlerr.SelectColumnCount, "The used SELECT statements have a different number of columns")
	}
	var only sql.Row
	err := read(func(row sql.Row) error {
		if only != nil {
			return sqlerr.New(sqlerr.TooManyRows, "Result consisted of more than one row")
		}
		only = row
		return nil
	})
	if st.SetAffected(min(len(only), 1)); only == nil && err == nil {
		st.Warn(sqlerr.NoData, "No data - zero rows fetched, selected, or processed")
	}
	for i := 0; i < len(only) && err == nil; i++ {
		err = function.SetVariable(st.ctx, strings.Trim(variables[i].String(), "@`"), only[i], columns[i].Type)
	}
	return err
}

// guard has a SET check each system variable that it assigns, and assigns the user variables itself.
func (st *Statement) guard(ctx *sql.Context, node sql.Node) (sql.Node, error) {
	set, ok := node.(*engineplan.Set)
	if !ok {
		return node, nil
	}
	var assignments []sql.Expression
	for _, e := range set.Exprs {
		assignment, _ := e.(*expression.SetField)
		switch target := assignment.LeftChild.(type) {
		case *expression.SystemVar:
			global, err := isGlobal(target)
			if err != nil {
				return nil, err
			}
			assignments = append(assignments, expression.NewSetField(target, &checkedValue{assignment.RightChild, strings.ToLower(target.Name), global, st}))
		case *expression.UserVar:
			value, err := assignment.RightChild.Eval(ctx, nil)
			if err = cmp.Or(err, function.SetVariable(ctx, target.Name, value, assignment.RightChild.Type(ctx))); err != nil {
				return nil, err
			}
		}
	}
	return engineplan.NewSet(assignments), nil
}

func isGlobal(variable *expression.SystemVar) (bool, error) {
	scope, ok := variable.Scope.(*sql.MysqlScope)
	switch {
	case !ok || scope.Type == sql.SystemVariableScope_Session:
		return false, nil
	case scope.Type == sql.SystemVariableScope_Global:
		return true, nil
	}
	return false, sqlerr.New(sqlerr.NotSupported, "SET PERSIST is not supported: use SET GLOBAL, and a flag for the next start")
}

// checkedValue is the new value of a system variable, once it is admitted.
type checkedValue struct {
	sql.Expression
	variable string
	global   bool
	st       *Statement
}

func (c *checkedValue) Children() []sql.Expression { return []sql.Expression{c.Expression} }

func (c *checkedValue) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return &checkedValue{children[0], c.variable, c.global, c.st}, nil
}

func (c *checkedValue) Eval(ctx *sql.Context, row sql.Row) (coltype.Value, error) {
	if c.global {
		if err := c.st.Acting().RequireGlobal("SYSTEM_VARIABLES_ADMIN"); err != nil {
			return nil, err
		}
	}
	value, err := c.Expression.Eval(ctx, row)
	if err != nil {
		return nil, err
	}
	value, effective, err := variable.Admit(ctx, c.variable, decoders[c.variable] != nil, value)
	if c.global && effective != nil {
		err = c.st.session.applyGlobal(ctx, c.variable, effective)
	}
	return value, err
}
