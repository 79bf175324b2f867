package spill

import (
	"slices"

	"github.com/klauspost/compress/s2"
)

// Extent is where a block lies in its file.
type Extent struct {
	offset int64
	length int
}

// BlockWriter appends compressed blocks to a file. They can be read after Flush.
type BlockWriter struct {
	File    *File
	pending []byte
}

// Append adds a block.
func (w *BlockWriter) Append(block []byte) (Extent, error) {
	start := len(w.pending)
	w.pending = slices.Grow(w.pending, s2.MaxEncodedLen(len(block)))
	at := Extent{w.File.size + int64(start), len(s2.Encode(w.pending[start:cap(w.pending)], block))}
	if w.pending = w.pending[:start+at.length]; len(w.pending) < 4*writeBuffer {
		return at, nil
	}
	return at, w.Flush()
}

// Flush writes what has been appended.
func (w *BlockWriter) Flush() error {
	_, err := w.File.Write(w.pending)
	w.pending = w.pending[:0]
	return err
}

// BlockReader has the memory to read blocks into. The zero value is ready. Any number may read one file at once.
type BlockReader struct{ packed, block []byte }

// Read returns a block, which is valid until the next call.
func (r *BlockReader) Read(from *File, at Extent) (_ []byte, err error) {
	r.packed = slices.Grow(r.packed[:0], at.length)[:at.length]
	if err := from.ReadAt(r.packed, at.offset); err != nil {
		return nil, err
	}
	if r.block, err = s2.Decode(r.block[:cap(r.block)], r.packed); err != nil {
		return nil, failed(err)
	}
	return r.block, nil
}
