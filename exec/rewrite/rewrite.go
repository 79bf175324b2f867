// Package rewrite changes the engine's plans: to lock what they read, to use our
// own operators, and to mend faults of the engine. Each mend names its fault, so
// that it can go when that does. It serves the server and is not a supported API.
package rewrite

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/transform"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/rollup"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// BeforeAnalysis mends a plan whose names are resolved, where the planner must see the result.
func BeforeAnalysis(ctx *sql.Context, node sql.Node) (sql.Node, error) {
	node, _, err := pass{
		nodes: []transform.NodeFunc{keepDelete, bundleConditions, literalInsert, explainPlan, checkDefinitions, inConditions(plainLiteral, readTimesStrictly, compareExactly)},
	}.apply(ctx, node)
	return node, err
}

// AfterAnalysis readies a finished plan to run. It shows guard every node.
func AfterAnalysis(ctx *sql.Context, node sql.Node, stmt *parse.Statement, guard transform.NodeFunc) (sql.Node, error) {
	var err error
	if locking := stmt.Locking(); locking != nil {
		if node, err = lockSelected(ctx, node, locking); err != nil {
			return nil, err
		}
	}
	p := pass{
		nodes:       []transform.NodeFunc{guard, longListScan, skipScan, extremeByIndex, lockTargets, countHeldRows, strictInserts},
		expressions: []transform.ExprFunc{countHeldValues, strictAssignments, plainLiteral, readTimesStrictly, compareExactly, ownExpressions, disposeOnce},
	}
	if _, isDDL := stmt.AST.(*ast.DDL); !isDDL {
		p.nodes = append([]transform.NodeFunc{undoTruncate}, p.nodes...)
	}
	if ctx.Value(WithoutRollupKey{}) == nil {
		p.nodes = append(p.nodes, rollup.Replace)
	}
	if node, _, err = p.apply(ctx, node); err != nil || wallclock.ZoneOf(ctx).IsFixed() {
		return node, err
	}
	node, _, err = pass{
		nodes:       []transform.NodeFunc{sortByInstant},
		expressions: []transform.ExprFunc{compareByInstant},
	}.apply(ctx, node)
	return node, err
}

// WithoutRollupKey is a context key. Any value under it keeps the plain plan,
// for a test to hold the rollup operator against.
type WithoutRollupKey struct{}
