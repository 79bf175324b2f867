package coltype

import (
	"reflect"
	"slices"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// Widens reports whether t holds every value of narrow, unchanged and in the same order.
func (t *Type) Widens(narrow *Type) bool {
	switch wide := t.SQL.(type) {
	case sql.DecimalType:
		own, ok := narrow.SQL.(sql.DecimalType)
		return ok && wide.Scale() == own.Scale() && wide.Precision() >= own.Precision()
	case sql.EnumType:
		own, ok := narrow.SQL.(sql.EnumType)
		return ok && wide.Collation() == own.Collation() && len(wide.Values()) >= len(own.Values()) && slices.Equal(wide.Values()[:len(own.Values())], own.Values())
	case types.StringType:
		if own, ok := narrow.SQL.(types.StringType); ok && wide.Type() == own.Type() && wide.Type() != sqltypes.Binary {
			return wide.Collation() == own.Collation() && wide.Length() >= own.Length()
		}
	}
	if t.Class == Integer && narrow.Class == Integer {
		return t.valueBits() >= narrow.valueBits() && (t.Form.IsSigned() || !narrow.Form.IsSigned())
	}
	return reflect.DeepEqual(t.Spec(), narrow.Spec())
}

// valueBits returns how many an integer's greatest value has.
func (t *Type) valueBits() int {
	return map[query.Type]int{
		sqltypes.Int8: 7, sqltypes.Uint8: 8, sqltypes.Int16: 15, sqltypes.Uint16: 16, sqltypes.Int24: 23, sqltypes.Uint24: 24,
		sqltypes.Int32: 31, sqltypes.Uint32: 32, sqltypes.Int64: 63, sqltypes.Uint64: 64,
	}[t.SQL.Type()]
}

// KeysLike reports whether t gives the values of narrow the keys that they have.
func (t *Type) KeysLike(narrow *Type) bool { return t.Form == narrow.Form && t.Widens(narrow) }

// Widened returns the cell for that of a type which t Widens.
func (t *Type) Widened(cell codec.Cell, narrow *Type) codec.Cell {
	if t.Class == WideDecimal && narrow.Class == Decimal && !cell.Null {
		return t.decimalCell(apd.New(int64(cell.Bits), 0))
	}
	return cell
}
