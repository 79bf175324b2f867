package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// view is a view's query as a change goes through it.
type view struct {
	relation
	name  string
	check ast.ViewCheckOption
}

// maxViewNesting is about MySQL's limit.
const maxViewNesting = 60

// view binds a view in the database that it was made in, and with its definer's privileges unless it has its reader's.
func (b *binder) view(s *scope, record *schema.View, stored *storedName, alias string) (*source, plan.Node) {
	switch {
	case slices.Contains(b.views, record):
		b.fail(sqlerr.ViewRecursion, "View '%s' contains view recursion", record.Name)
	case len(b.views) == maxViewNesting:
		b.fail(sqlerr.TooDeep, "Views nest too deeply: whatever max_nesting_depth is, they can be %d deep", maxViewNesting)
	}
	stmt, spec := b.parseView(record)
	if b.err != nil {
		return nil, nil
	}
	inside := &text{source: stmt.Source, database: cmp.Or(record.Within, record.Database), as: b.within.as, forShare: stmt.ForShare}
	if !strings.EqualFold(spec.Security, "invoker") && !b.Unchecked {
		as, err := b.host.Definer(record.Definer)
		if inside.as = as; !b.ok(err) {
			return nil, nil
		}
	}
	t, inner := &source{name: alias, database: record.Database}, &scope{}
	if b.lock(s, t, stored); s.locking.covers(t) {
		inner.locking = &locking{RowLocks: s.locking.RowLocks}
	}
	outside, sources := b.within, len(b.Sources)
	b.within, b.views, b.deep = inside, append(b.views, record), b.deep+stmt.Extent.Depth
	if b.deep > b.MaxDepth {
		b.ok(parse.ErrTooDeep(b.MaxDepth))
	}
	r := b.renamed(uniquelyNamed(b.query(inner, spec.ViewExpr)), spec.Columns)
	b.within, b.views, b.deep = outside, b.views[:len(b.views)-1], b.deep-stmt.Extent.Depth
	b.checkView(record, stored, sources)
	t = derived(alias, record.Database, r)
	if t.view = (&view{r, record.Database + "." + record.Name, spec.CheckOption}); strings.EqualFold(spec.Algorithm, "temptable") {
		t.view.sources = nil
	}
	return t, r.node
}

func (b *binder) parseView(record *schema.View) (*parse.Statement, *ast.ViewSpec) {
	if b.err != nil {
		return nil, nil
	}
	stmt, err := b.host.Parse(record.Create, record.SQLMode)
	if !b.ok(err) {
		return nil, nil
	}
	if create, ok := stmt.AST.(*ast.DDL); ok && create.ViewSpec != nil {
		return stmt, create.ViewSpec
	}
	b.fail(sqlerr.Internal, "The stored text of view %s does not create one", record.Name)
	return nil, nil
}

// checkView names the view in an error within it, and keeps its plan from who may not see what it is made of.
func (b *binder) checkView(record *schema.View, stored *storedName, firstSource int) {
	if sqlerr.Is(b.err, sqlerr.NoSuchTable) || sqlerr.Is(b.err, sqlerr.UnknownColumn) || sqlerr.Is(b.err, sqlerr.DoesNotExist) {
		b.err = sqlerr.New(sqlerr.InvalidView, "View '%s.%s' references invalid table(s) or column(s) or function(s): %s", record.Database, record.Name, sqlerr.From(b.err).Message)
	}
	acting := b.host.Acting()
	if b.Explains && (acting.Require(sql.PrivilegeType_ShowView, stored.database, stored.name) != nil || slices.ContainsFunc(b.Sources[firstSource:], func(t plan.Source) bool {
		return acting.Require(sql.PrivilegeType_Select, t.Database, t.Name) != nil
	})) {
		b.fail(sqlerr.ExplainDenied, "EXPLAIN/SHOW can not be issued; lacking privileges for underlying table")
	}
}

// uniquelyNamed renames the later of a view's columns that have one name. A view of an earlier release may have such.
func uniquelyNamed(r relation) relation {
	seen := map[string]bool{}
	for i := range r.fields {
		for seen[strings.ToLower(r.fields[i].name)] {
			r.fields[i].name = "Name_exp_" + r.fields[i].name
		}
		seen[strings.ToLower(r.fields[i].name)] = true
	}
	return r
}

// checkNewView refuses a query that cannot be that of the view which is being created.
func (b *binder) checkNewView(r relation) {
	if len(b.View.Columns) == 0 { // MySQL makes up other names for expressions alone
		r.fields = slices.DeleteFunc(slices.Clone(r.fields), func(f field) bool { return f.origin.Column == nil && !f.isAliased })
	}
	if b.renamed(r, b.View.Columns); b.View.CheckOption != ast.ViewCheckOptionUnspecified && (r.sources == nil || strings.EqualFold(b.View.Algorithm, "temptable")) {
		b.fail(checkOnReadOnlyView, "CHECK OPTION on non-updatable view '%s'", b.View.ViewName.Name)
	}
}
