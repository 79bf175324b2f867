package exec

import (
	"cmp"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// enterDatabaseOfRename makes current, until restoreDatabase, the database that a
// statement renames tables in. The engine looks in no other, whatever the names say.
func (s *Session) enterDatabaseOfRename(stmt ast.Statement) error {
	var clauses []*ast.DDL
	switch stmt := stmt.(type) {
	case *ast.DDL:
		clauses = []*ast.DDL{stmt}
	case *ast.AlterTable:
		clauses = stmt.Statements
	}
	var database string
	for _, clause := range clauses {
		if clause.Action != ast.RenameStr {
			continue
		}
		for _, table := range slices.Concat(clause.FromTables, clause.ToTables) {
			named := cmp.Or(table.DbQualifier.String(), s.GetCurrentDatabase())
			if database = cmp.Or(database, named); !strings.EqualFold(named, database) {
				return sqlerr.New(sqlerr.NotSupported,
					"Tables can be renamed only within one database: name '%s' on both sides, or copy the table", database)
			}
		}
	}
	if database != "" {
		s.BaseSession.SetCurrentDatabase(database)
	}
	return nil
}
