// Package parse reads one statement of a request, ours or the engine's, and
// mends what the engine's grammar lacks. It serves the server and is not a
// supported API.
package parse

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// Options are what a session brings to parsing.
type Options struct {
	syntax.Mode
	PipesAsConcat bool
	MaxDepth      int // how deeply a statement may nest
}

// ModeOf returns the options that a value of sql_mode sets.
func ModeOf(sqlMode string) Options {
	mode := sql.NewSqlModeFromString(sqlMode)
	options := Options{PipesAsConcat: mode.PipesAsConcat()}
	options.AnsiQuotes, options.NoBackslashEscapes = mode.AnsiQuotes(), mode.ModeEnabled("NO_BACKSLASH_ESCAPES")
	return options
}

// Statement is one parsed statement. Own and AST are both nil if it is empty.
type Statement struct {
	Text string           // as written, without its semicolon
	Own  syntax.Statement // one of ours
	AST  ast.Statement    // one of the engine's
	// Source is the text that the positions in AST refer to: Text, once mended.
	Source string
	// ForShare says that what AST has as FOR UPDATE was written FOR SHARE.
	ForShare bool
	// Discards says that what AST has as SELECT was written DO.
	Discards bool
	// Implied says that it is a step of another statement, whose privileges cover it.
	Implied bool
	Extent  Extent // zero if the text is trivial
	// Recurs says that it may run again, so that its plan is worth keeping.
	Recurs bool
	// Tableless says that it is known to name no table.
	Tableless bool
	// Fills is, for the INSERT of a CREATE TABLE ... SELECT, that statement.
	Fills *ast.DDL
}

// First parses the first statement of text. The rest is empty unless another follows.
func First(ctx context.Context, text string, options Options) (stmt *Statement, rest string, err error) {
	text = strings.TrimLeft(unwrapped(text, options.Mode), spaces)
	own, end, err := syntax.Parse(text, options.Mode)
	stmt = &Statement{Own: own}
	if own == nil && err == nil {
		end, err = stmt.parseForEngine(ctx, text, options)
	}
	if err != nil {
		return nil, "", err
	}
	stmt.Text, rest = strings.TrimRight(text[:end], spaces+";"), text[end:]
	if isEmpty(rest, options.Mode) {
		rest = ""
	}
	return stmt, rest, nil
}

// Only parses text that must hold one statement.
func Only(ctx context.Context, text string, options Options) (*Statement, error) {
	stmt, rest, err := First(ctx, text, options)
	if rest != "" {
		return nil, ErrSecondStatement(rest)
	}
	return stmt, err
}

// ErrSecondStatement returns the error for more text where one statement is allowed.
func ErrSecondStatement(rest string) error {
	return sqlerr.New(sqlerr.Syntax, "Only one statement is allowed here, but another follows near '%.40s'",
		syntax.Redact(strings.TrimSpace(rest), syntax.Mode{}))
}

const spaces = " \t\r\n\f\v"

func isEmpty(text string, mode syntax.Mode) bool {
	lexer := syntax.NewLexer(text, mode)
	token := lexer.Next()
	for token.Is(";") {
		token = lexer.Next()
	}
	return token.Kind == syntax.EOF
}

// parseForEngine fills in AST and Source, and returns where the statement ends in text.
func (s *Statement) parseForEngine(ctx context.Context, text string, options Options) (end int, err error) {
	var mends edits
	if misreadsBackslash(text, options.Mode) {
		if mends, err = s.findMends(ctx, text, options.Mode, false); err != nil {
			return 0, err
		}
	}
	// Looking for what to mend only after a failure costs an ordinary statement nothing.
	end, parseErr := s.parseMended(ctx, text, mends, options)
	switch {
	case sqlerr.Is(parseErr, sqlerr.Syntax):
	case parseErr == nil && len(mends) == 0 && (mayHaveTypedLiteral(text[:end]) || mayHaveModifier(text[:end]) || mayHaveSeriesSyntax(text[:end])):
		text = text[:end]
	default:
		return end, parseErr
	}
	if mends, err = s.findMends(ctx, text, options.Mode, parseErr != nil); err != nil || len(mends) == 0 {
		return end, cmp.Or(err, parseErr)
	}
	return s.parseMended(ctx, text, mends, options)
}

const (
	trivialText = 100 // bytes that are not worth measuring
	hugeText    = 1 << 20
	manyMends   = 1 << 10 // too many to go through for each column
)

func (s *Statement) parseMended(ctx context.Context, text string, mends edits, options Options) (end int, err error) {
	source := mends.apply(text)
	options.MaxDepth = min(options.MaxDepth, DeepestNesting)
	if s.AST, end, err = parseTree(ctx, source, options); err == nil && s.AST == nil {
		return endOfEmpty(text, options.Mode), nil
	}
	if err == nil && (end > trivialText || options.MaxDepth < trivialText || mayDefineTypes(s.AST, source[:end])) {
		err = s.measure(ctx, options.MaxDepth)
	}
	if err == nil {
		err = checkTrigger(s.AST)
	}
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), explain(err, text, options))
	}
	if len(mends) > 0 && len(mends) < manyMends {
		mends.nameAsWritten(s.AST, text)
	}
	s.Source = strings.TrimRight(source[:end], spaces+";")
	if ddl, ok := s.AST.(*ast.DDL); ok && ddl.EventSpec != nil && ddl.Action != ast.DropStr {
		return 0, sqlerr.New(sqlerr.NotSupported, "Events are not supported: to run a query on a schedule, use CREATE CONTINUOUS QUERY")
	} else if ok { // the body of a view or a program, which ends with what was trimmed
		ddl.SubStatementPositionEnd = min(ddl.SubStatementPositionEnd, len(s.Source))
	}
	return mends.original(end), nil
}

func endOfEmpty(text string, mode syntax.Mode) int {
	lexer := syntax.NewLexer(text, mode)
	if token := lexer.Next(); token.Is(";") {
		return token.End
	}
	return len(text)
}

// explain gives an error of the engine's parser its number.
func explain(err error, text string, options Options) error {
	if _, ok := errors.AsType[malformed](err); !ok {
		return err
	}
	message := err.Error()
	if strings.HasPrefix(message, "max nesting level reached") {
		return sqlerr.New(sqlerr.TooDeep, "The statement nests too deeply: whatever max_nesting_depth is, fewer than 200 parentheses can be open")
	}
	if strings.HasPrefix(message, "Every derived table must have its own alias") {
		return sqlerr.New(sqlerr.DerivedNeedsAlias, "Every derived table must have its own alias")
	}
	if strings.HasSuffix(strings.ToUpper(message), "NEAR 'FUNCTION'") {
		return sqlerr.New(sqlerr.NotSupported, "Stored functions are not supported: use a view, a generated column or a procedure")
	}
	// The message quotes the token, which may be the password. A huge text is not searched for one.
	if len(text) > hugeText || syntax.Redact(text, options.Mode) != text {
		message, _, _ = strings.Cut(message, " near ")
	}
	return sqlerr.New(sqlerr.Syntax, "You have an error in your SQL: %.300s", message)
}

// Params returns the number of ? placeholders.
func (s *Statement) Params(mode syntax.Mode) int {
	if s.Own != nil {
		return s.Own.Params()
	}
	count := 0
	lexer := syntax.NewLexer(s.Text, mode)
	for token := lexer.Next(); token.Kind != syntax.EOF; token = lexer.Next() {
		if token.Kind == syntax.Placeholder {
			count++
		}
	}
	return count
}

// Has reports whether the statement's text has those keywords in a row. It is
// for the clauses that the engine's grammar accepts and forgets.
func (s *Statement) Has(keywords ...string) bool {
	lexer := syntax.NewLexer(s.Text, syntax.Mode{})
	for {
		if ahead := lexer; follows(&ahead, keywords...) {
			return true
		}
		if lexer.Next().Kind == syntax.EOF {
			return false
		}
	}
}

// Begins reports whether the statement's text starts with those keywords.
func (s *Statement) Begins(keywords ...string) bool {
	lexer := syntax.NewLexer(s.Text, syntax.Mode{})
	return follows(&lexer, keywords...)
}

func follows(lexer *syntax.Lexer, keywords ...string) bool {
	for _, keyword := range keywords {
		if !lexer.Next().Is(keyword) {
			return false
		}
	}
	return true
}
