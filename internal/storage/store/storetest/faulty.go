package storetest

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// The errors that a Faulty makes up. Only ErrRefused is settled.
var (
	ErrRefused   = store.NotCommitted(errors.New("injected: the commit was refused"))
	ErrTimeout   = errors.New("injected: the commit timed out")
	ErrFenceDown = errors.New("injected: the fence cannot be reached")
)

// Fault is one way for a commit to go wrong.
type Fault uint8

// The faults.
const (
	// Refuse fails the commit with ErrRefused.
	Refuse Fault = iota
	// FenceFirst moves the fence to the commit's timestamp just before it arrives.
	FenceFirst
	// LoseAnswer lands the commit, and reports ErrTimeout.
	LoseAnswer
	// Delay reports ErrTimeout, and keeps the batch until Deliver.
	Delay
)

// Faulty is a store that fails on demand. Its faults hit only batches with a
// timestamp, so ceilings and counters go on working. It is safe for concurrent use.
type Faulty struct {
	store.Store

	mu        sync.Mutex
	faults    []Fault
	delayed   []*store.Batch
	fenceDown bool
	before    func()
}

// NewFaulty wraps s, with no faults yet.
func NewFaulty(s store.Store) *Faulty { return &Faulty{Store: s} }

// Inject has the coming commits meet these faults, one each.
func (f *Faulty) Inject(faults ...Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.faults = append(f.faults, faults...)
}

// SetFenceDown says whether AdvanceFence fails with ErrFenceDown.
func (f *Faulty) SetFenceDown(down bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fenceDown = down
}

// Hold stops the next commit on its way to the store. The channel is closed
// when it is there, and it goes on when release is called.
func (f *Faulty) Hold() (arrived <-chan struct{}, release func()) {
	there, released := make(chan struct{}), make(chan struct{})
	f.mu.Lock()
	defer f.mu.Unlock()
	f.before = func() {
		close(there)
		<-released
	}
	return there, sync.OnceFunc(func() { close(released) })
}

// Deliver hands the delayed batches to the store, and returns its answers.
func (f *Faulty) Deliver(ctx context.Context) (answers []error) {
	f.mu.Lock()
	delayed := f.delayed
	f.delayed = nil
	f.mu.Unlock()
	for _, batch := range delayed {
		answers = append(answers, f.Store.Commit(ctx, batch))
	}
	return answers
}

// AdvanceFence implements store.Store.
func (f *Faulty) AdvanceFence(ctx context.Context, tso uint64) error {
	f.mu.Lock()
	down := f.fenceDown
	f.mu.Unlock()
	if down {
		return ErrFenceDown
	}
	return f.Store.AdvanceFence(ctx, tso)
}

// Commit implements store.Store.
func (f *Faulty) Commit(ctx context.Context, batch *store.Batch) error {
	if batch.Rest != nil {
		return f.commitStaged(ctx, batch)
	}
	if batch.TSO == 0 {
		return f.Store.Commit(ctx, batch)
	}
	f.mu.Lock()
	before, faults := f.before, f.faults
	f.before, f.faults = nil, faults[min(1, len(faults)):]
	f.mu.Unlock()
	if before != nil {
		before()
	}
	if len(faults) == 0 {
		return f.Store.Commit(ctx, batch)
	}
	return f.fail(ctx, faults[0], batch)
}

// commitStaged joins the parts of a batch, so that a fault meets them all.
func (f *Faulty) commitStaged(ctx context.Context, first *store.Batch) error {
	whole, err := copyOf(first)
	var rest *store.Batch
	if err == nil {
		rest, err = first.Rest()
	}
	if err == nil {
		rest, err = copyOf(rest)
	}
	if err != nil {
		return store.NotCommitted(err)
	}
	rest.Ops = append(whole.Ops, rest.Ops...)
	return f.Commit(ctx, rest)
}

func copyOf(batch *store.Batch) (*store.Batch, error) {
	kept := &store.Batch{Ops: slices.Clone(batch.Ops), Unchanged: batch.Unchanged, Guards: batch.Guards, TSO: batch.TSO}
	if batch.Stream == nil {
		return kept, nil
	}
	return kept, batch.Stream(copier{kept})
}

func (f *Faulty) fail(ctx context.Context, fault Fault, batch *store.Batch) (err error) {
	switch fault {
	case Refuse:
		return ErrRefused
	case FenceFirst:
		if err := f.Store.AdvanceFence(ctx, batch.TSO); err != nil {
			return store.NotCommitted(err)
		}
		return f.Store.Commit(ctx, batch)
	case LoseAnswer:
		err = f.Store.Commit(ctx, batch)
	case Delay:
		err = f.delay(batch)
	}
	if err != nil {
		return err
	}
	return ErrTimeout
}

func (f *Faulty) delay(batch *store.Batch) error {
	kept, err := copyOf(batch)
	if err != nil {
		return store.NotCommitted(err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.delayed = append(f.delayed, kept)
	return nil
}

// copier turns a stream into operations that outlive it.
type copier struct{ to *store.Batch }

func (c copier) Put(key, value []byte) error {
	c.to.Put(bytes.Clone(key), bytes.Clone(value))
	return nil
}

func (c copier) Delete(key []byte) error {
	c.to.Delete(bytes.Clone(key))
	return nil
}
