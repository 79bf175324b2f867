package operator

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/budget"
)

// Keyer makes keys that are equal for the rows in which some expressions are
// equal. The engine uses a hash of their text, in which NULL is '<nil>'.
type Keyer struct {
	expressions []sql.Expression
	collators   []*coltype.Collator // nil where equal text has equal bytes
	key         []byte
}

// NewKeyer returns a Keyer, for one goroutine.
func NewKeyer(ctx *sql.Context, expressions []sql.Expression) *Keyer {
	k := &Keyer{expressions: expressions, collators: make([]*coltype.Collator, len(expressions))}
	for i, e := range expressions {
		k.collators[i] = coltype.CollatorOf(e.Type(ctx))
	}
	return k
}

// Key returns the key of a row. It is valid until the next call.
func (k *Keyer) Key(ctx *sql.Context, row sql.Row) ([]byte, error) {
	key := k.key[:0]
	for i, e := range k.expressions {
		v, err := e.Eval(ctx, row)
		if err != nil {
			return nil, err
		}
		start := len(key)
		if key, err = appendValue(ctx, key, v, k.collators[i]); err != nil {
			return nil, err
		}
		key = binary.LittleEndian.AppendUint32(key, uint32(len(key)-start))
		if len(key) > budget.Large {
			if err := budget.Of(ctx).Allows(2 * int64(cap(key))); err != nil {
				return nil, err
			}
		}
	}
	k.key = key
	return key, nil
}

// appendValue appends nothing for NULL. Numbers are text, as an expression's may have many Go types.
func appendValue(ctx *sql.Context, key []byte, v coltype.Value, collator *coltype.Collator) ([]byte, error) {
	if v == nil {
		return key, nil
	}
	key = append(key, 1)
	if n, ok := asInt64(v); ok {
		return strconv.AppendInt(key, n, 10), nil
	}
	switch v := v.(type) {
	case string:
		return collator.AppendKey(key, v), nil
	case []byte:
		return append(key, v...), nil
	case time.Time:
		return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(key, uint64(v.Unix())), uint32(v.Nanosecond())), nil
	case uint64:
		return strconv.AppendUint(key, v, 10), nil
	case float64:
		return appendFloat(key, v), nil
	case float32:
		return appendFloat(key, float64(v)), nil
	case *apd.Decimal:
		var reduced apd.Decimal
		reduced.Reduce(v)
		return reduced.Append(key, 'f'), nil
	case sql.JSONWrapper:
		text, err := types.JsonToMySqlString(ctx, v)
		return append(key, text...), err
	}
	return fmt.Append(key, v), nil
}

func appendFloat(key []byte, x float64) []byte {
	if x == 0 {
		x = math.Abs(x)
	}
	return strconv.AppendFloat(key, x, 'f', -1, 64)
}
