package ddl

import (
	"cmp"
	"fmt"
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// MySQL reads the clauses of an ALTER TABLE as one: those that drop or change speak of the table as it was, and the
// others of the table as it will be. The engine takes them in turn, and plans some as if earlier ones had not run.

// inParts returns clauses to the same effect, in groups that are each to be planned when the one before has run.
func inParts(def *schema.Table, clauses []*ast.DDL) (parts [][]*ast.DDL) {
	if def == nil || len(clauses) < 2 {
		return [][]*ast.DDL{clauses}
	}
	clauses = slices.Clone(clauses)
	turns := map[*ast.DDL]turn{}
	for i, clause := range clauses {
		turns[clause] = turnOf(def, clause, clauses[:i], clauses[i+1:])
	}
	slices.SortStableFunc(clauses, func(a, b *ast.DDL) int { return cmp.Compare(turns[a], turns[b]) })
	if renames := renamesOf(def, clauses); len(renames) > 0 {
		early := slices.IndexFunc(clauses, func(c *ast.DDL) bool { return turns[c] > dropsFirst })
		if early > 0 {
			parts, clauses = append(parts, clauses[:early]), clauses[early:]
		}
		parts, clauses = append(parts, renames...), withoutRenames(def, clauses)
	}
	for n := clausesToRunFirst(clauses); n > 0; n = clausesToRunFirst(clauses) {
		parts, clauses = append(parts, clauses[:n]), clauses[n:]
	}
	if len(clauses) > 0 {
		parts = append(parts, clauses)
	}
	return parts
}

// checkOldNames refuses a clause that drops or changes a column by the name that another gives it.
func checkOldNames(def *schema.Table, clauses []*ast.DDL) error {
	for _, clause := range clauses {
		givesName := func(c *ast.DDL) bool { return c != clause && isRename(c) && newName(c).Equal(clause.Column) }
		switch name := clause.Column.String(); {
		case def == nil || def.ColumnNamed(name) >= 0 || !slices.ContainsFunc(clauses, givesName):
		case clause.ColumnAction == ast.DropStr:
			return sqlerr.New(sqlerr.CannotDrop, "Can't DROP '%s'; check that column/key exists", name)
		case clause.ColumnAction != ast.AddStr:
			return sqlerr.New(sqlerr.UnknownColumn, "Unknown column '%s' in '%s'", name, def.Name)
		}
	}
	return nil
}

// turn is when a clause runs.
type turn int8

const (
	dropsConstraint turn = iota
	dropsIndexFirst
	dropsFirst
	asWritten
	afterColumns
	renamesTable
)

func turnOf(def *schema.Table, clause *ast.DDL, before, after []*ast.DDL) turn {
	switch index := clause.IndexSpec; {
	case len(clause.ToTables) > 0:
		return renamesTable
	case clause.ConstraintAction == ast.DropStr:
		return dropsConstraint
	case clause.ColumnAction == ast.DropStr && def.ColumnNamed(clause.Column.String()) >= 0:
		if slices.ContainsFunc(slices.Concat(before, after), func(c *ast.DDL) bool {
			return isRename(c) || slices.Contains(before, c) && newName(c).Equal(clause.Column)
		}) {
			return dropsFirst
		}
	case index != nil && index.Action == ast.DropStr && isInTheWay(def, index, before, after):
		return dropsIndexFirst
	case index != nil && index.Action == ast.CreateStr:
		isStillToCome := func(field *ast.IndexField) bool {
			return slices.ContainsFunc(after, func(c *ast.DDL) bool { return c.ColumnAction == ast.AddStr && newName(c).Equal(field.Column) })
		}
		if slices.ContainsFunc(index.Fields, isStillToCome) {
			return afterColumns
		}
	}
	return asWritten
}

// isInTheWay reports whether an index that is to be dropped has a name that an earlier clause gives, or a column that may go first.
func isInTheWay(def *schema.Table, drop *ast.IndexSpec, before, after []*ast.DDL) bool {
	index, isPrimary := def.Primary, drop.Type == ast.PrimaryStr || drop.ToName.EqualString(schema.PrimaryName)
	if at := def.IndexNamed(drop.ToName.String()); at >= 0 {
		index = def.Indexes[at]
	} else if !isPrimary || len(index.Columns) == 0 {
		return false
	}
	takesName := func(c *ast.DDL) bool {
		add := c.IndexSpec
		return add != nil && add.Action != ast.DropStr && (isPrimary && add.Type == ast.PrimaryStr || !isPrimary && add.ToName.Equal(drop.ToName))
	}
	dropsColumn := func(c *ast.DDL) bool {
		return c.ColumnAction == ast.DropStr && slices.ContainsFunc(index.Columns, func(part schema.KeyColumn) bool {
			return c.Column.EqualString(def.Columns[def.ColumnWithID(part.ID)].Name)
		})
	}
	return slices.ContainsFunc(before, takesName) || slices.ContainsFunc(slices.Concat(before, after), dropsColumn)
}

// newName returns the name that a clause leaves a column with, if it adds or changes one.
func newName(clause *ast.DDL) ast.ColIdent {
	if clause.ColumnAction != "" && clause.TableSpec != nil {
		return clause.TableSpec.Columns[0].Name
	}
	return clause.ToColumn
}

func isRename(clause *ast.DDL) bool {
	return clause.ColumnAction == ast.RenameStr || clause.ColumnAction == ast.ChangeStr && !clause.Column.Equal(newName(clause))
}

// renamesOf returns a part for each step by which the table's columns get their new names. They go by way of others if any is taken.
func renamesOf(def *schema.Table, clauses []*ast.DDL) (parts [][]*ast.DDL) {
	var second [][]*ast.DDL
	for i, clause := range clauses {
		if !isRename(clause) || def.ColumnNamed(clause.Column.String()) < 0 {
			continue
		}
		step := func(from, to ast.ColIdent) []*ast.DDL {
			return []*ast.DDL{{Action: ast.AlterStr, ColumnAction: ast.RenameStr, Table: clause.Table, Column: from, ToColumn: to, Auth: clause.Auth}}
		}
		if to := newName(clause); def.ColumnNamed(to.String()) < 0 {
			parts = append(parts, step(clause.Column, to))
		} else {
			aside := ast.NewColIdent(fmt.Sprintf("renamed_%d_%d", def.ID, i))
			parts, second = append(parts, step(clause.Column, aside)), append(second, step(aside, to))
		}
	}
	return append(parts, second...)
}

// withoutRenames returns what is left to do after renamesOf.
func withoutRenames(def *schema.Table, clauses []*ast.DDL) (rest []*ast.DDL) {
	for _, clause := range clauses {
		switch {
		case !isRename(clause) || def.ColumnNamed(clause.Column.String()) < 0:
			rest = append(rest, clause)
		case clause.ColumnAction == ast.ChangeStr:
			modify := *clause
			modify.ColumnAction, modify.Column = ast.ModifyStr, newName(clause)
			rest = append(rest, &modify)
		}
	}
	return rest
}

// clausesToRunFirst returns how many clauses must have run before the next is planned, or 0 if they can all go together.
// The engine plans a change of a column as if no earlier clause had said FIRST or AFTER, or given a new name.
func clausesToRunFirst(clauses []*ast.DDL) int {
	moved := false
	for i, clause := range clauses {
		if moved && clause.ColumnAction != "" || i > 0 && isRename(clauses[i-1]) {
			return i
		}
		moved = moved || clause.ColumnOrder != nil
	}
	return 0
}
