// Package account says who may do what: logins, privileges, the definers of stored programs, and the statements
// that change accounts. It serves the server and is not a supported API.
//
// The privileges of queries and changes of rows are checked as they are bound, and all others on the syntax tree.
package account

import (
	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Statement is what this package needs of the statement that it works for.
type Statement interface {
	Context() *sql.Context
	Catalog() *catalog.Access
	Acting() *Authority
	// Database returns name, or if that is empty the current database.
	Database(name string) (string, error)
	FindTable(name ast.TableName) (*catalog.Table, error)
	Warn(code sqlerr.Code, format string, args ...any)
	Note(code sqlerr.Code, format string, args ...any)
	// RunPlan runs a plan to its end, and shows visit its rows.
	RunPlan(node sql.Node, visit func(sql.Row) error) error
}

// asker is a statement with the authority that it has at one moment.
type asker struct {
	Statement
	*Authority
	ctx    *sql.Context
	access *catalog.Access
}

func askerOf(st Statement) asker { return asker{st, st.Acting(), st.Context(), st.Catalog()} }
