package exec

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/operator"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// checkJoinSize keeps to max_join_size, which mysql --safe-updates sets.
func (st *Statement) checkJoinSize(stmt ast.Statement, node sql.Node) error {
	const tooBigSelect sqlerr.Code = 1104
	s := st.session
	if _, isSelect := stmt.(ast.SelectStatement); !isSelect || s.bigSelects || rowsExamined(st.ctx, node) <= float64(s.maxJoinSize) {
		return nil
	}
	return sqlerr.New(tooBigSelect, "The SELECT would examine more than MAX_JOIN_SIZE rows; check your WHERE and use SET SQL_BIG_SELECTS=1 or SET MAX_JOIN_SIZE=# if the SELECT is okay")
}

// rowsExamined estimates from the sizes of the tables that a plan reads whole. A read by an index counts as one row.
func rowsExamined(ctx *sql.Context, node sql.Node) (rows float64) {
	if read, ok := operator.TableReadBy(node); ok {
		if _, isWhole := read.Access.(*plan.ResolvedTable); !isWhole {
			return 1
		}
		count, _, _ := read.Table.RowCount(ctx) // if that fails, so will the read
		return float64(count)
	}
	if join, ok := node.(*plan.JoinNode); ok && !join.Op.IsHash() {
		return rowsExamined(ctx, join.Left()) * max(rowsExamined(ctx, join.Right()), 1)
	}
	for _, child := range node.Children() {
		rows += rowsExamined(ctx, child)
	}
	return rows
}
