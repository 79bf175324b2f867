package catalog

import (
	"context"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// AccessOf returns the Access of the statement that ctx belongs to.
func AccessOf(ctx context.Context) (*Access, error) {
	if a, ok := ctx.Value(table.AccessKey{}).(*Access); ok && a != nil {
		return a, nil
	}
	return nil, table.ErrNoStatement
}

// Scope is what one statement brings to the catalog, beside what it brings to its tables.
type Scope struct {
	Temporary  *Temporary
	Bind       Binder
	Timestamps Timestamps
	Stride     Stride
	Assign     Assigner
	Alteration *Alteration // that the statement is a part of, or nil
}

// Access is one statement's way to the catalog, for one goroutine.
type Access struct {
	table.Access
	Scope
	Definer schema.Definer // of the view or program that the statement creates

	catalog *Catalog
	attempt
}

// attempt is what a statement forgets when it runs again.
type attempt struct {
	schema  *schema.Schema // with the draft's changes; nil until needed
	version schema.Version // of the schema without them
	draft   draft

	defining bool // DDL has been planned, and is running
	lastView *schema.View
	named    *Named // while somebody is taking note
	open     []sql.RowIter

	blocks []*Block

	now       tso.TSO          // where the statement's incremental reads end by default
	snapshots []store.Snapshot // that they read
}

// NewAccess returns the Access of a statement that has just begun.
func (c *Catalog) NewAccess(rows table.Scope, scope Scope) *Access {
	a := &Access{Scope: scope, catalog: c}
	a.Access = c.Tables.NewAccess(rows, (*definitions)(a))
	return a
}

// Restart undoes the statement and readies it to run again on a newer snapshot.
// Its locks are kept.
func (a *Access) Restart() {
	a.Undo()
	a.BeginAgain()
	a.attempt = attempt{}
}

// Undo takes back all that the statement has done.
func (a *Access) Undo() {
	a.Statement.Undo()
	a.catalog.Tables.DiscardSpaces(a.draft.built)
	a.draft = draft{}
}

// CloseCursors closes what the engine has left open, as it does after some errors.
func (a *Access) CloseCursors() {
	for len(a.open) > 0 {
		_ = a.open[0].Close(nil) // an error in reading has been reported already
	}
	for _, snapshot := range a.snapshots {
		_ = snapshot.Close() // it was only read
	}
	a.snapshots = nil
}

func (a *Access) closed(rows sql.RowIter) {
	a.open = slices.DeleteFunc(a.open, func(other sql.RowIter) bool { return other == rows })
}

// ForgetSchema makes the statement read the schema again, after one inside it has changed that.
func (a *Access) ForgetSchema() {
	a.schema = nil
	a.Statement.Refresh()
}

// Defining says that the statement is DDL, and that its planning is over.
func (a *Access) Defining() { a.defining = true }

// Schema returns the schema as the statement sees it.
func (a *Access) Schema(ctx context.Context) (*schema.Schema, error) {
	if a.schema != nil {
		return a.schema, nil
	}
	view, err := a.FirstView(ctx)
	if err != nil {
		return nil, err
	}
	if a.Alteration != nil {
		view = view.AsOf(a.Alteration.owner.Start())
	}
	if a.schema, a.version, err = a.catalog.schemas.Read(ctx, view); err != nil {
		return nil, a.Fail(err)
	}
	if a.Alteration != nil {
		a.schema = a.schema.With(a.Alteration.changes...)
		return a.schema, nil
	}
	if !view.Dirty() || !a.Txn.Options().Implicit { // else the accounts might not be committed
		err = a.catalog.accounts.follow(a.schema)
	}
	return a.schema, a.Fail(err)
}

// schemaOf returns the Access and schema of the statement that ctx belongs to.
func schemaOf(ctx context.Context) (*Access, *schema.Schema, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return nil, nil, err
	}
	s, err := a.Schema(ctx)
	return a, s, err
}

// Relation returns the table or the view of a name, or neither. A temporary table comes first, if it may be one.
func (a *Access) Relation(ctx context.Context, database, name string, mayBeTemporary bool) (t *Table, _ *schema.View, err error) {
	def, isTemporary := schema.Find[*schema.Table](a.temporaryTables(), database, name)
	if isTemporary = isTemporary && mayBeTemporary; !isTemporary {
		s, err := a.Schema(ctx)
		if err != nil {
			return nil, nil, err
		}
		if view, ok := schema.Find[*schema.View](s, database, name); ok {
			if a.named != nil {
				a.named.Views = append(a.named.Views, view)
			}
			return nil, view, nil
		}
		if def, _ = schema.Find[*schema.Table](s, database, name); def == nil {
			return nil, nil, nil
		}
	}
	if t, err = a.newTable(def, isTemporary); err == nil && a.named != nil {
		a.named.Tables = append(a.named.Tables, t)
	}
	return t, nil, err
}

// Definitions returns the session's temporary tables, and the schema if the statement has read that.
func (a *Access) Definitions() (temporary, stored *schema.Schema) {
	return a.temporaryTables(), a.schema
}
