// Package ddl runs CREATE, ALTER, DROP and RENAME. The engine does what it can, and this package does the rest, in
// further steps of the same transaction. It serves the server and is not a supported API.
package ddl

import (
	"github.com/dolthub/go-mysql-server/sql"
	engineplan "github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	syntax "github.com/cqsql/cqsql/sql"
)

// Statement is what this package needs of the statement that it works for.
type Statement interface {
	account.Statement
	Mode() syntax.Mode
	Authorize(stmt *parse.Statement, tree ast.SQLNode) error
	// RunWhole has the engine do all of the statement's work, and RunPart some, as a statement inside it.
	RunWhole(stmt *parse.Statement, args []sql.Expression) error
	RunPart(stmt *parse.Statement, args []sql.Expression) (types.OkResult, error)
	// Alter runs an ALTER TABLE inside it, and Step some work of our own.
	Alter(text string) error
	Step(work func(Statement) error) error
	// Columns checks the names and privileges of a query, and returns its columns.
	Columns(stmt *parse.Statement, query ast.SelectStatement, options bind.Options) (*plan.Statement, error)
	SetResult(types.OkResult)
	SetAffected(rows int)
}

// run is a statement while this package works on it.
type run struct {
	Statement
	ctx    *sql.Context
	access *catalog.Access
}

func runOf(st Statement) run { return run{st, st.Context(), st.Catalog()} }

// TakeOver returns the plan to run in place of one that the engine would get wrong, or else the same.
func TakeOver(statement Statement, provider sql.CollatedDatabaseProvider, node sql.Node) (sql.Node, error) {
	st := runOf(statement)
	switch n := node.(type) {
	case *engineplan.CreateDB:
		return st.createDatabase(provider, n)
	case *engineplan.DropDB:
		return st.dropDatabase(provider, n)
	case *engineplan.ShowCreateTable:
		showAsWritten(n)
		return st.showVisibility(n)
	}
	return node, nil
}
