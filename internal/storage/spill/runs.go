package spill

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/cqsql/cqsql/internal/budget"
)

const (
	readBuffer, writeBuffer = 16 << 10, 64 << 10
	widestMerge             = 64
)

// Order says how records compare.
type Order[T any] interface {
	// Decode fills a value, which may keep the record until it is filled again.
	Decode(record []byte, into *T) error
	Compare(a, b *T) (int, error)
}

// Runs merges sequences of records that are each in order. Of equal records, the one written first comes first.
// It is for one goroutine: Write any number of times, then Next until io.EOF, and Close at any time.
type Runs[T any] struct {
	order   Order[T]
	runs    []run
	longest int64 // of the records
	merge   *merge[T]
}

type run struct {
	*File
	merges int // that its records have been through
}

// NewRuns returns none yet.
func NewRuns[T any](order Order[T]) *Runs[T] { return &Runs[T]{order: order} }

// IsEmpty reports whether there is no run.
func (r *Runs[T]) IsEmpty() bool { return len(r.runs) == 0 }

// Write adds a run of the records that next gives until io.EOF, each valid until its next call.
func (r *Runs[T]) Write(ctx context.Context, next func() ([]byte, error)) error {
	// Runs of a size are merged as they gather, so that few files are open however many there have been.
	file, err := r.write(ctx, next)
	if err == nil {
		r.runs = append(r.runs, run{File: file})
	}
	for width := r.width(ctx); err == nil && len(r.runs) >= width && r.runs[len(r.runs)-width].merges <= r.runs[len(r.runs)-1].merges; {
		err = r.mergeLast(ctx, width)
	}
	return err
}

func (r *Runs[T]) write(ctx context.Context, next func() ([]byte, error)) (*File, error) {
	file, err := Of(ctx).Create()
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(file, writeBuffer)
	for err == nil {
		var record []byte
		if record, err = next(); err == nil {
			r.longest = max(r.longest, int64(len(record)))
			_, _ = out.Write(binary.AppendUvarint(out.AvailableBuffer(), uint64(len(record)))) // an error sticks
			_, err = out.Write(record)
			err = cmp.Or(err, ctx.Err())
		}
	}
	if errors.Is(err, io.EOF) {
		err = out.Flush()
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// memoryEach is what it takes to read a run: a buffer, a record, and that decoded.
func (r *Runs[T]) memoryEach() int64 { return readBuffer + 2*r.longest }

// width returns how many runs there is memory to read at once.
func (r *Runs[T]) width(ctx context.Context) int {
	return int(min(max(budget.Of(ctx).Share()/r.memoryEach(), 2), widestMerge))
}

func (r *Runs[T]) mergeLast(ctx context.Context, count int) error {
	first := len(r.runs) - count
	m, err := r.startMerge(ctx, r.runs[first:])
	defer m.account.Clear()
	if err != nil {
		return err
	}
	file, err := r.write(ctx, func() ([]byte, error) {
		head, err := m.next()
		if err != nil {
			return nil, err
		}
		return head.record, nil
	})
	if err == nil {
		r.runs = append(r.runs[:first], run{file, r.runs[first].merges + 1})
	}
	return err
}

// Next returns the least record that is left, which is valid until the next call.
func (r *Runs[T]) Next(ctx context.Context) (_ *T, err error) {
	for err == nil && r.merge == nil {
		if width := r.width(ctx); len(r.runs) > width {
			err = r.mergeLast(ctx, min(width, len(r.runs)-width+1))
		} else {
			r.merge, err = r.startMerge(ctx, r.runs)
		}
	}
	if err != nil {
		return nil, err
	}
	head, err := r.merge.next()
	if err != nil {
		return nil, err
	}
	return &head.value, ctx.Err()
}

// Close gives back the files and the memory. Next then gives io.EOF.
func (r *Runs[T]) Close() {
	for _, run := range r.runs {
		run.Close()
	}
	if r.merge != nil {
		r.merge.account.Clear()
	}
	r.runs, r.merge = nil, nil
}
