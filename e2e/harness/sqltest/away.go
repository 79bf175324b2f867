package sqltest

import (
	"context"
	"regexp"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	syntax "github.com/cqsql/cqsql/sql"
)

// Away is where a script's connections are if they are not in test. Its statements then say "test." before each name.
type Away string

// The places.
const (
	InNoDatabase      Away = "none"
	InAnotherDatabase Away = "another"
)

const qualifier, otherDatabase = "test.", "zz_other"

var (
	// A connection that does one of these is left in its database from then on.
	choosesDatabase = regexp.MustCompile(`(?im)(^|; *)USE |ansi_quotes`)
	// These mean the current database, or hide their names in a string.
	needsDatabase = regexp.MustCompile(`(?i)\b(DATABASE|SCHEMA)\(\)|\bSHOW (FULL )?(TABLES|TABLE STATUS|TRIGGERS|EVENTS)|\b(PREPARE|EXECUTE)\b|ALTER DATABASE (DEFAULT|CHAR|COLLATE)`)
)

// runFrom runs a block from where its connection is to be, and makes the answers alike.
func (r *scriptRun) runFrom(away Away, b *block) string {
	if away == "" || slices.Contains(b.mode, "wait") {
		return r.run(*b)
	}
	home, seen := r.atHome[b.connection]
	if home || slices.Contains(b.mode, "login") {
		r.atHome[b.connection] = true
		return r.run(*b)
	}
	client := r.clients[b.connection]
	if client == nil {
		client, seen = r.connect(b.connection, map[Away]string{InAnotherDatabase: otherDatabase}[away]), true
		r.atHome[b.connection] = false
	}
	text, ok := qualified(b.sql)
	if r.atHome[b.connection] = choosesDatabase.MatchString(b.sql); r.atHome[b.connection] || !ok || needsDatabase.MatchString(b.sql) {
		client.Exec("USE test")
		if !r.atHome[b.connection] {
			delete(r.atHome, b.connection)
		}
		return r.run(*b)
	}
	switch {
	case seen:
	case away == InNoDatabase && len(r.clients) == 1: // the one way to leave a database, which another's locks could hold up
		client.Exec("CREATE DATABASE left_behind; USE left_behind; DROP DATABASE left_behind")
	default:
		client.Exec("USE " + otherDatabase)
	}
	b.sql, b.expected = text, strings.ReplaceAll(b.expected, qualifier, "")
	return strings.ReplaceAll(r.run(*b), qualifier, "")
}

// qualified gives a database to each name of a table, view, trigger or procedure, but for those in a program's body.
func qualified(text string) (_ string, ok bool) {
	var done strings.Builder
	for text != "" {
		stmt, rest, err := parse.First(context.Background(), text, parse.Options{MaxDepth: parse.DeepestNesting})
		if err != nil || stmt.AST == nil {
			return "", false
		}
		done.WriteString(qualifiedStatement(text[:len(text)-len(rest)], stmt.AST))
		text = rest
	}
	return done.String(), true
}

// qualifiedStatement tries the qualifier before each word that is such a name, and keeps it if the tree then has one fewer.
func qualifiedStatement(text string, tree ast.Statement) string {
	names, lexer, added := bareNames(tree), syntax.NewLexer(text, syntax.Mode{}), 0
	for token := lexer.Next(); token.Kind != syntax.EOF; token = lexer.Next() {
		if token.Kind != syntax.Word && token.Kind != syntax.Identifier || !slices.Contains(names, (syntax.Mode{}).Unquote(token)) {
			continue
		}
		tried := text[:token.Start+added] + qualifier + text[token.Start+added:]
		if stmt, _, err := parse.First(context.Background(), tried, parse.Options{MaxDepth: parse.DeepestNesting}); err == nil && len(bareNames(stmt.AST)) < len(names) {
			text, names, added = tried, bareNames(stmt.AST), added+len(qualifier)
		}
	}
	return text
}

// bareNames returns the names that would be looked for in the current database.
func bareNames(tree ast.Statement) (names []string) {
	add := func(database ast.TableIdent, name string) {
		if database.IsEmpty() && name != "" {
			names = append(names, name)
		}
	}
	addTables := func(tables ...ast.TableName) {
		for _, table := range tables {
			add(table.DbQualifier, table.Name.String())
		}
	}
	switch n := tree.(type) {
	case *ast.DDL:
		addTables(slices.Concat(n.FromTables, n.ToTables, n.FromViews, ast.TableNames{n.Table})...)
		switch {
		case n.TriggerSpec != nil:
			add(n.TriggerSpec.TrigName.Qualifier, n.TriggerSpec.TrigName.Name.String())
			return names
		case n.ProcedureSpec != nil:
			add(n.ProcedureSpec.ProcName.Qualifier, n.ProcedureSpec.ProcName.Name.String())
			return names
		case n.ViewSpec != nil:
			addTables(n.ViewSpec.ViewName)
		case n.OptLike != nil:
			addTables(n.OptLike.LikeTables...)
		}
	case *ast.AlterTable:
		addTables(n.Table)
		for _, clause := range n.Statements {
			addTables(clause.ToTables...)
		}
	case *ast.Call:
		add(n.ProcName.Qualifier, n.ProcName.Name.String())
	case *ast.Explain:
		return bareNames(n.Statement)
	case *ast.Insert:
		addTables(n.Table)
	case *ast.Load:
		addTables(n.Table)
	case *ast.Show:
		addTables(n.Table)
	}
	parse.EachTable(tree, func(_ *ast.AliasedTableExpr, name ast.TableName, common *ast.CommonTableExpr) {
		if common == nil {
			addTables(name)
		}
	})
	return names
}
