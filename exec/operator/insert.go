package operator

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/catalog"
)

// expectRows tells the table of an INSERT ... VALUES how many rows come.
func expectRows(ctx *sql.Context, insert *plan.InsertInto) {
	source := insert.Source
	for len(source.Children()) > 0 {
		source = source.Children()[0] // of a trigger, that is its rows
	}
	values, ok := source.(*plan.Values)
	if !ok || len(values.ExpressionTuples) < 2 {
		return
	}
	if table := TargetOf(insert); table != nil {
		table.ExpectRows(ctx, len(values.ExpressionTuples))
	}
}

// TargetOf returns the stored table that an INSERT writes, or nil.
func TargetOf(insert *plan.InsertInto) *catalog.Table {
	target, _ := plan.GetInsertable(insert.Destination) // the engine reports what is not
	if triggered, ok := target.(*triggeredTable); ok {
		target = triggered.upsertable
	}
	table, _ := sql.GetUnderlyingTable(target).(*catalog.Table)
	return table
}
