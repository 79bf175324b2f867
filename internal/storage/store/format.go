package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// The layouts of a store. It keeps the first until it is given something that needs a later one.
const (
	FirstFormat = 1
	ChunkFormat = 2
	// FormatVersion is the newest that this program knows.
	FormatVersion = ChunkFormat
)

// The keys in which a store keeps its format version and, if it has no other place for it, its fence.
var (
	FormatKey = codec.MetaKey("format")
	FenceKey  = codec.MetaKey("fence")
)

const (
	numberVersion = 1
	numberLen     = 1 + 8
)

// FormatError refuses something that a newer program wrote.
type FormatError struct {
	What         string
	Found, Known uint64
}

func (e *FormatError) Error() string {
	return fmt.Sprintf("%s has format version %d, but this program knows only up to %d: use a newer cqsqld",
		e.What, e.Found, e.Known)
}

// CheckFormat stamps a new store with FirstFormat, and refuses a newer one.
func CheckFormat(ctx context.Context, s Store) error {
	version, err := UpdateNumber(ctx, s, FormatKey, func(stored uint64) uint64 { return max(stored, FirstFormat) })
	if err != nil {
		return fmt.Errorf("check the store's format: %w", err)
	}
	if version > FormatVersion {
		return &FormatError{What: "the store", Found: version, Known: FormatVersion}
	}
	return nil
}

// EncodeNumber returns the stored form of a counter, a fence or a ceiling.
func EncodeNumber(n uint64) []byte { return binary.BigEndian.AppendUint64([]byte{numberVersion}, n) }

// ReadNumber returns the number stored under key, or zero if there is none.
func ReadNumber(ctx context.Context, s Store, key []byte) (uint64, error) {
	newest, err := Peek(ctx, s)
	if err != nil {
		return 0, err
	}
	defer newest.Close()
	return NumberIn(ctx, newest, key)
}

// NumberIn is ReadNumber for some state.
func NumberIn(ctx context.Context, from Reader, key []byte) (uint64, error) {
	value, found, err := from.Get(ctx, key)
	switch {
	case err != nil || !found:
		return 0, err
	case len(value) > 0 && value[0] > numberVersion:
		return 0, &FormatError{What: fmt.Sprintf("the number %q", key), Found: uint64(value[0]), Known: numberVersion}
	case len(value) != numberLen || value[0] != numberVersion:
		return 0, fmt.Errorf("%w: the number %q is %x", codec.ErrCorrupt, key, value)
	}
	return binary.BigEndian.Uint64(value[1:]), nil
}

// UpdateNumber atomically replaces the number under key by what change makes
// of it, and returns that. It calls change again if another writer came first.
// Zero is stored as the absence of the key.
func UpdateNumber(ctx context.Context, s Store, key []byte, change func(stored uint64) uint64) (uint64, error) {
	for {
		stored, err := ReadNumber(ctx, s, key)
		if err != nil {
			return 0, err
		}
		wanted := change(stored)
		if wanted == stored {
			return stored, nil
		}
		if err := s.Commit(ctx, swapNumber(key, stored, wanted)); !errors.Is(err, ErrGuardFailed) {
			return wanted, err
		}
	}
}

func swapNumber(key []byte, from, to uint64) *Batch {
	batch := &Batch{Essential: true}
	if from == 0 {
		batch.Expect(key, nil)
	} else {
		batch.Expect(key, EncodeNumber(from))
	}
	if to == 0 {
		batch.Delete(key)
	} else {
		batch.Put(key, EncodeNumber(to))
	}
	return batch
}
