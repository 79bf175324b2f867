package operator

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/exec/engineerr"
)

// IsUpsert reports whether an INSERT may change or replace a row that is there.
func IsUpsert(insert *plan.InsertInto) bool {
	return insert.IsReplace || insert.OnDupExprs.HasUpdates()
}

// upsert has the table of an upsert fire the triggers above it, as only the table learns what becomes of each row.
// The engine would fire those for AFTER INSERT, whatever had happened, and with the row that was there before.
func (b Builder) upsert(ctx *sql.Context, top *plan.TriggerExecutor, outer sql.Row) (sql.RowIter, error) {
	table := &triggeredTable{engine: b.Engine}
	var node sql.Node = top
	for trigger, ok := top, true; ok; trigger, ok = node.(*plan.TriggerExecutor) {
		table.triggers, node = append(table.triggers, trigger), trigger.Left()
	}
	insert, ok := node.(*plan.InsertInto)
	if !ok || !IsUpsert(insert) {
		return nil, nil
	}
	slices.Reverse(table.triggers)
	target, err := plan.GetInsertable(insert.Destination)
	if table.upsertable, ok = target.(upsertable); !ok {
		return nil, cmp.Or[error](err, plan.ErrUpdateNotSupported.New())
	}
	table.checks = insert.Checks()
	triggered := *insert
	triggered.HasAfterTrigger = false
	triggered.Destination = plan.NewInsertDestination(insert.Destination.Schema(ctx), plan.NewResolvedTable(table, insert.Database(), nil))
	return b.Engine.Build(ctx, &triggered, outer)
}

type upsertable interface {
	sql.InsertableTable
	sql.UpdatableTable
	sql.ReplaceableTable
}

type triggeredTable struct {
	upsertable
	engine   sql.NodeExecBuilder
	triggers []*plan.TriggerExecutor // in the order that they fire
	checks   sql.CheckConstraints
}

// fire runs the triggers for one moment, and returns the row as they have left it.
func (t *triggeredTable) fire(ctx *sql.Context, when plan.TriggerTime, event plan.TriggerEvent, row sql.Row) (sql.Row, error) {
	var node sql.Node = &started{rows: sql.RowsToRowIter(row)}
	for _, trigger := range t.triggers {
		if trigger.TriggerTime == when && trigger.TriggerEvent == event {
			node = plan.NewTriggerExecutor(node, trigger.Right(), event, when, trigger.TriggerDefinition)
		}
	}
	rows, err := t.engine.Build(ctx, node, nil)
	if err != nil {
		return nil, err
	}
	row, err = rows.Next(ctx)
	if sql.ErrPrimaryKeyViolation.Is(err) || sql.ErrUniqueKeyViolation.Is(err) {
		err = engineerr.Number(err) // or the engine would take it for the upsert's own
	}
	return row, cmp.Or(err, rows.Close(ctx))
}

func (t *triggeredTable) insert(ctx *sql.Context, into sql.RowInserter, row sql.Row) error {
	err := into.Insert(ctx, row)
	if err == nil {
		_, err = t.fire(ctx, plan.AfterTrigger, plan.InsertTrigger, row)
	}
	return err
}

// check tries again the constraints of a row that a trigger may have changed.
func (t *triggeredTable) check(ctx *sql.Context, row sql.Row) error {
	for i, column := range t.Schema(ctx) {
		if row[i] == nil && !column.Nullable {
			return sql.ErrInsertIntoNonNullableProvidedNull.New(column.Name)
		}
	}
	for _, check := range t.checks {
		if !check.Enforced {
			continue
		}
		if holds, err := sql.EvaluateCondition(ctx, check.Expr, row); err != nil || sql.IsFalse(holds) {
			return cmp.Or[error](err, sql.ErrCheckConstraintViolated.New(check.Name))
		}
	}
	return nil
}

func (t *triggeredTable) Inserter(ctx *sql.Context) sql.RowInserter {
	return triggeredInserter{t.upsertable.Inserter(ctx), t}
}

func (t *triggeredTable) Updater(ctx *sql.Context) sql.RowUpdater {
	return triggeredUpdater{t.upsertable.Updater(ctx), t}
}

func (t *triggeredTable) Replacer(ctx *sql.Context) sql.RowReplacer {
	return triggeredReplacer{t.upsertable.Replacer(ctx), t}
}

type triggeredInserter struct {
	sql.RowInserter
	table *triggeredTable
}

func (i triggeredInserter) Insert(ctx *sql.Context, row sql.Row) error {
	return i.table.insert(ctx, i.RowInserter, row)
}

type triggeredUpdater struct {
	sql.RowUpdater
	table *triggeredTable
}

func (u triggeredUpdater) Update(ctx *sql.Context, old, row sql.Row) error {
	both, err := u.table.fire(ctx, plan.BeforeTrigger, plan.UpdateTrigger, slices.Concat(old, row))
	if err != nil {
		return err
	}
	copy(row, both[len(old):])
	if err := u.table.check(ctx, row); err != nil {
		return err
	}
	if err := u.RowUpdater.Update(ctx, old, row); err != nil {
		return err
	}
	_, err = u.table.fire(ctx, plan.AfterTrigger, plan.UpdateTrigger, slices.Concat(old, row))
	return err
}

type triggeredReplacer struct {
	sql.RowReplacer
	table *triggeredTable
}

func (r triggeredReplacer) Insert(ctx *sql.Context, row sql.Row) error {
	return r.table.insert(ctx, r.RowReplacer, row)
}

func (r triggeredReplacer) Delete(ctx *sql.Context, row sql.Row) error {
	if _, err := r.table.fire(ctx, plan.BeforeTrigger, plan.DeleteTrigger, row); err != nil {
		return err
	}
	if err := r.RowReplacer.Delete(ctx, row); err != nil {
		return err
	}
	_, err := r.table.fire(ctx, plan.AfterTrigger, plan.DeleteTrigger, row)
	return err
}
