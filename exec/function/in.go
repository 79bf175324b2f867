package function

import (
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// In is a value and some constants, all of the class of type As, one of which it is to equal.
type In struct {
	condition
	X       sql.Expression
	Members []sql.Expression
	As      sql.Type
	compare comparer
	keys    map[string]struct{} // of the members, if they are many and all literals
}

// Among returns x IN (list), which may evaluate x several times.
func Among(ctx *sql.Context, x sql.Expression, list []sql.Expression) (sql.Expression, error) {
	all, err := compareEach(ctx, x, list, false)
	if err != nil {
		return nil, err
	}
	var terms []sql.Expression
	var sets []*In
	for i := range all {
		c := &all[i]
		if literal, ok := c.Right.(*expression.Literal); len(all) == 1 || !IsConstant(c.Right) || ok && literal.Val == nil {
			terms = append(terms, c)
			continue
		}
		at := slices.IndexFunc(sets, func(set *In) bool { return set.As == c.As || set.As.Equals(c.As) })
		if at < 0 {
			at, sets = len(sets), append(sets, &In{X: c.Left, As: c.As, compare: c.compare})
			terms = append(terms, sets[at])
		}
		sets[at].Members = append(sets[at].Members, c.Right)
	}
	for _, set := range sets {
		if err := set.index(ctx); err != nil {
			return nil, err
		}
	}
	return Or(terms...), nil
}

func (in *In) index(ctx *sql.Context) (err error) {
	const few = 8
	if len(in.Members) <= few || types.IsJSON(in.As) {
		return nil
	}
	keys := make(map[string]struct{}, len(in.Members))
	var key []byte
	for i := 0; i < len(in.Members) && err == nil; i++ {
		literal, ok := in.Members[i].(*expression.Literal)
		if !ok {
			return nil
		}
		if wall, ok := literal.Val.(time.Time); ok && wallclock.IsMarked(wall) {
			return nil
		}
		if key, err = in.key(ctx, key[:0], literal.Val); i%stride == 0 && err == nil {
			err = ctx.Err()
		}
		keys[string(key)] = struct{}{}
	}
	in.keys = keys
	return err
}

func (in *In) key(ctx *sql.Context, buffer []byte, v Value) ([]byte, error) {
	switch typed := v.(type) {
	case time.Time:
		v = unmarked(typed)
	case []byte:
		v = string(typed)
	}
	return coltype.KeyEncoderOf(in.As).Append(ctx, buffer, v)
}

// Children leaves out the members, which may be very many, and which nothing replaces.
func (in *In) Children() []sql.Expression { return []sql.Expression{in.X} }

// WithChildren takes another value of the same type.
func (in *In) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	copied := *in
	copied.X = children[0]
	return &copied, nil
}

// IsNullable is true, as a parameter may be NULL.
func (in *In) IsNullable(*sql.Context) bool { return true }

func (in *In) String() string {
	return "(" + in.X.String() + " IN (" + strings.Join(call{args: in.Members}.spelledArgs(), ", ") + "))"
}

// Eval returns a bool or NULL.
func (in *In) Eval(ctx *sql.Context, row sql.Row) (Value, error) {
	x, err := in.X.Eval(ctx, row)
	if x == nil || err != nil {
		return nil, err
	}
	if in.keys != nil {
		var room [64]byte
		key, err := in.key(ctx, room[:0], x)
		_, found := in.keys[string(key)]
		return found, err
	}
	var absent Value = false
	for _, member := range in.Members {
		switch v, err := member.Eval(ctx, row); {
		case err != nil:
			return nil, err
		case v == nil:
			absent = nil
		case in.compare(ctx, x, v) == 0:
			return true, nil
		}
	}
	return absent, nil
}
