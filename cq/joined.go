package cq

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	syntax "github.com/cqsql/cqsql/sql"
)

// reading is a stored table, at one place where the body reads it or a view over it.
type reading struct {
	*catalog.Table
	mention syntax.Mention // with no equalities under a view
	through []*schema.View
}

// findJoined notes the tables whose changes are repaired, and how a change can be kept to some groups.
func (c *creation) findJoined() error {
	q := c.q
	if q.Joined, q.Series = nil, ""; !q.followsAll() {
		return nil
	}
	readings, err := c.readings()
	if err != nil {
		return err
	}
	for _, name := range q.Repair.Except {
		if !slices.ContainsFunc(readings, func(r reading) bool { return r.isNamed(name, q.Schema) }) {
			return refuse("EXCEPT names %s, which is not a table or view that it reads beside its source; leave it out", name)
		}
	}
	readings = slices.DeleteFunc(readings, func(r reading) bool {
		return slices.ContainsFunc(q.Repair.Except, func(name syntax.Name) bool { return r.isNamed(name, q.Schema) })
	})
	target, err := c.hold(syntax.Name{Schema: q.Target.Schema, Name: q.Target.Name})
	if err != nil {
		return err
	}
	best := -1
	for _, series := range c.seriesCandidates(target) {
		linked := 0
		for _, r := range readings {
			if c.link(r, series) != "" {
				linked++
			}
		}
		if linked > best {
			q.Series, best = series, linked
		}
	}
	for _, r := range readings {
		def, link := r.Definition(), c.link(r, q.Series)
		switch at := slices.IndexFunc(q.Joined, func(j joined) bool { return j.ID == def.ID }); {
		case at < 0 && link == "":
			q.Joined = append(q.Joined, joined{ID: def.ID, Schema: def.Database, Name: def.Name})
		case at < 0:
			q.Joined = append(q.Joined, joined{def.ID, def.Database, def.Name, []string{link}})
		case link == "" || q.Joined[at].Links == nil:
			q.Joined[at].Links = nil
		default:
			q.Joined[at].Links = append(q.Joined[at].Links, link)
		}
	}
	return nil
}

func (c *creation) readings() (all []reading, err error) {
	for _, mention := range c.q.body.Mentions {
		t, err := c.hold(mention.Table)
		if t != nil {
			all = append(all, reading{Table: t, mention: mention})
		} else if err == nil {
			named := c.st.Catalog().NamedBy(func() { _, err = c.st.Describe("SELECT * FROM " + mention.Table.String()) })
			for _, under := range named.Tables {
				all = append(all, reading{Table: under, through: named.Views})
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (r reading) isNamed(name syntax.Name, within string) bool {
	is := func(database, table string) bool {
		return strings.EqualFold(cmp.Or(name.Schema, within), database) && strings.EqualFold(name.Name, table)
	}
	return is(r.Definition().Database, r.Definition().Name) || len(r.through) > 0 && is(r.through[0].Database, r.through[0].Name)
}

// seriesCandidates returns the columns of the source that are keys of the target, in the order of the select list.
func (c *creation) seriesCandidates(target *catalog.Table) (names []string) {
	body := c.q.body
	for i := 0; i < len(body.Items) && body.Fill.Kind == syntax.NoFill && !body.Steps && !body.Windows; i++ {
		if item := body.Items[i]; item.Key && body.IsOfSource(item.Column) && areComparable(c.source, item.Column.Name, target, c.q.Columns[i]) {
			names = append(names, item.Column.Name)
		}
	}
	return names
}

// seriesItem returns the select item that is the Series.
func (q *query) seriesItem() int {
	return slices.IndexFunc(q.body.Items, func(item syntax.Item) bool {
		return item.Key && q.Series != "" && q.body.IsOfSource(item.Column) && strings.EqualFold(item.Column.Name, q.Series)
	})
}

// link returns the column of a joined table that must equal a column of the source, or nothing.
func (c *creation) link(r reading, series string) string {
	for _, pair := range r.mention.Equalities {
		for i, ours := range pair {
			// A name with no qualifier is in only one table, or the body would not have been planned.
			theirs := pair[1-i]
			if c.q.body.IsOfSource(ours) && strings.EqualFold(ours.Name, series) && (strings.EqualFold(theirs.Table, r.mention.Qualifier) || theirs.Table == "" && c.source.Definition().ColumnNamed(theirs.Name) < 0) &&
				areComparable(c.source, series, r.Table, theirs.Name) {
				return theirs.Name
			}
		}
	}
	return ""
}

// areComparable reports whether two stored columns are integers, or texts of one collation.
func areComparable(a *catalog.Table, aName string, b *catalog.Table, bName string) bool {
	typeOf := func(t *catalog.Table, name string) *coltype.Type {
		if at := t.Definition().ColumnNamed(name); at >= 0 && !t.Definition().Columns[at].Virtual {
			return t.Rows().Types[at]
		}
		return nil
	}
	x, y := typeOf(a, aName), typeOf(b, bName)
	return x != nil && y != nil && x.Class == y.Class &&
		(x.Class == coltype.Integer || x.Class == coltype.Text && x.Spec().Collation == y.Spec().Collation && x.SQL.Type() == y.SQL.Type())
}
