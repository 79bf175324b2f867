// Package check reads a whole store, and reports what cannot be as this program wrote it.
// It serves the server and is not a supported API.
package check

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/cq"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/storage/backup"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Finding is the verdict on one part of a store.
type Finding struct {
	Part   string // such as "table energy.readings"
	Detail string // what a sound part holds
	Fault  error  // nil if it is sound
}

// Store reports on each part in turn. Its error is for a check that could not be made.
func Store(ctx context.Context, s store.Store, report func(Finding)) error {
	if err := backup.RefuseUnfinished(ctx, s); err != nil {
		return err
	}
	return chunk.New(s, chunk.Options{}).View(ctx, func(from *chunk.Snapshot) error {
		definitions, _, err := new(schema.Cache).Read(ctx, from)
		if err != nil {
			return err
		}
		for def := range schema.All[*schema.Table](definitions) {
			detail, fault := checkTable(ctx, from, def)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			report(Finding{Part: "table " + def.FullName(), Detail: detail, Fault: fault})
		}
		afterTables := store.Span{Start: []byte{codec.PrefixChunks + 1}}
		fault := errors.Join(cq.Verify(ctx, from), jobs.Verify(ctx, from), store.Each(ctx, from, afterTables, func(_, _ []byte) error { return nil }))
		if ctx.Err() == nil {
			report(Finding{Part: "definitions, continuous queries and jobs", Fault: fault})
		}
		return context.Cause(ctx)
	})
}

func checkTable(ctx context.Context, from *chunk.Snapshot, def *schema.Table) (detail string, _ error) {
	var rows, changes int64
	if err := table.Verify(ctx, from, def, func() { rows++ }); err != nil {
		return "", err
	}
	if _, err := changelog.Expired(ctx, from, def.ID); err != nil {
		return "", err
	}
	history := changelog.Read(ctx, from, def.ID, 0, math.MaxUint64)
	for history.Next() {
		changes++
	}
	return fmt.Sprintf("rows %d, indexes %d, changes %d", rows, len(def.Indexes), changes), errors.Join(history.Err(), history.Close())
}
