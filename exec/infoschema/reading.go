package infoschema

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/account"
)

// reading is one pass over what a session may see. It keeps its first error,
// which fails the row that is being made.
type reading struct {
	*Sources
	ctx        *sql.Context
	access     *catalog.Access
	schema     *schema.Schema
	privileges account.Privileges
	focus      focus
	err        error
}

// focus limits a reading. Its zero value is for everything.
type focus struct {
	database sql.Database
	relation *relation
	extended bool                                // the hidden columns of indexes on expressions are wanted too
	wanted   func(names [2]string) (bool, error) // of a database and a relation
}

func newReading(ctx *sql.Context, sources *Sources, f focus) (*reading, error) {
	access, err := catalog.AccessOf(ctx)
	if err != nil {
		return nil, err
	}
	r := &reading{Sources: sources, ctx: ctx, access: access, focus: f}
	r.schema, err = access.Schema(ctx)
	r.privileges = sources.Privileges(ctx)
	return r, err
}

// ok reports whether the reading has had no error, this one included.
func (r *reading) ok(err error) bool {
	r.err = cmp.Or(r.err, err, r.ctx.Err())
	return r.err == nil
}

// moment returns an instant as the session's clock shows it, to so fine a unit.
func (r *reading) moment(t time.Time, unit time.Duration) coltype.Value {
	if t.IsZero() {
		return nil
	}
	return r.access.Zone.Wall(t.Truncate(unit).UnixMicro())
}

const grantsSchema = "mysql"

// databases returns those in which the session has a privilege, by name.
func (r *reading) databases() []sql.Database {
	if r.focus.database != nil {
		return []sql.Database{r.focus.database}
	}
	all := r.Catalog.AllDatabases(r.ctx)
	if r.privileges.Count() > 0 || r.privileges.Database(grantsSchema).HasPrivileges() {
		all = append(all, r.Catalog.MySQLDb)
	}
	for i, database := range all {
		all[i] = unguarded(database)
	}
	slices.SortFunc(all, func(a, b sql.Database) int { return strings.Compare(a.Name(), b.Name()) })
	return all
}

func unguarded(database sql.Database) sql.Database {
	if guarded, ok := database.(mysql_db.PrivilegedDatabase); ok {
		return guarded.Unwrap()
	}
	return database
}

// relation is a table or a view.
type relation struct {
	*reading
	database, name string
	table          sql.Table      // nil for a view
	stored         *catalog.Table // nil for a view or a system table
	view           *schema.View
}

func (rel *relation) owner() *relation { return rel }

// relations returns the tables and views in focus that the session may know of, by database and name.
func (r *reading) relations() (all []*relation) {
	if r.focus.relation != nil {
		rel := *r.focus.relation
		rel.reading = r
		return []*relation{&rel}
	}
	for _, database := range r.databases() {
		names, err := database.GetTableNames(r.ctx)
		if !r.ok(err) {
			return nil
		}
		for view := range schema.In[*schema.View](r.schema, database.Name()) {
			names = append(names, view.Name)
		}
		slices.Sort(names)
		for _, name := range names {
			if r.mayKnow(database.Name(), name) && r.passes(database.Name(), name) {
				all = append(all, r.relationIn(database, name))
			}
		}
	}
	return slices.DeleteFunc(all, func(rel *relation) bool { return rel == nil })
}

func (r *reading) passes(database, name string) bool {
	if r.focus.wanted == nil {
		return true
	}
	wanted, err := r.focus.wanted([2]string{database, name})
	return r.ok(err) && wanted
}

// relationIn returns a relation that is not temporary, or nil.
func (r *reading) relationIn(database sql.Database, name string) *relation {
	rel := &relation{reading: r, database: database.Name(), name: name}
	var found bool
	var err error
	if rel.view, found = schema.Find[*schema.View](r.schema, rel.database, name); found {
		rel.name = rel.view.Name
	} else if def, isStored := schema.Find[*schema.Table](r.schema, rel.database, name); isStored {
		rel.stored, err = r.access.TableOf(def)
		rel.table, rel.name, found = rel.stored, def.Name, true
	} else {
		rel.table, found, err = database.GetTableInsensitive(r.ctx, name)
	}
	if !r.ok(err) || !found {
		return nil
	}
	return rel
}

// eachStored returns the parts of all stored tables in focus.
func eachStored[T any](parts func(*relation) []T) func(*reading) []T {
	return func(r *reading) (all []T) {
		for _, rel := range r.relations() {
			if rel.stored != nil {
				all = append(all, parts(rel)...)
			}
		}
		return all
	}
}

var tablePrivileges = []sql.PrivilegeType{
	sql.PrivilegeType_Select, sql.PrivilegeType_Insert, sql.PrivilegeType_Update, sql.PrivilegeType_References,
	sql.PrivilegeType_Delete, sql.PrivilegeType_Create, sql.PrivilegeType_Drop, sql.PrivilegeType_Alter, sql.PrivilegeType_Index,
	sql.PrivilegeType_CreateView, sql.PrivilegeType_ShowView, sql.PrivilegeType_Trigger,
}

func (r *reading) mayKnow(database, name string) bool {
	return slices.ContainsFunc(tablePrivileges, func(p sql.PrivilegeType) bool { return r.has(p, database, name) })
}

func (r *reading) has(privilege sql.PrivilegeType, database, name string) bool {
	if database == sql.InformationSchemaDatabaseName {
		return privilege == sql.PrivilegeType_Select
	}
	return r.privileges.Allows(privilege, database, name)
}

func (rel *relation) allows(privilege sql.PrivilegeType) bool {
	return rel.has(privilege, rel.database, rel.name)
}
