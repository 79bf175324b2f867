package coltype

import (
	"context"
	"fmt"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Format returns a cell as text for a message.
func (t *Type) Format(ctx context.Context, cell codec.Cell, zone *wallclock.Zone) string {
	v, err := t.Value(ctx, cell, zone)
	if err != nil {
		return "?"
	}
	switch v := v.(type) {
	case []byte:
		return fmt.Sprintf("0x%X", v)
	case time.Time:
		if t.SQL.Type() == sqltypes.Date {
			return v.Format(time.DateOnly)
		}
		return v.Format(sql.TimestampDatetimeLayout)
	case uint16:
		if enum, ok := t.SQL.(sql.EnumType); ok {
			member, _ := enum.At(int(v))
			return member
		}
	}
	return fmt.Sprint(v)
}
