package cq

import (
	"cmp"
	"crypto/rand"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/tso"
	syntax "github.com/cqsql/cqsql/sql"
)

// alteration is what an ALTER TABLE has done to the columns that were there.
type alteration struct {
	before, after *schema.Table
	renamed       map[string]string // by the old name, in lower case
	retyped       []string          // old names
}

func alterationOf(before, after *schema.Table) alteration {
	a := alteration{before: before, after: after, renamed: map[string]string{}}
	for _, old := range before.Columns {
		at := after.ColumnWithID(old.ID)
		if at < 0 {
			continue
		}
		column := after.Columns[at]
		if column.Name != old.Name {
			a.renamed[strings.ToLower(old.Name)] = column.Name
		}
		if !reflect.DeepEqual(column.Type, old.Type) || !reflect.DeepEqual(column.Generated, old.Generated) || column.Nullable != old.Nullable {
			a.retyped = append(a.retyped, old.Name)
		}
	}
	return a
}

func (a alteration) nameOf(column string) string {
	return cmp.Or(a.renamed[strings.ToLower(column)], column)
}

// inTarget returns a query with the new names of its target's columns.
func (a alteration) inTarget(q *query) *query {
	q = new(*q)
	q.Target.Time.Name, q.Columns = a.nameOf(q.Target.Time.Name), slices.Clone(q.Columns)
	for i, name := range q.Columns {
		q.Columns[i] = a.nameOf(name)
	}
	return q
}

func (a alteration) touches(uses func(string) bool) bool {
	return slices.ContainsFunc(slices.Concat(a.retyped, slices.Collect(maps.Keys(a.renamed))), uses)
}

// followAlter carries a table's new names and types into the queries that use it, and on into the targets that those have made.
func (m *Manager) followAlter(st *exec.Statement, before *schema.Table) error {
	ctx := st.Context()
	st.Catalog().ForgetSchema()
	tables, err := st.Catalog().Schema(ctx)
	if err != nil {
		return err
	}
	after, _ := schema.Find[*schema.Table](tables, before.Database, before.Name)
	if after == nil || after.ID != before.ID { // renamed, which no query would have allowed
		return nil
	}
	st.Store().AfterCommit(func(tso.TSO) { m.resummarize(after.ID) })
	a := alterationOf(before, after)
	for _, u := range []use{writes, reads} {
		view, err := st.Store().Latest(ctx)
		if err != nil || len(a.renamed)+len(a.retyped) == 0 {
			return err
		}
		queries, err := loadUsers(ctx, view, before.ID, u)
		for i := 0; i < len(queries) && err == nil; i++ {
			q := queries[i]
			if reason := q.breakage(u, before, after); reason != "" { // which each clause alone may not have shown
				return errWouldBreak(q, reason)
			}
			if uses, time := q.columnsUsed(u, before); a.touches(func(name string) bool { return uses(name) || strings.EqualFold(name, time) }) {
				err = m.adapt(st, q.key(), u, a)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Manager) adapt(st *exec.Statement, k key, u use, a alteration) error {
	ctx := st.Context()
	m.suspend(ctx, k, allJobs)
	q, err := lockQuery(ctx, st.Store(), k)
	if err != nil {
		return err
	}
	if _, err := q.parseBody(); err != nil {
		return err
	}
	session := st.Session()
	defer session.SetCurrentDatabase(session.GetCurrentDatabase())
	session.SetCurrentDatabase(q.Schema)
	c := &creation{Manager: m, st: st, ctx: ctx, q: q, old: new(*q)}
	var clauses []string
	if u == writes {
		err = c.followTarget(a)
	} else {
		clauses, err = c.followRead(a)
	}
	if err != nil {
		return errWouldBreak(q, "could then not run: "+engineerr.Explain(err).Message)
	}
	if q.Token = rand.Text(); len(a.renamed) > 0 {
		q.Text = q.definition()
	}
	if err := q.save(st.Store()); err != nil {
		return err
	}
	m.announce(st.Store(), k, c.old, q)
	return c.alterTarget(q.Target, clauses) // which comes back here, for this query and for the next level
}

// rewrite gives the query another text for its body, and returns that body's result.
func (c *creation) rewrite(text string) (_ []result, err error) {
	q := c.q
	q.Body, q.body = text, nil
	if _, err = q.parseBody(); err != nil {
		return nil, err
	}
	c.stmt = &syntax.CreateCQ{Body: q.body}
	if c.source, err = c.hold(syntax.Name{Schema: q.Source.Schema, Name: q.Source.Name}); err != nil {
		return nil, err
	}
	return c.results()
}

// nameColumns lists the target's columns after INTO, unless the select items name them. It ends each change of the record.
func (c *creation) nameColumns() error {
	q, body := c.q, c.q.body
	written := slices.Concat([]string{q.Target.Time.Name}, q.Columns)
	if results, err := c.rewrite(body.WithColumns(nil)); err == nil {
		if names, err := c.targetNames(results); err == nil && slices.EqualFunc(names, written, strings.EqualFold) {
			return c.findJoined()
		}
	}
	if _, err := c.rewrite(body.WithColumns(slices.DeleteFunc(written, func(name string) bool { return name == "" }))); err != nil {
		return err
	}
	return c.findJoined()
}

func (c *creation) followTarget(a alteration) error {
	q := c.q
	*q = *a.inTarget(q)
	if slices.ContainsFunc(q.keyColumns(c.old.Columns), a.changesKey) && q.Points != "" {
		q.dropPoints(c.st.Store())
		q.Points = rand.Text()
	}
	if len(a.retyped) > 0 {
		if err := q.oweAll(); err != nil {
			return err
		}
	}
	return c.nameColumns()
}

// changesKey reports whether a column's values are told apart in another way than before.
func (a alteration) changesKey(name string) bool {
	old := a.before.Columns[a.before.ColumnNamed(name)]
	now := a.after.Columns[a.after.ColumnWithID(old.ID)]
	was, wasErr := old.Type.Type()
	is, isErr := now.Type.Type()
	return wasErr != nil || isErr != nil || was.Class != is.Class || old.Type.Collation != now.Type.Collation ||
		was.Class != coltype.Integer && was.Class != coltype.Text && !reflect.DeepEqual(old.Type, now.Type)
}

// oweAll is for a change that the log does not show.
func (q *query) oweAll() error {
	if !q.followsAll() {
		return nil
	}
	covered, err := q.coveredUntil()
	q.owe(debt{Stamps: interval(q.Oldest, covered), Cause: changed})
	return err
}

// followRead returns the clauses by which the target is to follow.
func (c *creation) followRead(a alteration) (clauses []string, err error) {
	q := c.q
	if q.Source.ID == a.before.ID {
		q.Source.Time.Name = a.nameOf(q.Source.Time.Name)
	}
	rename, err := c.renamer(a)
	if err != nil {
		return nil, err
	}
	hadList := q.body.Columns != nil
	results, err := c.rewrite(q.body.WithRenamed(rename))
	if err != nil {
		return nil, err
	}
	written := slices.Concat([]string{q.Target.Time.Name}, q.Columns)
	if q.Made && !hadList {
		clauses = c.renamesOfTarget(written, results)
	}
	target, err := c.hold(syntax.Name{Schema: q.Target.Schema, Name: q.Target.Name})
	if err != nil {
		return nil, err
	}
	if len(a.retyped) > 0 {
		s, err := c.shapeOf(written, results)
		if err = cmp.Or(err, q.oweAll()); err != nil {
			return nil, err
		}
		if widenings := c.columnClauses(target, s); q.Made {
			clauses = append(widenings, clauses...)
		} else if len(widenings) > 0 {
			c.st.Warn(sqlerr.WrongArguments, "Continuous query %s did not make its target, which may now be too narrow; to suit it: ALTER TABLE %s %s", q, q.Target, strings.Join(widenings, ", "))
		}
	}
	return clauses, c.nameColumns()
}

// renamesOfTarget returns the clauses for those columns that had their names from the ones that have been renamed.
func (c *creation) renamesOfTarget(written []string, results []result) (clauses []string) {
	names, err := c.targetNames(results)
	for i := 0; i < len(names) && err == nil; i++ {
		if names[i] != written[i] && names[i] != "" && written[i] != "" && catalog.CheckName(names[i]) == nil {
			clauses = append(clauses, renameClause(written[i], names[i]))
		}
	}
	return clauses
}

// renamer returns the new name for a reference in the body, where it can only be to a renamed column.
func (c *creation) renamer(a alteration) (func(syntax.Column) string, error) {
	q := c.q
	tables, err := c.st.Catalog().Schema(c.ctx)
	if err != nil {
		return nil, err
	}
	shared := map[string]bool{} // names that another table has too
	for def := range schema.All[*schema.Table](tables) {
		for i := 0; i < len(def.Columns) && def.ID != a.before.ID && slices.Contains(q.Tables, def.ID); i++ {
			shared[strings.ToLower(def.Columns[i].Name)] = true
		}
	}
	var qualifiers []string
	if q.Source.ID == a.before.ID {
		qualifiers = append(qualifiers, cmp.Or(q.body.SourceAlias, q.body.Source.Name))
	}
	for _, mention := range q.body.Mentions {
		if strings.EqualFold(cmp.Or(mention.Table.Schema, q.Schema)+"."+mention.Table.Name, a.before.FullName()) {
			qualifiers = append(qualifiers, mention.Qualifier)
		}
	}
	for old := range a.renamed {
		isOld := func(word string) bool { return strings.EqualFold(word, old) }
		if slices.ContainsFunc(q.Views, func(v storedView) bool { return slices.ContainsFunc(wordsOf(v.Select, v.SQLMode), isOld) }) {
			return nil, sqlerr.New(sqlerr.WrongArguments, "a view that it reads names column %s", old)
		}
		if shared[old] && q.body.HasUnqualified(old) {
			return nil, sqlerr.New(sqlerr.WrongArguments, "it names column %s without saying of which table", old)
		}
	}
	return func(column syntax.Column) string {
		if column.Table != "" && !slices.ContainsFunc(qualifiers, func(name string) bool { return strings.EqualFold(name, column.Table) }) {
			return ""
		}
		return a.renamed[strings.ToLower(column.Name)]
	}, nil
}
