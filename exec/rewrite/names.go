package rewrite

import (
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// nameParents puts the parent of a foreign key in its child's database, unless it names one. The engine would take the current one.
func nameParents(ddl *ast.DDL) {
	if ddl.TableSpec == nil {
		return
	}
	qualify := func(key *ast.ForeignKeyDefinition) {
		if key != nil && !key.ReferencedTable.IsEmpty() && key.ReferencedTable.DbQualifier.IsEmpty() {
			key.ReferencedTable.DbQualifier = ddl.Table.DbQualifier
		}
	}
	for _, constraint := range ddl.TableSpec.Constraints {
		key, _ := constraint.Details.(*ast.ForeignKeyDefinition)
		qualify(key)
	}
	for _, column := range ddl.TableSpec.Columns {
		qualify(column.Type.ForeignKeyDef)
	}
}

// nameTriggerTable puts a new trigger's table in the trigger's database. The engine heeds only the table's.
func nameTriggerTable(ddl *ast.DDL) error {
	switch spec := ddl.TriggerSpec; {
	case spec == nil || spec.TrigName.Qualifier.IsEmpty():
	case ddl.Table.DbQualifier.IsEmpty():
		ddl.Table.DbQualifier = spec.TrigName.Qualifier
	case !strings.EqualFold(ddl.Table.DbQualifier.String(), spec.TrigName.Qualifier.String()):
		return sqlerr.New(sqlerr.TriggerInWrongSchema, "Trigger in wrong schema")
	}
	return nil
}
