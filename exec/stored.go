package exec

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/rewrite"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// storedParser parses the views and procedures that a statement uses,
// as parts of that statement: within its limits on depth and memory.
type storedParser struct{ sql.Parser }

func (p storedParser) ParseWithOptions(ctx context.Context, text string, delimiter rune, multi bool, options ast.ParserOptions) (ast.Statement, string, string, error) {
	q, ok := ctx.Value(queryKey{}).(*query)
	if !ok || q.statement == nil || multi {
		return p.Parser.ParseWithOptions(ctx, text, delimiter, multi, options)
	}
	ours := q.session.parseOptions()
	ours.AnsiQuotes, ours.PipesAsConcat, ours.NoBackslashEscapes = options.AnsiQuotes, options.PipesAsConcat, false
	stmt, err := parse.Only(ctx, text, ours)
	if err != nil {
		return nil, text, "", err
	}
	ddl, _ := stmt.AST.(*ast.DDL)
	if ddl != nil && ddl.ProcedureSpec != nil {
		ddl.ProcedureSpec.Body = &ast.BeginEndBlock{} // the engine does not run it, and would refuse much that we can
		return ddl, stmt.Source, "", nil
	}
	err = cmp.Or(ctx.Err(), q.statement.parts.Add(max(stmt.Extent.Bytes, leastStoredSize)))
	if err == nil {
		_, err = rewrite.BeforeBinding(stmt.AST, nil)
	}
	if err == nil && ddl != nil && ddl.ViewSpec != nil {
		err = q.statement.enterView(openView{text: text, name: ddl.ViewSpec.ViewName.Name.String(), depth: stmt.Extent.Depth}, viewsOpen(), ours.MaxDepth)
		err = cmp.Or(err, q.statement.mendView(stmt, ddl))
	}
	return stmt.AST, stmt.Source, "", err
}

// ParseSimple parses the expression of a column or a constraint, which was within the limits when it was stored.
func (p storedParser) ParseSimple(text string) (ast.Statement, error) {
	stmt, err := parse.Only(context.Background(), text, parse.Options{MaxDepth: parse.DeepestNesting})
	if err != nil || stmt.AST == nil {
		return p.Parser.ParseSimple(text)
	}
	return stmt.AST, rewrite.BeforeBindingColumn(stmt.AST)
}

func (e *Engine) bindColumns(ctx *sql.Context, database, table string, columns sql.Schema) sql.Schema {
	columns = planbuilder.New(ctx, e.analyzer.Catalog, nil).ResolveSchemaDefaults(database, table, columns)
	for _, c := range columns {
		if c.Generated == nil {
			continue
		}
		var err error
		if c.Generated.Expr, err = function.AsAssigned(ctx, c.Generated.Expr, c.Type); err != nil {
			panic(unhandleable{err})
		}
	}
	return columns
}

// unhandleable is a panic that carries an error out of a part of the engine that has no way to return one.
type unhandleable struct{ err error }

const leastStoredSize = 32 << 10

// openView is a view that the planner is inside.
type openView struct {
	text, name string
	depth      int
	as         *account.Authority // that reads its tables
}

// maxViewNesting is about MySQL's limit, and within the planner's own.
const maxViewNesting = 60

// enterView stops views that are made of themselves, which the planner would follow until its stack ran out.
func (st *Statement) enterView(view openView, around, maxDepth int) error {
	outer := st.views[:min(around, len(st.views))]
	st.views = slices.Concat(outer, []openView{view})
	depth := 0
	for _, v := range st.views {
		depth += v.depth
	}
	switch {
	case depth <= min(maxDepth, parse.DeepestNesting) && len(st.views) <= maxViewNesting:
		return nil
	case slices.ContainsFunc(outer, func(v openView) bool { return v.text == view.text }): // not before now, as a view in another database may have the same text
		return sqlerr.New(sqlerr.ViewRecursion, "View '%s' contains view recursion", view.name)
	case len(st.views) > maxViewNesting:
		return sqlerr.New(sqlerr.TooDeep, "Views nest too deeply: whatever max_nesting_depth is, they can be %d deep", maxViewNesting)
	}
	return parse.ErrTooDeep(maxDepth)
}

// viewsOpen returns how many views the planner is inside, when it has a view
// parsed. It does not say when it leaves one, but the function that has one
// parsed also binds it, and so is on the stack once for each.
func viewsOpen() (count int) {
	const ourFrames = 3 // Callers, this function and ParseWithOptions
	calls := make([]uintptr, 64)
	for runtime.Callers(ourFrames, calls) == len(calls) {
		calls = make([]uintptr, 4*len(calls))
	}
	frames := runtime.CallersFrames(calls[:runtime.Callers(ourFrames, calls)])
	binder, more := frames.Next()
	for more {
		var frame runtime.Frame
		if frame, more = frames.Next(); frame.Function == binder.Function {
			count++
		}
	}
	return count
}
