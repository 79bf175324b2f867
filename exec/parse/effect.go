package parse

import (
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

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

// Locking is a statement's FOR UPDATE or FOR SHARE clause.
type Locking struct {
	Shared, NoWait, SkipLocked bool
	Tables                     []string // of an OF clause
	InSubquery                 bool
}

// Locking returns the first locking clause that the statement will run, or nil.
func (s *Statement) Locking() *Locking {
	if _, defines := s.AST.(*ast.DDL); defines || s.lockFree || !mayLock(s.Source) {
		return nil
	}
	var locking *Locking
	var visit func(inSubquery bool) ast.Visit
	visit = func(inSubquery bool) ast.Visit {
		return func(node ast.SQLNode) (bool, error) {
			if subquery, ok := node.(*ast.Subquery); ok && subquery != nil {
				return false, ast.Walk(visit(true), subquery.Select)
			}
			if clause := lockOf(node); clause != nil && locking == nil {
				locking = s.readLock(clause, inSubquery)
			}
			return locking == nil, nil
		}
	}
	_ = ast.Walk(visit(false), s.AST) // the visitor returns no error
	return locking
}

// mayLock spares most statements the walk. One from a procedure has no text.
func mayLock(text string) bool {
	for i := 0; i+len("for") <= len(text); i++ {
		if c := text[i] | 0x20; c == 'f' && strings.EqualFold(text[i:i+3], "for") || c == 'l' && strings.EqualFold(text[i:i+3], "loc") {
			return true
		}
	}
	return text == ""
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

func (s *Statement) readLock(clause *ast.Lock, inSubquery bool) *Locking {
	locking := &Locking{
		Shared:     s.ForShare || clause.Type == ast.ShareModeStr,
		NoWait:     strings.HasSuffix(clause.Type, " nowait"),
		SkipLocked: strings.HasSuffix(clause.Type, " skip locked"),
		InSubquery: inSubquery,
	}
	for _, table := range clause.Tables {
		locking.Tables = append(locking.Tables, table.Name.String())
	}
	return locking
}

// Ignores reports whether the statement is an INSERT or UPDATE with IGNORE.
func (s *Statement) Ignores() bool {
	switch stmt := s.AST.(type) {
	case *ast.Insert:
		return stmt.Ignore != ""
	case *ast.Update:
		return stmt.Ignore != ""
	}
	return false
}
