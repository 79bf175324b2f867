package catalog

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

const triggerInWrongSchema sqlerr.Code = 1435

// Move gives the table a name in any database, and has foreign keys follow it. The engine renames only within one.
func (t *Table) Move(ctx *sql.Context, database, name string) error {
	a, s, err := schemaOf(ctx)
	if err != nil {
		return err
	}
	record, exists := schema.Find[*schema.Database](s, database, "")
	if !exists {
		return sql.ErrDatabaseNotFound.New(database)
	}
	old, to := t.Definition(), &Database{record}
	if strings.EqualFold(old.Database, database) {
		err = to.RenameTable(ctx, old.Name, name)
	} else {
		err = t.leaveFor(ctx, s, to, name)
	}
	if err != nil {
		return err
	}
	was, err := a.TableOf(old)
	if err != nil {
		return err
	}
	for key := range schema.All[*schema.ForeignKey](s) {
		if err := a.followMove(ctx, key, was, record.Name, name); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) leaveFor(ctx *sql.Context, s *schema.Schema, to *Database, name string) error {
	triggers := slices.Collect(schema.In[*schema.Trigger](s, t.Definition().Database))
	switch {
	case t.Temporary:
		return sqlerr.New(sqlerr.NotSupported, "A temporary table cannot move to another database")
	case slices.ContainsFunc(triggers, func(trigger *schema.Trigger) bool { return strings.EqualFold(trigger.Table, t.Definition().Name) }):
		return sqlerr.New(triggerInWrongSchema, "Trigger in wrong schema: drop the triggers of %s before it moves", t.Definition().FullName())
	}
	if _, err := to.claimName(ctx, name); err != nil {
		return err
	}
	return t.redefine(ctx, func(def *schema.Table) error {
		def.Database, def.Name = to.Name(), name
		return nil
	})
}

func (a *Access) followMove(ctx *sql.Context, key *schema.ForeignKey, was *Table, database, name string) error {
	moved := *key
	isChild, isParent := was.isNamed(key.Database, key.Table), was.isNamed(key.ParentDatabase, key.ParentTable)
	if !isChild && !isParent {
		return nil
	}
	if isChild {
		moved.Database, moved.Table = database, name
	}
	if isParent {
		moved.ParentDatabase, moved.ParentTable = database, name
	}
	if err := a.remove(ctx, key); err != nil {
		return err
	}
	if _, taken := schema.Find[*schema.ForeignKey](a.schema, moved.Database, moved.Name); taken {
		return sql.ErrForeignKeyDuplicateName.New(moved.Name)
	}
	if err := a.touchRelatives(ctx, &moved); err != nil {
		return err
	}
	return a.put(ctx, &moved)
}
