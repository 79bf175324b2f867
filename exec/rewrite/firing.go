package rewrite

import (
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/operator"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Trigger is a stored trigger.
type Trigger interface {
	// Within has run run as a part of the trigger: in its database, and with its privileges.
	Within(run func() error) error
	// Bind resolves its names and checks its privileges. It must be called Within.
	Bind() (*plan.CreateTrigger, error)
}

// Triggers returns a table's triggers for an event, in the order that they fire.
type Triggers func(*catalog.Table, plan.TriggerEvent) ([]Trigger, error)

// WithTriggers adds its triggers to an analysed statement. The engine is shown none: it would look for their tables
// in the current database, pass over one that it cannot read, and run them all with no check of privileges.
func WithTriggers(ctx *sql.Context, a *analyzer.Analyzer, triggers Triggers, node sql.Node) (sql.Node, error) {
	node, _, err := triggerPlanner{analyzer: a, triggers: triggers}.apply(ctx, node)
	return node, err
}

type triggerPlanner struct {
	analyzer *analyzer.Analyzer
	triggers Triggers
	scope    *plan.Scope // of the trigger that it is in
	changing []string    // the tables whose triggers it is in
}

const maxTriggerNesting = 100

func (p triggerPlanner) apply(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	var err error
	switch n := node.(type) {
	case *plan.InsertInto:
		node, err = p.insert(ctx, n)
	case *plan.Update:
		node, err = p.update(ctx, n)
	case *plan.DeleteFrom:
		node, err = p.delete(ctx, n)
	default:
		if len(p.changing) == 0 {
			return node, same, nil
		}
		return eachChild(ctx, node, p.apply)
	}
	return node, changed, err
}

// insert also puts above an upsert its table's UPDATE triggers, and above a REPLACE its DELETE
// triggers. [operator.Builder] fires them all in their turn.
func (p triggerPlanner) insert(ctx *sql.Context, insert *plan.InsertInto) (sql.Node, error) {
	p.scope = nil // its triggers are given the table's row alone
	before, after, err := p.plan(ctx, insert.Destination, plan.InsertTrigger, nil)
	if err == nil && operator.IsUpsert(insert) {
		event := map[bool]plan.TriggerEvent{false: plan.UpdateTrigger, true: plan.DeleteTrigger}[insert.IsReplace]
		var first, last firings
		first, last, err = p.plan(ctx, insert.Destination, event, nil)
		after = slices.Concat(after, first, last)
	}
	if err != nil || len(before)+len(after) == 0 {
		return insert, err
	}
	triggered := *insert
	triggered.Source, triggered.HasAfterTrigger = before.over(insert.Source), len(after) > 0
	return after.over(&triggered), nil
}

func (p triggerPlanner) update(ctx *sql.Context, update *plan.Update) (sql.Node, error) {
	p.scope = nil
	join, isJoin := update.Child.(*plan.UpdateJoin)
	if !isJoin {
		before, after, err := p.plan(ctx, update.Child, plan.UpdateTrigger, nil)
		return around(ctx, update, before, after, err)
	}
	var before, after firings
	rows := join.Child.Children()[0]
	for _, alias := range slices.Sorted(maps.Keys(join.UpdateTargets)) {
		first, last, err := p.plan(ctx, join.UpdateTargets[alias], plan.UpdateTrigger, func(as string) sql.Node { return onlyColumnsOf(ctx, rows, alias, as) })
		if err != nil {
			return nil, err
		}
		before, after = append(before, first...), append(after, last...)
	}
	return around(ctx, update, before, after, nil)
}

// onlyColumnsOf returns a join's rows under a name, in which the columns of all tables but one have none.
func onlyColumnsOf(ctx *sql.Context, rows sql.Node, table, as string) sql.Node {
	columns := rows.Schema(ctx)
	names := make([]string, len(columns))
	for i, column := range columns {
		if strings.EqualFold(column.Source, table) {
			names[i] = column.Name
		}
	}
	return plan.NewSubqueryAlias(as, "", rows).WithColumnNames(names)
}

func (p triggerPlanner) delete(ctx *sql.Context, del *plan.DeleteFrom) (sql.Node, error) {
	var before, after firings
	var err error
	for _, target := range del.GetDeleteTargets() {
		if before, after, err = p.plan(ctx, target, plan.DeleteTrigger, nil); err != nil {
			return nil, err
		}
		if del.HasExplicitTargets() && len(before)+len(after) > 0 {
			return nil, sqlerr.New(sqlerr.NotSupported, "A DELETE with a join is not supported for a table with triggers: use WHERE ... IN")
		}
	}
	return around(ctx, del, before, after, nil)
}

func around(ctx *sql.Context, change sql.Node, before, after firings, err error) (sql.Node, error) {
	if err == nil && len(before) > 0 {
		change, err = change.WithChildren(ctx, before.over(change.Children()[0]))
	}
	return after.over(change), err
}

// firings are triggers that have no rows to fire on yet.
type firings []*plan.TriggerExecutor

func (all firings) over(rows sql.Node) sql.Node {
	for _, f := range all {
		rows = plan.NewTriggerExecutor(rows, f.Right(), f.TriggerEvent, f.TriggerTime, f.TriggerDefinition)
	}
	return rows
}

// plan plans the triggers of the first table under target. Unless it is nil, rows gives what NEW and OLD are.
func (p triggerPlanner) plan(ctx *sql.Context, target sql.Node, event plan.TriggerEvent, rows func(as string) sql.Node) (before, after firings, err error) {
	table := firstTable(target)
	if table == nil || table.IsTemporary() {
		return nil, nil, nil
	}
	name := table.Definition().FullName()
	if slices.Contains(p.changing, name) {
		return nil, nil, sql.ErrTriggerTableInUse.New(table.Name())
	}
	triggers, err := p.triggers(table, event)
	if len(triggers) == 0 || err != nil {
		return nil, nil, err
	}
	if p.changing = append(slices.Clip(p.changing), name); len(p.changing) > maxTriggerNesting {
		return nil, nil, errTooDeep
	}
	for _, trigger := range triggers {
		var firing *plan.TriggerExecutor
		if err := trigger.Within(func() (err error) {
			firing, err = p.planOne(ctx, trigger, event, rows)
			return err
		}); err != nil {
			return nil, nil, err
		}
		if firing.TriggerTime == plan.BeforeTrigger {
			before = append(before, firing)
		} else {
			after = append(after, firing)
		}
	}
	return before, after, nil
}

func firstTable(node sql.Node) *catalog.Table {
	if read, ok := operator.TableReadBy(node); ok {
		return read.Table
	}
	for _, child := range node.Children() {
		if table := firstTable(child); table != nil {
			return table
		}
	}
	return nil
}

func (p triggerPlanner) planOne(ctx *sql.Context, trigger Trigger, event plan.TriggerEvent, rows func(as string) sql.Node) (*plan.TriggerExecutor, error) {
	bound, err := trigger.Bind()
	if err != nil {
		return nil, err
	}
	if rows == nil {
		rows = func(as string) sql.Node { return plan.NewTableAlias(as, bound.Table) }
	}
	given := rows(map[bool]string{false: "old", true: "new"}[event == plan.InsertTrigger])
	if event == plan.UpdateTrigger {
		given = plan.NewCrossJoin(ctx, given, rows("new"))
	}
	p.scope = p.scope.NewScope(plan.NewProject(ctx, []sql.Expression{expression.NewStar()}, given))

	block, _ := bound.Body.(*plan.BeginEndBlock) // BeforeBinding has made it one
	body, _, err := pass{nodes: []transform.NodeFunc{hideIndexes, keepDelete, checkCall}}.apply(ctx, plan.NewTriggerBeginEndBlock(block))
	if err == nil {
		body, err = p.analyzer.Analyze(ctx, body, p.scope, nil)
	}
	if err == nil {
		body, _, err = chain(ctx, body, withVariables(expression.NewProcedureReference()).apply, p.apply)
	}
	if err != nil {
		return nil, err
	}
	body = operator.NewTriggerBody(body.Children(), trigger.Within)
	return plan.NewTriggerExecutor(nil, body, event, plan.TriggerTime(bound.TriggerTime), sql.TriggerDefinition{Name: bound.TriggerName, CreateStatement: bound.CreateTriggerString}), nil
}

// checkCall reports a missing procedure, which the engine only notes when it is in a trigger.
func checkCall(_ *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	if call, ok := node.(*plan.Call); ok && call.Procedure != nil {
		return node, same, call.Procedure.ValidationError
	}
	return node, same, nil
}

// withVariables gives all parts of a trigger's body one place for its variables.
func withVariables(variables *expression.ProcedureReference) pass {
	return pass{
		nodes: []transform.NodeFunc{func(_ *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
			if user, ok := node.(expression.ProcedureReferencable); ok {
				return user.WithParamReference(variables), changed, nil
			}
			return node, same, nil
		}},
		expressions: []transform.ExprFunc{func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
			if variable, ok := e.(*expression.ProcedureParam); ok {
				return variable.WithParamReference(variables), changed, nil
			}
			return e, same, nil
		}},
	}
}
