package budget

import (
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

const (
	word        = 8
	slotSize    = 2 * word // an interface in a row
	sliceHeader = 3 * word
)

// Large is the size from which even what is held for a moment, such as one row, is counted.
const Large = 1 << 20

// RowSize returns about how many bytes a row keeps alive.
func RowSize(row sql.Row) int64 {
	size := int64(sliceHeader + slotSize*cap(row))
	for _, v := range row {
		size += ValueSize(v)
	}
	return size
}

// JSONSize returns about how many bytes it takes to parse a JSON text.
func JSONSize(text string) int64 {
	const perMember, perObject = 100, 400
	return int64(len(text) + perMember*strings.Count(text, ",") + perObject*strings.Count(text, "{"))
}

// ValueSize returns about how many bytes one of the engine's values keeps alive.
func ValueSize(v any) int64 {
	switch v := v.(type) {
	case nil, bool, int8, uint8:
		return 0
	case string:
		return 2*word + int64(len(v))
	case []byte:
		return sliceHeader + int64(cap(v))
	case time.Time:
		return 3 * word
	case *apd.Decimal:
		return int64(v.Size())
	case []any:
		return RowSize(v)
	case types.JSONDocument:
		return slotSize + ValueSize(v.Val)
	case map[string]any:
		const mapOverhead = 40 * word
		size := int64(mapOverhead)
		for key, member := range v {
			size += 2*slotSize + int64(len(key)) + ValueSize(member)
		}
		return size
	}
	return word
}
