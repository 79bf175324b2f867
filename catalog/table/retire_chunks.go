package table

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
	"github.com/cqsql/cqsql/internal/storage/lock"
)

// chunkSweep is one batch of retention that takes rows out of chunks without leaving tombstones.
type chunkSweep struct {
	*Writer
	*Sweep
	settled *chunk.Snapshot
	edit    *chunk.Edit
	column  int
	cutoff  int64
	holds   []Hold
	old     []oldRow // that have gone, and that no loose key had hidden
	looked  int      // bytes
	scratch schema.Scratch
}

// retireChunks drops some chunks whose rows are all old, or writes again some of which many are. It returns those rows, locked.
func (w *Writer) retireChunks(ctx context.Context, sweep *Sweep, column int, cutoff int64, holds []Hold) ([]oldRow, error) {
	const enoughBytes = 4 << 20
	statement, space := w.access.Statement, w.def.Primary.Space
	view, err := statement.Latest(ctx)
	if err != nil {
		return nil, err
	}
	s := chunkSweep{Writer: w, Sweep: sweep, column: column, cutoff: cutoff, holds: holds}
	s.settled, _ = view.Apart()
	d, err := s.settled.Directory(ctx, space)
	if err != nil {
		return nil, err
	}
	s.edit, sweep.pastChunks = w.access.engine.Chunks.Edit(space, d, statement), true
	if sweep.seen = maps.Clone(sweep.seen); sweep.seen == nil { // a batch that fails is tried again
		sweep.seen = map[chunk.ID]bool{}
	}
	for c := range d.All {
		if s.looked >= enoughBytes/(1+16*len(w.rows.Indexes)) { // whose entries go one by one
			sweep.pastChunks = false
			break
		}
		if err := s.retire(ctx, c); err != nil {
			return nil, err
		}
	}
	guards, err := s.edit.Apply()
	for _, guard := range guards {
		statement.Expect(guard.Key, guard.Value)
		statement.MarkEssential()
	}
	return s.old, err
}

func (s *chunkSweep) retire(ctx context.Context, c *chunk.Chunk) error {
	const share = 8
	origin, ok := s.rows.OriginOf(c.Layout, s.column)
	if !ok || origin.Position < 0 || int64(c.Summaries[origin.Position].Least) >= s.cutoff || s.seen[c.ID] {
		return nil
	}
	s.seen[c.ID] = true
	open, times := s.settled.Open(ctx, s.def.Primary.Space, c), make([]int64, c.Rows)
	if err := open.Load(origin.Position); err != nil {
		return err
	}
	open.Block.Columns[origin.Position].Numbers(times, 0)
	if times = slices.DeleteFunc(times, func(at int64) bool { return at >= s.cutoff }); share*len(times) < c.Rows {
		return nil
	}
	s.looked += c.Unpacked
	old, kept, err := s.divide(ctx, open)
	if err != nil || share*len(old) < c.Rows {
		return err
	}
	if isLocked, err := s.claim(ctx, old); !isLocked {
		return err
	}
	rest := s.edit.Replace(c, s.rows.Primary.Shape)
	for _, rows := range kept {
		err = cmp.Or(err, rest.Copy(open, rows, func(row []byte) ([]byte, error) { return s.current(ctx, row, &s.scratch) }))
	}
	return cmp.Or(err, rest.Flush())
}

func (s *chunkSweep) divide(ctx context.Context, open *chunk.Open) (old []oldRow, kept []column.Rows, _ error) {
	room := make([]byte, 0, open.Unpacked+open.Rows*codec.SpacePrefixLen)
	err := open.Each(func(at int, key, row []byte) (err error) {
		if row, err = s.current(ctx, row, &s.scratch); err != nil {
			return err
		}
		switch time, ok := s.integer(row, s.column); {
		case ok && time < s.cutoff && s.holder(row, s.holds) == "":
			room = append(append(room[len(room):], key...), row...)
			old = append(old, oldRow{room[:len(key):len(key)], room[len(key):]})
		case len(kept) > 0 && kept[len(kept)-1].To == at:
			kept[len(kept)-1].To++
		default:
			kept = append(kept, column.Rows{From: at, To: at + 1})
		}
		return nil
	})
	s.access.RowsRead.Add(int64(open.Rows))
	return old, kept, err
}

// claim locks some rows and takes them as gone, unless somebody is using one.
func (s *chunkSweep) claim(ctx context.Context, old []oldRow) (isLocked bool, _ error) {
	statement, keys := s.access.Statement, make([][]byte, len(old))
	for i := range old {
		keys[i] = old[i].key
	}
	for some := range slices.Chunk(keys, keysPerRequest) {
		if err := statement.Lock(ctx, lock.Request{Object: s.object(), Keys: some, Mode: lock.X, Existing: true, NoWait: true}); errors.Is(err, lock.ErrWouldWait) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	view, release, err := statement.Newest(ctx)
	if err != nil {
		return false, err
	}
	defer release()
	now, _ := view.Apart()
	err = now.Trace(ctx, keys, func(at int, trace chunk.Trace) error {
		if trace == chunk.Settled {
			s.old = append(s.old, old[at])
		}
		return nil
	})
	return err == nil, err
}
