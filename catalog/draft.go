package catalog

import (
	"bytes"
	"context"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// schemaObject is what the locks on schema records are shown under.
var schemaObject = lock.Object{Name: "sys.schema"}

// draft is a statement's changes to the schema.
//
// DDL locks only the records that it changes, so that a long index build holds
// up no other table's DDL. The schema's version is locked last, in Finish.
type draft struct {
	changes   []schema.Change
	temporary *schema.Schema  // the session's temporary tables, if the statement changed them
	built     []codec.SpaceID // filled outside the transaction, and so not undone with it
	altered                   // what the statement has made of an Alteration's table
}

// claim locks a record, present or not, and restarts the statement if it is no
// longer as the statement's schema has it.
func (a *Access) claim(ctx context.Context, key schema.Key, mode lock.Mode) error {
	if err := a.Statement.LockKey(ctx, schemaObject, []byte(key), mode, txn.Block); err != nil {
		return a.Fail(err)
	}
	return a.verifyRecord(ctx, key)
}

func (a *Access) verifyRecord(ctx context.Context, key schema.Key) error {
	s, err := a.Schema(ctx)
	if err != nil {
		return err
	}
	current, _, err := a.Statement.Current(ctx, []byte(key))
	if err == nil && !bytes.Equal(current, s.Encoded(key)) {
		err = txn.ErrRestart
	}
	return a.Fail(err)
}

// put stores a record.
func (a *Access) put(ctx context.Context, record schema.Record) error {
	change, err := schema.Put(record)
	if err == nil && schema.HasPaddedKeys(record) {
		err = a.require(ctx, schema.PaddedKeysCapability, "A key on text in a PAD SPACE collation")
	}
	if err != nil {
		return err
	}
	return a.change(ctx, change)
}

// remove deletes a record.
func (a *Access) remove(ctx context.Context, record schema.Record) error {
	return a.change(ctx, schema.Change{Key: schema.KeyFor(record)})
}

func (a *Access) change(ctx context.Context, change schema.Change) error {
	err := a.claim(ctx, change.Key, lock.X)
	if err != nil {
		return err
	}
	if change.Record == nil {
		err = a.Statement.Delete([]byte(change.Key))
	} else {
		err = a.Statement.Put([]byte(change.Key), change.Encoded)
	}
	a.schema, a.draft.changes = a.schema.With(change), append(a.draft.changes, change)
	return a.Fail(err)
}

// Finish ends a statement that has succeeded. If that changed the schema, it
// gives the schema a new version.
func (a *Access) Finish(ctx context.Context) error {
	a.returnSpares(ctx)
	if err := a.LockOwed(ctx); err != nil {
		return err
	}
	if len(a.draft.changes) > 0 {
		if err := checkSequenceKeys(a.draft.changes); err != nil {
			return err
		}
	}
	if a.Alteration != nil {
		a.Alteration.adopt(a.draft)
	} else if len(a.draft.changes) > 0 {
		if err := a.newVersion(ctx); err != nil {
			return err
		}
	}
	if a.draft.temporary != nil {
		a.catalog.setTemporary(a.Temporary, a.draft.temporary)
	}
	a.draft = draft{}
	return nil
}

func (a *Access) newVersion(ctx context.Context) error {
	if err := a.Statement.LockKey(ctx, schemaObject, schema.VersionKey, lock.X, txn.Block); err != nil {
		return err
	}
	// Other DDL may have committed since the statement began.
	a.Statement.Refresh()
	view, err := a.Statement.Latest(ctx)
	if err != nil {
		return err
	}
	base, _, err := a.catalog.schemas.Read(ctx, view.AsOf(a.Start()))
	if err != nil {
		return err
	}
	a.schema, a.version = base.With(a.draft.changes...), schema.NewVersion()
	if err := a.noteSuccessions(ctx, base); err != nil {
		return err
	}
	a.catalog.schemas.Add(a.version, a.schema)
	committed, accounts := a.schema, a.catalog.accounts
	a.Statement.AfterCommit(func(tso.TSO) {
		_ = accounts.follow(committed) // the next reader of the schema meets the same error
	})
	return a.Statement.Put(schema.VersionKey, []byte(a.version))
}

// definitions tells the table engine whether a statement's definitions still hold.
type definitions Access

func (d *definitions) CheckCurrent(ctx context.Context, def *schema.Table) error {
	if _, err := (*Access)(d).Schema(ctx); err != nil {
		return err
	}
	version, _, err := d.Statement.Current(ctx, schema.VersionKey)
	if err != nil || string(version) == string(d.version) {
		return d.Fail(err)
	}
	return (*Access)(d).verifyRecord(ctx, schema.KeyFor(def))
}

func (d *definitions) SchemaIn(ctx context.Context, from store.Reader) (*schema.Schema, error) {
	then, _, err := d.catalog.schemas.Read(ctx, from)
	return then, err
}
