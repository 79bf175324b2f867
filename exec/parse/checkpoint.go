package parse

import (
	"context"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// checkpoint is an expression whose binding fails once the statement is killed.
// The planner has no other way out of a long list.
type checkpoint struct {
	expression ast.Expr
	isBoundary bool // it leaves a Boundary in the plan
}

func (c checkpoint) node() ast.Expr {
	return ast.InjectedExpr{Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}, Expression: c, Children: ast.Exprs{c.expression}}
}

func (c checkpoint) WithResolvedChildren(ctx context.Context, children []any) (any, error) {
	if e, ok := children[0].(sql.Expression); ok && c.isBoundary {
		return Boundary(e), ctx.Err()
	}
	return children[0], ctx.Err()
}

func (c checkpoint) String() string { return ast.String(c.expression) }

// Boundary returns e as a part of a deep expression, which knows its type and looks for a
// kill. The engine works out the type of an operand each time that it is needed, and
// evaluates some operands several times, so that its time can double with each level.
func Boundary(e sql.Expression) sql.Expression { return &boundary{Expression: e} }

type boundary struct {
	sql.Expression
	known atomic.Pointer[traits]
}

type traits struct {
	valueType    sql.Type
	nullable     bool
	collation    sql.CollationID
	coercibility byte
}

func (b *boundary) traits(ctx *sql.Context) *traits {
	t := b.known.Load()
	if t == nil {
		t = &traits{valueType: b.Expression.Type(ctx), nullable: b.Expression.IsNullable(ctx)}
		t.collation, t.coercibility = sql.GetCoercibility(ctx, b.Expression)
		b.known.Store(t)
	}
	return t
}

func (b *boundary) Type(ctx *sql.Context) sql.Type   { return b.traits(ctx).valueType }
func (b *boundary) IsNullable(ctx *sql.Context) bool { return b.traits(ctx).nullable }
func (b *boundary) Children() []sql.Expression       { return []sql.Expression{b.Expression} }

func (b *boundary) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	return b.traits(ctx).collation, b.traits(ctx).coercibility
}

func (b *boundary) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return Boundary(children[0]), nil
}

func (b *boundary) Eval(ctx *sql.Context, row sql.Row) (coltype.Value, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return b.Expression.Eval(ctx, row)
}
