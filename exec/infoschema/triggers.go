package infoschema

import (
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
)

type trigger struct {
	*relation
	source
	record *schema.Trigger
	order  uint32 // among those of its event and time
}

// triggersOf lists a table's triggers as they were made, so that in a dump each comes after the one that it FOLLOWS or PRECEDES.
func triggersOf(rel *relation) (all []*trigger) {
	for record := range schema.In[*schema.Trigger](rel.schema, rel.database) {
		if strings.EqualFold(record.Table, rel.name) && rel.allows(sql.PrivilegeType_Trigger) {
			all = append(all, &trigger{relation: rel, source: rel.parseSource(record.Create, record.SQLMode), record: record})
		}
	}
	slices.SortStableFunc(all, func(a, b *trigger) int { return a.record.Created.Compare(b.record.Created) })
	if rel.ok(nil) {
		number(all)
	}
	return all
}

// number gives triggers the order in which they run.
func number(triggers []*trigger) {
	counts := map[string]uint32{}
	for _, t := range parse.InFiringOrder(triggers, func(t *trigger) *ast.TriggerSpec { return t.ddl.TriggerSpec }) {
		moment := t.ddl.TriggerSpec.Time + t.ddl.TriggerSpec.Event
		counts[moment]++
		t.order = counts[moment]
	}
}

var triggerFields = slices.Concat([]field[*trigger]{
	catalogName[*trigger]("TRIGGER_CATALOG"),
	databaseName[*trigger]("TRIGGER_SCHEMA"),
	required("TRIGGER_NAME", nameType, func(t *trigger) string { return t.record.Name }),
	required("EVENT_MANIPULATION", enumOf("INSERT", "UPDATE", "DELETE"), func(t *trigger) string { return strings.ToUpper(t.ddl.TriggerSpec.Event) }),
	catalogName[*trigger]("EVENT_OBJECT_CATALOG"),
	databaseName[*trigger]("EVENT_OBJECT_SCHEMA"),
	relationName[*trigger]("EVENT_OBJECT_TABLE"),
	required("ACTION_ORDER", types.Uint32, func(t *trigger) uint32 { return t.order }),
	constant[*trigger]("ACTION_CONDITION", nothingType, nil),
	required("ACTION_STATEMENT", types.LongText, func(t *trigger) string { return t.body }),
	constant[*trigger]("ACTION_ORIENTATION", wordsType, "ROW"),
	required("ACTION_TIMING", enumOf("BEFORE", "AFTER"), func(t *trigger) string { return strings.ToUpper(t.ddl.TriggerSpec.Time) }),
	constant[*trigger]("ACTION_REFERENCE_OLD_TABLE", nothingType, nil),
	constant[*trigger]("ACTION_REFERENCE_NEW_TABLE", nothingType, nil),
	constant[*trigger]("ACTION_REFERENCE_OLD_ROW", wordsType, "OLD"),
	constant[*trigger]("ACTION_REFERENCE_NEW_ROW", wordsType, "NEW"),
	required("CREATED", types.MustCreateDatetimeType(sqltypes.Timestamp, 2), func(t *trigger) coltype.Value {
		return t.moment(t.record.Created, 10*time.Millisecond)
	}),
	required("SQL_MODE", commentType, func(t *trigger) string { return t.record.SQLMode }),
	required("DEFINER", wordsType, func(t *trigger) string { return definerName(t.record.Definer) }),
}, textFields[*trigger](), []field[*trigger]{
	required("DATABASE_COLLATION", nameType, func(t *trigger) string { return t.collationOf(t.database) }),
})

var triggers = define("TRIGGERS", eachStored(triggersOf), triggerFields)

var createTrigger = define("TRIGGERS", eachStored(triggersOf), triggerFields, []field[*trigger]{
	required("TEXT", commentType, func(t *trigger) string { return t.withDefiner(t.record.Definer) }),
}).pick(
	"Trigger", "TRIGGER_NAME", "sql_mode", "SQL_MODE", "SQL Original Statement", "TEXT", "character_set_client", "CHARACTER_SET_CLIENT",
	"collation_connection", "COLLATION_CONNECTION", "Database Collation", "DATABASE_COLLATION", "Created", "CREATED",
)

func (r *reading) collationOf(database string) string {
	if record, ok := schema.Find[*schema.Database](r.schema, database, ""); ok {
		return record.Collation
	}
	return sql.Collation_Default.Name()
}
