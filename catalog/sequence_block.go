package catalog

import (
	"context"
	"math"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Sequences are the counters behind AUTO_INCREMENT. All nodes draw from the same ones, so
// that none holds values back which a row on another could be given by hand.
type Sequences interface {
	Draw(ctx context.Context, key []byte, d store.Draw) (first uint64, err error)
	Forget(key []byte)
}

// Stride is auto_increment_increment and auto_increment_offset.
type Stride struct{ Step, Offset uint64 }

// block is the values of one sequence that a statement has drawn: those after used, up to last.
type block struct {
	access     *Access
	sequence   schema.Sequence
	key        []byte
	used, last uint64
	generated  uint64 // for the row at hand
	expected   uint64 // rows still to come, where that is known
	rows       uint64 // that have come, where it is not
	spare      bool   // it was drawn only to save calls of the leader, and what is left goes back
}

func (a *Access) blockOf(def *schema.Table) *block {
	for _, b := range a.blocks {
		if b.sequence == def.Sequence {
			return b
		}
	}
	b := &block{access: a, sequence: def.Sequence, key: sequenceKey(def.Sequence)}
	a.blocks = append(a.blocks, b)
	return b
}

func (b *block) stride() store.Draw {
	s := b.access.Stride
	return store.Draw{Step: s.Step, Offset: s.Offset}
}

func (b *block) draw(ctx context.Context, d store.Draw) (uint64, error) {
	d.Above = max(d.Above, max(b.sequence.Start, 1)-1)
	return b.access.catalog.sequences.Draw(ctx, b.key, d)
}

// spareCount is how many values a long statement draws ahead, where each draw is a call of the leader.
func (b *block) spareCount() uint64 {
	const share, most = 8, 4096
	if b.rows++; !b.access.catalog.shared {
		return 0
	}
	return min(b.rows/share, most)
}

func (b *block) take(ctx context.Context) (uint64, error) {
	d, spare := b.stride(), b.spareCount()
	next := d.After(b.used)
	if next > b.last || b.used == math.MaxUint64 {
		if d.Count, b.spare = b.expected, b.expected == 0; b.spare {
			d.Count = 1 + spare
		}
		var err error
		if next, err = b.draw(ctx, d); err != nil {
			return 0, err
		}
		b.last = d.Last(next)
	}
	b.generated, b.used, b.expected = next, next, max(b.expected, 1)-1
	return next, nil
}

// given notes a row that comes with a value of its own. As in MySQL, it counts towards the size of a first block.
func (b *block) given(ctx context.Context, value uint64) error {
	if b.generated = 0; b.last > 0 {
		b.expected = max(b.expected, 1) - 1
	}
	return b.pass(ctx, value)
}

// pass keeps the sequence from giving a value, or any below it.
func (b *block) pass(ctx context.Context, value uint64) error {
	spare := b.spareCount()
	if value <= max(b.used, b.last) {
		b.used = max(b.used, value)
		return nil
	}
	if b.expected > 0 {
		spare = 0
	}
	d := store.Draw{Above: value, Count: spare}
	first, err := b.draw(ctx, d)
	if err != nil {
		return err
	}
	if b.used = first - 1; spare > 0 {
		b.last, b.spare = d.Last(first), true
	}
	return nil
}

// InsertIDs are AUTO_INCREMENT values of the rows that a statement has written in its own table, or zero.
type InsertIDs struct{ FirstGenerated, Last uint64 }

// InsertIDs returns those so far.
func (a *Access) InsertIDs() InsertIDs { return a.insertIDs }

// settleSequence follows an attempt to insert e.row. The value of one that was refused is
// left for the next, so that those of the rows that went in have no gaps. REPLACE tries it again.
func (e *editor) settleSequence(inserted bool) {
	a := e.access
	if len(a.blocks) == 0 {
		return
	}
	value := autoValue(e.table.Definition(), e.table.Rows(), e.row)
	if value == 0 {
		return
	}
	b := a.blockOf(e.table.Definition())
	generated := value == b.generated
	switch {
	case generated && inserted:
		b.used = max(b.used, value)
	case generated && b.expected > 0:
		b.used = value - 1
	}
	if inserted && !e.table.OwnWrites {
		if a.insertIDs.Last = value; generated && a.insertIDs.FirstGenerated == 0 {
			a.insertIDs.FirstGenerated = value
		}
	}
}

// returnSpares is for the end of a statement. Failing to costs only a gap.
func (a *Access) returnSpares(ctx context.Context) {
	for _, b := range a.blocks {
		if b.spare && b.used < b.last {
			_, _ = b.draw(ctx, store.Draw{Above: b.used, UnusedTo: b.last})
		}
	}
	a.blocks = nil
}
