package function

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

const invalidPath sqlerr.Code = 3143

// Path is a JSON path.
type Path struct{ legs []leg }

type leg struct {
	kind     byte // '.' for a member, '[' for cells, and '*' for all that is below
	name     string
	any      bool
	from, to int // a negative one counts from the end
}

var legSyntax = regexp.MustCompile(`^\s*(?:(\*\*)|\.\s*(\*|"(?:[^"\\]|\\.)*"|[\pL_$][\pL\pN_$]*)|\[\s*(?:(\*)|(\d{1,9}|last(?:\s*-\s*\d{1,9})?)(?:\s+to\s+(\d{1,9}|last(?:\s*-\s*\d{1,9})?))?)\s*\])`)

// ParsePath reads one.
func ParsePath(text string) (p Path, err error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "$")
	for ok && rest != "" {
		match := legSyntax.FindStringSubmatch(rest)
		if ok = match != nil; !ok {
			break
		}
		l := leg{kind: '[', any: match[3] != "" || match[2] == "*", name: match[2], from: cellNumber(match[4]), to: cellNumber(cmp.Or(match[5], match[4]))}
		if match[1] != "" {
			l.kind = '*'
		} else if match[2] != "" {
			l.kind, ok = '.', match[2][0] != '"' || json.Unmarshal([]byte(match[2]), &l.name) == nil
		}
		p.legs, rest = append(p.legs, l), rest[len(match[0]):]
	}
	if !ok {
		return p, sqlerr.New(invalidPath, "Invalid JSON path expression. The error is around character position %d.", len(text)-len(rest))
	}
	return p, nil
}

func cellNumber(text string) int {
	back, fromEnd := strings.CutPrefix(text, "last")
	n, _ := strconv.Atoi(strings.TrimLeft(back, " \t\n-")) // none is 0
	if fromEnd {
		return -1 - n
	}
	return n
}

// Find returns the parts of a document that the path matches.
func (p Path) Find(document Value) []Value {
	found := []Value{document}
	for _, l := range p.legs {
		var next []Value
		for _, part := range found {
			next = l.appendMatches(next, part)
		}
		found = next
	}
	return found
}

func (l leg) appendMatches(to []Value, part Value) []Value {
	object, isObject := part.(map[string]Value)
	array, isArray := part.([]Value)
	switch {
	case l.kind == '*':
		to = append(to, part)
		for _, below := range slices.Concat(array, membersOf(object)) {
			to = l.appendMatches(to, below)
		}
	case l.kind == '.' && l.any:
		to = append(to, membersOf(object)...)
	case l.kind == '.':
		if member, found := object[l.name]; isObject && found {
			to = append(to, member)
		}
	case l.any:
		to = append(to, array...)
	default:
		if !isArray {
			array = []Value{part}
		}
		place := func(n int) int { return n + len(array)*int(truth(n < 0)) }
		if from, end := max(place(l.from), 0), min(place(l.to)+1, len(array)); from < end {
			to = append(to, array[from:end]...)
		}
	}
	return to
}

// membersOf returns an object's values as MySQL has them: those with shorter names first.
func membersOf(object map[string]Value) (members []Value) {
	for _, name := range slices.SortedFunc(maps.Keys(object), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }) {
		members = append(members, object[name])
	}
	return members
}
