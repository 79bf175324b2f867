package catalog

import "github.com/dolthub/go-mysql-server/sql"

var _ sql.StatisticsTable = (*Table)(nil)

// RowCount returns an estimate.
func (t *Table) RowCount(ctx *sql.Context) (rows uint64, exact bool, err error) {
	rows, err = t.EstimatedRows(ctx)
	return rows, false, err
}

// DataLength decides nothing, so it does not go to the store.
func (t *Table) DataLength(ctx *sql.Context) (uint64, error) {
	const typicalColumn = 8
	rows, _, err := t.RowCount(ctx)
	return rows * typicalColumn * uint64(len(t.Definition().Columns)), err
}
