package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// storedName is a table or a view, with whose privileges it is used.
type storedName struct {
	database, name string
	as             *account.Authority
	inView         *schema.View
}

// lacks returns the refusal of a privilege, or nil.
func (b *binder) lacks(t *storedName, privilege sql.PrivilegeType) error {
	if t == nil || b.Unchecked || privilege == sql.PrivilegeType_Select && account.IsOpenSchema(t.database) {
		return nil
	}
	err := t.as.Require(privilege, t.database, t.name)
	if err != nil && t.inView != nil {
		return sqlerr.New(sqlerr.InvalidView, "View '%s.%s' uses a table that %s may not", t.inView.Database, t.inView.Name, t.as)
	}
	return err
}

// origin is the table that a column is of.
type origin struct {
	scan     *plan.Scan
	position int
}

// named binds a table or a view. Unless its scope is that of a change, which has yet to learn what it reads, it needs SELECT.
func (b *binder) named(s *scope, e *ast.AliasedTableExpr, name ast.TableName, alias string) (t *source, node plan.Node) {
	stored := &storedName{database: cmp.Or(name.DbQualifier.String(), b.within.database), name: name.Name.String(), as: b.within.as}
	if len(b.views) > 0 {
		stored.inView = b.views[len(b.views)-1]
	}
	switch {
	case b.Listing != nil && stored.name == b.Listing.Name() && strings.EqualFold(stored.database, sql.InformationSchemaDatabaseName):
		return b.foreign(b.Listing, alias, stored.database)
	case stored.database == "":
		b.fail(sqlerr.NoDatabaseSelected, "No database selected")
		return nil, nil
	}
	found, view := b.find(stored, s.changes)
	if found != nil && found.IsTemporary() && e.AsOf == nil {
		if stored = nil; b.View != nil {
			b.fail(temporaryInView, "View's SELECT refers to a temporary table '%s'", found.Name())
		}
	} else if refusal := b.lacks(stored, sql.PrivilegeType_Select); !s.changes || found == nil && view == nil && !b.mayChange(stored) {
		b.ok(refusal)
	}
	switch {
	case b.err != nil:
		return nil, nil
	case e.AsOf != nil:
		return b.changes(stored, e.AsOf, alias)
	case view != nil:
		t, node = b.view(s, view, stored, alias)
	case found != nil:
		t, node = b.scan(found, alias)
		b.checkHints(e.Hints, t.scan)
		b.lock(s, t, stored)
	default:
		t, node = b.system(stored, alias)
	}
	if t != nil {
		t.stored = stored
	}
	return t, node
}

// mayChange reports whether an account has a privilege by which it may learn that there is no such table.
func (b *binder) mayChange(t *storedName) bool {
	return slices.ContainsFunc([]sql.PrivilegeType{sql.PrivilegeType_Insert, sql.PrivilegeType_Update, sql.PrivilegeType_Delete},
		func(privilege sql.PrivilegeType) bool { return b.lacks(t, privilege) == nil })
}

// find returns what a name means. A view's query never means a temporary table, nor does a query mean the table that it fills.
func (b *binder) find(name *storedName, isChanged bool) (*catalog.Table, *schema.View) {
	mayBeTemporary := name.inView == nil
	if f := b.fills; f != nil && mayBeTemporary && strings.EqualFold(f.Table.Name.String(), name.name) && strings.EqualFold(cmp.Or(f.Table.DbQualifier.String(), b.within.database), name.database) {
		mayBeTemporary = f.Temporary == isChanged
	}
	found, view, err := b.access.Relation(b.ctx, name.database, name.name, mayBeTemporary)
	b.ok(err)
	return found, view
}

func (b *binder) scan(found *catalog.Table, alias string) (*source, *plan.Scan) {
	def := found.Definition()
	node := &plan.Scan{Source: plan.Source{Table: def, Temporary: found.IsTemporary()}, Alias: alias}
	t := &source{name: alias, database: def.Database, scan: node}
	b.Sources = append(b.Sources, node.Source)
	b.ok(b.host.Reserve(int64(len(def.Columns)) * bytesPerColumn))
	for at, c := range found.Schema(b.ctx) {
		f := b.fieldOf(c, alias)
		f.Solid, b.origins[f.ID] = !c.Nullable, origin{node, at}
		if node.Columns = append(node.Columns, f.Column); !c.HiddenSystem {
			t.fields = append(t.fields, f)
		}
	}
	for at, c := range def.Columns {
		if c.ForIndex && c.Generated != nil {
			if node.Indexed == nil {
				node.Indexed = map[int]sql.Expression{}
			}
			node.Indexed[at] = b.storedExpression(t, *c.Generated)
		}
	}
	return t, node
}

const bytesPerColumn = 400

func (b *binder) fieldOf(c *sql.Column, alias string) field {
	column := b.newColumn(alias+"."+c.Name, c.Type, c.Nullable)
	return field{Column: column, name: c.Name, hidden: c.Hidden || c.HiddenSystem, origin: plan.Origin{Column: c, Alias: alias}}
}

func (b *binder) checkHints(hints *ast.IndexHints, scan *plan.Scan) {
	for i := 0; hints != nil && i < len(hints.Indexes); i++ {
		if name := hints.Indexes[i].String(); scan.IndexNamed(name) < 0 && !strings.EqualFold(name, schema.PrimaryName) {
			b.fail(sqlerr.NoSuchKey, "Key '%s' doesn't exist in table '%s'", name, scan.Alias)
		}
	}
}

func (b *binder) foreign(table sql.Table, alias, database string) (*source, plan.Node) {
	b.Fleeting = true
	t, node := &source{name: alias, database: database}, &plan.Foreign{Table: table}
	for _, c := range table.Schema(b.ctx) {
		f := b.fieldOf(c, alias)
		f.keepsName = strings.EqualFold(database, sql.InformationSchemaDatabaseName)
		node.Columns, t.fields = append(node.Columns, f.Column), append(t.fields, f)
	}
	return t, node
}

func (b *binder) system(name *storedName, alias string) (*source, plan.Node) {
	table, err := b.host.SystemTable(name.database, name.name)
	if b.ok(err) && table != nil {
		return b.foreign(table, alias, name.database)
	}
	b.fail(sqlerr.NoSuchTable, "Table '%s.%s' doesn't exist", name.database, name.name)
	return nil, nil
}

// changes binds t@incr(...).
func (b *binder) changes(name *storedName, asOf *ast.AsOf, alias string) (*source, plan.Node) {
	call, ok := asOf.Time.(*ast.FuncExpr)
	if !ok || !call.Name.EqualString(parse.ChangesMarker) {
		b.fail(sqlerr.NotSupported, "AS OF is not supported: to read a table's changes, write %s@incr(...)", name.name)
		return nil, nil
	}
	var options []*string
	for _, arg := range b.arguments(&scope{clause: inFrom}, call.Exprs) {
		options = append(options, b.constantText(arg))
	}
	if b.err != nil {
		return nil, nil
	}
	table, err := b.access.Changes(b.ctx, name.database, name.name, options)
	if !b.ok(err) {
		return nil, nil
	}
	return b.foreign(table, alias, name.database)
}

// constantText returns nil for NULL, and for a ? that has no value yet.
func (b *binder) constantText(e sql.Expression) *string {
	if plan.HasSubquery(e) {
		b.fail(sqlerr.WrongArguments, "An option of @incr cannot be a subquery: SET a variable to it first")
	}
	if b.err != nil || plan.Contains(e, func(e sql.Expression) bool { _, is := e.(*expression.BindVar); return is }) {
		return nil
	}
	v, err := e.Eval(b.ctx, nil)
	if !b.ok(err) || v == nil {
		return nil
	}
	text, err := function.Text(b.ctx, v, e.Type(b.ctx))
	b.ok(err)
	return &text
}

// locking is a FOR UPDATE or a FOR SHARE.
type locking struct {
	table.RowLocks
	of ast.TableNames
}

func (b *binder) lockingOf(clause *ast.Lock) *locking {
	l := &locking{RowLocks: table.RowLocks{Mode: lock.X, SkipLocked: strings.HasSuffix(clause.Type, " skip locked")}, of: clause.Tables}
	if b.Locks = true; b.within.forShare || clause.Type == ast.ShareModeStr {
		l.Mode = lock.S
	}
	if l.SkipLocked || strings.HasSuffix(clause.Type, " nowait") {
		l.Wait = txn.NoWait
	}
	return l
}

func (l *locking) covers(t *source) bool {
	return l != nil && (len(l.of) == 0 || slices.ContainsFunc(l.of, t.isCalled))
}

func (b *binder) checkLocked(s *scope, clause *ast.Lock) {
	for i := 0; clause != nil && i < len(clause.Tables); i++ {
		if !slices.ContainsFunc(s.sources, func(t *source) bool { return t.isCalled(clause.Tables[i]) }) {
			b.fail(unresolvedLock, "Unresolved table name `%s` in locking clause.", clause.Tables[i].Name)
		}
	}
}

// lock has FOR UPDATE need a privilege by which the account could keep others from those rows anyway.
func (b *binder) lock(s *scope, t *source, stored *storedName) {
	if !s.locking.covers(t) {
		return
	}
	if stored != nil && s.locking.Mode == lock.X {
		b.ok(stored.as.RequireLocking(stored.database, stored.name))
	}
	if t.scan != nil {
		t.scan.Locks = &s.locking.RowLocks
	}
}
