package parse

import (
	"context"
	"strings"

	"github.com/cqsql/cqsql/internal/budget"
)

// scanner goes through a long text before the engine's parser does. That walks
// its own tree by recursion, and a goroutine that runs out of stack ends the
// process, so how deep the tree can be must be known first.
//
// A tree is no deeper than its longest run of tokens without a comma, with the
// runs around it. What nests across commas is counted apart. The scanner follows
// the engine's rules for quotes and comments, which are not quite MySQL's.
type scanner struct {
	ctx     context.Context
	account *budget.Account
	options Options

	run       int // tokens so far in the runs that are open
	openings  []opening
	nesting   int // the weight of what nests across commas
	repeats   int // tokens in a row that the engine's tokenizer reads by recursion
	tokens    int
	afterName bool // an @ here is that of an account
}

// opening is an open parenthesis, with the run up to it and the longest within it.
type opening struct{ run, longest int }

const (
	// runPerLevel is how many tokens a run may have for each level of nesting
	// that is allowed. Chains of AND and OR are longer than that, and are balanced later.
	runPerLevel = 256
	// longestRun keeps the engine's walk within a quarter of the greatest stack.
	longestRun = 1 << 20
	// setOperationWeight is high as the engine's parser takes their number squared.
	setOperationWeight = 64
	// bytesPerToken is about what parsing takes.
	bytesPerToken = 48
)

// statement scans text up to a semicolon, and returns the offset after that, or else its length.
func (s *scanner) statement(text string) (int, error) {
	const stride = 1 << 10
	for at := 0; at < len(text); {
		if text[at] == ';' {
			s.run, s.openings = 0, s.openings[:0]
			return at + 1, nil
		}
		length, err := s.token(text[at:])
		if err != nil {
			return 0, err
		}
		if at += length; s.run+s.nesting > min(runPerLevel*s.options.MaxDepth, longestRun) || s.repeats > s.options.MaxDepth {
			return 0, ErrTooDeep(s.options.MaxDepth)
		}
		if s.tokens++; s.tokens%stride == 0 {
			if err := s.account.Add(stride * bytesPerToken); err != nil {
				return 0, err
			}
			if err := s.ctx.Err(); err != nil {
				return 0, err
			}
		}
	}
	return len(text), nil
}

// token takes in the token, space or comment that text begins with, and returns its length.
func (s *scanner) token(text string) (length int, err error) {
	recurses := false
	switch c := text[0]; {
	case c <= ' ':
		return skipWhile(text, 0, func(c byte) bool { return c <= ' ' }), nil
	case c == '#', strings.HasPrefix(text, "--"), strings.HasPrefix(text, "//"):
		return skipPast(text, 0, "\n"), nil
	case strings.HasPrefix(text, "/*"):
		return s.comment(text)
	case c == '\'', c == '"' && !s.options.AnsiQuotes:
		length, recurses = quotedLen(text, true), true
	case c == '`', c == '"':
		length = quotedLen(text, false)
	case c == '@' && !s.afterName:
		length = variableLen(text)
	case isWordByte(c):
		length = skipWhile(text, 0, isWordByte)
		recurses = s.word(text[:length])
	default:
		length = 1
		s.symbol(c)
	}
	s.afterName = (length > 1 || isWordByte(text[0])) && strings.HasPrefix(text[length:], "@")
	if s.run++; recurses {
		s.repeats++
	} else {
		s.repeats = 0
	}
	return length, nil
}

// comment scans what is inside an executable comment as a text of its own.
func (s *scanner) comment(text string) (length int, err error) {
	length = skipPast(text, len("/*"), "*/")
	inside, executable := strings.CutPrefix(text[:length], "/*!")
	if !executable {
		inside, executable = strings.CutPrefix(text[:length], "/*M!")
	}
	inside, closed := strings.CutSuffix(inside, "*/")
	defer func(outside bool) { s.options.AnsiQuotes = outside }(s.options.AnsiQuotes)
	s.options.AnsiQuotes = false
	if executable && closed {
		err = s.script(inside)
	}
	return length, err
}

func (s *scanner) script(text string) error {
	for text != "" {
		end, err := s.statement(text)
		if err != nil {
			return err
		}
		text = text[end:]
	}
	return nil
}

func (s *scanner) word(word string) (recurses bool) {
	const longestKeyword = len("INTERSECT")
	if word = strings.TrimLeft(word, "0123456789"); len(word) > longestKeyword { // a version may come before it
		return false
	}
	var buffer [longestKeyword]byte
	for i := range len(word) {
		buffer[i] = word[i] &^ ('a' - 'A')
	}
	switch string(buffer[:len(word)]) {
	case "NOT", "FOR":
		return true
	case "UNION", "INTERSECT", "EXCEPT":
		s.nesting += setOperationWeight
	case "END", "HANDLER", "PROCEDURE", "TRIGGER", "EVENT":
		s.nesting++
	}
	return false
}

func (s *scanner) symbol(c byte) {
	last := len(s.openings) - 1
	switch {
	case c == '(':
		s.openings = append(s.openings, opening{run: s.run})
	case c == ')' && last >= 0:
		s.run, s.openings = max(s.run, s.openings[last].longest), s.openings[:last]
	case c == ',' && last >= 0:
		s.run, s.openings[last].longest = s.openings[last].run, max(s.run, s.openings[last].longest)
	case c == ',':
		s.run = 0
	}
}

func quotedLen(text string, escapes bool) int {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && escapes, c == quote && i+1 < len(text) && text[i+1] == quote:
			i++
		case c == quote:
			return i + 1
		}
	}
	return len(text)
}

// variableLen allows for quotes in a variable's name, which the engine does not pair.
func variableLen(text string) int {
	isNamePart := func(c byte) bool { return isWordByte(c) || strings.IndexByte(".'\"`", c) >= 0 }
	if strings.HasPrefix(text, "@@") {
		return skipWhile(text, len("@@"), isNamePart)
	}
	end := skipWhile(text, len("@"), isWordByte)
	if !strings.HasPrefix(text[end:], "`") {
		return end
	}
	end = skipWhile(text, end+1, func(c byte) bool { return c != '`' && (isNamePart(c) || c <= ' ') })
	if strings.HasPrefix(text[end:], "`") {
		end++
	}
	return end
}

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_'
}

func skipWhile(text string, i int, class func(byte) bool) int {
	for i < len(text) && class(text[i]) {
		i++
	}
	return i
}

func skipPast(text string, i int, end string) int {
	if found := strings.Index(text[i:], end); found >= 0 {
		return i + found + len(end)
	}
	return len(text)
}
