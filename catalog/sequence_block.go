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

// Block is the values of one sequence that a statement has drawn: those after used, up to last.
type Block struct {
	access     *Access
	sequence   schema.Sequence
	key        []byte
	used, last uint64
	generated  uint64 // for the row at hand
	expected   uint64 // rows still to come, where that is known
	rows       uint64 // that have come, where it is not
	spare      bool   // it was drawn only to save calls of the leader, and what is left goes back
}

// BlockOf returns the statement's values of a table's sequence.
func (a *Access) BlockOf(def *schema.Table) *Block {
	for _, b := range a.blocks {
		if b.sequence == def.Sequence {
			return b
		}
	}
	b := &Block{access: a, sequence: def.Sequence, key: sequenceKey(def.Sequence)}
	a.blocks = append(a.blocks, b)
	return b
}

func (b *Block) stride() store.Draw {
	s := b.access.Stride
	return store.Draw{Step: s.Step, Offset: s.Offset}
}

func (b *Block) draw(ctx context.Context, d store.Draw) (uint64, error) {
	d.Above = max(d.Above, max(b.sequence.Start, 1)-1)
	return b.access.catalog.sequences.Draw(ctx, b.key, d)
}

// spareCount is how many values a long statement draws ahead, where each draw is a call of the leader.
func (b *Block) spareCount() uint64 {
	const share, most = 8, 4096
	if b.rows++; !b.access.catalog.shared {
		return 0
	}
	return min(b.rows/share, most)
}

// Take returns the next value.
func (b *Block) Take(ctx context.Context) (uint64, error) {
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

// Given notes a row that comes with a value of its own. As in MySQL, it counts towards the size of a first block.
func (b *Block) Given(ctx context.Context, value uint64) error {
	if b.generated = 0; b.last > 0 {
		b.expected = max(b.expected, 1) - 1
	}
	return b.Pass(ctx, value)
}

// Pass keeps the sequence from giving a value, or any below it.
func (b *Block) Pass(ctx context.Context, value uint64) error {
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

// Settle follows an attempt to insert a row with some value, and reports whether that was generated. The value of one
// that was refused is left for the next, so that those of the rows that went in have no gaps. REPLACE tries it again.
func (b *Block) Settle(value uint64, inserted bool) (generated bool) {
	switch generated = value == b.generated; {
	case generated && inserted:
		b.used = max(b.used, value)
	case generated && b.expected > 0:
		b.used = value - 1
	}
	return generated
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
