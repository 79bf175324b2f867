package function

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// GROUP_CONCAT's arguments are a separator, its options, the values, and the
// keys to order by. The options are ConcatDistinct if it applies, and then a
// direction for each key.
//
// The engine's keeps every row whole, drops empty strings, uses only the first
// value, and cuts its result without a warning.
const (
	ConcatDistinct   = "u"
	ConcatAscending  = "+"
	ConcatDescending = "-"
)

var concatFunction = defineCollector("GROUP_CONCAT", 3, many, bindGroupConcat)

// concatenation is the part of a GROUP_CONCAT that its groups share.
type concatenation struct {
	separator  string
	distinct   bool
	directions string
	maxLength  int64 // group_concat_max_len
	chars      characters
}

func bindGroupConcat(s *signature) (sql.Type, func(*sql.Context, *collector) sql.AggregationBuffer) {
	var c concatenation
	c.separator, _ = s.constantText(0)
	options, _ := s.constantText(1)
	c.directions, c.distinct = strings.CutPrefix(options, ConcatDistinct)
	values := len(s.args) - len(c.directions)
	if values <= 2 {
		s.fail(sqlerr.Syntax, "GROUP_CONCAT needs a value")
		return nil, nil
	}
	setting, err := s.ctx.GetSessionVariable(s.ctx, "group_concat_max_len")
	if err != nil {
		s.err = err
	}
	limit, _ := wholeOf(setting)
	c.maxLength = min(limit.clamped(), anyLength)
	t := s.textType(c.typeLength(), s.args[2:values]...)
	c.chars = charactersOf(t)
	return t, func(_ *sql.Context, of *collector) sql.AggregationBuffer {
		return &concatBuffer{concatenation: &c, values: of.args[2:values], keys: of.args[values:]}
	}
}

func (c *concatenation) typeLength() int64 {
	const longestVarchar = 512
	if c.maxLength > longestVarchar {
		return anyLength
	}
	return c.maxLength
}

type concatBuffer struct {
	*concatenation
	reservation
	values, keys []sql.Expression
	seen         seen
	parts        []concatPart
	length       int64 // of the parts, joined
}

type concatPart struct {
	text string
	keys sql.Row
}

func (b *concatBuffer) Update(ctx *sql.Context, row sql.Row) error {
	if len(b.keys) == 0 && b.length > b.maxLength {
		return nil // it would be cut off
	}
	text, wanted, err := b.text(ctx, row)
	if !wanted || err != nil {
		return err
	}
	part := concatPart{text: text, keys: make(sql.Row, len(b.keys))}
	for i, key := range b.keys {
		if part.keys[i], err = key.Eval(ctx, row); err != nil {
			return err
		}
	}
	if b.length += int64(len(text)); len(b.parts) > 0 {
		b.length += int64(len(b.separator))
	}
	b.parts = append(b.parts, part)
	return b.grow(ctx, 2*budget.ValueSize("")+int64(len(text))+budget.RowSize(part.keys))
}

// text returns a row's part, unless it has a NULL or is a repeat.
func (b *concatBuffer) text(ctx *sql.Context, row sql.Row) (joined string, wanted bool, err error) {
	b.seen.key = b.seen.key[:0]
	for _, e := range b.values {
		v, err := e.Eval(ctx, row)
		if v == nil || err != nil {
			return "", false, err
		}
		text, err := toText(ctx, v, e.Type(ctx))
		if err == nil && b.distinct {
			err = b.seen.add(ctx, v, e.Type(ctx))
		}
		if err != nil {
			return "", false, err
		}
		if room := min(b.maxLength, maxResult(ctx)) + utf8.UTFMax - int64(len(joined)); int64(len(text)) > room {
			text = strings.Clone(text[:room])
		}
		joined += text
	}
	if !b.distinct {
		return joined, true, nil
	}
	wanted, err = b.seen.isNew(ctx)
	return joined, wanted, err
}

func (b *concatBuffer) Eval(ctx *sql.Context) (Value, error) {
	if len(b.parts) == 0 {
		return nil, nil
	}
	size := min(b.length, b.maxLength)
	if err := checkResult(ctx, "group_concat", size); err != nil {
		return nil, err
	}
	if err := b.sort(ctx); err != nil {
		return nil, err
	}
	var joined strings.Builder
	count := 0
	for ; count < len(b.parts) && int64(joined.Len()) <= size; count++ {
		if count > 0 {
			joined.WriteString(b.separator)
		}
		joined.WriteString(b.parts[count].text)
	}
	text := joined.String()
	if int64(len(text)) > size {
		ctx.Warn(int(concatCut), "Row %d was cut by GROUP_CONCAT(): see group_concat_max_len", count)
		for !bool(b.chars) && size > 0 && !utf8.RuneStart(text[size]) {
			size--
		}
	}
	if b.chars {
		return []byte(text[:size]), b.grow(ctx, size)
	}
	return text[:size], b.grow(ctx, size)
}

// sort takes all parts for equal after a kill or an error, so that it ends soon.
func (b *concatBuffer) sort(ctx *sql.Context) error {
	a := &operands{ctx: ctx}
	for i := len(b.keys) - 1; i >= 0; i-- {
		compare, sign := orderOfType(b.keys[i].Type(ctx)), 1
		if b.directions[i:i+1] == ConcatDescending {
			sign = -1
		}
		slices.SortStableFunc(b.parts, func(p, q concatPart) int {
			switch x, y := p.keys[i], q.keys[i]; {
			case !a.step():
				return 0
			case x == nil || y == nil:
				return sign * int(truth(y == nil)-truth(x == nil))
			default:
				return sign * compare(a, x, y)
			}
		})
	}
	return a.err
}

func (b *concatBuffer) Dispose(ctx *sql.Context) {
	b.reservation.Dispose(ctx)
	b.seen.Dispose(ctx)
}
