package catalog

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
)

// index describes a primary key or a secondary index to the engine.
type index struct {
	table       *schema.Table
	keys        *schema.Keys
	expressions []string
}

var _ sql.OrderedIndex = (*index)(nil)

func newIndex(table *schema.Table, keys *schema.Keys) *index {
	expressions := make([]string, len(keys.Parts))
	for i, part := range keys.Parts {
		expressions[i] = table.Name + "." + table.Columns[part.Position].Name
	}
	return &index{table: table, keys: keys, expressions: expressions}
}

func (i *index) ID() string            { return i.keys.Name }
func (i *index) Database() string      { return i.table.Database }
func (i *index) Table() string         { return i.table.Name }
func (i *index) Expressions() []string { return slices.Clone(i.expressions) }
func (i *index) IsUnique() bool        { return i.keys.Unique }
func (i *index) Comment() string       { return i.keys.Comment }
func (i *index) IndexType() string     { return "BTREE" }
func (i *index) IsSpatial() bool       { return false }
func (i *index) IsFullText() bool      { return false }
func (i *index) IsVector() bool        { return false }
func (i *index) IsGenerated() bool     { return false }

func (i *index) CanSupport(*sql.Context, ...sql.Range) bool { return true }
func (i *index) CanSupportOrderBy(sql.Expression) bool      { return false }
func (i *index) Reversible(*sql.Context) bool               { return true }

// CoversColumns is true of the primary key alone: an entry always leads to its row.
func (i *index) CoversColumns([]string) bool { return i.keys.Space == i.table.Primary.Space }

func (i *index) ColumnExpressionTypes(*sql.Context) []sql.ColumnExpressionType {
	types := make([]sql.ColumnExpressionType, len(i.keys.Parts))
	for n, part := range i.keys.Parts {
		types[n] = sql.ColumnExpressionType{Expression: i.expressions[n], Type: part.Type.BoundType()}
	}
	return types
}

func (i *index) PrefixLengths() []uint16 {
	if !hasPrefix(i.keys) {
		return nil
	}
	lengths := make([]uint16, len(i.keys.Parts))
	for n, part := range i.keys.Parts {
		lengths[n] = uint16(part.Length)
	}
	return lengths
}

func (i *index) Order(*sql.Context) sql.IndexOrder {
	if i.keys.IsLoose() {
		return sql.IndexOrderNone
	}
	return sql.IndexOrderAsc
}

func hasPrefix(keys *schema.Keys) bool {
	return slices.ContainsFunc(keys.Columns, func(c schema.KeyColumn) bool { return c.Prefix > 0 })
}
