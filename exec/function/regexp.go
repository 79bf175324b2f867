package function

import (
	"strings"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The engine's versions ignore a kill, find every match before they use one,
// count bytes for characters, and differ with and without cgo.
var (
	regexpLike      = definition{"REGEXP_LIKE", 2, 3, matcher(types.Boolean, 2, regexpMatches), 0, nil}
	regexpFunctions = []definition{
		regexpLike,
		{"REGEXP_INSTR", 2, 6, matcher(types.Int64, 5, regexpPosition), 0, nil},
		{"REGEXP_SUBSTR", 2, 5, matcher(nil, 4, regexpSubstring), 0, nil},
		{"REGEXP_REPLACE", 3, 6, matcher(nil, 5, regexpReplace), 0, nil},
	}
)

// matcher binds a function of a text and a pattern, with options as one of its
// later arguments. With no type it gives text.
func matcher(fixed sql.Type, options int, eval func(a *operands, text string, p *pattern) Value) binder {
	return func(s *signature) (sql.Type, evaluator) {
		t := fixed
		if t == nil {
			t = s.textType(anyLength, s.args[:2]...)
		}
		collation, _ := collationOf(s.ctx, s.args[:2]...)
		ignoresCase := strings.HasSuffix(collation.Name(), "_ci")
		var recent atomic.Pointer[pattern]
		return t, func(a *operands) Value {
			text, source, flags := a.text(0), a.text(1), a.patternFlags(options, ignoresCase)
			p := recent.Load()
			if !a.stopped() && (p == nil || p.source != source || p.flags != flags) {
				p, a.err = compilePattern(source, flags)
				recent.Store(p)
			}
			if a.stopped() {
				return nil
			}
			return eval(a, text, p)
		}
	}
}

// patternFlags turns MySQL's options into Go's.
func (a *operands) patternFlags(i int, ignoresCase bool) (flags string) {
	var options string
	if i < a.count() {
		options = a.text(i)
	}
	if strings.Trim(options, "cimnu") != "" {
		a.fail(sqlerr.WrongArguments, "Incorrect arguments to %s", a.of.FunctionName())
	}
	if last := strings.LastIndexAny(options, "ci"); last >= 0 && options[last] == 'i' || last < 0 && ignoresCase {
		flags += "i"
	}
	if strings.Contains(options, "m") {
		flags += "m"
	}
	if strings.Contains(options, "n") {
		flags += "s"
	}
	return flags
}

func regexpMatches(a *operands, text string, p *pattern) Value { return p.find(a, text, 0) != nil }

// startOffset reads the position to search from.
func (a *operands) startOffset(i int, text string) int {
	const chars characters = false
	position := a.integerOr(i, 1)
	if position < 1 || position > 1 && position > chars.count(text)+1 {
		a.fail(regexpIndex, "Index out of bounds in regular expression search.")
	}
	return chars.offset(text, position-1)
}

// nthMatch reads a position and an occurrence, and returns that match or nil.
func nthMatch(a *operands, text string, p *pattern) []int {
	from, occurrence := a.startOffset(2, text), a.integerOr(3, 1)
	for n, match := range p.each(a, text, from) {
		if n >= occurrence {
			return match
		}
	}
	return nil
}

func regexpPosition(a *operands, text string, p *pattern) Value {
	match, end := nthMatch(a, text, p), a.integerOr(4, 0)
	switch {
	case end != 0 && end != 1:
		return a.fail(sqlerr.WrongArguments, "Incorrect arguments to regexp_instr: return_option must be 1 or 0")
	case match == nil:
		return int64(0)
	}
	return characters(false).count(text[:match[end]]) + 1
}

func regexpSubstring(a *operands, text string, p *pattern) Value {
	if match := nthMatch(a, text, p); match != nil {
		return text[match[0]:match[1]]
	}
	return nil
}

func regexpReplace(a *operands, text string, p *pattern) Value {
	template, from, only := a.text(2), a.startOffset(3, text), a.integerOr(4, 0)
	var out joiner
	done := 0
	for n, match := range p.each(a, text, from) {
		if n < only {
			continue
		}
		out.add(a, text[done:match[0]])
		out.expand(a, template, text, match)
		if done = match[1]; only != 0 {
			break
		}
	}
	out.add(a, text[done:])
	return out.String()
}

// expand adds a template, in which $n is a group and a backslash quotes a character.
func (j *joiner) expand(a *operands, template, text string, match []int) {
	for a.step() {
		at := strings.IndexAny(template, `$\`)
		if at < 0 {
			j.add(a, template)
			return
		}
		j.add(a, template[:at])
		rest := template[at+1:]
		if template[at] == '\\' {
			j.add(a, rest[:min(1, len(rest))])
			template = rest[min(1, len(rest)):]
			continue
		}
		r := reader{rest}
		group, found := r.number(1 + int(truth(len(match)/2 > 10)))
		if template = r.rest; !found || 2*group >= len(match) {
			a.fail(regexpIndex, "The replacement names a group that the regular expression does not have.")
		} else if match[2*group] >= 0 {
			j.add(a, text[match[2*group]:match[2*group+1]])
		}
	}
}
