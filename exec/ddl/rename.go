package ddl

import (
	"cmp"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// move is one renaming of a table. Its names have their databases, unless there is no current one.
type move struct{ from, to ast.TableName }

func renames(stmt ast.Statement, current string) (moves []move) {
	var clauses []*ast.DDL
	switch stmt := stmt.(type) {
	case *ast.DDL:
		clauses = []*ast.DDL{stmt}
	case *ast.AlterTable:
		clauses = stmt.Statements
	}
	qualified := func(name ast.TableName) ast.TableName {
		name.DbQualifier = ast.NewTableIdent(cmp.Or(name.DbQualifier.String(), current))
		return name
	}
	for _, clause := range clauses {
		for i := 0; clause.Action == ast.RenameStr && i < min(len(clause.FromTables), len(clause.ToTables)); i++ {
			moves = append(moves, move{qualified(clause.FromTables[i]), qualified(clause.ToTables[i])})
		}
	}
	return moves
}

func acrossDatabases(moves []move) bool {
	return slices.ContainsFunc(moves, func(m move) bool {
		first := moves[0].from.DbQualifier.String()
		return !strings.EqualFold(m.from.DbQualifier.String(), first) || !strings.EqualFold(m.to.DbQualifier.String(), first)
	})
}

func (st run) moveTables(stmt ast.Statement, moves []move) error {
	if alter, ok := stmt.(*ast.AlterTable); ok && len(alter.Statements) > 1 {
		return sqlerr.New(sqlerr.NotSupported, "A table can move to another database only in a statement that does nothing else")
	}
	if err := st.Authorize(&parse.Statement{}, stmt); err != nil {
		return err
	}
	for _, m := range moves {
		if err := st.moveTable(m); err != nil {
			return err
		}
	}
	st.SetAffected(0)
	return nil
}

func (st run) moveTable(m move) error {
	table, err := st.existingTable(m.from)
	if err != nil {
		return err
	}
	return table.Move(st.ctx, m.to.DbQualifier.String(), m.to.Name.String())
}

// DatabaseToBindIn returns the one that a statement renames tables in or creates a trigger in, if it
// does. The engine looks in none but the current one, whatever the names say.
func DatabaseToBindIn(stmt ast.Statement, current string) (database string, ok bool) {
	if moves := renames(stmt, current); len(moves) > 0 {
		return moves[0].from.DbQualifier.String(), true
	}
	if ddl, ok := stmt.(*ast.DDL); ok && ddl.TriggerSpec != nil && !ddl.Table.DbQualifier.IsEmpty() {
		return ddl.Table.DbQualifier.String(), true
	}
	return "", false
}
