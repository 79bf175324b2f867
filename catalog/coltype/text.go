package coltype

import (
	"bytes"
	"context"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

func text(collation sql.CollationID) *Type {
	t := plain(Text, codec.Bytes,
		func(v string) codec.Cell { return codec.BytesCell(encodings.StringToBytes(v)) },
		func(cell codec.Cell) string { return string(cell.Bytes()) })
	t.Collator = collatorFor(collation)
	return t
}

func binary() *Type {
	return plain(Binary, codec.Bytes,
		codec.BytesCell,
		func(cell codec.Cell) []byte { return append([]byte{}, cell.Bytes()...) })
}

func geometry() *Type {
	t := plain(Document, codec.Bytes, func(v types.GeometryValue) codec.Cell { return codec.BytesCell(v.Serialize()) }, nil)
	t.decode = decodeAs(types.GeometryType{})
	return t
}

func decodeAs(t sql.Type) func(context.Context, codec.Cell, *wallclock.Zone) (Value, error) {
	return func(ctx context.Context, cell codec.Cell, _ *wallclock.Zone) (Value, error) {
		v, _, err := t.Convert(ctx, bytes.Clone(cell.Bytes()))
		return v, err
	}
}

// Pads reports whether trailing spaces do not count in the type's values.
func (t *Type) Pads() bool { return t.Collator != nil && t.Collator.Pads }

// KeyCell returns what stands for a cell in a key: its first prefix characters, or all if prefix is 0,
// in a form whose bytes sort by the column's collation. With keepSpaces that is as if it did not pad.
func (t *Type) KeyCell(cell codec.Cell, prefix int, keepSpaces bool) codec.Cell {
	if cell.Null || t.Form != codec.Bytes {
		return cell
	}
	if prefix > 0 {
		cell = codec.BytesCell(t.cut(cell.Bytes(), prefix))
	}
	if t.Collator != nil {
		text := encodings.BytesToString(cell.Bytes())
		if !keepSpaces {
			text = t.Collator.Trim(text)
		}
		cell = codec.BytesCell(t.Collator.appendWeights(make([]byte, 0, 2*len(text)), text))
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
