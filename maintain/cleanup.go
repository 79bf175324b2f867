package maintain

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// cleanUp removes what belongs to no table, and gives back its space.
func (f *flight) cleanUp(ctx context.Context) error {
	batch := f.guarded()
	tables, err := f.findOrphanedRecords(ctx, batch)
	if err != nil {
		return err
	}
	spaces, err := f.findOrphanedSpaces(ctx, batch)
	if err == nil {
		err = f.commit(ctx, batch)
	}
	if err != nil {
		return err
	}
	// DROP and TRUNCATE have deleted their keys, but only the gaps that they left show where.
	for _, gap := range slices.Concat(gaps(codec.PrefixData, spaces), gaps(codec.PrefixChunks, spaces), gaps(codec.PrefixChanges, tables), gaps(codec.PrefixStaged, tables)) {
		size, err := f.Store.Size(ctx, gap)
		if err == nil && size >= worthCompacting {
			err = f.Store.Compact(ctx, gap)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findOrphanedRecords has batch remove the history and upkeep of all but the stored tables, which it returns.
// That history includes the records of temporary tables, and of commits that changed no table.
func (f *flight) findOrphanedRecords(ctx context.Context, batch *store.Batch) (tables map[codec.TableID]bool, err error) {
	// Taken first: a table that has a record below it, and is not in the schema, is gone.
	watermark := f.Engine.Timestamps.Watermark()
	tables = map[codec.TableID]bool{}
	var forgotten tso.TSO
	err = store.View(ctx, f.Store, func(from store.Reader) error {
		stored, _, err := f.Engine.Catalog.SchemaIn(ctx, from)
		if err != nil {
			return err
		}
		for def := range schema.All[*schema.Table](stored) {
			tables[def.ID] = true
		}
		histories, historiesErr := idsUnder[codec.TableID](ctx, from, codec.PrefixChanges)
		for _, id := range slices.DeleteFunc(histories, func(id codec.TableID) bool { return tables[id] }) {
			end := watermark
			if id == changelog.NoTable {
				end = min(end, tso.FromTime(f.now.Add(-witnessLife)))
			}
			last, err := changelog.LastBelow(ctx, from, id, end)
			if err != nil {
				return err
			}
			forgotten = max(forgotten, last)
			batch.DeleteRange(store.Span{Start: changelog.TableSpan(id).Start, End: changelog.RecordKey(id, end)})
		}
		staged, stagedErr := idsUnder[codec.TableID](ctx, from, codec.PrefixStaged)
		for _, id := range slices.DeleteFunc(staged, func(id codec.TableID) bool { return tables[id] }) {
			batch.DeleteRange(changelog.StagedSpan(id, 0, math.MaxUint64))
		}
		kept, keptErr := idsUnder[codec.TableID](ctx, from, codec.PrefixUpkeep)
		for _, id := range kept {
			if !tables[id] && id != changelog.NoTable {
				batch.DeleteRange(store.PrefixSpan(codec.UpkeepKey(id, "")))
			}
		}
		return errors.Join(historiesErr, stagedErr, keptErr)
	})
	if err != nil {
		return nil, err
	}
	return tables, tso.Forget(ctx, f.Store, forgotten)
}

// witnessLife is how long the empty record of a commit that changed no table is kept, for a paused node to look up.
const witnessLife = time.Hour

// findOrphanedSpaces has batch remove the spaces that are not in use, and returns those that are.
func (f *flight) findOrphanedSpaces(ctx context.Context, batch *store.Batch) (used map[codec.SpaceID]bool, err error) {
	var filled []codec.SpaceID
	err = store.View(ctx, f.Store, func(from store.Reader) error {
		loose, looseErr := idsUnder[codec.SpaceID](ctx, from, codec.PrefixData)
		settled, settledErr := idsUnder[codec.SpaceID](ctx, from, codec.PrefixChunks)
		filled = slices.Concat(loose, settled)
		return errors.Join(looseErr, settledErr)
	})
	if err == nil {
		used, err = f.Engine.Catalog.SpacesInUse(ctx)
	}
	if nodes.IsSilence(err) { // any of them may be that node's
		f.HeldBy, used = err.Error(), map[codec.SpaceID]bool{}
		for _, space := range filled {
			used[space] = true
		}
		return used, nil
	}
	if err != nil {
		return nil, err
	}
	for _, space := range filled {
		for _, span := range chunk.Spans(space) {
			if !used[space] {
				batch.DeleteRange(span)
			}
		}
	}
	return used, nil
}

func keyOf[ID ~uint64](prefix byte, id ID) []byte {
	return binary.BigEndian.AppendUint64([]byte{prefix}, uint64(id))
}

// idsUnder returns the ids that follow a prefix in some key, at a seek each.
func idsUnder[ID ~uint64](ctx context.Context, from store.Reader, prefix byte) (ids []ID, _ error) {
	keys := from.Scan(ctx, store.PrefixSpan([]byte{prefix}), store.Forward)
	for more := keys.Next(); more && len(keys.Key()) >= codec.SpacePrefixLen; {
		id := ID(binary.BigEndian.Uint64(keys.Key()[1:]))
		ids, more = append(ids, id), keys.Seek(store.PrefixEnd(keyOf(prefix, id)))
	}
	return ids, errors.Join(keys.Err(), keys.Close())
}

// gaps returns the spans under a prefix that lie between the ids in use.
func gaps[ID ~uint64](prefix byte, used map[ID]bool) (spans []store.Span) {
	var next ID
	for _, id := range append(slices.Sorted(maps.Keys(used)), math.MaxUint64) {
		if id > next {
			spans = append(spans, store.Span{Start: keyOf(prefix, next), End: keyOf(prefix, id)})
		}
		next = id + 1
	}
	return spans
}
