package exec

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	syntax "github.com/cqsql/cqsql/sql"
)

// fixViewColumns names the columns that a view's * stands for, so that it never shows one added later.
func fixViewColumns(ctx *sql.Context, create *plan.CreateView, stmt ast.Statement) {
	ddl, ok := stmt.(*ast.DDL)
	if !ok || ddl.ViewSpec == nil {
		return
	}
	query, ok := ddl.ViewSpec.ViewExpr.(*ast.Select)
	if !ok || !slices.ContainsFunc(query.SelectExprs, func(e ast.SelectExpr) bool { _, star := e.(*ast.StarExpr); return star }) {
		return
	}
	var items []string
	seen := map[string]bool{}
	for i, column := range create.Definition.Child.Schema(ctx) {
		if seen[strings.ToLower(column.Name)] {
			return // only the view's own list of names tells the two apart
		}
		seen[strings.ToLower(column.Name)] = true
		item := syntax.QuoteName(column.Name)
		if len(ddl.ViewSpec.Columns) > 0 {
			item += " AS " + syntax.QuoteName(ddl.ViewSpec.Columns[i].String())
		}
		items = append(items, item)
	}
	text := create.Definition.TextDefinition
	if head, _, found := strings.Cut(create.CreateViewString, text); found {
		create.Definition.TextDefinition = "SELECT " + strings.Join(items, ", ") + " FROM (" + text + "\n) AS " + syntax.QuoteName(create.Name)
		create.CreateViewString = head + create.Definition.TextDefinition
	}
}

// showDefaultsAsWritten keeps SHOW CREATE TABLE from printing the default of an ENUM or a SET as its number.
func showDefaultsAsWritten(show *plan.ShowCreateTable) {
	for _, column := range show.TargetSchema() {
		if column.Default != nil && (types.IsEnum(column.Type) || types.IsSet(column.Type)) {
			asText := *column.Default
			asText.OutType = types.LongText
			column.Default = &asText
		}
	}
}
