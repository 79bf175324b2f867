package schema

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// VersionKey holds the schema's Version. Whoever changes a record changes it too.
var VersionKey = codec.MetaKey("schema")

// Version names one state of the schema. It is random, so a version whose
// commit failed is never asked for, and can be cached before the commit.
type Version string

// NewVersion returns a version that has not been used.
func NewVersion() Version { return Version(rand.Text()) }

// keptVersions covers the statements that began just before recent changes.
const keptVersions = 8

// Cache keeps the recent versions of the schema. The zero value is ready for concurrent use.
type Cache struct {
	adding sync.Mutex
	recent atomic.Pointer[[]cached] // newest first
}

type cached struct {
	version Version
	schema  *Schema
}

// Read returns the schema as reader sees it.
func (c *Cache) Read(ctx context.Context, reader store.Reader) (*Schema, Version, error) {
	stored, _, err := reader.Get(ctx, VersionKey)
	if err != nil {
		return nil, "", fmt.Errorf("read schema version: %w", err)
	}
	known := Empty
	if recent := c.recent.Load(); recent != nil {
		for _, entry := range *recent {
			if string(entry.version) == string(stored) {
				return entry.schema, entry.version, nil
			}
		}
		known = func() *Schema { return (*recent)[0].schema }
	}
	schema, err := load(ctx, reader, known())
	if err != nil {
		return nil, "", fmt.Errorf("load schema: %w", err)
	}
	c.Add(Version(stored), schema)
	return schema, Version(stored), nil
}

// Add saves the next reader of a version from loading it.
func (c *Cache) Add(version Version, schema *Schema) {
	c.adding.Lock()
	defer c.adding.Unlock()
	recent := []cached{{version, schema}}
	if older := c.recent.Load(); older != nil {
		recent = append(recent, (*older)[:min(len(*older), keptVersions-1)]...)
	}
	c.recent.Store(&recent)
}

// load reads every record, reusing those of known that have not changed.
func load(ctx context.Context, reader store.Reader, known *Schema) (*Schema, error) {
	schema := Empty()
	return schema, store.Each(ctx, reader, store.PrefixSpan([]byte{codec.PrefixSchema}), func(key, value []byte) (err error) {
		stored, _ := known.records.Get(Change{Key: Key(key)})
		if stored.Record == nil || !bytes.Equal(stored.Encoded, value) {
			stored = Change{Key: Key(key), Encoded: slices.Clone(value)}
			stored.Record, err = decode(stored.Key, stored.Encoded)
		}
		schema.records.ReplaceOrInsert(stored)
		return err
	})
}
