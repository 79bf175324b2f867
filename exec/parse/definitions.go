package parse

import (
	"slices"
	"strings"

	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// Clause is the tokens of one comma-separated part of a definition. What it has in parentheses is left out, but for the opening one.
type Clause []syntax.Token

// After returns what follows the keywords that a clause begins with, if it begins with them.
func (c Clause) After(keywords ...string) (rest Clause, ok bool) {
	if len(c) < len(keywords) || !slices.EqualFunc(c[:len(keywords)], keywords, syntax.Token.Is) {
		return c, false
	}
	return c[len(keywords):], true
}

func (c Clause) beginsWithOneOf(words string) bool { return len(c) > 0 && isOneOf(c[0], words) }

// AlterClauses returns the clauses of an ALTER TABLE, many of which the engine's grammar accepts and forgets.
func (s *Statement) AlterClauses(mode syntax.Mode) []Clause {
	lexer := syntax.NewLexer(s.Text, mode)
	if !follows(&lexer, "ALTER", "TABLE") {
		return nil
	}
	skipName(&lexer)
	return clauses(&lexer)
}

// skipName reads a name, with its IF NOT EXISTS and its database.
func skipName(lexer *syntax.Lexer) {
	if ahead := *lexer; follows(&ahead, "IF", "NOT", "EXISTS") {
		*lexer = ahead
	}
	lexer.Next()
	if ahead := *lexer; follows(&ahead, ".") {
		ahead.Next()
		*lexer = ahead
	}
}

// clauses reads to the end of a statement, or of the parentheses that it is in, or to a query.
func clauses(lexer *syntax.Lexer) []Clause {
	all := []Clause{nil}
	for token := lexer.Next(); !endsStatement(token) && !isOneOf(token, ") SELECT"); token = lexer.Next() {
		if token.Is(",") {
			all = append(all, nil)
			continue
		}
		if all[len(all)-1] = append(all[len(all)-1], token); token.Is("(") {
			closer(lexer, "(", ")")
		}
	}
	return all
}

// RefuseIgnored refuses the options of tables and databases that would matter, and that the
// engine's grammar accepts and forgets. It finds them in the body of a procedure too.
func (s *Statement) RefuseIgnored(mode syntax.Mode) error {
	lexer := syntax.NewLexer(s.Text, mode)
	var previous syntax.Token
	for token := lexer.Next(); token.Kind != syntax.EOF; previous, token = token, lexer.Next() {
		if previous.Is("ALTER") && token.Is("IGNORE") {
			return refusal("ALTER IGNORE", "delete the duplicates first")
		}
		if !isOneOf(previous, "CREATE TEMPORARY ALTER") || !isOneOf(token, "TABLE DATABASE SCHEMA") {
			continue
		}
		ahead := lexer
		if token.Is("TABLE") {
			skipName(&ahead)
		}
		var err error
		if previous.Is("ALTER") && token.Is("TABLE") {
			err = checkAlter(clauses(&ahead), mode)
		} else {
			err = checkCreate(ahead, mode)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func refusal(what, instead string) error {
	return sqlerr.New(sqlerr.NotSupported, "%s is not supported: %s", what, instead)
}

func checkCreate(lexer syntax.Lexer, mode syntax.Mode) error {
	if ahead := lexer; follows(&ahead, "(") {
		for _, part := range clauses(&ahead) {
			if err := checkColumn(part, 1); err != nil {
				return err
			}
		}
		lexer = ahead
	}
	return checkOptions(slices.Concat(clauses(&lexer)...), mode)
}

const keyWords = "INDEX KEY UNIQUE PRIMARY FULLTEXT SPATIAL CONSTRAINT FOREIGN CHECK"

// checkColumn looks at what may be the definition of a column, which begins with so many names.
func checkColumn(part Clause, names int) error {
	for i := names; i < len(part) && !part.beginsWithOneOf(keyWords); i++ {
		if part[i].Is("INVISIBLE") && !isOneOf(part[i-1], "AFTER REFERENCES CONSTRAINT .") {
			return sqlerr.New(sqlerr.NotSupported, "Invisible columns are not supported: leave the column out of a view")
		}
	}
	return nil
}

func checkAlter(all []Clause, mode syntax.Mode) (err error) {
	for _, clause := range all {
		switch {
		case clause.beginsWithOneOf("ADD MODIFY CHANGE"):
			column, _ := clause[1:].After("COLUMN")
			err = checkColumn(column, map[bool]int{false: 1, true: 2}[clause[0].Is("CHANGE")])
		case clause.beginsWithOneOf("DISCARD IMPORT"):
			err = refusal(strings.ToUpper(clause[0].Text)+" TABLESPACE", "use a dump")
		case !clause.beginsWithOneOf("ALTER DROP RENAME LOCK ALGORITHM"):
			err = checkOptions(clause, mode)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// plainEngines are MySQL's that keep their own rows. A table is stored in the one way, whichever it names.
const plainEngines = "INNODB MYISAM MEMORY HEAP ARIA ARCHIVE CSV ROCKSDB NDB NDBCLUSTER"

func checkOptions(options Clause, mode syntax.Mode) error {
	options = slices.DeleteFunc(slices.Clone(options), func(t syntax.Token) bool { return t.Is("=") })
	for i := 0; i+1 < len(options) && !options[i].Is("LIKE"); i++ {
		name, next := options[i], options[i+1]
		value := strings.ToUpper(mode.Unquote(next))
		switch {
		case name.Is("TABLESPACE"): // the value is any name
			i++
		case name.Is("ENGINE") && !slices.Contains(strings.Fields(plainEngines), value):
			return sqlerr.New(sqlerr.UnknownEngine, "Unknown storage engine '%s'", mode.Unquote(next))
		case isOneOf(name, "ENCRYPTION ENCRYPTED") && (value == "Y" || value == "YES"), name.Is("ENCRYPTION_KEY_ID") && next.Kind == syntax.Number:
			return refusal("ENCRYPTION", "keep the store on an encrypted disk")
		case isOneOf(name, "DATA INDEX") && next.Is("DIRECTORY"), name.Is("SYSTEM") && next.Is("VERSIONING"), name.Is("START") && next.Is("TRANSACTION"):
			return refusal(strings.ToUpper(name.Text)+" "+value, "leave it out")
		case isOneOf(name, "CONNECTION PASSWORD") && next.Kind == syntax.String && value != "", name.Is("UNION") && next.Is("("),
			name.Is("SEQUENCE") && next.Kind == syntax.Number && value != "0", name.Is("SECONDARY_ENGINE") && value != "NULL":
			return refusal("The table option "+strings.ToUpper(name.Text), "leave it out")
		}
	}
	return nil
}

// Alterations returns the text of each statement in a procedure that the engine reads as an ALTER TABLE.
func Alterations(source string, mode syntax.Mode) (texts []string) {
	lexer := syntax.NewLexer(source, mode)
	for token := lexer.Next(); token.Kind != syntax.EOF; token = lexer.Next() {
		ahead := lexer
		if next := ahead.Next(); token.Is("ALTER") && isOneOf(next, "TABLE IGNORE") || isOneOf(token, "CREATE DROP") && isOneOf(next, "INDEX UNIQUE FULLTEXT SPATIAL VECTOR") {
			start := token.Start
			for !endsStatement(token) {
				token = lexer.Next()
			}
			texts = append(texts, source[start:token.Start])
		}
	}
	return texts
}

// Manner returns, in upper case, what an ALTER TABLE, CREATE INDEX or DROP INDEX gives for ALGORITHM and LOCK.
func (s *Statement) Manner(mode syntax.Mode) (algorithm, lock string, forces bool) {
	all := s.AlterClauses(mode)
	if all == nil { // the options of an index come last, with no commas
		lexer := syntax.NewLexer(s.Text, mode)
		tokens := slices.Concat(clauses(&lexer)...)
		for i := slices.IndexFunc(tokens, func(t syntax.Token) bool { return t.Is("ON") }) + 2; i < len(tokens); i++ {
			if !tokens[i-1].Is(".") {
				all = append(all, tokens[i:])
			}
		}
	}
	for _, clause := range all {
		value, _ := clause[min(1, len(clause)):].After("=")
		switch {
		case clause.beginsWithOneOf("FORCE"):
			forces = true
		case clause.beginsWithOneOf("ALGORITHM") && len(value) > 0:
			algorithm = strings.ToUpper(value[0].Text)
		case clause.beginsWithOneOf("LOCK") && len(value) > 0:
			lock = strings.ToUpper(value[0].Text)
		}
	}
	return algorithm, lock, forces
}
