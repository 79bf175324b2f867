package catalog

import (
	"context"
	"maps"
	"slices"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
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

// SpacesInUse returns the spaces of stored tables, and of the temporary tables and running DDL
// of all nodes. Any other that had keys before the call will never be used again.
func (c *Catalog) SpacesInUse(ctx context.Context) (map[codec.SpaceID]bool, error) {
	lists, err := c.unstoredSpaces.GatherAll(ctx, nodes.Nothing{})
	if err != nil {
		return nil, err
	}
	stored, err := c.Schema(ctx) // last, so that it has what the transactions that have ended stored
	if err != nil {
		return nil, err
	}
	used := map[codec.SpaceID]bool{}
	for _, space := range appendSpaces(slices.Concat(lists...), stored) {
		used[space] = true
	}
	return used, nil
}

func (c *Catalog) listUnstoredSpaces(context.Context, nodes.Nothing) (spaces []codec.SpaceID, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for space, ended := range c.reserved {
		if !isClosed(ended) {
			spaces = append(spaces, space)
		}
	}
	for _, tables := range c.temporary {
		spaces = appendSpaces(spaces, tables)
	}
	return spaces, nil
}

func appendSpaces(spaces []codec.SpaceID, tables *schema.Schema) []codec.SpaceID {
	for def := range schema.All[*schema.Table](tables) {
		spaces = append(spaces, def.Spaces()...)
	}
	return spaces
}

// SchemaIn returns the schema as a reader has it.
func (c *Catalog) SchemaIn(ctx context.Context, from store.Reader) (*schema.Schema, schema.Version, error) {
	return c.schemas.Read(ctx, from)
}

// describeSpace names the table that has a space, for an error.
func (c *Catalog) describeSpace(ctx context.Context, from store.Reader, space codec.SpaceID) string {
	if stored, _, err := c.schemas.Read(ctx, from); err == nil {
		for def := range schema.All[*schema.Table](stored) {
			if slices.Contains(def.Spaces(), space) {
				return "table " + def.FullName()
			}
		}
	}
	return "a table that is being built or dropped"
}
