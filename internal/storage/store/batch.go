package store

import "bytes"

// OpKind says what an Op does.
type OpKind uint8

// The kinds of write.
const (
	OpPut OpKind = iota
	OpDelete
	OpDeleteRange
)

// Op is one write. An OpDeleteRange removes the keys in [Key, End).
type Op struct {
	Kind            OpKind
	Key, Value, End []byte
}

// Guard is a condition on one key, which holds until the batch lands.
type Guard struct {
	Key, Value []byte
	Present    bool
}

// Holds reports whether what the store has under Key satisfies the guard.
func (g Guard) Holds(value []byte, found bool) bool {
	return found == g.Present && (!found || bytes.Equal(value, g.Value))
}

// Writer takes writes, and keeps no reference to their bytes.
type Writer interface {
	Put(key, value []byte) error
	Delete(key []byte) error
}

// Batch is a set of writes that land together. The zero value is empty. It
// borrows the bytes that it is given, which must not change afterwards.
type Batch struct {
	// Ops apply in order.
	Ops []Op
	// Stream, if set, gives further writes that apply after Ops, in strictly
	// ascending key order. It spares a large transaction a second copy of
	// itself, and is called only before Commit returns.
	Stream func(Writer) error
	// StreamBytes estimates the keys and values that Stream gives.
	StreamBytes int64
	// Rest, if set, is called when the store has done the slow part of taking the writes above, and returns more that land
	// with them. No key of those starts with the same byte as one of these. The guards and the TSO are then those of the rest.
	// A guard among those on one of the keys above must be given here too, as a store may have written the key by then.
	Rest func() (*Batch, error)
	// Unchanged are keys to remove after Ops, each only if it then holds its Value. They ascend. The store may leave any that another
	// batch is writing. Such a batch has no Stream.
	Unchanged []Op
	// Guards must all hold, or the batch fails with ErrGuardFailed.
	Guards []Guard
	// TSO, unless zero, must be above the fence, or the batch fails with ErrFenced.
	TSO uint64
	// Essential marks a small write that the server needs in order to run or to
	// free space. It may use disk space that is closed to other batches.
	Essential bool
	// Deletes marks a batch of any size that removes more than it adds. It may use part of that space.
	Deletes bool
}

// Put sets key to value.
func (b *Batch) Put(key, value []byte) {
	b.Ops = append(b.Ops, Op{Kind: OpPut, Key: key, Value: value})
}

// Delete removes key, if it is there.
func (b *Batch) Delete(key []byte) { b.Ops = append(b.Ops, Op{Kind: OpDelete, Key: key}) }

// DeleteRange removes every key in span, which must have an End.
func (b *Batch) DeleteRange(span Span) {
	if !span.Empty() {
		b.Ops = append(b.Ops, Op{Kind: OpDeleteRange, Key: span.Start, End: span.End})
	}
}

// Expect makes the batch depend on key holding value or, if value is nil, on
// key being absent. So it takes what Get returned as it is.
func (b *Batch) Expect(key, value []byte) {
	b.Guards = append(b.Guards, Guard{Key: key, Value: value, Present: value != nil})
}

// Bytes estimates the keys and values that the batch writes.
func (b *Batch) Bytes() int64 {
	n := b.StreamBytes
	for _, op := range b.Ops {
		n += int64(len(op.Key) + len(op.Value) + len(op.End))
	}
	return n
}
