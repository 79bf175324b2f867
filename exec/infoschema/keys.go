package infoschema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
)

// indexesOf returns a table's indexes as MySQL orders them: the primary key, the unique ones, the rest.
func indexesOf(def *schema.Table) []schema.Index {
	all := slices.DeleteFunc(slices.Concat([]schema.Index{def.Primary}, def.Indexes), func(i schema.Index) bool { return len(i.Columns) == 0 })
	slices.SortStableFunc(all, func(a, b schema.Index) int { return strings.Compare(yesOrNo(b.Unique), yesOrNo(a.Unique)) })
	return all
}

// indexPart is one column of an index.
type indexPart struct {
	*relation
	index    schema.Index
	position uint32
	column   schema.Column
	prefix   int64
}

func indexParts(rel *relation) (parts []indexPart) {
	def := rel.stored.Definition()
	for _, index := range indexesOf(def) {
		for i, part := range index.Columns {
			parts = append(parts, indexPart{rel, index, uint32(i + 1), def.Columns[def.ColumnWithID(part.ID)], int64(part.Prefix)})
		}
	}
	return parts
}

var statistics = define("STATISTICS", eachStored(indexParts), tableNames[indexPart](), []field[indexPart]{
	required("NON_UNIQUE", types.Int32, func(p indexPart) int32 { return map[bool]int32{false: 1}[p.index.Unique] }),
	databaseName[indexPart]("INDEX_SCHEMA"),
	nullable("INDEX_NAME", nameType, func(p indexPart) string { return p.index.Name }),
	required("SEQ_IN_INDEX", types.Uint32, func(p indexPart) uint32 { return p.position }),
	nullable("COLUMN_NAME", nameType, func(p indexPart) coltype.Value { return when(!p.column.ForIndex, p.column.Name) }),
	constant[indexPart]("COLLATION", wordsType, "A"),
	nullable("CARDINALITY", types.Int64, indexPart.cardinality),
	optional("SUB_PART", types.Int64, func(p indexPart) int64 { return p.prefix }),
	constant[indexPart]("PACKED", nothingType, nil),
	required("NULLABLE", wordsType, func(p indexPart) string { return map[bool]string{true: "YES"}[p.column.Nullable] }),
	constant[indexPart]("INDEX_TYPE", wordsType, "BTREE"),
	constant[indexPart]("COMMENT", wordsType, ""),
	required("INDEX_COMMENT", commentType, func(p indexPart) string { return p.index.Comment }),
	required("IS_VISIBLE", wordsType, func(p indexPart) string { return yesOrNo(!p.index.Invisible) }),
	nullable("EXPRESSION", types.LongText, indexPart.expression),
})

// cardinality is, until the table is analyzed, the planner's estimate of its rows. Connector/ODBC crashes on a NULL.
func (p indexPart) cardinality() int64 {
	if distinct, known := p.stored.Distinct(p.ctx, p.index.Name, int(p.position)); known {
		return distinct
	}
	rows, _, err := p.stored.RowCount(p.ctx)
	p.ok(err)
	return int64(rows)
}

func (p indexPart) expression() coltype.Value {
	if !p.column.ForIndex {
		return nil
	}
	return unwrapped(*p.column.Generated)
}

// constraint is a unique key, a foreign key or a check.
type constraint struct {
	*relation
	title, kind string
	key         []string                  // its columns
	foreign     *sql.ForeignKeyConstraint // or nil
	check       *schema.Check             // or nil
}

func constraints(rel *relation) (all []constraint) {
	def := rel.stored.Definition()
	for _, index := range indexesOf(def) {
		if index.Name == schema.PrimaryName {
			all = append(all, constraint{relation: rel, title: index.Name, kind: "PRIMARY KEY", key: columnNames(def, index)})
		} else if index.Unique {
			all = append(all, constraint{relation: rel, title: index.Name, kind: "UNIQUE", key: columnNames(def, index)})
		}
	}
	return slices.Concat(all, foreignKeys(rel), checks(rel))
}

func columnNames(def *schema.Table, index schema.Index) (names []string) {
	for _, part := range index.Columns {
		if c := def.Columns[def.ColumnWithID(part.ID)]; !c.ForIndex {
			names = append(names, c.Name)
		}
	}
	return names
}

func foreignKeys(rel *relation) (all []constraint) {
	keys, err := rel.stored.GetDeclaredForeignKeys(rel.ctx)
	rel.ok(err)
	for _, key := range keys {
		all = append(all, constraint{relation: rel, title: key.Name, kind: "FOREIGN KEY", key: key.Columns, foreign: &key})
	}
	return all
}

func checks(rel *relation) (all []constraint) {
	for _, check := range rel.stored.Definition().Checks {
		all = append(all, constraint{relation: rel, title: check.Name, kind: "CHECK", check: &check})
	}
	return all
}

// constrained is a constraint or a part of one.
type constrained interface {
	owned
	constraintName() string
}

func (c constraint) constraintName() string { return c.title }

func constraintNames[T constrained]() []field[T] {
	return []field[T]{
		catalogName[T]("CONSTRAINT_CATALOG"), databaseName[T]("CONSTRAINT_SCHEMA"), nullable("CONSTRAINT_NAME", nameType, T.constraintName),
	}
}

var tableConstraints = define("TABLE_CONSTRAINTS", eachStored(constraints), constraintNames[constraint](), []field[constraint]{
	databaseName[constraint]("TABLE_SCHEMA"),
	relationName[constraint]("TABLE_NAME"),
	required("CONSTRAINT_TYPE", wordsType, func(c constraint) string { return c.kind }),
	required("ENFORCED", wordsType, func(c constraint) string { return yesOrNo(c.check == nil || c.check.Enforced) }),
})

var checkConstraints = define("CHECK_CONSTRAINTS", eachStored(checks), constraintNames[constraint](), []field[constraint]{
	required("CHECK_CLAUSE", types.LongText, func(c constraint) string { return c.check.Expression }),
})

var ruleType = enumOf("NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT")

var referentialConstraints = define("REFERENTIAL_CONSTRAINTS", eachStored(foreignKeys), constraintNames[constraint](), []field[constraint]{
	catalogName[constraint]("UNIQUE_CONSTRAINT_CATALOG"),
	required("UNIQUE_CONSTRAINT_SCHEMA", nameType, func(c constraint) string { return c.foreign.ParentDatabase }),
	optional("UNIQUE_CONSTRAINT_NAME", nameType, constraint.parentIndex),
	constant[constraint]("MATCH_OPTION", enumOf("NONE", "PARTIAL", "FULL"), "NONE"),
	required("UPDATE_RULE", ruleType, func(c constraint) string { return rule(c.foreign.OnUpdate) }),
	required("DELETE_RULE", ruleType, func(c constraint) string { return rule(c.foreign.OnDelete) }),
	relationName[constraint]("TABLE_NAME"),
	required("REFERENCED_TABLE_NAME", nameType, func(c constraint) string { return c.foreign.ParentTable }),
})

func rule(action sql.ForeignKeyReferentialAction) string {
	if action == sql.ForeignKeyReferentialAction_DefaultAction {
		action = ""
	}
	return string(cmp.Or(action, sql.ForeignKeyReferentialAction_NoAction))
}

// parentIndex returns the name of the first index that begins with the columns referred to.
func (c constraint) parentIndex() string {
	parent, exists := schema.Find[*schema.Table](c.schema, c.foreign.ParentDatabase, c.foreign.ParentTable)
	if !exists {
		return ""
	}
	for _, index := range indexesOf(parent) {
		names := columnNames(parent, index)
		if slices.EqualFunc(names[:min(len(names), len(c.key))], c.foreign.ParentColumns, strings.EqualFold) {
			return index.Name
		}
	}
	return ""
}

// keyPart is one column of a unique or foreign key.
type keyPart struct {
	constraint
	at int
}

func keyParts(rel *relation) (parts []keyPart) {
	for _, c := range constraints(rel) {
		for at := range c.key {
			parts = append(parts, keyPart{c, at})
		}
	}
	return parts
}

// ofForeign makes a column that is NULL but for foreign keys.
func ofForeign[V any](name string, kind sql.Type, get func(keyPart) V) field[keyPart] {
	return nullable(name, kind, func(p keyPart) coltype.Value {
		if p.foreign == nil {
			return nil
		}
		return get(p)
	})
}

func (p keyPart) position() uint32 { return uint32(p.at + 1) }

var keyColumnUsage = define("KEY_COLUMN_USAGE", eachStored(keyParts), constraintNames[keyPart](), tableNames[keyPart](), []field[keyPart]{
	nullable("COLUMN_NAME", nameType, func(p keyPart) string { return p.key[p.at] }),
	required("ORDINAL_POSITION", types.Uint32, keyPart.position),
	ofForeign("POSITION_IN_UNIQUE_CONSTRAINT", types.Uint32, keyPart.position),
	ofForeign("REFERENCED_TABLE_SCHEMA", nameType, func(p keyPart) string { return p.foreign.ParentDatabase }),
	ofForeign("REFERENCED_TABLE_NAME", nameType, func(p keyPart) string { return p.foreign.ParentTable }),
	ofForeign("REFERENCED_COLUMN_NAME", nameType, func(p keyPart) string { return p.foreign.ParentColumns[p.at] }),
})
