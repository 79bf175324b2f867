package infoschema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// column is a column of a relation.
type column struct {
	*relation
	*sql.Column
	position uint32
	dataType dataType
}

var columns = define("COLUMNS", allColumns, tableNames[column](), []field[column]{
	nullable("COLUMN_NAME", nameType, func(c column) string { return c.Name }),
	required("ORDINAL_POSITION", types.Uint32, func(c column) uint32 { return c.position }),
	nullable("COLUMN_DEFAULT", types.Text, column.defaultValue),
	required("IS_NULLABLE", wordsType, func(c column) string { return yesOrNo(c.Nullable) }),
}, typeFields(func(c column) dataType { return c.dataType }), []field[column]{
	required("COLUMN_TYPE", types.MediumText, func(c column) string { return c.dataType.full }),
	required("COLUMN_KEY", enumOf("", "PRI", "UNI", "MUL"), column.key),
	nullable("EXTRA", wordsType, column.extra),
	nullable("PRIVILEGES", wordsType, column.privilegeList),
	required("COLUMN_COMMENT", types.Text, func(c column) string { return c.Comment }),
	required("GENERATION_EXPRESSION", types.LongText, func(c column) string { return unwrapped(storedText(c.Generated)) }),
	nullable("SRS_ID", types.Uint32, column.spatialReference),
})

func allColumns(r *reading) (all []column) {
	for _, rel := range r.relations() {
		shown := slices.DeleteFunc(slices.Clone(rel.columns()), func(c *sql.Column) bool { return c.HiddenSystem && !r.focus.extended })
		for i, c := range shown {
			all = append(all, column{rel, c, uint32(i + 1), describeType(c.Type)})
		}
	}
	return all
}

// columns gives none for a view that no longer works: with a warning, unless just that one was asked for.
func (rel *relation) columns() sql.Schema {
	if rel.view == nil {
		return rel.table.Schema(rel.ctx)
	}
	query, err := rel.Bind(rel.ctx, "SELECT * FROM "+syntax.QuoteName(rel.database)+"."+syntax.QuoteName(rel.name))
	if err == nil {
		return viewColumns(query)
	}
	invalid := sqlerr.New(sqlerr.InvalidView, "View '%s.%s' cannot be read: %v", rel.database, rel.name, err)
	if sqlerr.Is(err, sqlerr.MemoryLimit) {
		rel.ok(err)
	} else if rel.focus.relation != nil {
		rel.ok(invalid)
	} else if rel.ok(nil) {
		rel.ctx.Warn(int(invalid.Code), "%s", invalid.Message)
	}
	return nil
}

// viewColumns keeps of each column what is as true of the view as of its table.
func viewColumns(view *plan.Statement) (shown sql.Schema) {
	for i, c := range view.Result {
		kept := &sql.Column{Name: c.Name, Type: c.Type, Nullable: true}
		if origin := view.Origins[i].Column; origin != nil {
			kept.Nullable, kept.Default, kept.Comment = c.Nullable, origin.Default, origin.Comment
		}
		shown = append(shown, kept)
	}
	return shown
}

// unwrapped takes off the parentheses in which the engine writes an expression.
func unwrapped(expression string) string {
	if inner, ok := strings.CutPrefix(expression, "("); ok {
		return strings.TrimSuffix(inner, ")")
	}
	return expression
}

// storedText returns a default as it is stored, whether or not it has been resolved.
func storedText(value *sql.ColumnDefaultValue) string {
	if value == nil {
		return ""
	}
	if stored, ok := value.Expr.(*sql.UnresolvedColumnDefault); ok {
		return stored.ExprString
	}
	return value.String()
}

func isComputed(text string) bool {
	return strings.HasPrefix(text, "(") || strings.HasPrefix(text, "CURRENT_TIMESTAMP")
}

// defaultValue returns an expression's text, or a literal as a SELECT would show it.
func (c column) defaultValue() coltype.Value {
	text := storedText(c.Default)
	if text == "" || isComputed(text) {
		return when(text != "", unwrapped(text))
	}
	value, err := c.evaluate(text)
	if !c.ok(err) || value == nil {
		return nil
	}
	switch {
	case types.IsBit(c.Type):
		return fmt.Sprintf("b'%b'", value)
	case types.IsBinaryType(c.Type) && c.dataType.octets != nil:
		return strings.TrimSuffix(fmt.Sprintf("0x%X", value), "0x")
	case types.IsFloat(c.Type):
		return strings.Trim(text, "'")
	case types.IsText(c.Type):
		return value
	}
	shown, err := c.Type.SQL(c.ctx, nil, value)
	return when(c.ok(err), shown.ToString())
}

func (c column) evaluate(literal string) (coltype.Value, error) {
	if c.Default.Resolved() { // as those of the engine's own tables are
		return c.Default.Eval(c.ctx, nil)
	}
	query, err := c.Bind(c.ctx, "SELECT "+literal)
	if err != nil {
		return nil, err
	}
	return (&sql.ColumnDefaultValue{Expr: query.Origins[0].Expression, OutType: c.Type, ReturnNil: true}).Eval(c.ctx, nil)
}

func (c column) extra() string {
	var words []string
	add := func(applies bool, word string) {
		if applies {
			words = append(words, word)
		}
	}
	add(c.AutoIncrement, "auto_increment")
	add(isComputed(storedText(c.Default)), "DEFAULT_GENERATED")
	add(c.OnUpdate != nil, "on update "+storedText(c.OnUpdate))
	add(c.Generated != nil && !c.HiddenSystem, c.Extra) // which says whether it is VIRTUAL
	add(c.Hidden, "INVISIBLE")
	return strings.Join(words, " ")
}

func (c column) key() (key string) {
	if c.stored == nil {
		return map[bool]string{true: "PRI"}[c.PrimaryKey]
	}
	def := c.stored.Definition()
	id := def.Columns[def.ColumnNamed(c.Name)].ID
	if slices.ContainsFunc(identifyingKey(def), func(part schema.KeyColumn) bool { return part.ID == id }) {
		return "PRI"
	}
	for _, index := range def.Indexes {
		if index.Columns[0].ID == id {
			if key = "MUL"; index.Unique && len(index.Columns) == 1 {
				return "UNI"
			}
		}
	}
	return key
}

// identifyingKey returns the primary key, or else the first unique one that could be.
func identifyingKey(def *schema.Table) []schema.KeyColumn {
	unfit := func(part schema.KeyColumn) bool {
		return part.Prefix > 0 || def.Columns[def.ColumnWithID(part.ID)].Nullable
	}
	for _, index := range indexesOf(def) {
		if index.Name == schema.PrimaryName || index.Unique && !slices.ContainsFunc(index.Columns, unfit) {
			return index.Columns
		}
	}
	return nil
}

func (c column) privilegeList() string {
	const columnPrivileges = 4
	var names []string
	for _, privilege := range tablePrivileges[:columnPrivileges] {
		if c.allows(privilege) {
			names = append(names, strings.ToLower(privilege.String()))
		}
	}
	return strings.Join(names, ",")
}

func (c column) spatialReference() coltype.Value {
	spatial, ok := c.Type.(sql.SpatialColumnType)
	if !ok {
		return nil
	}
	id, defined := spatial.GetSpatialTypeSRID()
	return when(defined, id)
}
