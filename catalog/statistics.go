package catalog

import (
	"context"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
)

var _ sql.StatisticsTable = (*Table)(nil)

// RowCount returns an estimate for the planner. It never claims to be exact,
// or the engine would answer COUNT(*) with it.
func (t *Table) RowCount(ctx *sql.Context) (rows uint64, exact bool, err error) {
	rows, err = t.EstimatedRows(ctx)
	return rows, false, err
}

// DataLength is asked for each index of each plan, and decides nothing, so it does not go to the store.
func (t *Table) DataLength(ctx *sql.Context) (uint64, error) {
	const typicalColumn = 8
	rows, _, err := t.RowCount(ctx)
	return rows * typicalColumn * uint64(len(t.Definition().Columns)), err
}

// ReadBy returns a table that shows the planner just one index, unless a foreign key has to find another.
func (t *Table) ReadBy(ctx context.Context, index string) *Table {
	_, s, err := schemaOf(ctx)
	if err != nil {
		return t
	}
	for key := range schema.All[*schema.ForeignKey](s) {
		if strings.EqualFold(key.Table, t.Definition().Name) || strings.EqualFold(key.ParentTable, t.Definition().Name) {
			return t
		}
	}
	narrow := *t
	narrow.only = index
	return &narrow
}
