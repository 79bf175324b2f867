package table

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// statistics are what ANALYZE has counted.
type statistics struct {
	Space codec.SpaceID `json:"space"` // of the rows
	Rows  int64         `json:"rows"`
	// Distinct has, for each index, how many values its first column has, its first two, and so on.
	Distinct map[codec.SpaceID][]int64 `json:"distinct"`
}

func statisticsKey(def *schema.Table) []byte { return codec.UpkeepKey(def.ID, "statistics") }

// readStatistics returns nil unless the table has been analyzed since it was last rebuilt.
func readStatistics(ctx context.Context, from store.Reader, def *schema.Table) (*statistics, error) {
	s, _, err := store.ReadRecord[statistics](ctx, from, "a table's statistics", statisticsKey(def))
	if s.Space != def.Primary.Space {
		return nil, err
	}
	return &s, err
}

// Analyze counts the committed rows and the values in each index, for the planner.
func (t *Table) Analyze(ctx context.Context) error {
	a, err := accessOf(ctx)
	if err != nil {
		return err
	}
	return a.engine.Analyze(ctx, t.def, &store.Batch{})
}

// Analyze is Table.Analyze outside a statement. It stores the statistics with batch.
func (e *Engine) Analyze(ctx context.Context, def *schema.Table, batch *store.Batch) error {
	rows, err := def.Rows()
	if err != nil {
		return err
	}
	s := &statistics{Space: def.Primary.Space, Distinct: map[codec.SpaceID][]int64{}}
	err = store.View(ctx, e.store, func(from store.Reader) error {
		for _, index := range rows.All() {
			if err := s.count(ctx, from, index); err != nil {
				return err
			}
		}
		return nil
	})
	var encoded []byte
	if err == nil {
		encoded, err = store.EncodeRecord(s)
	}
	if err == nil {
		batch.Put(statisticsKey(def), encoded)
		err = e.store.Commit(ctx, batch)
	}
	if err != nil {
		return fmt.Errorf("analyze table %s: %w", def.FullName(), err)
	}
	e.setEstimate(s.Space, s.Rows).statistics.Store(s)
	e.tellAnalyzed(s.Space, 0)
	return nil
}

// count reads only the keys, which spares the other columns of chunks.
func (s *statistics) count(ctx context.Context, from store.Reader, index *schema.Keys) error {
	distinct, keys := make([]int64, len(index.Parts)), from.Scan(ctx, store.PrefixSpan(index.Prefix), store.Forward)
	s.Distinct[index.Space] = distinct
	for previous := []byte(nil); keys.Next(); {
		key, end := keys.Key(), len(index.Prefix)
		for i := range index.Parts {
			n, _ := index.Parts[i].Len(key[end:])
			if end += n; !bytes.HasPrefix(previous, key[:end]) {
				distinct[i]++
			}
		}
		if previous = append(previous[:0], key...); index.Space == s.Space {
			s.Rows++
		}
	}
	return cmp.Or(keys.Err(), keys.Close())
}

// Distinct returns how many values the first columns of an index had when the table was analyzed.
func (t *Table) Distinct(ctx context.Context, index string, columns int) (values int64, known bool) {
	a, err := accessOf(ctx)
	if err != nil {
		return 0, false
	}
	e, err := a.engine.estimateOf(ctx, t.def)
	if err != nil || e.statistics.Load() == nil {
		return 0, false // reading the table will meet the same error
	}
	space := t.def.Primary.Space
	if at := t.def.IndexNamed(index); at >= 0 {
		space = t.def.Indexes[at].Space
	}
	if counts := e.statistics.Load().Distinct[space]; columns <= len(counts) {
		return counts[columns-1], true
	}
	return 0, false
}
