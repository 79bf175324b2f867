// Package operator holds the plan nodes and iterators that run beside or in
// place of the engine's. It serves the server and is not a supported API.
package operator

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/catalog"
)

// TableRead is a part of a plan that reads one stored table, and perhaps filters it.
type TableRead struct {
	Table   *catalog.Table
	Name    string        // as the statement calls it
	Access  sql.TableNode // a *plan.ResolvedTable or a *plan.IndexedTableAccess
	Filters []sql.Expression
}

// TableReadBy returns what node reads, if it is such a part.
func TableReadBy(node sql.Node) (read TableRead, ok bool) {
	switch n := node.(type) {
	case *plan.Filter:
		read, ok = TableReadBy(n.Child)
		read.Filters = append(read.Filters, n.Expression)
	case *plan.TableAlias:
		read, ok = TableReadBy(n.Child)
		read.Name = n.Name()
	case *plan.ResolvedTable:
		read.Table, ok = sql.GetUnderlyingTable(n.Table).(*catalog.Table)
		read.Name, read.Access = n.Name(), n
	case *plan.IndexedTableAccess:
		read.Table, ok = sql.GetUnderlyingTable(n.Table).(*catalog.Table)
		read.Name, read.Access = n.Name(), n
	}
	return read, ok
}

// Owns reports whether column is one of this table's, and not one of an outer query's.
func (r TableRead) Owns(column *expression.GetField) bool {
	if identified, ok := r.Access.(plan.TableIdNode); ok && identified.Columns().Contains(column.Id()) {
		return true
	}
	return strings.EqualFold(column.Table(), r.Name) && r.Table.Definition().ColumnNamed(column.Name()) >= 0
}
