package vector

import (
	"context"
	"encoding/binary"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// How a value begins in an encoded row.
const (
	encodedNull byte = iota
	encodedPlain
	encodedPacked
)

// Encode appends one row of some columns, for this process alone to read again.
func Encode(ctx context.Context, to []byte, columns []*Vector, row int) (_ []byte, err error) {
	for _, v := range columns {
		switch {
		case v.Nulls[row]:
			to = append(to, encodedNull)
		case v.Kind == Text:
			to = append(binary.AppendUvarint(append(to, encodedPlain), uint64(len(v.Texts[row]))), v.Texts[row]...)
		case v.kept(row) == nil:
			to = binary.AppendVarint(append(to, encodedPlain), v.Ints[row])
		default:
			if to, err = coltype.Pack(ctx, append(to, encodedPacked), v.Values[row]); err != nil {
				return nil, err
			}
		}
	}
	return to, nil
}

// Decode sets one row of some columns from what Encode has written, and returns what follows that.
func Decode(ctx context.Context, from []byte, columns []*Vector, row int, arena *Arena) (rest []byte, err error) {
	for _, v := range columns {
		how := from[0]
		switch from = from[1:]; {
		case how == encodedNull:
			v.SetNull(row)
		case how == encodedPacked:
			packed := coltype.Packed(from)
			value, err := packed.Value(ctx)
			if err == nil {
				err = v.Set(ctx, row, value)
			}
			if from = packed; err != nil {
				return nil, err
			}
		case v.Kind == Text:
			length, size := binary.Uvarint(from)
			v.Nulls[row], v.Texts[row], from = false, arena.String(from[size:size+int(length)]), from[size+int(length):]
		default:
			n, size := binary.Varint(from)
			v.SetInt(row, n)
			from = from[size:]
		}
	}
	return from, nil
}
