package infoschema

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// definition is a table's columns, and how to list its rows.
type definition struct {
	name    string
	columns []heading
	list    func(*reading) []lazyRow
}

// heading describes a column.
type heading struct {
	name     string
	kind     sql.Type
	nullable bool
	names    subject
	place    int // to ask a lazyRow for
}

// subject says whether a column names the database or the relation that its row is about.
type subject uint8

const (
	neither subject = iota
	theDatabase
	theRelation
)

// lazyRow computes a value only when it is wanted, as some are costly.
type lazyRow func(place int) coltype.Value

// field is a column of a table whose rows come from values of type T.
type field[T any] struct {
	heading
	value func(T) coltype.Value
}

func define[T any](name string, list func(*reading) []T, groups ...[]field[T]) *definition {
	fields := slices.Concat(groups...)
	def := &definition{name: name}
	for i, f := range fields {
		f.place = i
		def.columns = append(def.columns, f.heading)
	}
	def.list = func(r *reading) (rows []lazyRow) {
		for _, item := range list(r) {
			rows = append(rows, func(place int) coltype.Value { return fields[place].value(item) })
		}
		return rows
	}
	return def
}

// pick returns some columns under other names. Each new name is followed by the old.
func (d *definition) pick(names ...string) *definition {
	picked := &definition{name: d.name, list: d.list}
	for pair := range slices.Chunk(names, 2) {
		column := d.columns[slices.IndexFunc(d.columns, func(h heading) bool { return h.name == pair[1] })]
		column.name = pair[0]
		picked.columns = append(picked.columns, column)
	}
	return picked
}

func required[T, V any](name string, kind sql.Type, get func(T) V) field[T] {
	return field[T]{heading{name: name, kind: kind}, func(item T) coltype.Value { return get(item) }}
}

func nullable[T, V any](name string, kind sql.Type, get func(T) V) field[T] {
	f := required(name, kind, get)
	f.nullable = true
	return f
}

// optional makes a column in which the zero value is NULL.
func optional[T any, V comparable](name string, kind sql.Type, get func(T) V) field[T] {
	return nullable(name, kind, func(item T) coltype.Value {
		var zero V
		return when(get(item) != zero, get(item))
	})
}

func constant[T any](name string, kind sql.Type, value coltype.Value) field[T] {
	return field[T]{heading{name: name, kind: kind, nullable: value == nil}, func(T) coltype.Value { return value }}
}

// when returns value, or NULL unless it applies.
func when(applies bool, value coltype.Value) coltype.Value {
	if applies {
		return value
	}
	return nil
}

func yesOrNo(yes bool) string {
	if yes {
		return "YES"
	}
	return "NO"
}

// owned is what belongs to a relation.
type owned interface{ owner() *relation }

func catalogName[T any](name string) field[T] { return constant[T](name, nameType, "def") }

func databaseName[T owned](name string) field[T] {
	f := required(name, nameType, func(item T) string { return item.owner().database })
	f.names = theDatabase
	return f
}

func relationName[T owned](name string) field[T] {
	f := required(name, nameType, func(item T) string { return item.owner().name })
	f.names = theRelation
	return f
}

// tableNames are the three columns that name a relation.
func tableNames[T owned]() []field[T] {
	return []field[T]{catalogName[T]("TABLE_CATALOG"), databaseName[T]("TABLE_SCHEMA"), relationName[T]("TABLE_NAME")}
}

// Names ignore case, here as in statements.
const nameCollation = sql.Collation_utf8mb3_tolower_ci

var (
	nameType    = types.MustCreateString(sqltypes.VarChar, 64, nameCollation)
	wordsType   = types.MustCreateString(sqltypes.VarChar, 256, sql.Collation_utf8mb3_general_ci)
	commentType = types.MustCreateStringWithDefaults(sqltypes.VarChar, 2048)
	nothingType = types.Null
)

func enumOf(members ...string) sql.Type {
	return types.MustCreateEnumType(members, sql.Collation_utf8mb3_bin)
}
