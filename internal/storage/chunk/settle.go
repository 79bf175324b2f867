package chunk

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Thoroughness says how much is settled.
type Thoroughness uint8

// Each includes those before it.
const (
	WhatPays Thoroughness = iota // it leaves a few new keys, and a chunk of which few rows have changed
	AllKeys
	OneRun // and it merges all the runs
)

// ErrUnreadable is why nothing settles while Packs says no.
var ErrUnreadable = errors.New("a node lacks the capability " + Capability)

// Settling says how to settle a space.
type Settling struct {
	Space codec.SpaceID
	Shape *column.Shape
	// Convert returns a value in that shape, which is valid until its next call.
	Convert      func(value []byte) ([]byte, error)
	Thoroughness Thoroughness
	// AwaitCommits returns once every commit that has a timestamp by now has landed or never will.
	AwaitCommits func(context.Context) error
	// Guards must hold for each of its batches.
	Guards []store.Guard
	// Wrote is told of the rows that each batch has put in chunks.
	Wrote func(rows int)
}

// batchBytes is the size at which a batch ends. The store's other writers wait for it.
const batchBytes = 2 << 20

// settler is one run of Settle.
type settler struct {
	Settling
	ctx   context.Context
	store *Store
	// freed is the bytes that it has deleted, and that the store has yet to give back.
	freed struct{ loose, chunks int64 }
	mark  []byte // as it is stored
	run   token  // for the new keys
	batch BatchWriter
	edit  *Edit
}

// Settle moves loose keys into chunks, and merges runs. No reader can tell. It goes batch by batch, and may be stopped at any time.
func (s *Store) Settle(ctx context.Context, how Settling) error {
	const attempts = 5
	turn := make(chan struct{})
	for other, isTaken := s.settling.LoadOrStore(how.Space, turn); isTaken; other, isTaken = s.settling.LoadOrStore(how.Space, turn) {
		over, _ := other.(chan struct{})
		select {
		case <-over:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	defer close(turn)
	defer s.settling.Delete(how.Space)
	s.littered.Delete(how.Space)
	w := &settler{Settling: how, ctx: ctx, store: s}
	err := store.ErrGuardFailed
	for i := 0; i < attempts && errors.Is(err, store.ErrGuardFailed); i++ { // retention may have changed a run
		err = w.settle()
	}
	if err != nil {
		return err
	}
	return w.reclaim()
}

// reclaim compacts what is worth that. Until then scans would step over the keys that have gone.
// A store that is behind with its own compactions may never come to this one, and new rows must not wait for that.
func (w *settler) reclaim() (err error) {
	const worthCompacting, share, patience = 128 << 10, 4, 30 * time.Second
	ctx, cancel := context.WithTimeout(w.ctx, patience)
	defer cancel()
	spans := Spans(w.Space)
	if w.freed.loose >= worthCompacting {
		err = w.store.Compact(ctx, spans[0])
	}
	if err == nil && w.freed.chunks >= worthCompacting && (w.edit.directory == nil || w.freed.chunks >= w.edit.directory.Bytes/share) {
		err = w.store.Compact(ctx, spans[1])
	}
	if ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	return err
}

func (w *settler) settle() error {
	var hasLoose, hasMerge bool
	var rest store.Span
	err := w.store.View(w.ctx, func(snap *Snapshot) (err error) {
		d, err := snap.Directory(w.ctx, w.Space)
		if err == nil {
			hasLoose, err = w.hasEnoughLoose(snap, d)
		}
		if hasLoose && err == nil {
			rest, err = w.looseSpan(snap)
		}
		if hasMerge = w.toMerge(d) != nil; err == nil {
			w.mark, _, err = snap.Get(w.ctx, keyOf(w.Space, settlingKind))
		}
		return err
	})
	if err != nil || !hasLoose && !hasMerge && w.mark == nil {
		return err
	}
	if packs, err := w.store.Packs(w.ctx); err != nil || !packs {
		return cmp.Or(err, ErrUnreadable)
	}
	if w.batch, w.run = (BatchWriter{}), newToken(); w.mark != nil { // of one that was cut short
		w.batch.DeleteRange(store.PrefixSpan(append(keyOf(w.Space, columnKind), w.mark...)))
	}
	w.batch.Essential, w.edit = true, w.store.Edit(w.Space, nil, &w.batch)
	if err = w.commit(); err == nil && hasLoose {
		err = w.AwaitCommits(w.ctx)
	}
	for err == nil && hasLoose && !rest.Empty() {
		err = w.step(func(snap *Snapshot) (err error) {
			rest.Start, err = w.settleSome(snap, rest)
			return err
		})
	}
	for more := true; more && err == nil; w.Thoroughness = min(w.Thoroughness, AllKeys) {
		err = w.step(func(snap *Snapshot) error {
			runs := w.toMerge(w.edit.directory)
			more = runs != nil
			return w.merge(snap, runs)
		})
	}
	if err != nil {
		return err
	}
	w.batch.Essential = true
	w.batch.Batch.Delete(keyOf(w.Space, settlingKind))
	return w.send()
}

// looseSpan ends at the last loose key that there is now, so that a stream of appends cannot keep it going.
func (w *settler) looseSpan(snap *Snapshot) (store.Span, error) {
	span := store.PrefixSpan(w.Space.Prefix())
	loose := snap.Snapshot.Scan(w.ctx, span, store.Backward)
	if loose.Next() {
		span.End = store.Successor(loose.Key())
	}
	return span, errors.Join(loose.Err(), loose.Close())
}

// leastNew is how many keys are worth a run. It bounds how often a row is merged.
func (w *settler) leastNew() int {
	if w.Thoroughness > WhatPays {
		return 1
	}
	return max(w.store.Rows/8, 1)
}

// hasEnoughLoose leaves a space that would not fill a chunk as it is, but for its tombstones.
func (w *settler) hasEnoughLoose(snap *Snapshot, d *Directory) (bool, error) {
	const tombstoneWeight = 8
	lacking := w.leastNew()
	if d.Runs() == 0 && w.Thoroughness == WhatPays {
		lacking = w.store.Rows
	}
	loose := snap.Snapshot.Scan(w.ctx, store.PrefixSpan(w.Space.Prefix()), store.Forward)
	for ; lacking > 0 && loose.Next(); lacking-- {
		if len(loose.Value()) == 0 {
			lacking -= tombstoneWeight
		}
	}
	return lacking <= 0, errors.Join(loose.Err(), loose.Close())
}

// step makes one edit from the newest state, and commits it.
func (w *settler) step(edit func(*Snapshot) error) error {
	err := w.store.View(w.ctx, func(snap *Snapshot) (err error) {
		if w.edit.directory, err = snap.Directory(w.ctx, w.Space); err != nil {
			return err
		}
		return edit(snap)
	})
	if err != nil || len(w.edit.added)+len(w.edit.removed)+len(w.batch.Unchanged) == 0 {
		return err
	}
	return w.commit()
}

// commit lands the edit, and marks the space with the origin of the next.
func (w *settler) commit() (err error) {
	done, next := w.edit, w.store.Edit(w.Space, nil, &w.batch)
	if w.batch.Guards, err = done.Apply(); err != nil {
		return err
	}
	w.batch.Batch.Put(keyOf(w.Space, settlingKind), next.origin.append(nil))
	if err := w.send(); err != nil {
		return err
	}
	w.edit, w.mark = next, next.origin.append(nil)
	rows := 0
	for _, c := range done.removed {
		w.freed.chunks += int64(c.Bytes)
	}
	for _, c := range done.added {
		if c.ID.origin == done.origin {
			rows += c.Rows
		} else {
			w.freed.chunks -= int64(c.Bytes)
		}
	}
	w.Wrote(rows)
	return nil
}

func (w *settler) send() error {
	batch := w.batch.Batch
	w.batch = BatchWriter{}
	batch.Guards = append(batch.Guards, w.Guards...)
	batch.Expect(keyOf(w.Space, settlingKind), w.mark)
	return w.store.Store.Commit(w.ctx, &batch)
}
