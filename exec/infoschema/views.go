package infoschema

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	syntax "github.com/cqsql/cqsql/sql"
)

type view struct {
	*relation
	source
}

func allViews(r *reading) (all []view) {
	for _, rel := range r.relations() {
		if rel.view != nil {
			all = append(all, view{rel, r.parseSource(rel.view.Create, rel.view.SQLMode)})
		}
	}
	return all
}

var views = define("VIEWS", allViews, tableNames[view](), []field[view]{
	nullable("VIEW_DEFINITION", types.LongText, view.query),
	nullable("CHECK_OPTION", enumOf("NONE", "LOCAL", "CASCADED"), func(v view) string {
		return strings.ToUpper(cmp.Or(string(v.ddl.ViewSpec.CheckOption), "none"))
	}),
	nullable("IS_UPDATABLE", enumOf("NO", "YES"), func(v view) string { return yesOrNo(v.isUpdatable()) }),
	nullable("DEFINER", wordsType, func(v view) string { return definerName(v.view.Definer) }),
	nullable("SECURITY_TYPE", wordsType, view.security),
}, textFields[view]())

var createView = define("VIEWS", allViews, []field[view]{
	relationName[view]("View"),
	required("Create View", commentType, view.statement),
}, textFields[view]()).pick(
	"View", "View", "Create View", "Create View", "character_set_client", "CHARACTER_SET_CLIENT", "collation_connection", "COLLATION_CONNECTION",
)

func (v view) security() string { return strings.ToUpper(cmp.Or(v.ddl.ViewSpec.Security, "definer")) }

// query is empty for those who may not see it.
func (v view) query() string {
	if !v.allows(sql.PrivilegeType_ShowView) || !v.allows(sql.PrivilegeType_Select) {
		return ""
	}
	mode := parse.ModeOf(v.view.SQLMode)
	elsewhere := v.view.Within != "" && !strings.EqualFold(v.view.Within, v.database)
	if !elsewhere && !mode.AnsiQuotes && !mode.PipesAsConcat {
		text := strings.TrimSpace(withoutComments(v.view.Select, mode.Mode))
		if end := len(text) - len("WITH"); v.ddl.ViewSpec.CheckOption != ast.ViewCheckOptionUnspecified && end > 0 && strings.EqualFold(text[end:], "WITH") {
			return strings.TrimSpace(text[:end]) // the engine's parser counts that word with the query
		}
		return text
	}
	// As it was written, it would mean something else to the session that loads a dump.
	if elsewhere {
		parse.Qualify(v.ddl.ViewSpec.ViewExpr, v.view.Within)
	}
	return ast.String(v.ddl.ViewSpec.ViewExpr)
}

func (v view) statement() string {
	text := "CREATE "
	if definer := definerClause(v.view.Definer); definer != "" {
		text += "ALGORITHM=UNDEFINED " + definer + "SQL SECURITY " + v.security() + " " // as mysqldump expects it
	} else if v.security() == "INVOKER" {
		text += "SQL SECURITY INVOKER "
	}
	text += "VIEW " + syntax.QuoteName(v.name)
	var names []string
	for _, name := range v.ddl.ViewSpec.Columns {
		names = append(names, syntax.QuoteName(name.String()))
	}
	if names != nil {
		text += " (" + strings.Join(names, ",") + ")"
	}
	if text += " AS " + v.query(); v.ddl.ViewSpec.CheckOption != ast.ViewCheckOptionUnspecified {
		text += " WITH " + strings.ToUpper(string(v.ddl.ViewSpec.CheckOption)) + " CHECK OPTION"
	}
	return text
}

func (v view) isUpdatable() bool {
	query, err := v.Bind(v.ctx, "SELECT 1 FROM "+syntax.QuoteName(v.database)+"."+syntax.QuoteName(v.name))
	return err == nil && query.Updatable
}
