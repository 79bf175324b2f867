package exec

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/run"
	"github.com/cqsql/cqsql/internal/progress"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// change runs an INSERT, an UPDATE or a DELETE.
func (st *Statement) change(stmt *parse.Statement, p *run.Program, args []coltype.Value, feed *run.Feed) error {
	s := st.session
	if err := cmp.Or(st.checkSafeUpdate(stmt.AST, p.Statement), st.checkNotInUse(p.Write)); err != nil {
		return err
	}
	if !slices.ContainsFunc(p.Write.Targets, func(t *plan.Target) bool { return !t.Temporary }) {
		st.access.Statement.WritesPrivately()
	}
	st.query.enter(Execution)
	st.changing, st.held.Schema = p.Statement, p.Result
	if st.outer != nil { // else one that was met in planning is its own
		s.badValue = nil
	}
	if st.outer == nil && feed == nil {
		st.query.followReads(plan.Examined(p.Query.Root))
	}
	outcome, err := p.Change(planHost{st}, args, feed)
	bad := s.badValue
	if st.changing, s.badValue = nil, nil; err != nil {
		return err
	}
	if _, loads := stmt.AST.(*ast.Load); bad != nil && !loads && !p.Write.Ignore {
		if mode := sql.LoadSqlMode(st.ctx); mode.Strict() && (bad.Code != divisionByZero || mode.ModeEnabled("ERROR_FOR_DIVISION_BY_ZERO")) {
			return sqlerr.New(sqlerr.Code(bad.Code), "%s", bad.Message)
		}
	}
	st.held.Result = st.resultOf(stmt, p.Statement, outcome)
	return nil
}

// followReads shows a change of many rows as far on as its reading is.
func (q *query) followReads(expected float64) {
	const many = 1000
	if before := q.rowsRead.Load(); expected >= many {
		progress.Follow(q, "changing rows", int64(min(expected, math.MaxInt64/2)), func() int64 { return q.rowsRead.Load() - before })
	}
}

const divisionByZero = 1365

// badValueCodes are the warnings of a function that could not read its argument, or had no answer for it. Strict mode makes them errors.
var badValueCodes = []int{int(sqlerr.BadValue), divisionByZero, 1411, 1441}

// resultOf also sets what ROW_COUNT() and LAST_INSERT_ID() are to say.
func (st *Statement) resultOf(stmt *parse.Statement, p *plan.Statement, outcome run.Outcome) types.OkResult {
	s, last := st.session, st.session.GetLastQueryInfo()
	result := types.OkResult{RowsAffected: uint64(outcome.Changed), InsertID: cmp.Or(outcome.FirstGenerated, outcome.Last)}
	if s.login.Client != nil && s.login.Client.FoundRows {
		result.RowsAffected += uint64(outcome.Unchanged)
	}
	switch _, isListed := p.Query.Root.(*plan.Values); {
	case p.Write.Kind == plan.Updates:
		result.Info = summary{"Rows matched: %d  Changed: %d  Warnings: %d", [3]int{outcome.Found, outcome.Changed, s.warnings}}
		last.FoundRows.Store(int64(outcome.Found))
	case p.Write.Kind != plan.Deletes && (outcome.Found != 1 || !isListed):
		result.Info = summary{"Records: %d  Duplicates: %d  Warnings: %d", [3]int{outcome.Found, outcome.Duplicates, s.warnings}}
	}
	if last.RowCount.Store(int64(result.RowsAffected)); outcome.FirstGenerated != 0 {
		last.LastInsertId.Store(int64(outcome.FirstGenerated))
	} else if p.Stepwise && setsInsertID(stmt.AST) {
		result.InsertID = uint64(last.LastInsertId.Load())
	}
	return result
}

// summary is the line that a client shows under the count of rows.
type summary struct {
	format string
	counts [3]int
}

func (s summary) String() string { return fmt.Sprintf(s.format, s.counts[0], s.counts[1], s.counts[2]) }

func setsInsertID(stmt ast.Statement) (found bool) {
	_ = ast.Walk(func(node ast.SQLNode) (bool, error) { // the visitor returns no error
		call, ok := node.(*ast.FuncExpr)
		found = found || ok && call != nil && len(call.Exprs) == 1 && call.Name.EqualString("last_insert_id")
		return !found, nil
	}, stmt)
	return found
}

// checkSafeUpdate keeps to sql_safe_updates: an UPDATE or DELETE must have a LIMIT, or find its rows by a key.
func (st *Statement) checkSafeUpdate(stmt ast.Statement, p *plan.Statement) error {
	const unsafeUpdate sqlerr.Code = 1175
	if !st.session.safeUpdates || p.Write.Kind != plan.Updates && p.Write.Kind != plan.Deletes {
		return nil
	}
	isLimited, readsAll := false, false
	switch stmt := stmt.(type) {
	case *ast.Update:
		isLimited = stmt.Limit != nil
	case *ast.Delete:
		isLimited = stmt.Limit != nil
	}
	plan.Walk(p.Query.Root, func(n plan.Node) {
		scan, ok := n.(*plan.Scan)
		readsAll = readsAll || ok && scan.Key != nil && scan.Choices == nil
	})
	if isLimited || !readsAll {
		return nil
	}
	return sqlerr.New(unsafeUpdate, "You are using safe update mode and you tried to update a table without a WHERE that uses a KEY column.")
}

// checkNotInUse keeps a trigger from changing a table that the statement which fired it names.
func (st *Statement) checkNotInUse(write *plan.Write) error {
	for outer := st.outer; outer != nil; outer = outer.outer {
		for _, target := range write.Targets {
			if outer.changing != nil && slices.ContainsFunc(outer.changing.Sources, func(s plan.Source) bool { return s.ID == target.ID }) {
				return sqlerr.New(sqlerr.TableInUse, "Can't update table '%s' in stored function/trigger because it is already used by statement which invoked this stored function/trigger.", target.Name)
			}
		}
	}
	return nil
}

func (h planHost) IsOutermost() bool { return h.outer == nil }
