package infoschema

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// table is one mention of a definition in a statement.
type table struct {
	*definition
	sources    *Sources
	focus      focus
	projection []string // nil for all columns
	projected  []heading
}

var (
	_ sql.ProjectedTable  = (*table)(nil)
	_ sql.PrimaryKeyTable = (*table)(nil)
)

func (t *table) Name() string               { return t.name }
func (t *table) String() string             { return t.name }
func (t *table) Collation() sql.CollationID { return sql.Collation_Information_Schema_Default }
func (t *table) Projections() []string      { return t.projection }

func (t *table) Schema(*sql.Context) sql.Schema { return t.schemaOf(t.wanted()) }

// PrimaryKeySchema has no key. It is where the engine finds all the columns of a projected table.
func (t *table) PrimaryKeySchema(*sql.Context) sql.PrimaryKeySchema {
	return sql.PrimaryKeySchema{Schema: t.schemaOf(t.columns)}
}

func (t *table) wanted() []heading {
	if t.projection != nil {
		return t.projected
	}
	return t.columns
}

func (t *table) schemaOf(columns []heading) sql.Schema {
	schema := make(sql.Schema, len(columns))
	for i, c := range columns {
		schema[i] = &sql.Column{Name: c.name, Type: c.kind, Nullable: c.nullable, Source: t.name, DatabaseSource: sql.InformationSchemaDatabaseName}
	}
	return schema
}

func (t *table) columnNamed(name string) int {
	return slices.IndexFunc(t.columns, func(h heading) bool { return strings.EqualFold(h.name, name) })
}

func (t *table) WithProjections(_ *sql.Context, names []string) (sql.Table, error) {
	narrow := *t
	narrow.projected, narrow.projection = nil, append([]string{}, names...)
	for _, name := range names {
		at := t.columnNamed(name)
		if at < 0 {
			return nil, sql.ErrTableColumnNotFound.New(t.name, name)
		}
		narrow.projected = append(narrow.projected, t.columns[at])
	}
	return &narrow, nil
}

type whole struct{}

func (whole) Key() []byte { return nil }

func (t *table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(whole{}), nil
}

func (t *table) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	r, err := newReading(ctx, t.sources, t.focus)
	if err != nil {
		return nil, err
	}
	return &rowIter{reading: r, columns: t.wanted(), rows: t.list(r)}, r.err
}

type rowIter struct {
	reading *reading
	columns []heading
	rows    []lazyRow
}

func (i *rowIter) Next(ctx *sql.Context) (sql.Row, error) {
	if len(i.rows) == 0 {
		return nil, io.EOF
	}
	row := make(sql.Row, len(i.columns))
	for n, column := range i.columns {
		row[n] = i.rows[0](column.place)
		if enum, ok := column.kind.(sql.EnumType); ok && row[n] != nil {
			row[n] = uint16(enum.IndexOf(row[n].(string))) //nolint:errcheck,forcetypeassert // the fields give members by name
		}
	}
	i.rows = i.rows[1:]
	return row, cmp.Or(i.reading.err, ctx.Err())
}

func (i *rowIter) Close(*sql.Context) error { return nil }

// Builder tells a table under a filter which databases and relations can pass
// that, so that it neither counts nor describes the others.
type Builder struct {
	Next   sql.NodeExecBuilder // is asked for every other node
	Engine sql.NodeExecBuilder
}

// Build returns nil for a node that the engine is to build as it is.
func (b Builder) Build(ctx *sql.Context, node sql.Node, outer sql.Row) (sql.RowIter, error) {
	if filter, ok := node.(*plan.Filter); ok {
		if narrowed := narrow(ctx, filter); narrowed != nil {
			return b.Engine.Build(ctx, narrowed, outer)
		}
	}
	return b.Next.Build(ctx, node, outer)
}

// narrow returns nil if there is nothing more to tell.
func narrow(ctx *sql.Context, filter *plan.Filter) sql.Node {
	child := filter.Child
	alias, aliased := child.(*plan.TableAlias)
	if aliased {
		child = alias.Child
	}
	resolved, ok := child.(*plan.ResolvedTable)
	if !ok {
		return nil
	}
	t, ok := resolved.UnderlyingTable().(*table)
	if !ok || t.focus.conditions != nil {
		return nil
	}
	narrow, own := *t, resolved.Columns()
	if aliased {
		own = alias.Columns()
	}
	for _, condition := range expression.SplitConjunction(ctx, filter.Expression) {
		if onNames, ok := t.onNames(ctx, condition, own); ok {
			narrow.focus.conditions = append(narrow.focus.conditions, onNames)
		}
	}
	if narrow.focus.conditions == nil {
		return nil
	}
	source, narrowed := *resolved, *filter
	source.Table, narrowed.Child = &narrow, &source
	return &narrowed
}

// onNames rewrites a condition for the row (database, relation), if it needs no more than that.
func (t *table) onNames(ctx *sql.Context, condition sql.Expression, own sql.ColSet) (_ sql.Expression, ok bool) {
	ok = true
	rewritten, _, err := transform.Expr(ctx, condition, func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		switch e := e.(type) {
		case *expression.GetField:
			if at := t.columnNamed(e.Name()); at >= 0 && own.Contains(e.Id()) && t.columns[at].names != neither {
				return e.WithIndex(int(t.columns[at].names - theDatabase)), transform.NewTree, nil
			}
			ok = false
		case *plan.Subquery:
			ok = false
		case sql.NonDeterministicExpression:
			_, isDatabase := e.(*function.Database) // which cannot change within a statement
			ok = ok && (isDatabase || !e.IsNonDeterministic())
		}
		return e, transform.SameTree, nil
	})
	return rewritten, ok && err == nil
}
