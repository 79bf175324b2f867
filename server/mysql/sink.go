package mysql

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/server/wire"
)

// sink writes the engine's results to a client.
type sink struct {
	conn      *wire.Conn
	session   *exec.Session
	collation sql.CollationID // that the client logged in with
	columns   []wire.Column
	out       *wire.Results
	schema    sql.Schema
	utf8      bool // the client takes text as the engine holds it
	scratch   []byte
}

func (s *sink) input() charset  { return charset(s.session.Charsets().Client) }
func (s *sink) output() charset { return charset(s.session.Charsets().Results) }

func (s *sink) Columns(_ *sql.Context, schema sql.Schema) error {
	s.schema, s.columns, s.utf8 = schema, s.describe(schema, s.session.Origins()), !s.output().converts()
	return s.out.Columns(s.columns)
}

func (s *sink) Row(ctx *sql.Context, row sql.Row) error {
	if len(row) < len(s.schema) {
		return fmt.Errorf("a row has %d values for %d columns", len(row), len(s.schema))
	}
	for i, column := range s.schema {
		if s.writePlain(column.Type, row[i]) {
			continue
		}
		text, err := column.Type.SQL(ctx, s.scratch[:0], row[i])
		switch {
		case err != nil:
			return err
		case text.IsNull():
			s.out.Null()
		case column.Type == types.Time: // the engine's own does not say how many digits it has
			s.out.Bytes(bytes.TrimSuffix(text.Raw(), []byte(".000000")))
		case s.columns[i].Charset != wire.CharsetBinary:
			s.out.Bytes(s.output().encode(text.Raw()))
		default:
			s.out.Bytes(text.Raw())
		}
	}
	return s.out.EndRow()
}

// writePlain writes a value that has the Go type which its column calls for.
// The engine's expressions do not always give that, and then the type converts it.
func (s *sink) writePlain(t sql.Type, v coltype.Value) bool {
	kind := t.Type()
	switch v := v.(type) {
	case nil:
		s.out.Null()
		return true
	case int32:
		return s.writeInt(kind, int64(v))
	case int64:
		return s.writeInt(kind, v)
	case string:
		if s.utf8 && (kind == sqltypes.VarChar || kind == sqltypes.Text || kind == sqltypes.Char) {
			s.out.String(v)
			return true
		}
	case time.Time:
		if kind == sqltypes.Timestamp || kind == sqltypes.Datetime || kind == sqltypes.Date {
			s.writeTime(v)
			return true
		}
	case *apd.Decimal:
		if kind == sqltypes.Decimal && v.Form == apd.Finite && v.Exponent <= 0 && !v.IsZero() {
			s.scratch = v.Append(s.scratch[:0], 'f')
			s.out.Bytes(s.scratch)
			return true
		}
	}
	return sqltypes.IsFloat(kind) && s.writeFloat(t, v)
}

func (s *sink) writeInt(kind query.Type, n int64) bool {
	fits := kind == sqltypes.Int64 || kind == sqltypes.Int32 && n == int64(int32(n))
	if fits {
		s.out.Int(n)
	}
	return fits
}

func (s *sink) writeTime(wall time.Time) {
	if wall.Equal(types.ZeroTime) {
		s.out.ZeroDateTime()
	} else {
		s.out.DateTime(wall.UTC())
	}
}

// writeFloat spares every float the engine's text, in which six million is 6e+06.
func (s *sink) writeFloat(t sql.Type, v coltype.Value) bool {
	converted, _, _ := t.Convert(nil, v) //nolint:staticcheck // converting a number uses no context
	switch x := converted.(type) {
	case float64:
		s.out.Float64(x)
	case float32:
		s.out.Float32(x)
	default:
		return false
	}
	return true
}

func (s *sink) OK(result types.OkResult) {
	ok := wire.OK{Affected: result.RowsAffected, InsertID: result.InsertID}
	if result.Info != nil {
		ok.Info = result.Info.String()
	}
	s.out.OK(ok)
}

func (s *sink) End(warnings int) error {
	s.schema, s.columns = nil, nil
	return s.out.End(uint16(min(warnings, math.MaxUint16)))
}

func (s *sink) LocalFile(name string) (io.ReadCloser, error) { return s.out.LocalFile(name) }
func (s *sink) Interrupt()                                   { s.conn.Interrupt() }
