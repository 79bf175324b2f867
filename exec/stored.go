package exec

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/rewrite"
)

// storedParser parses the procedures that a statement uses,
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
	if ddl != nil && ddl.ViewSpec != nil && q.session.GetCurrentDatabase() == "" { // without one the engine reads no view at all
		q.session.BaseSession.SetCurrentDatabase(sql.InformationSchemaDatabaseName)
	}
	if ddl != nil && ddl.ProcedureSpec != nil {
		ddl.ProcedureSpec.Body = &ast.BeginEndBlock{} // the engine does not run it, and would refuse much that we can
		return ddl, stmt.Source, "", nil
	}
	return stmt.AST, stmt.Source, "", nil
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
