package maintain

import (
	"context"
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// TableStorage is what one table has in the store.
type TableStorage struct {
	Schema, Table string
	table.Storage
	Err error // why that could not be measured
}

// Storage measures the tables that a viewer may read or alter.
func (m *Manager) Storage(ctx context.Context, viewer account.Viewer) (all []TableStorage, _ error) {
	tables := m.Engine.Catalog.Tables
	err := tables.Chunks.View(store.WithNeed(ctx, store.Reading), func(snap *chunk.Snapshot) error {
		stored, _, err := m.Engine.Catalog.SchemaIn(ctx, snap)
		if err != nil {
			return err
		}
		for def := range schema.All[*schema.Table](stored) {
			if !sees(viewer, def) {
				continue
			}
			own := TableStorage{Schema: def.Database, Table: def.Name}
			if own.Storage, own.Err = tables.Storage(ctx, snap, def); own.Err != nil && !errors.Is(own.Err, codec.ErrCorrupt) {
				return own.Err
			}
			all = append(all, own)
		}
		return nil
	})
	return all, err
}

func sees(viewer account.Viewer, t *schema.Table) bool {
	return viewer.SeesAll || viewer.Has(sql.PrivilegeType_Select, t.Database, t.Name) || viewer.Has(sql.PrivilegeType_Alter, t.Database, t.Name)
}
