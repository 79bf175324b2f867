package parse

import ast "github.com/dolthub/vitess/go/vt/sqlparser"

// Effect is what a statement does to stored data.
type Effect uint8

// The effects.
const (
	Reads   Effect = iota
	Writes         // changes rows, or temporary tables, within the session's transaction
	Defines        // changes the schema: it ends the session's transaction and has its own
)

// Effect returns what the engine's statement does.
func (s *Statement) Effect() Effect { return effectOf(s.AST) }

func effectOf(stmt ast.Statement) Effect {
	switch stmt := stmt.(type) {
	case *ast.Insert, *ast.Update, *ast.Delete, *ast.Load:
		return Writes
	case *ast.DDL:
		if stmt.Temporary {
			return Writes
		}
		return Defines
	case *ast.AlterTable, *ast.DBDDL, *ast.CreateUser, *ast.RenameUser, *ast.DropUser, *ast.CreateRole, *ast.DropRole,
		*ast.GrantPrivilege, *ast.GrantRole, *ast.GrantProxy, *ast.RevokePrivilege, *ast.RevokeRole, *ast.RevokeProxy:
		return Defines
	case *ast.Explain:
		if stmt.Analyze {
			return effectOf(stmt.Statement)
		}
	}
	return Reads
}

func lockOf(node ast.SQLNode) (clause *ast.Lock) {
	switch node := node.(type) {
	case *ast.Select:
		if node != nil {
			clause = node.Lock
		}
	case *ast.SetOp:
		if node != nil {
			clause = node.Lock
		}
	}
	if clause == nil || clause.Type == "" {
		return nil
	}
	return clause
}
