package coltype

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// A JSON column holds text. The engine would write a DECIMAL in it as a string, and read every number as a DOUBLE.
func document() *Type {
	return &Type{
		Class: Document,
		Form:  codec.Bytes,
		encode: func(ctx context.Context, v Value, _ *wallclock.Zone) (codec.Cell, bool, error) {
			doc, ok := v.(sql.JSONWrapper)
			if !ok {
				return codec.Cell{}, false, nil
			}
			held, err := doc.ToInterface(ctx)
			if err != nil {
				return codec.Cell{}, true, err
			}
			encoded, err := types.MarshallJsonValue(mapLeaves(held, true, decimalAsNumber))
			return codec.BytesCell(encoded), true, err
		},
		decode: func(_ context.Context, cell codec.Cell, _ *wallclock.Zone) (Value, error) {
			return parseDocument(cell.Bytes(), storedNumber)
		},
	}
}

// ParseDocument reads JSON text, and keeps the integers that a DOUBLE would round.
func ParseDocument(text []byte) (Value, error) { return parseDocument(text, writtenNumber) }

// WithLongIntegers parses a text that the engine is to read as JSON, if it may have an integer that the engine would round.
// It returns anything else, and a text that is no document, as it is.
func WithLongIntegers(v Value) Value {
	const exactDigits = 15
	text, _ := v.(string)
	for i, digits := 0, 0; i < len(text); i++ {
		if digits++; text[i] < '0' || text[i] > '9' {
			digits = 0
		}
		if digits > exactDigits {
			if parsed, err := ParseDocument([]byte(text)); err == nil {
				return parsed
			}
			break
		}
	}
	return v
}

// Comparable returns a document in which the engine, which compares numbers as DOUBLEs, can tell long integers apart: they become marked strings.
func Comparable(document types.JSONDocument) types.JSONDocument {
	return types.JSONDocument{Val: mapLeaves(document.Val, true, comparableLeaf)}
}

func comparableLeaf(leaf Value) Value {
	var digits string
	switch n := leaf.(type) {
	case int8, int16, int32, int64, uint8, uint16, uint32, uint64, *apd.Decimal:
		digits = fmt.Sprint(n)
	case float64:
		if math.Abs(n) < exactInDouble {
			return n
		}
		digits = strconv.FormatFloat(n, 'f', 0, 64)
	default:
		return leaf
	}
	number := writtenNumber(digits)
	if _, isDouble := number.(float64); isDouble {
		return number
	}
	return fmt.Sprint("\xff", number) // no string of a document has that byte
}

const exactInDouble = 1 << 53

func parseDocument(text []byte, number func(string) Value) (Value, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var held Value
	err := decoder.Decode(&held)
	if _, more := decoder.Token(); err == nil && !errors.Is(more, io.EOF) {
		err = errors.New("text follows the document")
	}
	held = mapLeaves(held, false, func(leaf Value) Value {
		digits, isNumber := leaf.(json.Number)
		if !isNumber {
			return leaf
		}
		leaf = number(string(digits))
		if x, ok := leaf.(float64); ok && math.IsInf(x, 0) {
			err = errors.New("a number is too large")
		}
		return leaf
	})
	if err != nil {
		return nil, sql.ErrInvalidJson.New(err.Error())
	}
	return types.JSONDocument{Val: held}, nil
}

func writtenNumber(digits string) Value {
	x, _ := strconv.ParseFloat(digits, 64) // too large is infinite
	if math.Abs(x) < exactInDouble {
		return x
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(digits, 10, 64); err == nil {
		return n
	}
	return x
}

// storedNumber knows a DECIMAL by digits that no DOUBLE is written with.
func storedNumber(digits string) Value {
	n := writtenNumber(digits)
	if x, ok := n.(float64); ok && strconv.FormatFloat(x, 'f', -1, 64) != digits && !bytes.ContainsAny([]byte(digits), "eE") {
		if d, _, err := apd.NewFromString(digits); err == nil {
			return d
		}
	}
	return n
}

func decimalAsNumber(leaf Value) Value {
	if d, ok := leaf.(*apd.Decimal); ok {
		return json.Number(d.Text('f'))
	}
	return leaf
}

// mapLeaves replaces all in a document but its arrays and objects, which it copies first if they are shared.
func mapLeaves(held Value, shared bool, replace func(Value) Value) Value {
	switch parts := held.(type) {
	case []Value:
		if shared {
			parts = slices.Clone(parts)
		}
		for i, part := range parts {
			parts[i] = mapLeaves(part, shared, replace)
		}
		return parts
	case map[string]Value:
		if shared {
			parts = maps.Clone(parts)
		}
		for name, part := range parts {
			parts[name] = mapLeaves(part, shared, replace)
		}
		return parts
	}
	return replace(held)
}
