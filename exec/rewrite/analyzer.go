package rewrite

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/memo"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// NewAnalyzer returns the engine's planner, which never looks for a kill, made
// to stop between its steps, and with the costliest of those bounded. It reads
// views and procedures with parser.
func NewAnalyzer(provider sql.DatabaseProvider, parser sql.Parser) *analyzer.Analyzer {
	a := analyzer.NewBuilder(provider).AddOverrides(sql.EngineOverrides{
		Builder:                         sql.BuilderOverrides{Parser: parser},
		CostedIndexScanExpressionFilter: rangeLimiter{},
	}).Build()
	a.Coster = stoppableCoster{a.Coster}
	a.Catalog.AuthHandler = changesAuthorizer{a.Catalog.AuthHandler}
	for _, batch := range a.Batches {
		batch.Rules = slices.Clone(batch.Rules) // they are the whole process's
		for i, rule := range batch.Rules {
			switch rule.Id.String() {
			case "optimizeJoins":
				rule.Apply = afterLongLists(withoutLongSearches(rule.Apply))
			case "pushdownSubqueryAliasFilters":
				rule.Apply = withoutSwelling(rule.Apply)
			case "unnestExistsSubqueries":
				rule.Apply = unless(nestsDeeply, rule.Apply)
			case "validateGroupBy":
				rule.Apply = onlyOfColumns(rule.Apply)
			case "applyHashIn":
				rule.Apply = unless(hasHugeList, rule.Apply)
			case "replaceIdxSort":
				rule.Apply = unless(readsManyRanges, unless(sortsAgain, rule.Apply))
			}
			batch.Rules[i].Apply = stoppable(rule.Apply)
		}
	}
	return a
}

var errTooDeep = sqlerr.New(sqlerr.TooDeep, "The statement nests too deeply: whatever max_nesting_depth is, subqueries, views and triggers can be 100 deep")

func stoppable(rule analyzer.RuleFunc) analyzer.RuleFunc {
	return func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, selector analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		if err := ctx.Err(); err != nil {
			return node, same, err
		}
		node, identity, err := rule(ctx, a, node, scope, selector, flags)
		if err != nil && analyzer.ErrMaxAnalysisIters.Is(err) {
			err = errTooDeep
		}
		return node, identity, err
	}
}

// afterLongLists has longListScan go first, so that later rules know the order of its rows.
func afterLongLists(rule analyzer.RuleFunc) analyzer.RuleFunc {
	return func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, selector analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		node, listed, err := longListsOutsideJoins(ctx, node)
		if err != nil {
			return nil, same, err
		}
		node, identity, err := rule(ctx, a, node, scope, selector, flags)
		return node, listed && identity, err
	}
}

// longListsOutsideJoins leaves joins for later: the engine cannot plan one whose table has an index already.
func longListsOutsideJoins(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	if _, isJoin := node.(*plan.JoinNode); isJoin || sql.IsOpaque(node) {
		return node, same, nil
	}
	return chain(ctx, node, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return eachChild(ctx, node, longListsOutsideJoins)
	}, longListScan)
}

type stoppableCoster struct{ memo.Coster }

func (c stoppableCoster) EstimateCost(ctx *sql.Context, e memo.RelExpr, statistics sql.StatsProvider) (float64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if favoursLookups(ctx, e) {
		return 0, nil
	}
	return c.Coster.EstimateCost(ctx, e, statistics)
}
