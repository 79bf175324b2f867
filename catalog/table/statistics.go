package table

import (
	"bytes"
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
		scan, err := scanCommitted(def, from)
		if err == nil {
			count := s.counter(rows.Primary)
			err = scan.Each(ctx, func(key, row []byte) error { s.Rows++; return count(key, row) })
		}
		for i := 0; i < len(rows.Indexes) && err == nil; i++ {
			err = store.Each(ctx, from, store.PrefixSpan(rows.Indexes[i].Prefix), s.counter(rows.Indexes[i]))
		}
		return err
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

// counter returns what is to be shown an index's keys, in order.
func (s *statistics) counter(index *schema.Keys) func(key, _ []byte) error {
	distinct := make([]int64, len(index.Parts))
	s.Distinct[index.Space] = distinct
	var previous []byte
	return func(key, _ []byte) error {
		end := len(index.Prefix)
		for i := range index.Parts {
			n, _ := index.Parts[i].Len(key[end:])
			if end += n; !bytes.HasPrefix(previous, key[:end]) {
				distinct[i]++
			}
		}
		previous = append(previous[:0], key...)
		return nil
	}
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
