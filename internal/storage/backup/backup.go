// Package backup copies a store to a file, and a file to an empty store of either kind.
// It serves the server and is not a supported API.
//
// A file is the line "cqsql backup", a version byte, and blocks. A block is its length in
// four bytes, a zstd frame, and the SHA-256 of the previous checksum and the block so far.
// The last block has no frame. The frames hold one stream of fields, each after its length
// as a varint: the manifest in JSON, and then keys and values in turn, in order of key.
//
// It has one snapshot's keys, without the leases, the nodes and the fence, which are about processes. It keeps the ceiling
// of timestamps, so commits after a restore come later than all in it. A restore marks the store until its last write.
package backup

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Manifest says what a backup is.
type Manifest struct {
	Taken       time.Time `json:"taken"`
	Server      string    `json:"server"` // its version
	StoreFormat uint64    `json:"storeFormat"`
}

var everything = store.Span{Start: []byte{}, End: []byte{0xff}}

// belongs reports whether a key is data, and not about the store or the processes that use it.
func belongs(key []byte) bool {
	switch {
	case len(key) == 0 || !everything.Contains(key) || key[0] == codec.PrefixNodes || key[0] == codec.PrefixLeases:
		return false
	case key[0] == codec.PrefixMeta:
		return !bytes.Equal(key, store.FenceKey) && !bytes.Equal(key, unfinishedKey)
	}
	return true
}

// Write copies a snapshot to out, and tells progress of the share that is done.
func Write(ctx context.Context, from store.Snapshot, manifest Manifest, out io.Writer, progress func(done float64)) error {
	const steps = 100
	spans, err := from.Split(ctx, everything, steps)
	if err != nil {
		return err
	}
	if manifest.StoreFormat, err = store.NumberIn(ctx, from, store.FormatKey); err != nil {
		return err
	}
	encoded, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	w, err := newBlockWriter(out)
	if err != nil {
		return err
	}
	if err := w.field(encoded); err != nil {
		return err
	}
	for i, span := range spans {
		err := store.Each(ctx, from, span, func(key, value []byte) error {
			if !belongs(key) {
				return nil
			}
			return errors.Join(w.field(key), w.field(value))
		})
		if err != nil {
			return err
		}
		progress(float64(i+1) / float64(len(spans)))
	}
	return w.finish()
}

func (w *blockWriter) field(data []byte) error {
	var length [binary.MaxVarintLen64]byte
	if err := w.write(binary.AppendUvarint(length[:0], uint64(len(data)))); err != nil {
		return err
	}
	return w.write(data)
}
