package exec

import (
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// reportInsertID sets LAST_INSERT_ID(), which was before, and the id in the result. The engine goes by the rows' places in the
// text, not by which went in; it forgets REPLACE; and for an upsert it reports an earlier statement's.
func (st *Statement) reportInsertID(insert *ast.Insert, before int64) {
	last, ids := &st.session.GetLastQueryInfo().LastInsertId, st.access.InsertIDs()
	switch {
	case ids.FirstGenerated != 0:
		last.Store(int64(ids.FirstGenerated))
		st.held.Result.InsertID = ids.FirstGenerated
	case setsInsertID(insert):
		st.held.Result.InsertID = uint64(last.Load())
	case insert.OnDup != nil || insert.Action == ast.ReplaceStr || insert.Ignore != "":
		last.Store(before)
		st.held.Result.InsertID = ids.Last
	}
}

func setsInsertID(insert *ast.Insert) (found bool) {
	_ = ast.Walk(func(node ast.SQLNode) (bool, error) { // the visitor returns no error
		call, ok := node.(*ast.FuncExpr)
		found = found || ok && call != nil && len(call.Exprs) == 1 && call.Name.EqualString("last_insert_id")
		return !found, nil
	}, insert)
	return found
}
