package function

import (
	"io"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// These keep the compiling of a pattern, and each step of its matching, short.
const (
	maxPatternBytes   = 32 << 10
	maxPatternSteps   = 50_000
	maxPatternGroups  = 100
	maxPatternClasses = 400 // of Unicode
)

// pattern is a regular expression whose search can be killed and resumed. It is
// matched by Go's package, in time linear in the text.
type pattern struct {
	source, flags string
	steps         int            // about how many instructions it has
	fromStart     *regexp.Regexp // each has the whole match as its first group
	fromWithin    *regexp.Regexp // skips a character, which ^ and \b look back at
}

func compilePattern(source, flags string) (*pattern, error) {
	tooBig := sqlerr.New(regexpTooBig, "The regular expression is too large: the limits are %d bytes, %d steps, %d groups and %d Unicode classes",
		maxPatternBytes, maxPatternSteps, maxPatternGroups, maxPatternClasses)
	if source == "" {
		return nil, sqlerr.New(regexpArgument, "Illegal argument to a regular expression.")
	}
	if len(source) > maxPatternBytes {
		return nil, tooBig
	}
	translated := "(?" + flags + ":" + unicodeClasses(source) + ")"
	if strings.Count(strings.ToLower(translated), `\p`) > maxPatternClasses {
		return nil, tooBig
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, badPattern(err)
	}
	p := &pattern{source: source, flags: flags, steps: stepsOf(tree)}
	if p.steps > maxPatternSteps || tree.MaxCap() > maxPatternGroups {
		return nil, tooBig
	}
	whole := "(" + translated + ")"
	if p.fromStart, err = regexp.Compile(whole); err == nil {
		p.fromWithin, err = regexp.Compile(`(?s:.)` + whole)
	}
	if err != nil {
		return nil, badPattern(err)
	}
	return p, nil
}

func badPattern(err error) error {
	return sqlerr.New(regexpSyntax, "Syntax error in regular expression (back references and lookaround are not supported): %.200s",
		strings.TrimPrefix(err.Error(), "error parsing regexp: "))
}

var (
	classOrEscape = regexp.MustCompile(`\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\\.`)
	withinClass   = strings.NewReplacer(`\\`, `\\`, `\w`, `\pL\pN_`, "[:alpha:]", `\pL`, "[:alnum:]", `\pL\pN`, "[:upper:]", `\p{Lu}`, "[:lower:]", `\p{Ll}`)
)

// unicodeClasses widens the classes of letters, which in Go hold only ASCII.
func unicodeClasses(source string) string {
	return classOrEscape.ReplaceAllStringFunc(source, func(part string) string {
		switch part {
		case `\w`:
			return `[\pL\pN_]`
		case `\W`:
			return `[^\pL\pN_]`
		}
		return withinClass.Replace(part)
	})
}

func stepsOf(tree *syntax.Regexp) int {
	steps := 1
	if tree.Op == syntax.OpLiteral {
		steps = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		steps += stepsOf(sub)
	}
	return steps * max(tree.Min, tree.Max, 1)
}

// find returns the offsets of the first match from an offset on, and of its groups, or nil.
func (p *pattern) find(a *operands, text string, from int) (match []int) {
	const quickSearch = 1 << 18 // steps
	re := p.fromStart
	if from > 0 {
		_, size := utf8.DecodeLastRuneInString(text[:from])
		re, from = p.fromWithin, from-size
	}
	if rest := text[from:]; len(rest)*p.steps <= quickSearch {
		match = re.FindStringSubmatchIndex(rest)
	} else {
		match = re.FindReaderSubmatchIndex(&killableText{a, rest})
	}
	if match == nil || !a.alive() {
		return nil
	}
	for i := range match {
		if match[i] >= 0 {
			match[i] += from
		}
	}
	return match[2:]
}

// each yields the matches from an offset on, numbered from 1.
func (p *pattern) each(a *operands, text string, from int) func(yield func(int64, []int) bool) {
	return func(yield func(int64, []int) bool) {
		for n := int64(1); from <= len(text); n++ {
			match := p.find(a, text, from)
			if match == nil || !yield(n, match) {
				return
			}
			if from = match[1]; match[0] == match[1] {
				_, size := utf8.DecodeRuneInString(text[from:])
				from += max(size, 1)
			}
		}
	}
}

// killableText ends early if the statement is killed.
type killableText struct {
	*operands
	rest string
}

func (t *killableText) ReadRune() (r rune, size int, err error) {
	const charactersPerLook = 16
	if t.steps++; t.rest == "" || t.steps%charactersPerLook == 0 && !t.alive() {
		return 0, 0, io.EOF
	}
	r, size = utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r, size, nil
}
