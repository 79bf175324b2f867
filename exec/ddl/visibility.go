package ddl

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// The engine knows nothing of invisible indexes. So a statement makes them visible, and they are hidden next.

// hiddenIndex is an index that a statement declares INVISIBLE.
type hiddenIndex struct {
	name   string // empty if it is left to the server
	unique bool
	fields []*ast.IndexField
}

func isInvisible(options []*ast.IndexOption) (invisible bool) {
	for _, option := range options {
		invisible = strings.EqualFold(option.Name, "invisible") || invisible && !strings.EqualFold(option.Name, "visible")
	}
	return invisible
}

func hiddenIndexes(clauses ...*ast.DDL) (hidden []hiddenIndex) {
	add := func(name string, primary, unique bool, fields []*ast.IndexField, options []*ast.IndexOption) {
		if primary {
			name = schema.PrimaryName
		}
		if isInvisible(options) {
			hidden = append(hidden, hiddenIndex{name, unique, fields})
		}
	}
	for _, clause := range clauses {
		if spec := clause.IndexSpec; spec != nil {
			add(spec.ToName.String(), spec.Type == ast.PrimaryStr, strings.EqualFold(spec.Type, ast.UniqueStr), spec.Fields, spec.Options)
		}
		if clause.TableSpec != nil {
			for _, index := range clause.TableSpec.Indexes {
				add(index.Info.Name.String(), index.Info.Primary, index.Info.Unique, index.Fields, index.Options)
			}
		}
	}
	return hidden
}

// nameIn returns the index's name. One that was given none is the last of its shape.
func (h hiddenIndex) nameIn(def *schema.Table) string {
	for _, index := range slices.Backward(def.Indexes) {
		if h.name == "" && !index.Invisible && index.Unique == h.unique && slices.EqualFunc(index.Columns, h.fields, func(part schema.KeyColumn, field *ast.IndexField) bool {
			column := def.Columns[def.ColumnWithID(part.ID)]
			return field.Column.EqualString(column.Name) || field.Expression != nil && column.ForIndex
		}) {
			return index.Name
		}
	}
	return h.name
}

func (st run) hideIndexes(name ast.TableName, hidden []hiddenIndex) error {
	for _, index := range hidden {
		if err := st.setVisible(name, index, false); err != nil {
			return err
		}
	}
	return nil
}

func (st run) setVisible(name ast.TableName, index hiddenIndex, visible bool) error {
	if strings.EqualFold(index.name, schema.PrimaryName) {
		if visible {
			return nil
		}
		return sqlerr.New(sqlerr.PrimaryKeyInvisible, "A primary key index cannot be invisible")
	}
	return st.redefine(name, func(ctx *sql.Context, table *catalog.Table) error {
		return table.SetIndexVisible(ctx, index.nameIn(table.Definition()), visible)
	})
}

// hiddenIn returns the invisible indexes of a table.
func hiddenIn(def *schema.Table) (hidden []hiddenIndex) {
	for _, index := range def.Indexes {
		if index.Invisible {
			hidden = append(hidden, hiddenIndex{name: index.Name})
		}
	}
	return hidden
}

// showVisibility marks the invisible indexes in the text of SHOW CREATE TABLE.
func (st run) showVisibility(show *plan.ShowCreateTable) (sql.Node, error) {
	var table *catalog.Table
	if read, ok := show.Child.(*plan.ResolvedTable); ok {
		table, _ = sql.GetUnderlyingTable(read.Table).(*catalog.Table)
	}
	if table == nil || len(hiddenIn(table.Definition())) == 0 {
		return show, nil
	}
	var row sql.Row
	if err := st.RunPlan(show, func(shown sql.Row) error { row = shown; return nil }); err != nil {
		return nil, err
	}
	text, _ := row[1].(string)
	lines := strings.Split(text, "\n")
	for _, index := range hiddenIn(table.Definition()) {
		for i, line := range lines {
			if strings.HasPrefix(strings.TrimPrefix(strings.TrimSpace(line), "UNIQUE "), "KEY "+syntax.QuoteName(index.name)+" ") {
				definition := strings.TrimSuffix(line, ",")
				lines[i] = definition + " /*!80000 INVISIBLE */" + line[len(definition):]
			}
		}
	}
	return oneRow(show.Schema(st.ctx), sql.Row{row[0], strings.Join(lines, "\n")}), nil
}
