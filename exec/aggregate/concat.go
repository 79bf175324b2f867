package aggregate

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

const concatCut sqlerr.Code = 1260

// Concat returns a GROUP_CONCAT. Its arguments are the values, and then a key to order by for each of descending.
func Concat(ctx *sql.Context, args []sql.Expression, descending []bool, separator string) (*Function, error) {
	const longestVarchar = 512
	setting, err := ctx.GetSessionVariable(ctx, "group_concat_max_len")
	limit, _ := setting.(uint64)
	state := concat{separator: separator, descending: descending, maxLength: int64(min(limit, math.MaxUint32))}
	length := state.maxLength
	if length > longestVarchar {
		length = math.MaxUint32
	}
	t := function.TextType(ctx, length, args[:len(args)-len(descending)]...)
	return &Function{Name: "GROUP_CONCAT", GoesByOrder: true, Args: args, Type: t, New: func([]*vector.Type) State { return new(state) }}, err
}

type concat struct {
	each[concatenation]
	separator  string
	descending []bool
	maxLength  int64
	bytes      int64
	arena      vector.Arena
	buffer     []byte
}

type concatenation struct {
	parts  []part
	length int64 // of those, joined
}

type part struct{ key, text string }

func (c *concat) Resize(groups int) {
	if c.each.Resize(groups); groups == 0 {
		c.bytes = 0
	}
}

func (c *concat) Add(ctx *sql.Context, args []*vector.Vector, rows, groups []int32) error {
	values, keys := args[:len(args)-len(c.descending)], args[len(args)-len(c.descending):]
	for i, row := range rows {
		own := &c.of[groups[i]]
		if hasNull(values, row) || len(keys) == 0 && own.length > c.maxLength { // it would be cut off
			continue
		}
		c.buffer = c.buffer[:0]
		for k, key := range keys {
			start := len(c.buffer)
			if c.buffer = key.AppendKey(c.buffer, int(row)); c.descending[k] {
				vector.Inverted(c.buffer[start:])
			}
		}
		keyLength := len(c.buffer)
		for _, v := range values {
			text, err := function.Text(ctx, v.Value(int(row)), v.SQL)
			if err != nil {
				return err
			}
			room := c.maxLength + utf8.UTFMax - int64(len(c.buffer)-keyLength)
			c.buffer = append(c.buffer, text[:min(int64(len(text)), room)]...)
		}
		both := c.arena.String(c.buffer)
		c.append(own, part{both[:keyLength], both[keyLength:]})
	}
	return nil
}

func (c *concat) append(to *concatenation, p part) {
	const perPart = 48
	if to.length += int64(len(p.text)); len(to.parts) > 0 {
		to.length += int64(len(c.separator))
	}
	to.parts, c.bytes = append(to.parts, p), c.bytes+perPart+int64(len(p.key)+len(p.text))
}

func (c *concat) Merge(other State, groups []int32) error {
	for i, later := range like(c, other).of {
		for _, p := range later.parts {
			c.append(&c.of[groups[i]], p)
		}
	}
	return nil
}

func (c *concat) Result(ctx *sql.Context, group int, out *vector.Vector, row int) error {
	own := c.of[group]
	if out.SetNull(row); len(own.parts) == 0 {
		return nil
	}
	size := min(own.length, c.maxLength)
	if err := function.CheckResult(ctx, "group_concat", size); err != nil {
		return err
	}
	if err := c.sort(ctx, own.parts); err != nil {
		return err
	}
	var joined strings.Builder
	count := 0
	for ; count < len(own.parts) && int64(joined.Len()) <= size; count++ {
		if count > 0 {
			joined.WriteString(c.separator)
		}
		joined.WriteString(own.parts[count].text)
	}
	text := joined.String()
	if int64(len(text)) > size {
		ctx.Warn(int(concatCut), "Row %d was cut by GROUP_CONCAT(): see group_concat_max_len", count)
		for !types.IsBinaryType(out.SQL) && size > 0 && !utf8.RuneStart(text[size]) {
			size--
		}
	}
	out.Nulls[row], out.Texts[row] = false, text[:size]
	return nil
}

// sort takes all parts for equal after a kill, so that it ends soon.
func (c *concat) sort(ctx *sql.Context, parts []part) (err error) {
	if len(c.descending) == 0 {
		return nil
	}
	var steps uint16
	slices.SortStableFunc(parts, func(p, q part) int {
		if steps++; steps == 0 {
			err = ctx.Err()
		}
		if err != nil {
			return 0
		}
		return strings.Compare(p.key, q.key)
	})
	return err
}

func (c *concat) Size() int64 { return c.bytes + 32*int64(cap(c.of)) }
