package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
)

var (
	_ sql.TruncateableTable       = (*Table)(nil)
	_ sql.CommentAlterableTable   = (*Table)(nil)
	_ sql.CollationAlterableTable = (*Table)(nil)
	_ sql.CheckTable              = (*Table)(nil)
	_ sql.CheckAlterableTable     = (*Table)(nil)
)

// own readies the table for DDL, with its definition as the statement's earlier clauses left it.
func (t *Table) own(ctx context.Context) (*Access, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.catchUp(ctx, a); err != nil || t.Temporary {
		return a, err
	}
	if a.Locked[t.Definition().ID] == lock.S {
		return a, a.Fail(t.ErrLockedForReading())
	}
	if isAltered, err := a.claimAltered(ctx, t.Definition()); isAltered {
		return a, err
	}
	return a, a.ownTable(ctx, t.Definition())
}

func (t *Table) catchUp(ctx context.Context, a *Access) error {
	current, err := a.Table(ctx, t.Definition().Database, t.Definition().Name)
	if current == nil {
		return cmp.Or[error](err, sql.ErrTableNotFound.New(t.Definition().Name))
	}
	t.columns = current.columns
	return t.Use(current.Definition())
}

// redefine changes the table's definition.
func (t *Table) redefine(ctx context.Context, change func(def *schema.Table) error) error {
	a, err := t.own(ctx)
	if err != nil {
		return err
	}
	def := t.Definition().Edit()
	if err := change(def); err != nil {
		return err
	}
	return t.replace(ctx, a, def)
}

// reshape is replace for a definition that the rows may have to be brought to. An Alteration does that when it ends.
func (t *Table) reshape(ctx *sql.Context, a *Access, def *schema.Table) error {
	old := t.Definition()
	if err := t.replace(ctx, a, def); err != nil || !t.Temporary && a.storedAs(def) != nil {
		return err
	}
	work, err := a.planWork(ctx, old, def, false)
	if err != nil {
		return err
	}
	return t.doWork(ctx, a, work, false)
}

// replace stores the next definition of an owned table, and frees what that no longer uses.
func (t *Table) replace(ctx context.Context, a *Access, def *schema.Table) error {
	old := t.Definition()
	if err := checkRetention(old, def); err != nil {
		return err
	}
	names := map[string]bool{}
	for _, column := range def.Columns {
		if names[strings.ToLower(column.Name)] {
			return sql.ErrColumnExists.New(column.Name)
		}
		names[strings.ToLower(column.Name)] = true
	}
	pinDefaults(def, a.Zone)
	if err := t.use(a, def); err != nil {
		return err
	}
	for _, space := range old.Spaces() {
		if !slices.Contains(def.Spaces(), space) {
			a.DropSpace(ctx, space)
		}
	}
	if old.Sequence.ID != def.Sequence.ID {
		if err := a.dropSequence(old.Sequence); err != nil {
			return err
		}
	}
	if t.Temporary {
		return a.putTemporary(old, def)
	}
	if a.storedAs(def) != nil {
		a.draft.latest = def
	}
	if err := a.checkDependents(ctx, old, def); err != nil {
		return err
	}
	if schema.KeyFor(old) != schema.KeyFor(def) {
		if err := a.remove(ctx, old); err != nil {
			return err
		}
	}
	return a.put(ctx, def)
}

// touchTable makes the writers of a table, if it exists, plan again.
func (a *Access) touchTable(ctx context.Context, database, name string) error {
	t, err := a.Table(ctx, database, name)
	if t == nil {
		return err
	}
	return t.redefine(ctx, func(def *schema.Table) error {
		def.Revision++
		return nil
	})
}

// ownedBeforeReading restarts the statement unless no writer can have come
// between its reading the table and its owning it.
func (t *Table) ownedBeforeReading(ctx context.Context) error {
	a, err := t.own(ctx)
	if err != nil || t.Temporary || !a.MayHaveMissedWrites(t.Definition().ID) {
		return err
	}
	return a.AskRestart()
}

func newSpace(ctx context.Context) (codec.SpaceID, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return 0, err
	}
	return a.newSpace(ctx)
}

// moveToNewSpaces gives the rows and every index of def an empty space.
func moveToNewSpaces(ctx context.Context, def *schema.Table) (err error) {
	for i := range def.Indexes {
		if def.Indexes[i].Space, err = newSpace(ctx); err != nil {
			return err
		}
	}
	def.Primary.Space, err = newSpace(ctx)
	return err
}

// Truncate moves the table to empty spaces. Like MySQL's it reports no rows.
func (t *Table) Truncate(ctx *sql.Context) (int, error) {
	a, err := t.own(ctx)
	if err == nil && a.catalog.dependents != nil && !t.Temporary {
		err = a.catalog.dependents.Truncating(ctx, t)
	}
	if err == nil {
		err = t.redefine(ctx, func(def *schema.Table) error { return moveToNewSpaces(ctx, def) })
	}
	if err != nil {
		return 0, err
	}
	return 0, a.Fail(a.Statement.LogTruncate(t.Definition().ID))
}

// ModifyComment changes the table's comment.
func (t *Table) ModifyComment(ctx *sql.Context, comment string) error {
	return t.redefine(ctx, func(def *schema.Table) error {
		def.Comment = comment
		return nil
	})
}

// GetChecks returns the CHECK constraints.
func (t *Table) GetChecks(*sql.Context) ([]sql.CheckDefinition, error) {
	checks := make([]sql.CheckDefinition, len(t.Definition().Checks))
	for i, c := range t.Definition().Checks {
		checks[i] = sql.CheckDefinition{Name: c.Name, CheckExpression: c.Expression, Enforced: c.Enforced}
	}
	return checks, nil
}

// CreateCheck adds a constraint that the engine has tried on the rows.
func (t *Table) CreateCheck(ctx *sql.Context, check *sql.CheckDefinition) error {
	if err := t.ownedBeforeReading(ctx); err != nil {
		return err
	}
	return t.redefine(ctx, func(def *schema.Table) error {
		name := check.Name
		if name == "" {
			name = unusedName(def.Name+"_chk_", func(name string) bool { return checkNamed(def, name) >= 0 })
		} else if checkNamed(def, name) >= 0 {
			return sqlerr.New(sqlerr.DuplicateCheck, "Duplicate check constraint name '%s'", name)
		}
		def.Checks = append(def.Checks, schema.Check{Name: name, Expression: check.CheckExpression, Enforced: check.Enforced})
		return nil
	})
}

// DropCheck removes a constraint.
func (t *Table) DropCheck(ctx *sql.Context, name string) error {
	return t.redefine(ctx, func(def *schema.Table) error {
		at := checkNamed(def, name)
		if at < 0 {
			return sql.ErrUnknownConstraint.New(name)
		}
		def.Checks = slices.Delete(def.Checks, at, at+1)
		return nil
	})
}

func checkNamed(def *schema.Table, name string) int {
	return slices.IndexFunc(def.Checks, func(c schema.Check) bool { return strings.EqualFold(c.Name, name) })
}

// ownTable waits for a table's writers and keeps new ones out. From then on the
// statement sees all their rows.
func (a *Access) ownTable(ctx context.Context, def *schema.Table) error {
	if err := a.claim(ctx, schema.KeyFor(def), lock.X); err != nil {
		return err
	}
	if err := a.HoldTable(ctx, def, lock.X); err != nil {
		return err
	}
	a.ReadLatest()
	a.Statement.Refresh()
	return nil
}
