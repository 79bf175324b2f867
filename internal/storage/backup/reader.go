package backup

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// reader walks the keys of a backup.
type reader struct {
	Manifest
	blocks           *blockReader
	stream           *bufio.Reader
	key, value, last []byte
}

func newReader(in io.Reader) (*reader, error) {
	blocks, err := newBlockReader(in)
	if err != nil {
		return nil, err
	}
	r := &reader{blocks: blocks, stream: bufio.NewReader(blocks)}
	encoded, err := r.field(nil)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(encoded, &r.Manifest); err != nil {
		return nil, fmt.Errorf("%w: its manifest: %w", ErrDamaged, err)
	}
	if r.StoreFormat > store.FormatVersion {
		return nil, &store.FormatError{What: "the store in the backup", Found: r.StoreFormat, Known: store.FormatVersion}
	}
	return r, nil
}

// next moves to the next key, and returns false after the last.
func (r *reader) next() (more bool, err error) {
	if _, err := r.stream.Peek(1); isEnd(err) {
		return false, nil
	}
	r.key, r.last = r.last, r.key
	if r.key, err = r.field(r.key); err != nil {
		return false, err
	}
	if bytes.Compare(r.key, r.last) <= 0 || !belongs(r.key) {
		return false, fmt.Errorf("%w: the key %.40x is out of place", ErrDamaged, r.key)
	}
	r.value, err = r.field(r.value)
	return err == nil, err
}

// field reads into buffer, which grows as bytes arrive and not on the word of the length.
func (r *reader) field(buffer []byte) ([]byte, error) {
	length, err := binary.ReadUvarint(r.stream)
	for buffer = buffer[:0]; err == nil && uint64(len(buffer)) < length; {
		have, step := len(buffer), int(min(length-uint64(len(buffer)), blockBytes))
		buffer = slices.Grow(buffer, step)[:have+step]
		_, err = io.ReadFull(r.stream, buffer[have:])
	}
	switch {
	case err == nil:
		return buffer, nil
	case r.blocks.err != nil && !isEnd(r.blocks.err):
		return nil, r.blocks.err
	}
	return nil, fmt.Errorf("%w: a field is incomplete", ErrDamaged)
}

// Verify reads a backup to its end, and fails unless it is whole.
func Verify(ctx context.Context, in io.Reader) (Manifest, error) {
	r, err := newReader(in)
	if err != nil {
		return Manifest{}, err
	}
	for more := true; more; {
		if more, err = r.next(); err != nil {
			return Manifest{}, err
		}
		if ctx.Err() != nil {
			return Manifest{}, context.Cause(ctx)
		}
	}
	return r.Manifest, nil
}
