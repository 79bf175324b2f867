package chunk

import (
	"bytes"
	"context"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Verify reads every chunk of a space, also where loose keys hide it, and checks that against its entry.
func (s *Snapshot) Verify(ctx context.Context, space codec.SpaceID) error {
	d, err := s.Directory(ctx, space)
	if err != nil {
		return err
	}
	from, named := s.source(ctx, space), map[string]bool{}
	for c := range d.All {
		o := from.open(c)
		if err := o.LoadAll(); err != nil {
			return err
		}
		if named[string(c.ID.append(nil))] = true; !o.isAsItsEntrySays() {
			return from.explain(fmt.Errorf("%w: the chunk from key %x is not as its entry says", codec.ErrCorrupt, c.First))
		}
	}
	mark, _, err := s.Get(ctx, keyOf(space, settlingKind))
	if err != nil {
		return err
	}
	columns := store.PrefixSpan(keyOf(space, columnKind))
	return from.explain(store.Each(ctx, s.Snapshot, columns, func(key, _ []byte) error {
		id := key[len(columns.Start):max(len(key)-2, len(columns.Start))]
		if !named[string(id)] && (mark == nil || !bytes.HasPrefix(id, mark)) {
			return fmt.Errorf("%w: no entry has the column at key %x", errMissing, key)
		}
		return nil
	}))
}

func (o *Open) isAsItsEntrySays() bool {
	var key, last []byte
	var rows keyed
	isRight := rows.turnTo(o) == nil && bytes.Equal(rows.key(nil, 0), o.First)
	for row := 0; row < o.Rows && isRight; row++ {
		key = rows.key(key, row)
		isRight, key, last = bytes.Compare(last, key) < 0, last, key
	}
	for at := 0; at < len(o.Forms) && isRight; at++ {
		isRight = o.Block.Columns[at].Summary() == o.Summaries[at]
	}
	return isRight && bytes.Equal(last, o.Last)
}
