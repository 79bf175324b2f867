package exec

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

const divisionByZero = 1365

// badValueCodes are the warnings of a function that could not read its argument, or had no answer for it.
var badValueCodes = []int{int(sqlerr.BadValue), divisionByZero, 1411, 1441}

// executeStrictly fails an INSERT or an UPDATE that has computed with a bad value, as MySQL's strict mode does.
func (st *Statement) executeStrictly(stmt *parse.Statement, args []sql.Expression) error {
	s := st.session
	s.badValue = nil
	before := s.GetLastQueryInfo().LastInsertId.Load()
	err := st.executeHeld(stmt, args)
	if insert, ok := stmt.AST.(*ast.Insert); ok && err == nil {
		st.reportInsertID(insert, before)
	}
	if err != nil || s.badValue == nil || !heedsWarnings(stmt.AST) {
		return err
	}
	if mode := sql.LoadSqlMode(st.ctx); !mode.Strict() || s.badValue.Code == divisionByZero && !mode.ModeEnabled("ERROR_FOR_DIVISION_BY_ZERO") {
		return nil
	}
	return sqlerr.New(sqlerr.Code(s.badValue.Code), "%s", s.badValue.Message)
}

func heedsWarnings(stmt ast.Statement) bool {
	switch stmt := stmt.(type) {
	case *ast.Insert:
		return stmt.Ignore == ""
	case *ast.Update:
		return stmt.Ignore == ""
	}
	return false
}

const unsafeUpdate sqlerr.Code = 1175

// checkSafeUpdate keeps to sql_safe_updates: an UPDATE or DELETE must have a LIMIT, or find its rows by a key.
func (st *Statement) checkSafeUpdate(stmt ast.Statement, node sql.Node) error {
	if !st.session.safeUpdates {
		return nil
	}
	var where *ast.Where
	var limit *ast.Limit
	switch stmt := stmt.(type) {
	case *ast.Update:
		where, limit = stmt.Where, stmt.Limit
	case *ast.Delete:
		where, limit = stmt.Where, stmt.Limit
	default:
		return nil
	}
	if limit != nil || where != nil && readsByKey(node) {
		return nil
	}
	return sqlerr.New(unsafeUpdate, "You are using safe update mode and you tried to update a table without a WHERE that uses a KEY column.")
}

func readsByKey(node sql.Node) bool {
	switch n := node.(type) {
	case *plan.TriggerExecutor:
		return readsByKey(n.Left())
	case *plan.IndexedTableAccess:
		return n.IsStatic()
	case *plan.EmptyTable:
		return true
	}
	return slices.ContainsFunc(node.Children(), readsByKey)
}
