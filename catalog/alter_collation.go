package catalog

import (
	"bytes"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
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
	if err := moveToNewSpaces(ctx, def); err != nil {
		return err
	}
	build, err := a.newBuild(def, def.Spaces()...)
	if err != nil {
		return err
	}
	err = t.EachRow(ctx, func(key, row []byte) error {
		if err := checkCharacters(build.rows, row); err != nil {
			return err
		}
		return build.addRow(ctx, schema.PrimaryKey(key), bytes.Clone(row))
	})
	if err == nil {
		err = build.finish(ctx)
	}
	if err != nil {
		return err
	}
	return t.replace(ctx, a, def)
}

// checkCharacters fails if a row has text that its column's character set lacks.
func checkCharacters(rows *schema.Rows, row []byte) error {
	for i, t := range rows.Types {
		text, ok := t.SQL.(sql.StringType)
		if !ok || t.Class != coltype.Text {
			continue
		}
		value := rows.Layout.Field(i).Cell(row).Bytes
		if _, fits := text.CharacterSet().Encoder().Encode(bytes.Clone(value)); !fits {
			return sqlerr.New(sqlerr.IncorrectValue, "Incorrect string value: '%.64s' cannot be written in %s", value, text.CharacterSet())
		}
	}
	return nil
}
