package rewrite

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// commonSuffix ends the name of a common table, as it cannot that of a stored one.
const commonSuffix = " "

// IsCommonTable reports whether a name, in a mended statement, can only be a common table's.
func IsCommonTable(name ast.TableName) bool {
	return strings.HasSuffix(name.Name.String(), commonSuffix)
}

// nameCommonTables sets a statement's common tables apart from the stored ones. The engine takes d.t
// for a common table t, and in some recursive ones takes their own name for a stored table's.
func nameCommonTables(stmt ast.Statement, all []*ast.CommonTableExpr) {
	parse.EachTable(stmt, func(table *ast.AliasedTableExpr, name ast.TableName, common *ast.CommonTableExpr) {
		if common == nil || IsCommonTable(name) {
			return
		}
		if table.As.IsEmpty() {
			table.As = name.Name
		}
		table.Expr = ast.TableName{Name: ast.NewTableIdent(name.Name.String() + commonSuffix)}
	})
	for _, common := range all {
		common.As = ast.NewTableIdent(strings.TrimSuffix(common.As.String(), commonSuffix) + commonSuffix)
	}
}

// nameTargets spells the tables that a DELETE deletes from as the engine knows its sources. It would look for any other in the current database.
func nameTargets(del *ast.Delete) error {
	sources := parse.Sources(del.TableExprs)
	for i, target := range del.Targets {
		if !slices.ContainsFunc(sources, func(source *ast.AliasedTableExpr) bool { return parse.Calls(source, target) }) {
			return sqlerr.New(sqlerr.UnknownTarget, "Unknown table '%s' in MULTI DELETE", target.Name)
		}
		del.Targets[i].Name = ast.NewTableIdent(strings.ToLower(target.Name.String()))
	}
	return nil
}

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

// nameView says where the engine looks that a new view has a database.
func nameView(ddl *ast.DDL) {
	if ddl.ViewSpec != nil {
		ddl.Table.DbQualifier = ddl.ViewSpec.ViewName.DbQualifier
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
