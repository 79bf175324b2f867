package rewrite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/operator"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// passRowToUpserts lets an ON DUPLICATE KEY UPDATE in a trigger read NEW, OLD and the trigger's variables,
// which the engine cannot find from there. It can from a condition, so the INSERT is put under one that lists them.
func passRowToUpserts(trigger *ast.TriggerSpec) (err error) {
	if trigger == nil || trigger.Body == nil {
		return nil
	}
	var variables []ast.ColIdent
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		switch n := node.(type) {
		case *ast.Declare:
			if n.Variables != nil {
				variables = append(variables, n.Variables.Names...)
			}
		case *ast.IfStatement:
			if isCallOf(n.Conditions[0].Expr, function.PassFunction) {
				return nil
			}
		case *ast.Insert:
			passed, failure := outerNames(n, variables)
			if err = cmp.Or(err, failure); len(passed) == 0 {
				return nil
			}
			block := &ast.BeginEndBlock{Statements: ast.Statements{n}} // the clause sees only the names from outside its block
			return &ast.IfStatement{Conditions: []ast.IfStatementCondition{{Expr: callOf(function.PassFunction, passed...), Statements: ast.Statements{block}}}}
		}
		parse.EachChild(node, visit)
		return nil
	}
	if body, ok := visit(trigger.Body).(ast.Statement); ok {
		trigger.Body = &ast.BeginEndBlock{Statements: ast.Statements{body}}
	}
	return err
}

// outerNames returns what an ON DUPLICATE KEY UPDATE reads of the trigger that it is in.
func outerNames(insert *ast.Insert, variables []ast.ColIdent) (names []ast.Expr, err error) {
	var rowAlias string
	if values, ok := insert.Rows.(*ast.AliasedValues); ok {
		rowAlias = strings.ToLower(values.As.String())
	}
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		before := len(names)
		parse.EachChild(node, visit)
		switch n := node.(type) {
		case *ast.Subquery:
			if len(names) > before {
				err = sqlerr.New(sqlerr.NotSupported, "A subquery in ON DUPLICATE KEY UPDATE cannot read a trigger's row or variables: SET a variable to its value first")
			}
		case *ast.ColName:
			table := strings.ToLower(n.Qualifier.Name.String())
			if (table == "new" || table == "old") && table != rowAlias || table == "" && slices.ContainsFunc(variables, n.Name.Equal) {
				names = append(names, n)
			}
		}
		return nil
	}
	for _, assignment := range insert.OnDup {
		visit(assignment.Expr)
	}
	return names, err
}

// byStatement has the rule that adds triggers see the statements of an IF or a loop one at a time.
// It would give each of them the triggers of all their tables.
func byStatement(rule analyzer.RuleFunc) analyzer.RuleFunc {
	return func(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node, scope *plan.Scope, selector analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		var apply transform.NodeFunc
		apply = func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
			switch node.(type) {
			case *plan.TriggerBeginEndBlock, *plan.BeginEndBlock, *plan.Block, *plan.IfElseBlock, *plan.IfConditional,
				*plan.CaseStatement, *plan.Loop, *plan.While, *plan.Repeat:
				return eachChild(ctx, node, apply)
			}
			return rule(ctx, a, node, scope, selector, flags)
		}
		return apply(ctx, node)
	}
}

// keepInsertID gives LAST_INSERT_ID() back its value at the end of a trigger.
func keepInsertID(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	trigger, ok := node.(*plan.TriggerExecutor)
	if !ok {
		return node, same, nil
	}
	statements := []sql.Node{trigger.Right()}
	switch body := trigger.Right().(type) {
	case *plan.Set:
		return node, same, nil
	case *plan.TriggerBeginEndBlock:
		statements = body.Children()
	}
	var id int64
	save := operator.NewStep("SaveInsertID", func(ctx *sql.Context) { id = ctx.GetLastQueryInfo().LastInsertId.Load() })
	restore := operator.NewStep("RestoreInsertID", func(ctx *sql.Context) { ctx.GetLastQueryInfo().LastInsertId.Store(id) })
	block := plan.NewBlock(slices.Concat([]sql.Node{save}, statements, []sql.Node{restore}))
	node, err := trigger.WithChildren(ctx, trigger.Left(), plan.NewTriggerBeginEndBlock(plan.NewBeginEndBlock("", block)))
	return node, changed, err
}

// WithUpsertTriggers puts above each upsert of an analysed plan its table's UPDATE triggers, and above each
// REPLACE its DELETE triggers. The engine plans only those for INSERT. [operator.Builder] fires them all in their turn.
func WithUpsertTriggers(ctx *sql.Context, a *analyzer.Analyzer, node sql.Node) (sql.Node, error) {
	node, _, err := upsertPlanner{analyzer: a}.apply(ctx, node)
	return node, err
}

type upsertPlanner struct {
	analyzer *analyzer.Analyzer
	upserted []string // the tables whose triggers it is inside
}

func (p upsertPlanner) apply(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	if _, isTrigger := node.(*plan.CreateTrigger); isTrigger {
		return node, same, nil
	}
	return chain(ctx, node, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return withHiddenPart(ctx, node, p.apply)
	}, func(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
		return eachChild(ctx, node, p.apply)
	}, p.addTriggers)
}

func (p upsertPlanner) addTriggers(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	insert, ok := node.(*plan.InsertInto)
	if !ok || !operator.IsUpsert(insert) {
		return node, same, nil
	}
	var table *plan.ResolvedTable
	transform.Inspect(insert.Destination, func(node sql.Node) bool {
		table, _ = node.(*plan.ResolvedTable)
		return table == nil
	})
	if table == nil {
		return node, same, nil
	}
	name := table.Database().Name() + "." + table.Name()
	if slices.Contains(p.upserted, name) {
		return nil, same, sql.ErrTriggerTableInUse.New(table.Name())
	}
	var change sql.Node = plan.NewUpdate(ctx, table, false, nil)
	if insert.IsReplace {
		change = plan.NewDeleteFrom(table, []sql.Node{table}, false)
	}
	change, identity, err := applyRule(ctx, p.analyzer, "applyTriggers", change)
	if err == nil && identity == changed {
		change, _, err = upsertPlanner{p.analyzer, append(slices.Clip(p.upserted), name)}.apply(ctx, change)
	}
	if err != nil {
		return nil, same, err
	}
	return underTriggersOf(change, insert), identity, nil
}

// underTriggersOf returns node under the triggers of change, in their order.
func underTriggersOf(change, node sql.Node) sql.Node {
	if children := change.Children(); len(children) > 0 {
		node = underTriggersOf(children[0], node)
	}
	if t, ok := change.(*plan.TriggerExecutor); ok {
		return plan.NewTriggerExecutor(node, t.Right(), t.TriggerEvent, t.TriggerTime, t.TriggerDefinition)
	}
	return node
}
