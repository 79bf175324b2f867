// Package catalog presents the stored databases, tables, indexes and accounts
// through go-mysql-server's interfaces. It serves the server and is not a
// supported API.
//
// Nothing here begins or ends a transaction. Every call finds its statement's
// Access in the context, and reads and writes rows through package table.
//
// Schema records change in transactions as rows do. Each statement reads the schema's version from its
// snapshot, and shares an immutable copy with the others. TRUNCATE, index builds and table rebuilds fill
// new spaces, which no table names until the DDL commits.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Catalog is what a node's statements share. It is safe for concurrent use.
type Catalog struct {
	Tables *table.Engine

	store      store.Store
	schemas    schema.Cache
	accounts   *Accounts
	dependents Dependents
	lacking    Lacking

	shared         bool // with other nodes
	unstoredSpaces nodes.Method[nodes.Nothing, []codec.SpaceID]

	objectIDs *store.Counter // tables, spaces and sequences
	sequences Sequences

	mu        sync.Mutex
	reserved  map[codec.SpaceID]<-chan struct{} // each until its transaction ends
	temporary map[*Temporary]*schema.Schema
}

// Dependents are things outside the catalog that a change of schema can break.
type Dependents interface {
	// CheckTableChange refuses a change that would break one of them. The table
	// is locked, and after is nil if it is being dropped.
	CheckTableChange(ctx context.Context, before, after *schema.Table) error
	// Truncating tells them of a table, which is locked, just before its rows go.
	Truncating(ctx *sql.Context, table *Table) error
	// Watch returns what is to see each row that a statement puts in a table or takes from it, or nil.
	Watch(table *schema.Table, rows *schema.Rows) func(ctx context.Context, row []byte) error
	// CheckViewDrop refuses to drop a view, which is locked, if one of them reads it.
	CheckViewDrop(ctx context.Context, view *schema.View) error
	// DropDatabase removes those that belong to a database, before its tables go.
	DropDatabase(ctx context.Context, database string) error
}

// New returns the catalog kept in a store.
func New(chunks *chunk.Store, group *nodes.Group, sequences Sequences, lacking Lacking) *Catalog {
	s := chunks.Whole()
	c := &Catalog{
		Tables:    table.NewEngine(chunks, group),
		store:     s,
		lacking:   lacking,
		shared:    !group.Alone(),
		accounts:  newAccounts(),
		objectIDs: store.NewCounter(s, codec.MetaKey("object-ids")),
		sequences: sequences,
		reserved:  map[codec.SpaceID]<-chan struct{}{},
		temporary: map[*Temporary]*schema.Schema{},
	}
	chunks.Describe = c.describeSpace
	c.unstoredSpaces = nodes.Define(group, "spaces", c.listUnstoredSpaces)
	return c
}

// SetDependents names who is asked before DDL. Call it before the first statement.
func (c *Catalog) SetDependents(d Dependents) { c.dependents, c.Tables.Watch = d, d.Watch }

// Accounts returns the accounts and grants, as of the newest schema read.
func (c *Catalog) Accounts() *Accounts { return c.accounts }

// Schema returns the schema as it is now.
func (c *Catalog) Schema(ctx context.Context) (_ *schema.Schema, err error) {
	snapshot, err := c.store.Snapshot(store.WithNeed(ctx, store.Urgent)) // it is brief, and logins need it
	if err != nil {
		return nil, fmt.Errorf("read schema: %w", err)
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	current, _, err := c.schemas.Read(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	return current, c.accounts.follow(current)
}
