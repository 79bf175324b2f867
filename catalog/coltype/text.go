package coltype

import (
	"bytes"
	"context"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

func text(collation sql.CollationID) *Type {
	t := plain(Text, codec.Bytes,
		func(v string) codec.Cell { return codec.Cell{Bytes: encodings.StringToBytes(v)} },
		func(cell codec.Cell) string { return string(cell.Bytes) })
	if collation != sql.Collation_utf8mb4_0900_bin { // whose order is that of the bytes
		t.collation = collation
	}
	return t
}

func binary() *Type {
	return plain(Binary, codec.Bytes,
		func(v []byte) codec.Cell { return codec.Cell{Bytes: v} },
		func(cell codec.Cell) []byte { return append([]byte{}, cell.Bytes...) })
}

func geometry() *Type {
	t := plain(Document, codec.Bytes, func(v types.GeometryValue) codec.Cell { return codec.Cell{Bytes: v.Serialize()} }, nil)
	t.decode = decodeAs(types.GeometryType{})
	return t
}

func decodeAs(t sql.Type) func(context.Context, codec.Cell, *wallclock.Zone) (Value, error) {
	return func(ctx context.Context, cell codec.Cell, _ *wallclock.Zone) (Value, error) {
		v, _, err := t.Convert(ctx, bytes.Clone(cell.Bytes))
		return v, err
	}
}

// IsCollated reports whether values with different bytes can be equal.
func (t *Type) IsCollated() bool { return t.collation != sql.Collation_Unspecified }

// KeyCell returns what stands for a cell in a key: its first prefix characters,
// or all if prefix is 0, in a form whose bytes sort by the column's collation.
func (t *Type) KeyCell(cell codec.Cell, prefix int) codec.Cell {
	if cell.Null || t.Form != codec.Bytes {
		return cell
	}
	if prefix > 0 {
		cell.Bytes = t.cut(cell.Bytes, prefix)
	}
	if t.IsCollated() {
		cell.Bytes = t.weights(cell.Bytes)
	}
	return cell
}

func (t *Type) cut(value []byte, characters int) []byte {
	if t.Class != Text {
		return value[:min(characters, len(value))]
	}
	end := 0
	for ; characters > 0 && end < len(value); characters-- {
		_, size := utf8.DecodeRune(value[end:])
		end += size
	}
	return value[:end]
}

func (t *Type) weights(value []byte) []byte {
	weights, weigh := make([]byte, 0, 2*len(value)), t.collation.Sorter()
	for _, r := range string(value) {
		weights = codec.AppendWeight(weights, weigh(r))
	}
	return weights
}
