package run

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/store"
	syntax "github.com/cqsql/cqsql/sql"
)

// foreignKey is one as a table at either end of it sees it.
type foreignKey struct {
	*schema.ForeignKey
	other       *schema.Table // nil if that is gone
	own, theirs []int         // the positions of its columns
	role        table.Role    // of the other
	editor      *editor       // of a child; made when first needed
}

func (e *editor) findForeignKeys(stored *schema.Schema, related *schema.Related) error {
	if len(related.Parents)+len(related.Children) == 0 {
		return nil
	}
	setting, err := e.ctx.GetSessionVariable(e.ctx, "foreign_key_checks")
	if checks, _ := coltype.AsInt64(setting); checks == 0 {
		return err
	}
	end := func(key *schema.ForeignKey, role table.Role, database, name string, own, theirs []string) *foreignKey {
		k := &foreignKey{ForeignKey: key, role: role}
		k.other, _ = schema.Find[*schema.Table](stored, database, name)
		for i := 0; i < len(own); i++ {
			if k.own = append(k.own, e.rules.ColumnNamed(own[i])); k.other != nil {
				k.theirs = append(k.theirs, k.other.ColumnNamed(theirs[i]))
			}
		}
		if slices.Contains(k.theirs, -1) {
			k.other = nil
		}
		return k
	}
	for _, key := range related.Parents {
		e.parents = append(e.parents, end(key, table.Parent, key.ParentDatabase, key.ParentTable, key.Columns, key.ParentColumns))
	}
	for _, key := range related.Children {
		if k := end(key, table.Child, key.Database, key.Table, key.ParentColumns, key.Columns); k.other != nil && !slices.Contains(k.own, -1) {
			e.children = append(e.children, k)
		}
	}
	return nil
}

func (k *foreignKey) refusal(code sqlerr.Code, what string) error {
	quoted := func(names []string) string {
		var all []string
		for _, name := range names {
			all = append(all, syntax.QuoteName(name))
		}
		return strings.Join(all, ", ")
	}
	return refusal{sqlerr.New(code, "Cannot %s row: a foreign key constraint fails (%s.%s, CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s))", what,
		syntax.QuoteName(k.Database), syntax.QuoteName(k.Table), syntax.QuoteName(k.Name), quoted(k.Columns), syntax.QuoteName(k.ParentTable), quoted(k.ParentColumns))}
}

// keeps reports whether a change leaves the key's columns as they were. Either row may be nil.
func (e *editor) keeps(k *foreignKey, old, row []byte) bool {
	return old != nil && row != nil && !slices.ContainsFunc(k.own, func(at int) bool {
		x, y := e.rows.Layout.Field(at).Cell(old), e.rows.Layout.Field(at).Cell(row)
		return x.Null != y.Null || x.Bits != y.Bits || !bytes.Equal(x.Bytes(), y.Bytes())
	})
}

func (e *editor) hasNull(k *foreignKey, row []byte) bool {
	return slices.ContainsFunc(k.own, func(at int) bool { return e.rows.Layout.Field(at).IsNull(row) })
}

// relatives locks the rows at the other end of a key that match a row, and shows them to visit until that returns false.
func (e *editor) relatives(k *foreignKey, row []byte, visit func(key, row []byte) bool) error {
	if k.other == nil || e.hasNull(k, row) {
		return nil
	}
	other, err := plan.Source{Table: k.other}.Open(e.access)
	if err != nil {
		return err
	}
	other.OwnWrites, other.Role = true, k.role
	values, err := e.rows.Values(e.ctx, row, k.own, e.zone)
	rows, wanted := other.Rows(), make([][]coltype.Range, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		wanted[i], err = rows.Types[k.theirs[i]].Matching(e.ctx, coltype.Equal, values[i], e.zone)
	}
	if err != nil {
		return err
	}
	index, box := rows.Primary, table.Box(nil)
	for _, keys := range rows.All() {
		var own table.Box
		for len(own) < len(keys.Parts) && slices.Contains(k.theirs, keys.Parts[len(own)].Position) {
			own = append(own, table.Values{Ranges: wanted[slices.Index(k.theirs, keys.Parts[len(own)].Position)]})
		}
		if len(own) > len(box) {
			index, box = keys, own
		}
	}
	scan, err := other.Select(e.ctx, index, []table.Box{box}, store.Forward)
	if err != nil {
		return err
	}
	err = scan.Each(e.ctx, func(key, found []byte) error {
		for i, at := range k.theirs {
			if cell := rows.Layout.Field(at).Cell(found); cell.Null || len(rows.Types[at].Intersect(wanted[i], []coltype.Range{{Low: &cell, High: &cell}})) == 0 {
				return nil
			}
		}
		if !visit(key, found) {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (e *editor) hasRelative(k *foreignKey, row []byte) (found bool, err error) {
	err = e.relatives(k, row, func(_, _ []byte) bool { found = true; return false })
	return found, err
}

func (e *editor) checkParents(old, row []byte) error {
	for _, k := range e.parents {
		if e.keeps(k, old, row) || e.hasNull(k, row) {
			continue
		}
		if found, err := e.hasRelative(k, row); !found {
			return cmp.Or(err, k.refusal(sqlerr.NoReferencedRow, "add or update a child"))
		}
	}
	return nil
}

// actionOf returns what becomes of the children of a row that is changed to another, or with nil deleted.
func (k *foreignKey) actionOf(row []byte) sql.ForeignKeyReferentialAction {
	if row == nil {
		return sql.ForeignKeyReferentialAction(k.OnDelete)
	}
	return sql.ForeignKeyReferentialAction(k.OnUpdate)
}

func (k *foreignKey) restricts(row []byte) bool {
	action := k.actionOf(row)
	return action != sql.ForeignKeyReferentialAction_Cascade && action != sql.ForeignKeyReferentialAction_SetNull && action != sql.ForeignKeyReferentialAction_SetDefault
}

// checkChildren refuses, as InnoDB does, also an update that would cascade to a table that it has come from.
func (e *editor) checkChildren(old, row []byte) error {
	for _, k := range e.children {
		goesRound := row != nil && slices.ContainsFunc(e.editors, func(other *editor) bool { return other.Table == k.other && (other == e || other.isUpdating) })
		if e.keeps(k, old, row) || !k.restricts(row) && !goesRound {
			continue
		}
		if found, err := e.hasRelative(k, old); found || err != nil {
			return cmp.Or(err, k.refusal(sqlerr.RowIsReferenced, "delete or update a parent"))
		}
	}
	return nil
}

func (e *editor) cascade(old, row []byte, depth int) error {
	const deepest, entrySize = 15, 32
	defer func(was bool) { e.isUpdating = was }(e.isUpdating)
	e.isUpdating = e.isUpdating || row != nil
	held := budget.Open(e.ctx)
	defer held.Clear()
	for _, k := range e.children {
		if e.keeps(k, old, row) || k.restricts(row) {
			continue
		}
		var keys [][]byte
		var full error
		err := e.relatives(k, old, func(key, _ []byte) bool {
			keys, full = append(keys, bytes.Clone(key)), held.Add(entrySize+int64(len(key)))
			return full == nil
		})
		if len(keys) > 0 && depth+1 >= deepest {
			return sqlerr.New(sqlerr.CascadeTooDeep, "Foreign key cascade delete/update exceeds max depth of %d.", deepest)
		}
		for i := 0; i < len(keys) && cmp.Or(err, full) == nil; i++ {
			err = cmp.Or(e.follow(k, keys[i], row, depth+1), e.ctx.Err())
		}
		if err = cmp.Or(err, full); err != nil {
			return bare(err)
		}
	}
	return nil
}

// follow does to a child what its key says, now that its parent is row.
func (e *editor) follow(k *foreignKey, key, row []byte, depth int) (err error) {
	if k.editor == nil {
		if at := slices.IndexFunc(e.editors, func(other *editor) bool { return other.Table == k.other && other.table.OwnWrites }); at >= 0 {
			k.editor = e.editors[at]
		} else if k.editor, err = e.newEditor(plan.Source{Table: k.other}, nil); err != nil {
			return fmt.Errorf("follow foreign key %s: %w", k.Name, err)
		}
	}
	child, action := k.editor, k.actionOf(row)
	if err := child.begin(); err != nil {
		return err
	}
	old, err := child.writer.Reread(e.ctx, key)
	switch {
	case old == nil:
		return err
	case row == nil && action == sql.ForeignKeyReferentialAction_Cascade:
		return child.delete(key, old, depth)
	}
	var d draft
	d.read(child, old)
	for i := 0; i < len(k.theirs) && err == nil; i++ {
		var value coltype.Value
		if action == sql.ForeignKeyReferentialAction_Cascade {
			value, err = e.rows.Types[k.own[i]].Value(e.ctx, e.rows.Layout.Field(k.own[i]).Cell(row), e.zone)
		}
		if action == sql.ForeignKeyReferentialAction_SetDefault {
			err = child.setDefault(&d, k.theirs[i])
		} else if d.given[k.theirs[i]] = true; err == nil {
			_, err = child.set(&d, k.theirs[i], value)
		}
	}
	if err == nil {
		_, err = child.replace(key, old, &d, depth)
	}
	return err
}
