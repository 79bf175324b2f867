package infoschema

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// home is a database as SCHEMATA shows it.
type home struct {
	name      string
	collation sql.CollationID
}

func homes(r *reading) (all []home) {
	for _, database := range r.databases() {
		h := home{database.Name(), sql.Collation_Default}
		if collated, ok := database.(sql.CollatedDatabase); ok {
			h.collation = collated.GetCollation(r.ctx)
		} else if h.name == sql.InformationSchemaDatabaseName {
			h.collation = sql.Collation_Information_Schema_Default
		}
		all = append(all, h)
	}
	return all
}

var schemata = define("SCHEMATA", homes, []field[home]{
	catalogName[home]("CATALOG_NAME"),
	required("SCHEMA_NAME", nameType, func(h home) string { return h.name }),
	required("DEFAULT_CHARACTER_SET_NAME", nameType, func(h home) string { return h.collation.CharacterSet().Name() }),
	required("DEFAULT_COLLATION_NAME", nameType, func(h home) string { return h.collation.Name() }),
	constant[home]("SQL_PATH", nothingType, nil),
	constant[home]("DEFAULT_ENCRYPTION", enumOf("NO", "YES"), "NO"),
})

// tables names InnoDB as every table's engine: clients go by that to use transactions and foreign keys.
var tables = define("TABLES", (*reading).relations, tableNames[*relation](), []field[*relation]{
	required("TABLE_TYPE", enumOf("BASE TABLE", "VIEW", "SYSTEM VIEW"), (*relation).kind),
	ofStored("ENGINE", nameType, always("InnoDB")),
	ofStored("VERSION", types.Int32, always(int32(10))),
	ofStored("ROW_FORMAT", enumOf("Fixed", "Dynamic", "Compressed", "Redundant", "Compact", "Paged"), always("Dynamic")),
	ofStored("TABLE_ROWS", types.Uint64, func(rel *relation) (uint64, error) { return rel.stored.CountRows(rel.ctx, rel.Watermark()) }),
	ofStored("AVG_ROW_LENGTH", types.Uint64, (*relation).averageRowLength),
	ofStored("DATA_LENGTH", types.Uint64, func(rel *relation) (uint64, error) { return rel.stored.StoredLength(rel.ctx) }),
	ofStored("MAX_DATA_LENGTH", types.Uint64, always(uint64(0))),
	ofStored("INDEX_LENGTH", types.Uint64, func(rel *relation) (uint64, error) { return rel.stored.IndexLength(rel.ctx) }),
	ofStored("DATA_FREE", types.Uint64, always(uint64(0))),
	ofStored("AUTO_INCREMENT", types.Uint64, (*relation).nextAutoIncrement),
	ofStored("CREATE_TIME", types.Timestamp, func(rel *relation) (coltype.Value, error) {
		return rel.moment(rel.stored.Definition().Created, time.Second), nil
	}),
	ofStored("UPDATE_TIME", types.Datetime, func(rel *relation) (coltype.Value, error) {
		changed, err := rel.stored.LastChange(rel.ctx)
		return when(changed != 0, rel.moment(changed.Time(), time.Second)), err
	}),
	constant[*relation]("CHECK_TIME", types.Datetime, nil),
	ofStored("TABLE_COLLATION", nameType, func(rel *relation) (string, error) { return rel.stored.Collation().Name(), nil }),
	constant[*relation]("CHECKSUM", types.Int64, nil),
	ofStored("CREATE_OPTIONS", wordsType, always("")),
	nullable("TABLE_COMMENT", types.Text, (*relation).comment),
})

// ofStored makes a column that is NULL for views and system tables.
func ofStored[V any](name string, kind sql.Type, get func(*relation) (V, error)) field[*relation] {
	return nullable(name, kind, func(rel *relation) coltype.Value {
		if rel.stored == nil {
			return nil
		}
		value, err := get(rel)
		return when(rel.ok(err), value)
	})
}

func always[V any](value V) func(*relation) (V, error) {
	return func(*relation) (V, error) { return value, nil }
}

func (rel *relation) kind() string {
	switch {
	case rel.view != nil:
		return "VIEW"
	case rel.stored != nil, rel.database == grantsSchema:
		return "BASE TABLE"
	}
	return "SYSTEM VIEW"
}

func (rel *relation) comment() string {
	switch {
	case rel.view != nil:
		return "VIEW"
	case rel.stored != nil:
		return rel.stored.Comment()
	}
	return ""
}

// averageRowLength goes by the planner's estimate, as the length is one too.
func (rel *relation) averageRowLength() (uint64, error) {
	rows, _, err := rel.stored.RowCount(rel.ctx)
	if rows == 0 {
		return 0, err
	}
	length, err := rel.stored.StoredLength(rel.ctx)
	return length / rows, err
}

func (rel *relation) nextAutoIncrement() (coltype.Value, error) {
	if !rel.stored.Schema(rel.ctx).HasAutoIncrement() {
		return nil, nil
	}
	next, err := rel.stored.PeekNextAutoIncrementValue(rel.ctx)
	return when(next > 1, next), err
}
