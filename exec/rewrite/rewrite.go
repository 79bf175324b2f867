// Package rewrite changes the engine's plans: to lock what they read, to use our
// own operators, and to mend faults of the engine. Each mend names its fault, so
// that it can go when that does. It serves the server and is not a supported API.
package rewrite

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/rollup"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// BeforeAnalysis mends a plan whose names are resolved, where the planner must see the result.
func BeforeAnalysis(ctx *sql.Context, node sql.Node) (sql.Node, error) {
	hasUnion := false
	noteUnion := func(_ *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		_, isUnion := node.(*plan.SetOp)
		hasUnion = hasUnion || isUnion
		return node, same, nil
	}
	node, _, err := pass{nodes: []transform.NodeFunc{noteUnion, keepProjection, hideIndexes, keepDelete, afterCommonTables, literalInsert, explainPlan, checkDefinitions}}.apply(ctx, node)
	if err == nil && hasUnion {
		node, err = Retyped(ctx, node)
	}
	if err == nil {
		node, _, err = pass{nodes: []transform.NodeFunc{bundleConditions, inConditions(plainLiteral, readTimesStrictly, enumAsText, compareExactly, bytesAsText, withoutWrongIndex, likeAsRange, keepScalar), selectiveScan}, expressions: []transform.ExprFunc{keepComputed, membersAsNumbers, membersAsText, widenMembers}}.apply(ctx, node)
	}
	return node, err
}

// Retyped gives the columns of a plan whose names are resolved their final types.
func Retyped(ctx *sql.Context, node sql.Node) (sql.Node, error) {
	node, _, _, err := retype(ctx, node, nil)
	return node, err
}

// AfterAnalysis readies a finished plan to run. It shows guard every node.
func AfterAnalysis(ctx *sql.Context, node sql.Node, stmt *parse.Statement, guard transform.NodeFunc, mayLock MayLock) (sql.Node, error) {
	var err error
	if locking := stmt.Locking(); locking != nil {
		if node, err = lockSelected(ctx, node, locking, mayLock); err != nil {
			return nil, err
		}
	}
	p := pass{
		nodes:       []transform.NodeFunc{guard, longListScan, lateLookups{stmt.Ignores()}.apply, skipScan, lookUpMembers, extremeByIndex, lockTargets, noteStops, deriveOnce, hashCollated, countHeldRows, strictInserts, lenientUpdates, updateExactly, cascadeExactly},
		expressions: []transform.ExprFunc{countHeldValues, strictAssignments, plainLiteral, readTimesStrictly, enumAsText, compareExactly, ownExpressions, compareCollated, disposeOnce},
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
