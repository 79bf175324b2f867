package catalog

import (
	"context"
	"maps"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/codec"
	"github.com/cqsql/cqsql/internal/store"
)

// newSpace returns a space that has never been used. It is no orphan while the transaction lasts.
func (a *Access) newSpace(ctx context.Context) (codec.SpaceID, error) {
	c := a.catalog
	id, err := c.objectIDs.Next(ctx)
	if err != nil {
		return 0, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.reserved, func(_ codec.SpaceID, ended <-chan struct{}) bool { return isClosed(ended) })
	c.reserved[codec.SpaceID(id)] = a.Txn.Done()
	return codec.SpaceID(id), nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (c *Catalog) setTemporary(t *Temporary, tables *schema.Schema) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t.tables, c.temporary[t] = tables, tables; tables == nil {
		delete(c.temporary, t)
	}
}

// SpacesInUse returns the spaces of stored tables, temporary tables and running DDL.
// Any other that had keys before the call will never be used again.
func (c *Catalog) SpacesInUse(ctx context.Context) (map[codec.SpaceID]bool, error) {
	used := map[codec.SpaceID]bool{}
	add := func(tables *schema.Schema) {
		for def := range schema.All[*schema.Table](tables) {
			for _, space := range def.Spaces() {
				used[space] = true
			}
		}
	}
	c.mu.Lock()
	for space, ended := range c.reserved {
		used[space] = !isClosed(ended)
	}
	for _, tables := range c.temporary {
		add(tables)
	}
	c.mu.Unlock()
	stored, err := c.Schema(ctx) // last, so that it has what the transactions that have ended stored
	if err != nil {
		return nil, err
	}
	add(stored)
	maps.DeleteFunc(used, func(_ codec.SpaceID, isUsed bool) bool { return !isUsed })
	return used, nil
}

// SchemaIn returns the schema as a reader has it.
func (c *Catalog) SchemaIn(ctx context.Context, from store.Reader) (*schema.Schema, schema.Version, error) {
	return c.schemas.Read(ctx, from)
}
