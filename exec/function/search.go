package function

import (
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The engine's versions ignore a kill and the collation.
var searchFunctions = []definition{
	{"LOCATE", 2, 3, searcher(1, locate), 0, nil},
	{"INSTR", 2, 2, searcher(0, instr), 0, nil},
	{"FIND_IN_SET", 2, 2, searcher(1, findInSet), 0, nil},
}

// collation says which characters are the same.
type collation struct {
	characters
	collator *coltype.Collator // nil if each is only itself
}

func (s *signature) collation(of ...sql.Expression) collation {
	return collationNumbered(comparedBy(s.ctx, of...))
}

func collationNumbered(id sql.CollationID) collation {
	t := types.CreateLongText(id)
	return collation{charactersOf(t), coltype.CollatorOf(t)}
}

func (c collation) same(x, y rune) bool {
	return x == y || c.collator != nil && c.collator.Same(x, y)
}

// searcher binds a function that searches one of its arguments.
func searcher(searched int, eval func(*operands, collation) Value) binder {
	return func(s *signature) (sql.Type, evaluator) {
		c := s.collation(s.args[searched])
		if s.name == "FIND_IN_SET" {
			c = s.collation(s.args...)
		}
		return types.Int64, func(a *operands) Value { return eval(a, c) }
	}
}

func (c collation) cutPrefix(a *operands, text, prefix string) (rest string, found bool) {
	for prefix != "" {
		if text == "" || !a.step() {
			return "", false
		}
		x, xSize := c.first(text)
		y, ySize := c.first(prefix)
		if !c.same(x, y) {
			return "", false
		}
		text, prefix = text[xSize:], prefix[ySize:]
	}
	return text, true
}

func (c collation) locate(a *operands, wanted, text string, position int64) int64 {
	if position < 1 || position > c.count(text)+1 {
		return 0
	}
	for text = text[c.offset(text, position-1):]; !a.stopped(); position++ {
		if _, found := c.cutPrefix(a, text, wanted); found {
			return position
		}
		if text == "" {
			break
		}
		_, size := c.first(text)
		text = text[size:]
	}
	return 0
}

func locate(a *operands, c collation) Value {
	return c.locate(a, a.text(0), a.text(1), a.integerOr(2, 1))
}
func instr(a *operands, c collation) Value { return c.locate(a, a.text(1), a.text(0), 1) }

func findInSet(a *operands, c collation) Value {
	wanted, list, position := a.text(0), a.text(1), int64(0)
	for member := range strings.SplitSeq(list, ",") {
		position++
		if rest, found := c.cutPrefix(a, member, wanted); found && rest == "" && list != "" || !a.step() {
			return position
		}
	}
	return int64(0)
}

// like is text LIKE pattern [ESCAPE character]. The engine's ignores a kill,
// and can keep the first row's pattern for all rows.
var like = definition{"LIKE", 2, 3, bindLike, 0, func(args []string) string {
	return "(" + args[0] + " LIKE " + strings.Join(args[1:], " ESCAPE ") + ")"
}}

// AsLike returns the parts of a LIKE with no ESCAPE, and its collation.
func AsLike(ctx *sql.Context, e sql.Expression) (text, pattern sql.Expression, by sql.CollationID, ok bool) {
	if s, is := e.(*scalar); is && s.def == &like && len(s.args) == 2 {
		return s.args[0], s.args[1], comparedBy(ctx, s.args...), true
	}
	return nil, nil, 0, false
}

// Matcher returns what tells whether a text is LIKE a pattern.
func Matcher(by sql.CollationID) func(ctx *sql.Context, text, pattern string) (bool, error) {
	c := collationNumbered(by)
	return func(ctx *sql.Context, text, pattern string) (bool, error) {
		a := operands{ctx: ctx}
		return c.matches(&a, text, pattern, `\`), a.err
	}
}

func bindLike(s *signature) (sql.Type, evaluator) {
	c := s.collation(s.args[:2]...)
	return types.Boolean, func(a *operands) Value {
		text, pattern, escape := a.text(0), a.text(1), `\`
		if a.count() > 2 {
			escape = a.text(2)
		}
		if utf8.RuneCountInString(escape) > 1 {
			return a.fail(sqlerr.WrongArguments, "Incorrect arguments to ESCAPE")
		}
		return c.matches(a, text, pattern, escape)
	}
}

// matches goes back only to the last %, which is enough.
func (c collation) matches(a *operands, text, pattern, escape string) bool {
	var retryText, retryPattern string
	canRetry := false
	for a.step() {
		escaped := escape != "" && len(pattern) > len(escape) && strings.HasPrefix(pattern, escape)
		if escaped {
			pattern = pattern[len(escape):]
		}
		switch {
		case pattern == "%" && !escaped || pattern == "" && text == "":
			return true
		case pattern != "" && pattern[0] == '%' && !escaped:
			pattern = pattern[1:]
			retryText, retryPattern, canRetry = text, pattern, true
			continue
		case pattern != "" && text != "":
			wanted, wantedSize := c.first(pattern)
			if r, size := c.first(text); wanted == '_' && !escaped || c.same(r, wanted) {
				text, pattern = text[size:], pattern[wantedSize:]
				continue
			}
		}
		if !canRetry || retryText == "" {
			break
		}
		_, size := c.first(retryText)
		retryText = c.skipTo(retryText[size:], retryPattern, escape)
		text, pattern = retryText, retryPattern
	}
	return false
}

// skipTo passes over some of the text with which a pattern cannot begin.
func (c collation) skipTo(text, pattern, escape string) string {
	if pattern == "" || pattern[0] == '_' || pattern[0] == '%' || pattern[0] >= utf8.RuneSelf || escape != "" && pattern[0] == escape[0] {
		return text
	}
	return text[c.collator.Unlike(text[:min(len(text), stride)], pattern[0]):]
}
