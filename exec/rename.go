package exec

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

func (s *Session) renames(stmt ast.Statement) (moves []move) {
	var clauses []*ast.DDL
	switch stmt := stmt.(type) {
	case *ast.DDL:
		clauses = []*ast.DDL{stmt}
	case *ast.AlterTable:
		clauses = stmt.Statements
	}
	qualified := func(name ast.TableName) ast.TableName {
		name.DbQualifier = ast.NewTableIdent(cmp.Or(name.DbQualifier.String(), s.GetCurrentDatabase()))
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

func (st *Statement) moveTables(stmt ast.Statement, moves []move) error {
	if alter, ok := stmt.(*ast.AlterTable); ok && len(alter.Statements) > 1 {
		return sqlerr.New(sqlerr.NotSupported, "A table can move to another database only in a statement that does nothing else")
	}
	if err := st.authorize(&parse.Statement{}, stmt); err != nil {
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

func (st *Statement) moveTable(m move) error {
	table, err := st.existingTable(m.from)
	if err != nil {
		return err
	}
	return table.Move(st.ctx, m.to.DbQualifier.String(), m.to.Name.String())
}
