package catalog

import (
	"cmp"
	"context"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
)

// Manner is what an ALTER TABLE demands of the way that it is done.
type Manner struct {
	Instant bool // it reads no rows
	Copy    bool // it writes every row anew
	// NoLock, Shared and Exclusive are the words of LOCK.
	NoLock, Shared, Exclusive bool
}

// Alteration is one ALTER TABLE, whose clauses run as statements of their own.
//
// They change only the definition, and lock only that. When the last is done, the rows are brought to it in one pass, if
// they need any. So writers go on until the very end, and other tables' DDL too.
type Alteration struct {
	Manner
	owner   *Access
	table   *Table     // as it was found
	key     schema.Key // of the table, before any new name
	changes []schema.Change
	altered
	isAlone bool // nothing else in the transaction has written the table
	letGo   func()
}

// altered is a table in the middle of an Alteration. Both are nil until a clause has claimed it.
type altered struct {
	stored *schema.Table // describes the rows and entries that there are
	latest *schema.Table
}

// BeginAlteration makes the statements inside this one parts of an ALTER TABLE. The caller must call Abandon on the result.
func (a *Access) BeginAlteration(t *Table, manner Manner, isAlone bool) *Alteration {
	a.Alteration = &Alteration{Manner: manner, owner: a, table: t, key: schema.KeyFor(t.Definition()), isAlone: isAlone}
	return a.Alteration
}

func (n *Alteration) adopt(d draft) {
	n.changes, n.owner.draft.built = append(n.changes, d.changes...), append(n.owner.draft.built, d.built...)
	n.stored, n.latest = cmp.Or(d.stored, n.stored), cmp.Or(d.latest, n.latest)
}

// End brings the rows to the last definition, and gives the schema its new version.
func (n *Alteration) End(ctx *sql.Context) error {
	a := n.owner
	a.ForgetSchema()
	a.Defining()
	t, err := a.TableOf(cmp.Or(n.latest, n.table.Definition()))
	if err == nil {
		_, err = t.own(ctx)
	}
	if err == nil {
		err = t.settle(ctx, a, false)
	}
	if err != nil {
		return err
	}
	a.Alteration, a.draft.changes = nil, append(n.changes, a.draft.changes...)
	if len(a.draft.changes) > 0 {
		err = a.newVersion(ctx)
	}
	a.draft.changes = nil
	return err
}

// Abandon frees what the alteration has, whether it has ended or not.
func (n *Alteration) Abandon() {
	if n.owner.Alteration = nil; n.letGo != nil {
		n.letGo()
	}
}

// storedAs returns the definition that a table's rows have, if the statement is putting off the work on those.
func (a *Access) storedAs(def *schema.Table) *schema.Table {
	if a.Alteration == nil {
		return nil
	}
	if stored := cmp.Or(a.draft.stored, a.Alteration.stored); stored != nil && stored.ID == def.ID {
		return stored
	}
	return nil
}

// claimAltered locks the definition of the table that is being altered, and reports whether def is that.
func (a *Access) claimAltered(ctx context.Context, def *schema.Table) (bool, error) {
	n := a.Alteration
	if isClaimed := a.storedAs(def) != nil; isClaimed || n == nil || cmp.Or(a.draft.stored, n.stored) != nil || n.key != schema.KeyFor(def) {
		return isClaimed, nil
	}
	if err := a.claim(ctx, n.key, lock.X); err != nil {
		return true, err
	}
	if a.draft.altered = (altered{def, def}); n.Exclusive && n.letGo == nil {
		a.catalog.Tables.KeepReadersOut(ctx, a.Txn.ID(), []codec.TableID{def.ID})
		n.letGo = func() { a.catalog.Tables.KeepReadersOut(context.WithoutCancel(ctx), a.Txn.ID(), nil) }
	}
	if n.Shared || n.Exclusive {
		return true, a.ownTable(ctx, def)
	}
	return true, nil
}

// settleToRead readies a table for a clause that looks at its rows itself, as a new constraint does.
func (t *Table) settleToRead(ctx *sql.Context) error {
	a, err := AccessOf(ctx)
	if err != nil || t.Temporary || a.Alteration == nil || a.storedAs(t.Definition()) == nil && a.Alteration.key != schema.KeyFor(t.Definition()) {
		return err
	}
	if _, err := t.own(ctx); err != nil {
		return err
	}
	return t.settle(ctx, a, true)
}

// settle brings the rows of the altered table to its definition, and leaves it locked.
func (t *Table) settle(ctx *sql.Context, a *Access, isToBeRead bool) error {
	n, stored := a.Alteration, a.storedAs(t.Definition())
	if stored == nil { // another table has taken its name
		return a.AskRestart()
	}
	work, err := a.planWork(ctx, stored, t.Definition(), n.Copy)
	if err != nil {
		return err
	}
	if n.Copy = false; isToBeRead {
		work.blocksFor = "it checks the rows that are there"
	}
	switch {
	case n.Instant && (work.fills() || isToBeRead):
		return errManner("ALGORITHM=INSTANT", cmp.Or(work.reason, work.blocksFor), "ALGORITHM=INPLACE")
	case n.NoLock && work.blocksFor != "":
		return errManner("LOCK=NONE", work.blocksFor, "LOCK=SHARED")
	}
	online := n.isAlone && !n.Shared && !n.Exclusive && work.blocksFor == "" && !a.Owns(stored.ID)
	if err := t.doWork(ctx, a, work, online); err != nil {
		return err
	}
	a.draft.stored = t.Definition()
	a.MarkOwned(stored.ID)
	return nil
}

func errManner(asked, reason, instead string) error {
	return sqlerr.New(sqlerr.AlterNotOnline, "%s is not supported for this operation, as %s. Try %s.", asked, reason, instead)
}
