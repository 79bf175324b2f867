package cq

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

var _ catalog.Dependents = (*Manager)(nil)

// DropDatabase drops the queries of a database that is being dropped.
func (m *Manager) DropDatabase(ctx context.Context, database string) error {
	access, err := catalog.AccessOf(ctx)
	if err != nil {
		return err
	}
	view, release, err := access.Statement.Newest(ctx)
	if err != nil {
		return err
	}
	defer release()
	var keys []key
	err = eachRecord(ctx, view, keyOf(database, ""), func(k key, _ []byte) error {
		keys = append(keys, k)
		return nil
	})
	for i := 0; i < len(keys) && err == nil; i++ {
		err = m.dropQuery(ctx, access.Statement, keys[i])
	}
	return err
}

// CheckTableChange refuses DDL that would break a query.
func (m *Manager) CheckTableChange(ctx context.Context, before, after *schema.Table) error {
	access, err := catalog.AccessOf(ctx)
	if err != nil {
		return err
	}
	view, err := access.Statement.Latest(ctx)
	if err != nil {
		return err
	}
	tables, err := access.Schema(ctx)
	if err != nil {
		return err
	}
	for _, u := range []use{writes, reads} {
		keys, err := users(ctx, view, before.ID, u)
		if err != nil {
			return err
		}
		for _, k := range keys {
			q, err := load(ctx, view, k)
			if err != nil {
				return err
			}
			reason := q.breakage(u, before, after)
			if reason == "" {
				reason = q.keyBreakage(u, before, after, tables)
			}
			if reason != "" {
				return errWouldBreak(q, reason)
			}
		}
	}
	return nil
}

// CheckViewDrop refuses to drop, and so to replace or rename, a view that a query reads.
func (m *Manager) CheckViewDrop(ctx context.Context, dropped *schema.View) error {
	access, err := catalog.AccessOf(ctx)
	if err != nil {
		return err
	}
	reader, err := access.Statement.Latest(ctx)
	if err != nil {
		return err
	}
	name := viewName(dropped)
	return eachRecord(ctx, reader, "", func(_ key, encoded []byte) error {
		q, _ := decode(encoded) // a damaged one is broken already
		if q != nil && slices.ContainsFunc(q.Views, func(v storedView) bool { return strings.EqualFold(v.Name, name) }) {
			return errWouldBreak(q, "reads view "+name)
		}
		return nil
	})
}

func errWouldBreak(q *query, reason string) error {
	return sqlerr.New(sqlerr.WrongArguments, "This would break continuous query %s, which %s: drop or replace it first", q, reason)
}

// keyBreakage says why the query's rows could be duplicates in its target after a table's change, or nothing.
func (q *query) keyBreakage(u use, before, after *schema.Table, tables *schema.Schema) string {
	body, err := q.parseBody()
	switch {
	case err != nil:
	case u == writes && body.Aggregates:
		identity := []string{q.Target.Time.Name}
		for _, key := range body.Keys {
			identity = append(identity, q.Columns[key.Item])
		}
		had, _ := narrowerKey(before, identity)
		if has, _ := narrowerKey(after, identity); has != "" && had == "" {
			return fmt.Sprintf("writes rows that differ only by all of %v", identity)
		}
	case u == reads && !body.Aggregates && before.ID == q.Source.ID && !q.keepsRowsApart(before, after):
		if target, ok := schema.Find[*schema.Table](tables, q.Target.Schema, q.Target.Name); ok && len(uniqueKeys(target)) > 0 {
			return "tells the rows that it copies apart by the primary key of " + before.FullName()
		}
	}
	return ""
}

// keepsRowsApart reports whether the source's rows still differ in their time or their former primary key.
func (q *query) keepsRowsApart(before, after *schema.Table) bool {
	isOther := func(c schema.KeyColumn) bool {
		return !strings.EqualFold(after.Columns[after.ColumnWithID(c.ID)].Name, q.Source.Time.Name) &&
			!slices.ContainsFunc(before.Primary.Columns, func(old schema.KeyColumn) bool { return old.ID == c.ID })
	}
	return len(before.Primary.Columns) == 0 || len(after.Primary.Columns) > 0 && !slices.ContainsFunc(after.Primary.Columns, isOther)
}

// breakage says why the query could not run after a table's change, or nothing.
func (q *query) breakage(u use, before, after *schema.Table) string {
	verb := map[use]string{reads: "reads", writes: "writes"}[u]
	if after == nil || !strings.EqualFold(before.FullName(), after.FullName()) {
		return fmt.Sprintf("%s table %s", verb, before.FullName())
	}
	uses, times := q.columnsUsed(u, before)
	for _, old := range before.Columns {
		at := after.ColumnWithID(old.ID)
		gone := at < 0 // a new name is followed when the statement ends
		isTime := strings.EqualFold(old.Name, times)
		if (isTime || uses(old.Name)) && gone || isTime && !sameTimeType(u, old, after.Columns[at]) {
			return fmt.Sprintf("%s column %s", verb, old.Name)
		}
	}
	if u == writes {
		if name, ok := unwritten(after, alterationOf(before, after).inTarget(q)); ok {
			return fmt.Sprintf("would give no value to column %s", name)
		}
		return ""
	}
	for i, column := range after.Columns {
		moved := i >= len(before.Columns) || before.Columns[i].ID != column.ID
		if moved && !column.ForIndex && q.hasStar() || before.ColumnNamed(column.Name) < 0 && len(q.Tables) > 1 && uses(column.Name) {
			return fmt.Sprintf("would then read column %s", column.Name)
		}
	}
	return ""
}

// columnsUsed returns a test of a table's column names, and the name of its time column if it has one.
// A column counts as read if the body, or a view that it reads, has its name anywhere.
func (q *query) columnsUsed(u use, t *schema.Table) (uses func(string) bool, time string) {
	names := q.Columns
	if time = q.Target.Time.Name; u == reads {
		if names, time = q.words(), ""; t.ID == q.Source.ID {
			time = q.Source.Time.Name
		}
	}
	star := u == reads && q.hasStar()
	return func(column string) bool {
		return star || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, column) })
	}, time
}

func (q *query) words() []string {
	words := wordsOf(q.Body, q.SQLMode)
	for _, view := range q.Views {
		words = append(words, wordsOf(view.Select, view.SQLMode)...)
	}
	return words
}

func wordsOf(text, sqlMode string) (words []string) {
	mode := parse.ModeOf(sqlMode).Mode
	lexer := syntax.NewLexer(text, mode)
	for token := lexer.Next(); token.Kind != syntax.EOF; token = lexer.Next() {
		if token.Kind == syntax.Word || token.Kind == syntax.Identifier {
			words = append(words, mode.Unquote(token))
		}
	}
	return words
}

func (q *query) hasStar() bool {
	body, err := q.parseBody()
	return err != nil || slices.ContainsFunc(body.Items, func(item syntax.Item) bool { return item.Star })
}

// sameTimeType reports whether a time column still holds what the query expects.
func sameTimeType(u use, before, after schema.Column) bool {
	if reflect.DeepEqual(before.Type, after.Type) {
		return true
	}
	old, oldErr := before.Type.Type()
	now, nowErr := after.Type.Type()
	if oldErr != nil || nowErr != nil || old.Class != now.Class || after.Generated != nil {
		return false
	}
	return u == reads || tickOf(old.SQL)%tickOf(now.SQL) == 0
}
