package backup

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/cqsql/cqsql/internal/storage/store"
)

const (
	magic       = "cqsql backup\n"
	fileVersion = 1

	blockBytes    = 1 << 20 // before compression
	maxFrameBytes = 2 * blockBytes
	lengthBytes   = 4
)

// The ways in which a file is refused.
var (
	ErrNotBackup = errors.New("this is not a cqsql backup")
	ErrCutOff    = errors.New("the backup is cut off")
	ErrDamaged   = errors.New("the backup is damaged")
)

// chain is the checksum of all that has gone before, so that no block can be lost, repeated or moved.
type chain [sha256.Size]byte

func (c *chain) add(data []byte) {
	hash := sha256.New()
	hash.Write(c[:])
	hash.Write(data)
	hash.Sum(c[:0])
}

// blockWriter compresses a stream into blocks, and gives each to out in one Write.
type blockWriter struct {
	out          io.Writer
	compressor   *zstd.Encoder
	sum          chain
	plain, block []byte
}

func newBlockWriter(out io.Writer) (*blockWriter, error) {
	compressor, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false))
	if err != nil {
		return nil, err
	}
	w, header := &blockWriter{out: out, compressor: compressor}, append([]byte(magic), fileVersion)
	w.sum.add(header)
	_, err = out.Write(header)
	return w, err
}

func (w *blockWriter) write(data []byte) error {
	for len(w.plain)+len(data) >= blockBytes {
		room := blockBytes - len(w.plain)
		w.plain, data = append(w.plain, data[:room]...), data[room:]
		if err := w.flush(); err != nil {
			return err
		}
	}
	w.plain = append(w.plain, data...)
	return nil
}

func (w *blockWriter) flush() error {
	w.block = append(w.block[:0], make([]byte, lengthBytes)...)
	if len(w.plain) > 0 {
		w.block = w.compressor.EncodeAll(w.plain, w.block)
	}
	binary.BigEndian.PutUint32(w.block, uint32(len(w.block)-lengthBytes))
	w.sum.add(w.block)
	w.plain, w.block = w.plain[:0], append(w.block, w.sum[:]...)
	_, err := w.out.Write(w.block)
	return err
}

// finish writes what is left, and the empty block that ends the file.
func (w *blockWriter) finish() error {
	if len(w.plain) > 0 {
		if err := w.flush(); err != nil {
			return err
		}
	}
	return w.flush()
}

// blockReader is the stream again. It gives no byte that it has not verified, and io.EOF only at the file's true end.
type blockReader struct {
	in           io.Reader
	decompressor *zstd.Decoder
	sum          chain
	offset       int64 // of the next block
	block, plain []byte
	unread       []byte
	err          error
}

func newBlockReader(in io.Reader) (*blockReader, error) {
	header := make([]byte, len(magic)+1)
	n, err := io.ReadFull(in, header)
	switch {
	case err != nil && !isEnd(err):
		return nil, err
	case !bytes.HasPrefix([]byte(magic), header[:min(n, len(magic))]):
		return nil, ErrNotBackup
	case err != nil:
		return nil, fmt.Errorf("%w at byte %d", ErrCutOff, n)
	case header[len(magic)] == 0:
		return nil, fmt.Errorf("%w: it has no version", ErrDamaged)
	case header[len(magic)] > fileVersion:
		return nil, &store.FormatError{What: "the backup", Found: uint64(header[len(magic)]), Known: fileVersion}
	}
	r := &blockReader{in: in, offset: int64(n)}
	r.sum.add(header)
	r.decompressor, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxFrameBytes))
	return r, err
}

func isEnd(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }

func (r *blockReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.err = r.nextBlock()
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *blockReader) nextBlock() (err error) {
	start := r.offset
	r.block = r.block[:0]
	if err := r.fill(lengthBytes); err != nil {
		return err
	}
	length := int(binary.BigEndian.Uint32(r.block))
	if length > maxFrameBytes {
		return fmt.Errorf("%w: the block at byte %d has an impossible length", ErrDamaged, start)
	}
	if err := r.fill(length + len(r.sum)); err != nil {
		return err
	}
	end := lengthBytes + length
	if r.sum.add(r.block[:end]); !bytes.Equal(r.sum[:], r.block[end:]) {
		return fmt.Errorf("%w: the block at byte %d does not match its checksum", ErrDamaged, start)
	}
	if length == 0 {
		if err := r.fill(1); err == nil {
			return fmt.Errorf("%w: more follows its end at byte %d", ErrDamaged, r.offset-1)
		} else if !errors.Is(err, ErrCutOff) {
			return err
		}
		return io.EOF
	}
	if r.plain, err = r.decompressor.DecodeAll(r.block[lengthBytes:end], r.plain[:0]); err != nil {
		return fmt.Errorf("%w: the block at byte %d: %v", ErrDamaged, start, err) //nolint:errorlint // which must not pass for the stream's end
	}
	r.unread = r.plain
	return nil
}

// fill adds n bytes of the file to r.block.
func (r *blockReader) fill(n int) error {
	r.block = append(r.block, make([]byte, n)...)
	got, err := io.ReadFull(r.in, r.block[len(r.block)-n:])
	if r.offset += int64(got); isEnd(err) {
		return fmt.Errorf("%w at byte %d", ErrCutOff, r.offset)
	}
	return err
}
