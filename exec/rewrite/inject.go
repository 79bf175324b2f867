package rewrite

import (
	"context"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
)

// BeforeBindingColumn is BeforeBinding for a column's stored expression, which
// the engine reads as a SELECT of it. While it alters a table it then asks only
// for its own functions, so ours are put in place here.
func BeforeBindingColumn(stmt ast.Statement) error {
	err := BeforeBinding(stmt)
	if selection, ok := stmt.(*ast.Select); ok && len(selection.From) == 0 {
		parse.EachChild(selection, inject)
	}
	return err
}

func inject(node ast.SQLNode) ast.SQLNode {
	parse.EachChild(node, inject)
	call, ok := node.(*ast.FuncExpr)
	if !ok {
		return nil
	}
	isAggregate, _ := planbuilder.IsMySQLAggregateFuncName(nil, call.Name.Lowered())
	if f, ours := function.Named(call.Name.Lowered()); ours && !isAggregate {
		return ast.InjectedExpr{Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}, Expression: injectedCall{f}, SelectExprChildren: call.Exprs}
	}
	return nil
}

type injectedCall struct{ sql.Function }

func (c injectedCall) WithResolvedChildren(ctx context.Context, children []any) (any, error) {
	engineCtx, ok := ctx.(*sql.Context)
	args := make([]sql.Expression, len(children))
	for i := 0; ok && i < len(args); i++ {
		args[i], ok = children[i].(sql.Expression)
	}
	if !ok {
		return nil, fmt.Errorf("bind %s: the engine gave no expressions for its arguments", c.FunctionName())
	}
	return c.NewInstance(engineCtx, args)
}
