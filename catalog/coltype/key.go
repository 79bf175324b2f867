package coltype

import (
	"context"
	bytesorder "encoding/binary"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// AppendKey appends a cell as an index has it. Such keys are equal and in order as SQL has their values, column by column.
func (t *Type) AppendKey(key []byte, cell codec.Cell) []byte {
	return codec.NewKeyPart(t.Form, true).Append(key, t.KeyCell(cell, 0, false))
}

// KeyEncoder makes keys that are equal for equal values of an expression, which need not fit any column.
type KeyEncoder struct {
	collator *Collator
	instant  bool // the two passes of a repeated hour differ
}

// KeyEncoderOf returns that of a type.
func KeyEncoderOf(t sql.Type) KeyEncoder {
	return KeyEncoder{CollatorOf(t), t != nil && t.Type() == sqltypes.Timestamp}
}

// Append appends a value, which no other runs into.
func (e KeyEncoder) Append(ctx context.Context, key []byte, v Value) (_ []byte, err error) {
	start := len(key)
	key, err = e.appendBare(ctx, key, v)
	return bytesorder.LittleEndian.AppendUint32(key, uint32(len(key)-start)), err
}

// appendBare appends nothing for NULL. Numbers are text, as an expression's may have many Go types.
func (e KeyEncoder) appendBare(ctx context.Context, key []byte, v Value) ([]byte, error) {
	if v == nil {
		return key, nil
	}
	key = append(key, 1)
	if n, ok := AsInt64(v); ok {
		return strconv.AppendInt(key, n, 10), nil
	}
	switch v := v.(type) {
	case string:
		return e.collator.AppendKey(key, v), nil
	case []byte:
		return append(key, v...), nil
	case time.Time:
		if key = bytesorder.LittleEndian.AppendUint64(key, uint64(v.UnixMicro())); e.instant {
			key = bytesorder.LittleEndian.AppendUint16(key, uint16(v.Nanosecond()%int(time.Microsecond)))
		}
		return key, nil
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

// AsInt64 returns an integer of any Go type that is sure to fit one.
func AsInt64(v Value) (int64, bool) {
	switch n := v.(type) {
	case int64:
		return n, true
	case int32:
		return int64(n), true
	case int16:
		return int64(n), true
	case int8:
		return int64(n), true
	case int:
		return int64(n), true
	case uint32:
		return int64(n), true
	case uint16:
		return int64(n), true
	case uint8:
		return int64(n), true
	case bool:
		if n {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}
