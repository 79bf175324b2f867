package backup

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// batchBytes is enough for the embedded store to write a batch as finished tables.
const batchBytes = 32 << 20

// unfinishedKey is present from a restore's first write to its last, and says which restore that is.
var unfinishedKey = codec.MetaKey("restoring")

// RestoredKey is left by a restore, for the first server on the store to act on and delete.
var RestoredKey = codec.MetaKey("restored")

// What is wrong with a store.
var (
	ErrNotEmpty   = errors.New("the store is not empty: restore into a new folder or database, on which no server has run")
	ErrUnfinished = errors.New("a restore into this store has not finished: wait for it, or run cqsqld restore again")
	errOvertaken  = errors.New("another restore has taken the store over")
)

// RefuseUnfinished fails if the store holds only part of a backup.
func RefuseUnfinished(ctx context.Context, s store.Store) error {
	_, found, err := store.Get(ctx, s, unfinishedKey)
	if found {
		return ErrUnfinished
	}
	return err
}

// Restore fills a store that is empty, or that an earlier restore left unfinished. If it fails, it empties the store again.
func Restore(ctx context.Context, in io.Reader, to store.Store) (Manifest, error) {
	from, err := newReader(in)
	if err != nil {
		return Manifest{}, err
	}
	r := restore{from: from, to: to, token: []byte(rand.Text())}
	if err := r.claim(ctx); err != nil {
		return Manifest{}, err
	}
	switch err = r.copy(ctx); {
	case err == nil:
		return from.Manifest, nil
	case errors.Is(err, errOvertaken):
		return Manifest{}, err
	}
	undo := emptying()
	undo.Delete(unfinishedKey)
	if undoErr := r.commit(context.WithoutCancel(ctx), undo); undoErr != nil {
		err = fmt.Errorf("%w; and what was restored could not be removed: %w", err, undoErr)
	}
	return Manifest{}, err
}

type restore struct {
	from  *reader
	to    store.Store
	token []byte
}

func (r *restore) claim(ctx context.Context) error {
	return store.View(ctx, r.to, func(state store.Reader) error {
		earlier, found, err := state.Get(ctx, unfinishedKey)
		if err != nil {
			return err
		}
		batch := emptying()
		if !found {
			batch = &store.Batch{}
			if err := store.Each(ctx, state, everything, refuseData); err != nil {
				return err
			}
		}
		batch.Expect(unfinishedKey, earlier)
		batch.Put(unfinishedKey, r.token)
		return overtaken(r.to.Commit(ctx, batch))
	})
}

func refuseData(key, _ []byte) error {
	if bytes.Equal(key, store.FormatKey) {
		return nil
	}
	return ErrNotEmpty
}

func emptying() *store.Batch {
	batch := &store.Batch{Essential: true}
	batch.DeleteRange(everything)
	batch.Put(store.FormatKey, store.EncodeNumber(store.FirstFormat))
	return batch
}

func (r *restore) copy(ctx context.Context) error {
	var pending entries
	for more := true; more; {
		var err error
		if more, err = r.from.next(); err != nil {
			return err
		}
		if more {
			pending.add(r.from.key, r.from.value)
		}
		if !more || len(pending.data) >= batchBytes {
			if err := r.commit(ctx, &store.Batch{Stream: pending.stream, StreamBytes: int64(len(pending.data))}); err != nil {
				return err
			}
			pending = entries{pending.data[:0], pending.ends[:0]}
		}
	}
	var last store.Batch
	last.Delete(unfinishedKey)
	last.Put(RestoredKey, r.token)
	return r.commit(ctx, &last)
}

func (r *restore) commit(ctx context.Context, batch *store.Batch) error {
	batch.Expect(unfinishedKey, r.token)
	return overtaken(r.to.Commit(ctx, batch))
}

func overtaken(err error) error {
	if errors.Is(err, store.ErrGuardFailed) {
		return errOvertaken
	}
	return err
}

// entries are keys and values, laid end to end.
type entries struct {
	data []byte
	ends []struct{ key, value int }
}

func (e *entries) add(key, value []byte) {
	e.data = append(append(e.data, key...), value...)
	e.ends = append(e.ends, struct{ key, value int }{len(e.data) - len(value), len(e.data)})
}

func (e *entries) stream(to store.Writer) error {
	start := 0
	for _, end := range e.ends {
		if err := to.Put(e.data[start:end.key], e.data[end.key:end.value]); err != nil {
			return err
		}
		start = end.value
	}
	return nil
}
