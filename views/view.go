package views

import (
	"context"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/internal/wallclock"
	"github.com/cqsql/cqsql/kill"
)

// View is one system view.
type View struct {
	name    string
	columns sql.Schema
	apiOnly int // how many of the last columns SQL does not show
	read    func(context.Context, account.Viewer) ([]sql.Row, error)
}

// column is a column of a view whose rows come from values of type T.
type column[T any] struct {
	name  string
	kind  sql.Type
	value func(T) coltype.Value
}

// newView returns the view of what list gives a viewer.
func newView[T any](name string, list func(context.Context, account.Viewer) ([]T, error), columns ...column[T]) *View {
	v := &View{name: name}
	for _, c := range columns {
		v.columns = append(v.columns, &sql.Column{Name: c.name, Type: c.kind, Nullable: true, Source: name, DatabaseSource: account.SystemSchema})
	}
	v.read = func(ctx context.Context, viewer account.Viewer) ([]sql.Row, error) {
		items, err := list(ctx, viewer)
		rows := make([]sql.Row, len(items))
		for i, item := range items {
			for _, c := range columns {
				rows[i] = append(rows[i], c.value(item))
			}
		}
		return rows, err
	}
	return v
}

var nameType = types.MustCreateStringWithDefaults(sqltypes.VarChar, 300)

// optional makes a column in which the zero value is NULL.
func optional[T any, V comparable](name string, kind sql.Type, get func(T) V) column[T] {
	return column[T]{name, kind, func(item T) coltype.Value {
		var zero V
		if v := get(item); v != zero {
			return v
		}
		return nil
	}}
}

func word[T any](name string, get func(T) string) column[T] { return optional(name, nameType, get) }
func text[T any](name string, get func(T) string) column[T] {
	return optional(name, types.LongText, get)
}

func instant[T any](name string, get func(T) time.Time) column[T] {
	return optional(name, types.TimestampMaxPrecision, func(item T) time.Time { return get(item).UTC().Truncate(time.Microsecond) })
}

func id[T any](name string, get func(T) kill.ID) column[T] {
	return optional(name, exec.IDType, func(item T) string {
		if get(item).IsZero() {
			return ""
		}
		return get(item).String()
	})
}

func node[T any](name string, get func(T) kill.ID) column[T] {
	return word(name, func(item T) string { return get(item).Node().String() })
}

func count[T any](name string, get func(T) int64) column[T] {
	return column[T]{name, types.Int64, func(item T) coltype.Value { return get(item) }}
}

func flag[T any](name string, get func(T) bool) column[T] {
	return column[T]{name, types.Boolean, func(item T) coltype.Value { return map[bool]int8{true: 1}[get(item)] }}
}

// Columns returns the columns of Read.
func (v *View) Columns() sql.Schema { return v.columns }

// Read returns the rows that a viewer may see, with times in UTC. See nodes.IsSilence for one of its errors.
func (v *View) Read(ctx context.Context, viewer account.Viewer) ([]sql.Row, error) {
	return v.read(ctx, viewer)
}

// Name returns the view's name.
func (v *View) Name() string { return v.name }

func (v *View) String() string { return v.name }

// Schema returns the view's columns.
func (v *View) Schema(*sql.Context) sql.Schema { return v.columns[:len(v.columns)-v.apiOnly].Copy() }

// Collation is the default.
func (v *View) Collation() sql.CollationID { return sql.Collation_Default }

// Partitions returns the view as one partition.
func (v *View) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(whole{}), nil
}

type whole struct{}

func (whole) Key() []byte { return nil }

// PartitionRows returns the rows that the session may see, with times in its zone.
func (v *View) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	rows, err := v.Read(ctx, exec.ViewerOf(ctx))
	zone := wallclock.ZoneOf(ctx)
	for n, row := range rows {
		rows[n] = row[:len(row)-v.apiOnly]
		for i, value := range row {
			if t, ok := value.(time.Time); ok {
				row[i] = zone.Wall(t.UnixMicro())
			}
		}
	}
	return sql.RowsToRowIter(rows...), exec.WarnOfSilence(ctx, err)
}
