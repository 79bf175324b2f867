package operator

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/budget"
)

// Keyer makes keys that are equal for the rows in which some expressions are
// equal. The engine uses a hash of their text, in which NULL is '<nil>'.
type Keyer struct {
	expressions []sql.Expression
	encoders    []coltype.KeyEncoder
	key         []byte
}

// NewKeyer returns a Keyer, for one goroutine.
func NewKeyer(ctx *sql.Context, expressions []sql.Expression) *Keyer {
	k := &Keyer{expressions: expressions, encoders: make([]coltype.KeyEncoder, len(expressions))}
	for i, e := range expressions {
		k.encoders[i] = coltype.KeyEncoderOf(e.Type(ctx))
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
		if key, err = k.encoders[i].Append(ctx, key, v); err != nil {
			return nil, err
		}
		if len(key) > budget.Large {
			if err := budget.Of(ctx).Allows(2 * int64(cap(key))); err != nil {
				return nil, err
			}
		}
	}
	k.key = key
	return key, nil
}
