package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// A small record is stored as this byte and then JSON.
const recordVersion = 1

// EncodeRecord returns the stored form of a small record.
func EncodeRecord[T any](record T) ([]byte, error) {
	text, err := json.Marshal(record)
	return append([]byte{recordVersion}, text...), err
}

// DecodeRecord reads what EncodeRecord returned. Nil gives the zero value. An error calls the record what.
func DecodeRecord[T any](what string, encoded []byte) (record T, err error) {
	switch {
	case encoded == nil:
	case len(encoded) == 0 || encoded[0] == 0:
		err = fmt.Errorf("%w: %s has no version", codec.ErrCorrupt, what)
	case encoded[0] > recordVersion:
		err = &FormatError{What: what, Found: uint64(encoded[0]), Known: recordVersion}
	default:
		if err = json.Unmarshal(encoded[1:], &record); err != nil {
			err = fmt.Errorf("%w: %s: %w", codec.ErrCorrupt, what, err)
		}
	}
	return record, err
}

// ReadRecord returns the record under key and its stored form, or the zero value and nil.
func ReadRecord[T any](ctx context.Context, from Reader, what string, key []byte) (record T, encoded []byte, err error) {
	if encoded, _, err = from.Get(ctx, key); err == nil {
		record, err = DecodeRecord[T](what, encoded)
	}
	return record, encoded, err
}

// View calls read with the newest committed state.
func View(ctx context.Context, s Store, read func(Reader) error) error {
	snapshot, err := s.Snapshot(ctx)
	if err != nil {
		return fmt.Errorf("take a snapshot: %w", err)
	}
	defer snapshot.Close()
	return read(snapshot)
}
