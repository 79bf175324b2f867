package function

import (
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// The engine's versions make a result of any size, and some count bytes for characters.
var textFunctions = []definition{
	{"CONCAT", 1, many, joined(concat), nullIfArgIs, nil},
	{"CONCAT_WS", 2, many, joined(concatWith), nullIfArgIs, nil},
	{"REPEAT", 2, 2, ofText(repeat), 0, nil},
	{"SPACE", 1, 1, returnsText(anyLength, func(a *operands) Value { return a.repeat(" ", a.integer(0)) }), 0, nil},
	{"LPAD", 3, 3, padder(func(text, padding string) string { return padding + text }), 0, nil},
	{"RPAD", 3, 3, padder(func(text, padding string) string { return text + padding }), 0, nil},
	{"REPLACE", 3, 3, ofText(replace), 0, nil},
	{"INSERT", 4, 4, ofText(insert), 0, nil},
	{"EXPORT_SET", 3, 5, joined(exportSet), 0, nil},
	{"MAKE_SET", 2, many, joined(makeSet), 0, nil},
	{"ELT", 2, many, bindElt, 0, nil},
	{"STRCMP", 2, 2, bindStrcmp, 0, nil},
	{"LEFT", 2, 2, partOfText(left), 0, nil},
	{"RIGHT", 2, 2, partOfText(right), 0, nil},
	substringForm,
	{"SUBSTR", 2, 3, partOfText(substring), 0, spelledAs("SUBSTRING")},
	{"MID", 2, 3, partOfText(substring), 0, spelledAs("SUBSTRING")},
	{"SUBSTRING_INDEX", 3, 3, partOfText(substringIndex), 0, nil},
	{"REVERSE", 1, 1, partOfText(reverse), 0, nil},
	{"FORMAT", 2, 3, bindFormatNumber, 0, nil},
}

var substringForm = definition{"SUBSTRING", 2, 3, partOfText(substring), 0, nil}

// characters counts in bytes if it is true, and else in UTF-8.
type characters bool

func charactersOf(t sql.Type) characters { return characters(types.IsText(t) && types.IsBinaryType(t)) }

func (inBytes characters) count(text string) int64 {
	if inBytes {
		return int64(len(text))
	}
	return int64(utf8.RuneCountInString(text))
}

// offset returns the size of the first n characters, or of all if there are fewer.
func (inBytes characters) offset(text string, n int64) int {
	if n <= 0 || inBytes || n >= int64(len(text)) {
		return int(max(min(n, int64(len(text))), 0))
	}
	for at := range text {
		if n--; n < 0 {
			return at
		}
	}
	return len(text)
}

func (inBytes characters) first(text string) (r rune, size int) {
	if inBytes || text[0] < utf8.RuneSelf {
		return rune(text[0]), 1
	}
	return utf8.DecodeRuneInString(text)
}

type textEvaluator func(a *operands, chars characters) Value

// textResult binds a function whose result has the collation of some arguments.
func (s *signature) textResult(length int64, eval textEvaluator, from ...sql.Expression) (sql.Type, evaluator) {
	t := s.textType(length, from...)
	chars := charactersOf(t)
	return t, func(a *operands) Value { return eval(a, chars) }
}

func ofText(eval textEvaluator) binder {
	return func(s *signature) (sql.Type, evaluator) { return s.textResult(anyLength, eval, s.args[0]) }
}

func partOfText(eval textEvaluator) binder {
	return func(s *signature) (sql.Type, evaluator) { return s.textResult(s.length(0), eval, s.args[0]) }
}

// joined binds a function that joins its arguments.
func joined(eval evaluator) binder {
	return func(s *signature) (sql.Type, evaluator) {
		var length int64
		for i := range s.args {
			length += s.length(i)
		}
		if s.name != "CONCAT" {
			length *= 64 // the most times that one of them is used
		}
		return s.textType(length, s.args...), eval
	}
}

// joiner adds up text within the limit on a result.
type joiner struct {
	strings.Builder
	separator string
	started   bool
}

func (j *joiner) add(a *operands, text string) {
	if j.started && a.room(int64(j.Len()+len(j.separator))) {
		j.WriteString(j.separator)
	}
	if j.started = true; a.room(int64(j.Len() + len(text))) {
		j.WriteString(text)
	}
}

func (j *joiner) addUnlessNull(a *operands, i int) {
	if v := a.optional(i); v != nil {
		j.add(a, a.asText(i, v))
	}
}

func concat(a *operands) Value {
	var j joiner
	for i := range a.count() {
		j.add(a, a.text(i))
	}
	return j.String()
}

func concatWith(a *operands) Value {
	j := joiner{separator: a.text(0)}
	for i := 1; i < a.count(); i++ {
		j.addUnlessNull(a, i)
	}
	return j.String()
}

func exportSet(a *operands) Value {
	const allBits = 64
	bits, texts, j := a.whole(0).bits(), [...]string{a.text(2), a.text(1)}, joiner{separator: ","}
	if a.count() > 3 {
		j.separator = a.text(3)
	}
	for bit := range min(uint64(a.integerOr(4, allBits)), allBits) {
		j.add(a, texts[bits>>bit&1])
	}
	return j.String()
}

func makeSet(a *operands) Value {
	bits, j := a.whole(0).bits(), joiner{separator: ","}
	for i := 1; i < a.count(); i, bits = i+1, bits>>1 {
		if bits&1 == 1 {
			j.addUnlessNull(a, i)
		}
	}
	return j.String()
}

func repeat(a *operands, _ characters) Value { return a.repeat(a.text(0), a.integer(1)) }

func (a *operands) repeat(text string, count int64) string {
	if count = min(count, anyLength); count <= 0 || text == "" || !a.room(int64(len(text))*count) {
		return ""
	}
	return strings.Repeat(text, int(count))
}

func padder(join func(text, padding string) string) binder {
	pad := func(a *operands, chars characters) Value {
		text, length, filler := a.text(0), a.integer(1), a.text(2)
		missing := length - chars.count(text)
		switch {
		case length < 0:
			return nil
		case missing <= 0:
			return text[:chars.offset(text, length)]
		case filler == "":
			return text
		}
		each := chars.count(filler)
		padding := a.repeat(filler, missing/each) + filler[:chars.offset(filler, missing%each)]
		if !a.room(int64(len(text) + len(padding))) {
			return nil
		}
		return join(text, padding)
	}
	return func(s *signature) (sql.Type, evaluator) {
		length, known := s.constantInteger(1)
		if !known {
			length = anyLength
		}
		return s.textResult(max(length, 0), pad, s.args[0], s.args[2])
	}
}

func replace(a *operands, _ characters) Value {
	text, old, with := a.text(0), a.text(1), a.text(2)
	if old == "" {
		return text
	}
	j := joiner{separator: with}
	for part := range strings.SplitSeq(text, old) {
		if j.add(a, part); !a.step() {
			return nil
		}
	}
	return j.String()
}

func insert(a *operands, chars characters) Value {
	text, position, length, with := a.text(0), a.integer(1), a.integer(2), a.text(3)
	if position < 1 || position > chars.count(text) {
		return text
	}
	start, end := chars.offset(text, position-1), len(text)
	if length >= 0 {
		end = start + chars.offset(text[start:], length)
	}
	if !a.room(int64(len(text) - (end - start) + len(with))) {
		return nil
	}
	return text[:start] + with + text[end:]
}

func reverse(a *operands, chars characters) Value {
	text := a.text(0)
	if !a.room(int64(len(text))) {
		return nil
	}
	reversed := make([]byte, len(text))
	for text != "" && a.step() {
		_, size := chars.first(text)
		copy(reversed[len(text)-size:], text[:size])
		text = text[size:]
	}
	return string(reversed)
}

func left(a *operands, chars characters) Value {
	text := a.text(0)
	return text[:chars.offset(text, a.integer(1))]
}

func right(a *operands, chars characters) Value {
	text := a.text(0)
	return text[chars.offset(text, chars.count(text)-max(a.integer(1), 0)):]
}

func substring(a *operands, chars characters) Value {
	text, position, length := a.text(0), a.integer(1), a.integerOr(2, anyLength)
	if position < 0 {
		position += chars.count(text) + 1
	}
	if position <= 0 {
		return ""
	}
	text = text[chars.offset(text, position-1):]
	return text[:chars.offset(text, length)]
}

func substringIndex(a *operands, _ characters) Value {
	text, delimiter, count := a.text(0), a.text(1), a.integer(2)
	if delimiter == "" || count == 0 {
		return ""
	}
	if count < 0 { // count from the left instead
		before := int64(strings.Count(text, delimiter)) + count + 1
		return text[afterDelimiter(a, text, delimiter, before):]
	}
	if count > int64(strings.Count(text, delimiter)) {
		return text
	}
	return text[:max(afterDelimiter(a, text, delimiter, count)-len(delimiter), 0)]
}

// afterDelimiter returns where the nth delimiter ends. The text has that many.
func afterDelimiter(a *operands, text, delimiter string, n int64) (end int) {
	for ; n > 0 && a.step(); n-- {
		end += strings.Index(text[end:], delimiter) + len(delimiter)
	}
	return end
}

// Trim returns TRIM(side pattern FROM text).
func Trim(ctx *sql.Context, side string, text, pattern sql.Expression) (sql.Expression, error) {
	return (&definition{"TRIM", 2, 2, partOfText(func(a *operands, _ characters) Value {
		text, pattern := a.text(0), a.text(1)
		for side != ast.Trailing && pattern != "" && strings.HasPrefix(text, pattern) && a.step() {
			text = text[len(pattern):]
		}
		for side != ast.Leading && pattern != "" && strings.HasSuffix(text, pattern) && a.step() {
			text = text[:len(text)-len(pattern)]
		}
		return text
	}), 0, func(args []string) string { return "trim(" + side + " " + args[1] + " FROM " + args[0] + ")" }}).apply(ctx, text, pattern)
}
