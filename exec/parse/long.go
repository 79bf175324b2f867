package parse

import (
	"context"
	"errors"
	"io"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/budget"
	syntax "github.com/cqsql/cqsql/sql"
)

// shortText is the length up to which a text parses too quickly, and in too
// little stack and memory, for any of them to matter.
const shortText = 8 << 10

// malformed is an error of the engine's parser, and not one of a limit.
type malformed struct{ error }

// parseTree parses the first statement of text, and returns where that ends. An empty one is nil.
func parseTree(ctx context.Context, text string, options Options) (tree ast.Statement, end int, err error) {
	if len(text) <= shortText {
		return parseAtOnce(ctx, text, options)
	}
	account := budget.Open(ctx)
	defer account.Clear()
	s := scanner{ctx: ctx, account: &account, options: options}
	lexer := syntax.NewLexer(text, options.Mode)
	verb := lexer.Next()
	defines := verb.Is("CREATE") || verb.Is("ALTER")

	// The parser copies all that it is given, so it gets no more of a script than
	// it needs. Only it knows at which semicolon a stored program ends.
	for scanned := 0; ; {
		for wanted := 2 * scanned; scanned <= wanted && scanned < len(text); scanned += end {
			if end, err = s.statement(text[scanned:]); err != nil {
				return nil, 0, err
			}
		}
		const copies = 4
		if err := account.Add(copies * int64(scanned)); err != nil {
			return nil, 0, err
		}
		if scanned > shortText && !defines && verb.Kind != syntax.EOF && !verb.Is(";") {
			tree, err = parseInPieces(ctx, text[:scanned], options)
			return tree, scanned, err
		}
		tree, end, err = parseAtOnce(ctx, text[:scanned], options)
		if err == nil || !defines || scanned == len(text) {
			return tree, end, err
		}
	}
}

func parseAtOnce(ctx context.Context, text string, options Options) (ast.Statement, int, error) {
	tree, end, err := ast.ParseOneWithOptions(ctx, text, ast.ParserOptions{AnsiQuotes: options.AnsiQuotes, PipesAsConcat: options.PipesAsConcat})
	if err != nil && !errors.Is(err, ast.ErrEmpty) {
		return nil, 0, malformed{err}
	}
	if end <= 0 || end > len(text) {
		end = len(text)
	}
	return tree, end, nil
}

// parseInPieces parses one statement as a stream, which is the only way to stop the parser halfway.
func parseInPieces(ctx context.Context, text string, options Options) (ast.Statement, error) {
	// Only a tokenizer of a string can have ANSI_QUOTES. Once it has read that
	// to its end, it uses the same room for the pieces of a stream.
	room := strings.Repeat(" ", shortText) + "x "
	tokenizer := ast.NewStringTokenizer(room)
	if options.AnsiQuotes {
		tokenizer = ast.NewStringTokenizerForAnsiQuotes(room)
	}
	tokenizer.Scan()
	tokenizer.PipesAsConcat, tokenizer.InStream = options.PipesAsConcat, &stoppableText{ctx: ctx, rest: text}
	tree, err := ast.ParseNext(tokenizer)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, malformed{err}
	}
	return tree, nil
}

// stoppableText is a text that a kill cuts short with a syntax error.
type stoppableText struct {
	ctx     context.Context
	rest    string
	stopped bool
}

func (t *stoppableText) Read(piece []byte) (int, error) {
	if !t.stopped && t.ctx.Err() != nil {
		t.rest, t.stopped = "\n\\", true
	}
	if t.rest == "" {
		return 0, io.EOF
	}
	n := copy(piece, t.rest)
	t.rest = t.rest[n:]
	return n, nil
}
