package rollup

import (
	"encoding/binary"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// dimension is a column that tells fine groups apart.
type dimension struct {
	column
	// steps are the only ways in which the query uses the column. If there are
	// none, it uses the value itself.
	steps []function.Stretches
}

// addDimensions makes fine groups fine enough for e to have one value in each.
func (q *query) addDimensions(ctx *sql.Context, e sql.Expression) bool {
	if c, ok := q.column(e); ok {
		q.addDimension(c, nil)
		return true
	}
	if c, step, ok := q.stepOf(ctx, e); ok {
		q.addDimension(c, step)
		return true
	}
	return !slices.ContainsFunc(e.Children(), func(child sql.Expression) bool { return !q.addDimensions(ctx, child) })
}

func (q *query) addDimension(c column, step function.Stretches) {
	at := slices.IndexFunc(q.dimensions, func(d dimension) bool { return d.position == c.position })
	if at < 0 {
		at, q.dimensions = len(q.dimensions), append(q.dimensions, dimension{column: c})
	} else if q.dimensions[at].steps == nil {
		return // its value is used already
	}
	if d := &q.dimensions[at]; step == nil {
		d.steps = nil
	} else {
		d.steps = append(d.steps, step)
	}
}

// keyWriter writes one dimension into the keys of one worker's fine groups.
type keyWriter struct {
	field   *codec.Field
	bytes   bool
	steps   []function.Stretches
	stretch wallclock.Span // that held the last value
}

func (d dimension) newWriter() keyWriter {
	return keyWriter{field: d.Field, bytes: d.Form == codec.Bytes, steps: d.steps}
}

func (w *keyWriter) append(key, row []byte) ([]byte, error) {
	if w.field.IsNull(row) {
		return append(key, 0), nil
	}
	key = append(key, 1)
	if w.bytes {
		value := w.field.Bytes(row)
		return append(binary.LittleEndian.AppendUint32(key, uint32(len(value))), value...), nil
	}
	bits := w.field.Bits(row)
	if w.steps != nil {
		if !w.stretch.Holds(int64(bits)) {
			if err := w.findStretch(int64(bits)); err != nil {
				return nil, err
			}
		}
		bits = uint64(w.stretch.Start)
	}
	return binary.LittleEndian.AppendUint64(key, bits), nil
}

// cut returns the rest of a key if that begins with what append would give. It may miss that it does.
func (w *keyWriter) cut(key, row []byte) (rest []byte, ok bool) {
	switch isNull := w.field.IsNull(row); {
	case isNull || key[0] == 0:
		return key[1:], isNull && key[0] == 0
	case w.bytes:
		end := 5 + int(binary.LittleEndian.Uint32(key[1:]))
		return key[end:], string(key[5:end]) == string(w.field.Bytes(row))
	}
	bits := w.field.Bits(row)
	if w.steps != nil {
		if !w.stretch.Holds(int64(bits)) {
			return nil, false
		}
		bits = uint64(w.stretch.Start)
	}
	return key[9:], binary.LittleEndian.Uint64(key[1:]) == bits
}

func (w *keyWriter) findStretch(value int64) error {
	w.stretch = wallclock.Always
	for _, step := range w.steps {
		stretch, err := step(value)
		if err != nil {
			return err
		}
		w.stretch = w.stretch.Within(stretch)
	}
	return nil
}
