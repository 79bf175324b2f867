package catalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

var _ sql.IndexBuildingTable = (*Table)(nil)

// CreateIndex adds an index.
func (t *Table) CreateIndex(ctx *sql.Context, request sql.IndexDef) error {
	switch {
	case request.IsFullText() || request.IsSpatial() || request.IsVector():
		return sqlerr.New(sqlerr.NotSupported, "Full-text, spatial and vector indexes are not supported")
	case request.Predicate != nil:
		return sqlerr.New(sqlerr.NotSupported, "Partial indexes are not supported")
	}
	a, err := t.own(ctx)
	if err != nil {
		return err
	}
	def := t.Definition().Edit()
	index, err := defineIndex(def, request)
	if err != nil {
		return err
	}
	if index.Space, err = newSpace(ctx); err != nil {
		return err
	}
	def.Indexes = append(def.Indexes, index)
	if err := checkKeys(def); err != nil {
		return err
	}
	return t.reshape(ctx, a, def)
}

func defineIndex(def *schema.Table, request sql.IndexDef) (schema.Index, error) {
	index := schema.Index{Name: request.Name, Unique: request.IsUnique(), Comment: request.Comment}
	for _, column := range request.Columns {
		at := def.ColumnNamed(column.Name)
		if at < 0 {
			return index, sql.ErrKeyColumnDoesNotExist.New(column.Name)
		}
		index.Columns = append(index.Columns, schema.KeyColumn{ID: def.Columns[at].ID, Prefix: int(column.Length)})
	}
	if index.Name == "" {
		index.Name = request.Columns[0].Name
		if def.IndexNamed(index.Name) >= 0 {
			index.Name = unusedName(index.Name+"_", func(name string) bool { return def.IndexNamed(name) >= 0 })
		}
	}
	return index, checkIndexName(def, index.Name)
}

func checkIndexName(def *schema.Table, name string) error {
	if def.IndexNamed(name) >= 0 || strings.EqualFold(name, schema.PrimaryName) {
		return sql.ErrDuplicateKey.New(name)
	}
	return CheckName(name)
}

// unusedName returns prefix and the first number that makes a name not taken.
func unusedName(prefix string, taken func(string) bool) string {
	for n := 1; ; n++ {
		if name := prefix + strconv.Itoa(n); !taken(name) {
			return name
		}
	}
}

// ShouldBuildIndex is false: the engine fills none.
func (t *Table) ShouldBuildIndex(*sql.Context, sql.IndexDef) (bool, error) { return false, nil }

// BuildIndex is called for a unique index whatever ShouldBuildIndex says. Without
// it the engine would rewrite the table. It empties the engine's scan of t.
func (t *Table) BuildIndex(*sql.Context, sql.IndexDef) (sql.RowInserter, error) {
	t.skipNextScan = true
	return noRows{}, nil
}

// DropIndex removes an index.
func (t *Table) DropIndex(ctx *sql.Context, name string) error {
	return t.redefine(ctx, func(def *schema.Table) error {
		at := def.IndexNamed(name)
		if at < 0 {
			return sql.ErrIndexNotFound.New(name)
		}
		def.Indexes = slices.Delete(def.Indexes, at, at+1)
		return nil
	})
}

// RenameIndex renames an index.
func (t *Table) RenameIndex(ctx *sql.Context, from, to string) error {
	return t.redefine(ctx, func(def *schema.Table) error {
		at := def.IndexNamed(from)
		if at < 0 {
			return sql.ErrIndexNotFound.New(from)
		}
		def.Indexes[at].Name = ""
		err := checkIndexName(def, to)
		def.Indexes[at].Name = to
		return err
	})
}

// SetIndexVisible says whether plans may use an index.
func (t *Table) SetIndexVisible(ctx *sql.Context, name string, visible bool) error {
	return t.redefine(ctx, func(def *schema.Table) error {
		at := def.IndexNamed(name)
		if at < 0 {
			return sqlerr.New(sqlerr.NoSuchKey, "Key '%s' doesn't exist in table '%s'", name, def.Name)
		}
		def.Indexes[at].Invisible = !visible
		return nil
	})
}
