package exec

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/variable"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// guard makes the checks that the engine leaves out. It sees every node of a
// plan, those of its triggers included.
func (st *Statement) guard(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	var err error
	switch n := node.(type) {
	case *plan.Set:
		return st.guardSet(ctx, n)
	case *plan.Into:
		return st.guardInto(n)
	case *plan.InsertInto:
		err = refuseGrantTables(ctx, n.Destination)
	case *plan.Update, *plan.DeleteFrom, *plan.Truncate:
		err = refuseGrantTables(ctx, node.Children()[0])
	}
	return node, transform.SameTree, err
}

// refuseGrantTables stops a write that would change the grants in memory, and not in the store.
func refuseGrantTables(ctx *sql.Context, target sql.Node) (err error) {
	transform.InspectWithOpaque(ctx, target, func(_ *sql.Context, node sql.Node) bool {
		if table, ok := node.(sql.TableNode); ok {
			if _, isGrants := table.Database().(*mysql_db.MySQLDb); isGrants {
				err = sqlerr.New(sqlerr.NotSupported, "Table mysql.%s cannot be changed directly: use CREATE USER, GRANT and the like", table.Name())
			}
		}
		return err == nil
	})
	return err
}

func (st *Statement) guardSet(ctx *sql.Context, set *plan.Set) (sql.Node, transform.TreeIdentity, error) {
	assignments := make([]sql.Expression, len(set.Exprs))
	for i, e := range set.Exprs {
		assignments[i] = e
		assignment, ok := e.(*expression.SetField)
		if !ok {
			continue
		}
		variable, ok := assignment.LeftChild.(*expression.SystemVar)
		if !ok {
			continue
		}
		global, err := isGlobal(variable)
		if err != nil {
			return nil, transform.SameTree, err
		}
		assignments[i] = expression.NewSetField(variable, &checkedValue{assignment.RightChild, strings.ToLower(variable.Name), global, st})
	}
	checked, err := set.WithExpressions(ctx, assignments...)
	return checked, transform.NewTree, err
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
	if c.global { // not before now, as it may be in a trigger, which has its own privileges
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
