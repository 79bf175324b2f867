package txn

import (
	"cmp"
	"context"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Memory is what the buffers of transactions are counted against.
type Memory interface {
	Reserve(bytes int64) error
	Release(bytes int64)
	// Spare returns how much more could be reserved.
	Spare() int64
}

const (
	// memoryStep is the unit of counting. A buffer smaller than that is not counted.
	memoryStep = 64 << 10
	// A buffer goes to disk at a size between these, the sooner the less memory there is to spare.
	leastFrozen, mostHeld = 256 << 10, 256 << 20
)

// makeRoom readies the buffer to take so many more bytes.
func (s *Statement) makeRoom(more int64) error {
	t, b := s.txn, &s.txn.writes.buffer
	if t.opts.Files == nil || t.opts.Memory == nil {
		return t.fitMemory(more)
	}
	if b.held()+more < t.lookAt {
		return nil
	}
	enough := cmp.Or(t.opts.FreezeAt, min(max(t.opts.Memory.Spare()/8, leastFrozen), mostHeld))
	if b.held() >= max(enough, 2*t.unfrozen) {
		// What fits in memory needs no disk, as it may be the DELETE that makes room there.
		if err := s.freeze(); err != nil && !sqlerr.Is(err, sqlerr.DiskFull) {
			return err
		}
		t.unfrozen = b.held()
	}
	err := t.fitMemory(more)
	if err != nil && b.held() >= memoryStep {
		if err = s.freeze(); err == nil {
			err = t.fitMemory(more)
		}
	}
	return err
}

func (s *Statement) freeze() error {
	t, b := s.txn, &s.txn.writes.buffer
	if err := b.freeze(s.ctx, &t.files); err != nil {
		return err
	}
	defer b.invalidate()
	return b.frozen.merge(s.ctx, &t.files)
}

// ownWrite returns the transaction's newest write of a key.
func (s *Statement) ownWrite(ctx context.Context, key []byte) (_ record, found bool, _ error) {
	t, f := s.txn, &s.txn.writes.buffer.frozen
	for len(f.wanting) > 0 {
		err := f.refilter(ctx, f.wanting[0], t.opts.Memory.Spare())
		if f.wanting = f.wanting[1:]; err == nil {
			err = t.fitMemory(0)
		}
		if err != nil {
			return record{}, false, err
		}
	}
	return t.writes.buffer.prepare(key)
}

// fitMemory makes what is reserved fit the buffer with that many more bytes. Only growth can fail.
func (t *Txn) fitMemory(more int64) error {
	b := &t.writes.buffer
	needed := (b.held() + b.frozen.held() + more) / memoryStep * memoryStep
	switch {
	case needed == t.reserved || t.opts.Memory == nil:
	case needed < t.reserved:
		t.opts.Memory.Release(t.reserved - needed)
	default:
		if err := t.opts.Memory.Reserve(needed - t.reserved); err != nil {
			return err
		}
	}
	t.reserved, t.lookAt = needed, b.held()+more+min(memoryStep, cmp.Or(t.opts.FreezeAt, memoryStep))
	return nil
}

// shrinkMemory gives back what dropped writes had.
func (t *Txn) shrinkMemory() {
	if t.reserved > 0 {
		_ = t.fitMemory(0) // what cannot be reserved is asked for again by the next write
	}
}
