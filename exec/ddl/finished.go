package ddl

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// Done is the plan of a statement whose work is over.
func Done(affected int) sql.Node {
	return &finished{columns: types.OkResultSchema, row: sql.Row{types.NewOkResult(affected)}}
}

// oneRow is the plan of a statement whose one row is known.
func oneRow(columns sql.Schema, row sql.Row) sql.Node { return &finished{columns: columns, row: row} }

type finished struct {
	plan.Nothing
	columns sql.Schema
	row     sql.Row
}

func (f *finished) Schema(*sql.Context) sql.Schema { return f.columns }

func (f *finished) RowIter(*sql.Context, sql.Row) (sql.RowIter, error) {
	return sql.RowsToRowIter(f.row), nil
}
