package rewrite

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// disposeOnce mends IN (SELECT ...), whose subquery the engine disposes of twice:
// where those nest, the end of the statement takes twice as long for each level.
func disposeOnce(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
	if in, ok := e.(*plan.InSubquery); ok {
		return inSubquery{in}, transform.NewTree, nil
	}
	return e, transform.SameTree, nil
}

type inSubquery struct{ *plan.InSubquery }

// Dispose leaves the subquery to the walk, which comes to it next.
func (inSubquery) Dispose(*sql.Context) {}

func (inSubquery) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return inSubquery{plan.NewInSubquery(ctx, children[0], children[1])}, nil
}
