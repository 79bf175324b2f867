package cq

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	syntax "github.com/cqsql/cqsql/sql"
)

// result is a column of the body's result.
type result struct {
	name   string
	kind   sql.Type
	key    bool // with the time, it identifies a row
	source int  // the column of the source that it is, or -1
}

// prepareTarget creates the target if it is missing, and matches the body's result to its columns.
func (c *creation) prepareTarget() error {
	results, err := c.results()
	if err != nil {
		return err
	}
	names, err := c.targetNames(results)
	if err != nil {
		return err
	}
	name := c.stmt.Body.Target
	name.Schema = cmp.Or(name.Schema, c.q.Schema)
	for _, privilege := range []sql.PrivilegeType{sql.PrivilegeType_Insert, sql.PrivilegeType_Delete} {
		if err := c.st.Require(privilege, name.Schema, name.Name); err != nil {
			return err
		}
	}
	target, err := c.hold(name)
	switch {
	case err != nil:
	case target == nil:
		c.q.Made = true
		target, err = c.createTarget(name, names, results)
	case c.old != nil && c.old.Target.ID == target.Definition().ID:
		if err = c.clearOldGrid(names); err == nil && c.old.Made {
			c.q.Made = true
			err = c.reshapeTarget(target, names, results)
		}
		if err == nil {
			target, err = c.hold(name)
		}
	}
	if err != nil {
		return err
	}
	c.q.Target, c.q.Made = tableOf(target), c.q.Made || c.isAsIfMade(target, names, results)
	return c.matchTarget(target, names, results)
}

// results returns the columns of the body's result.
func (c *creation) results() ([]result, error) {
	body, source := c.stmt.Body, c.source.Definition()
	columns, err := c.describe(c.q.Source.Time.Name)
	if err != nil {
		return nil, err
	}
	stars := len(slices.DeleteFunc(slices.Clone(body.Items), func(item syntax.Item) bool { return !item.Star }))
	if stars > 1 {
		return nil, refuse("the select list has more than one *; name the columns")
	}
	var results []result
	for _, item := range body.Items {
		count := 1
		if item.Star {
			count = len(columns) - len(body.Items) + 1
		}
		for _, column := range columns[len(results):][:count] {
			r := result{name: cmp.Or(item.Name, column.Name), kind: column.Type, key: item.Key, source: -1}
			if item.Star {
				item.Column.Name = column.Name
			}
			if item.Column.Name != "" && body.IsOfSource(item.Column) {
				r.source = source.ColumnNamed(item.Column.Name)
			}
			results = append(results, r)
		}
	}
	return results, nil
}

// isOwnTime reports whether r is a copied row's time, which is written as its stamp and not again.
func (c *creation) isOwnTime(r result) bool {
	name := c.q.Source.Time.Name
	return !c.stmt.Body.Aggregates && r.source == c.source.Definition().ColumnNamed(name) && strings.EqualFold(r.name, name)
}

// targetNames returns the target's column for the stamp, and then for each result, or "" for none.
func (c *creation) targetNames(results []result) ([]string, error) {
	names, written := []string{c.q.Source.Time.Name}, 0
	for _, r := range results {
		if c.isOwnTime(r) {
			r.name = ""
		} else {
			written++
		}
		names = append(names, r.name)
	}
	switch listed := c.stmt.Body.Columns; {
	case listed == nil:
	case len(listed) == len(results) && written < len(results): // the list names a copy's time where the SELECT has it
		for i, r := range results {
			if c.isOwnTime(r) {
				names[0] = listed[i]
			} else {
				names[i+1] = listed[i]
			}
		}
	case len(listed) == written+1 || len(listed) == written:
		for i := len(names) - 1; i >= 0 && len(listed) > 0; i-- {
			if names[i] != "" {
				names[i], listed = listed[len(listed)-1], listed[:len(listed)-1]
			}
		}
	default:
		return nil, refuse("INTO lists %d columns; list the time column and then one for each of the %d select items", len(listed), written)
	}
	for i, name := range names {
		if name != "" && slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(name, other) }) {
			return nil, refuse("two of the target's columns would be named %s (its first is the time); give a select item another name with AS", name)
		}
	}
	return names, nil
}

func (c *creation) createTarget(name syntax.Name, names []string, results []result) (*catalog.Table, error) {
	text, err := c.targetDefinition(name, names, results)
	if err != nil {
		return nil, err
	}
	if err := c.st.Require(sql.PrivilegeType_Create, name.Schema, name.Name); err != nil {
		return nil, err
	}
	if _, err := c.st.Query(text); err != nil {
		return nil, err
	}
	return c.hold(name)
}
