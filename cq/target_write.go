package cq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/wallclock"
	syntax "github.com/cqsql/cqsql/sql"
)

// edits are changes of a target's rows.
type edits struct{ gone, before, after, added []sql.Row }

func (t *targetRows) write(st *exec.Statement, offered *function.Buckets, e edits) error {
	ctx := st.Context()
	if t.canEdit(ctx, slices.Concat(e.after, e.added)) && (len(e.gone)+len(e.before) == 0 || !t.table.Rows().IsKeyless()) {
		return t.edit(st, e)
	}
	if len(e.gone) > 0 {
		where, bounds, err := t.pick(ctx, offered, e.gone)
		if err == nil {
			_, err = st.Query("DELETE FROM "+t.name.quoted()+where, bounds...)
		}
		if err != nil {
			return err
		}
	}
	if len(e.before) > 0 {
		if err := t.update(st, offered, e.before, e.after); err != nil {
			return err
		}
	}
	return t.insert(st, e.added)
}

// pick offers some of the target's rows, and returns the WHERE that finds them, with its arguments.
func (t *targetRows) pick(ctx *sql.Context, offered *function.Buckets, rows []sql.Row) (string, []sql.Expression, error) {
	span, marks := wallclock.Span{Start: math.MaxInt64, End: math.MinInt64}, make(map[fingerprint]bool, len(rows))
	for _, row := range rows {
		if err := t.lookAtValues(ctx, row); err != nil {
			return "", nil, err
		}
		marks[t.fingerprint()], span.Start, span.End = true, min(span.Start, t.stamp()), max(span.End, t.stamp()+1)
	}
	*offered = function.Buckets{IsStale: func(ctx *sql.Context, values sql.Row) (bool, error) {
		err := t.lookAtValues(ctx, values)
		return marks[t.fingerprint()], err
	}}
	return " WHERE " + t.name.Time.Within(syntax.QuoteName(t.name.Time.Name)) + " AND " + function.StaleFunction + "(" + t.columnList() + ")", t.name.Time.Bounds(span), nil
}

func (t *targetRows) update(st *exec.Statement, offered *function.Buckets, before, after []sql.Row) error {
	where, bounds, err := t.pick(st.Context(), offered, before)
	fresh := make(map[placedGroup]sql.Row, len(after))
	for i := 0; i < len(after) && err == nil; i++ {
		err = t.lookAtValues(st.Context(), after[i])
		fresh[t.identity()] = after[i]
	}
	if err != nil {
		return err
	}
	offered.Fresh = func(ctx *sql.Context, values sql.Row) (sql.Row, error) {
		err := t.lookAtValues(ctx, values)
		return fresh[t.identity()], err
	}
	var assignments []string
	for i, c := range t.columns[1:] {
		assignments = append(assignments, fmt.Sprintf("%s = %s(%d, %s)", syntax.QuoteName(c.name), function.FreshFunction, i+1, t.columnList()))
	}
	_, err = st.Query("UPDATE "+t.name.quoted()+" SET "+strings.Join(assignments, ", ")+where, bounds...)
	return err
}

func (t *targetRows) columnList() string {
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = syntax.QuoteName(c.name)
	}
	return strings.Join(names, ", ")
}

func (t *targetRows) insert(st *exec.Statement, rows []sql.Row) error {
	const valuesPerInsert = 4000
	start, placeholders := fmt.Sprintf("INSERT INTO %s (%s) VALUES ", t.name.quoted(), t.columnList()), "(?"+strings.Repeat(",?", len(t.columns)-1)+")"
	for chunk := range slices.Chunk(rows, max(valuesPerInsert/len(t.columns), 1)) {
		args := make([]sql.Expression, 0, len(chunk)*len(t.columns))
		for _, row := range chunk {
			for i, value := range row {
				args = append(args, expression.NewLiteral(value, t.columns[i].SQL))
			}
		}
		if _, err := st.Query(start+placeholders+strings.Repeat(","+placeholders, len(chunk)-1), args...); err != nil {
			return err
		}
	}
	return nil
}

// canEdit reports whether the rows need nothing of an INSERT: no default, trigger, check or counter, and no error for a NULL.
func (t *targetRows) canEdit(ctx *sql.Context, rows []sql.Row) bool {
	def := t.table.Definition()
	if len(t.columns) < len(def.Columns) || !t.table.IsPlain(ctx) {
		return false
	}
	for i, c := range t.columns {
		if column := def.Columns[c.at]; column.AutoIncrement || !column.Nullable && slices.ContainsFunc(rows, func(row sql.Row) bool { return row[i] == nil }) {
			return false
		}
	}
	return true
}

// edit finds rows by their primary keys.
func (t *targetRows) edit(st *exec.Statement, e edits) error {
	return st.Edit(func(st *exec.Statement) error {
		ctx, old, values := st.Context(), make(sql.Row, len(t.columns)), make(sql.Row, len(t.columns))
		table, err := st.Catalog().TableOf(t.table.Definition())
		if err != nil {
			return err
		}
		inOrder := func(whole, row sql.Row) sql.Row {
			for i, c := range t.columns {
				whole[c.at] = row[i]
			}
			return whole
		}
		each := func(rows []sql.Row, do func(n int) error) {
			for n := 0; n < len(rows) && err == nil; n++ {
				err = cmp.Or(do(n), context.Cause(ctx))
			}
		}
		deleter, updater, inserter := table.Deleter(ctx), table.Updater(ctx), table.Inserter(ctx)
		each(e.gone, func(n int) error { return deleter.Delete(ctx, inOrder(old, e.gone[n])) })
		each(e.before, func(n int) error { return updater.Update(ctx, inOrder(old, e.before[n]), inOrder(values, e.after[n])) })
		each(e.added, func(n int) error { return inserter.Insert(ctx, inOrder(values, e.added[n])) })
		return errors.Join(err, deleter.Close(ctx), updater.Close(ctx), inserter.Close(ctx))
	})
}
