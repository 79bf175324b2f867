package schema

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
)

// PaddedKeysCapability is the name of the ability to read schema records in format 2.
const PaddedKeysCapability = "PAD_SPACE_KEYS_V1"

// HasPaddedKeys reports whether a record needs that capability.
func HasPaddedKeys(record Record) bool {
	if table, ok := record.(*Table); ok {
		for index := range table.paddingIndexes {
			if !index.Unpadded {
				return true
			}
		}
	}
	return false
}

// paddingIndexes yields the indexes that have text in a PAD SPACE collation.
func (t *Table) paddingIndexes(yield func(*Index) bool) {
	pads := func(key KeyColumn) bool {
		at := t.ColumnWithID(key.ID)
		if at < 0 || t.Columns[at].Type.Collation == "" || t.Columns[at].Type.Members != nil {
			return false
		}
		collation, err := sql.ParseCollation("", t.Columns[at].Type.Collation, false)
		return err == nil && collation.PadAttribute() == "PAD SPACE"
	}
	if slices.ContainsFunc(t.Primary.Columns, pads) && !yield(&t.Primary) {
		return
	}
	for i := range t.Indexes {
		if slices.ContainsFunc(t.Indexes[i].Columns, pads) && !yield(&t.Indexes[i]) {
			return
		}
	}
}
