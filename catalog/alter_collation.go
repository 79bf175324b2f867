package catalog

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// ModifyDefaultCollation changes the collation of columns to come.
func (t *Table) ModifyDefaultCollation(ctx *sql.Context, collation sql.CollationID) error {
	return t.redefine(ctx, func(def *schema.Table) error {
		def.Collation = collation.Name()
		return nil
	})
}

// ModifyStoredCollation gives every text column a collation. All text is stored as UTF-8, so only keys change.
func (t *Table) ModifyStoredCollation(ctx *sql.Context, collation sql.CollationID) error {
	if collation == sql.Collation_binary {
		return sqlerr.New(sqlerr.NotSupported, "CONVERT TO CHARACTER SET binary is not supported: use MODIFY COLUMN on each column")
	}
	a, err := t.own(ctx)
	if err != nil {
		return err
	}
	def := t.Definition().Edit()
	for i := range def.Columns {
		if spec := &def.Columns[i].Type; spec.Collation != "" {
			spec.Collation = collation.Name()
		}
	}

	return t.reshape(ctx, a, def)
}
