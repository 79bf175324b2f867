package rollup

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Bucket is the groups of a span of stored times.
type Bucket struct {
	wallclock.Span
	Groups int
	// Columns has each key as vector.Encode writes it, and then each state as a field. It is nil where the rows are quicker to read than those would be.
	Columns [][]byte
}

func (s *Summary) bucketsPrefix() []byte {
	return append([]byte{codec.PrefixQueries, bucketPrefix}, s.ID...)
}

// bucketKey takes the last time that a bucket holds.
func (s *Summary) bucketKey(last int64) []byte {
	return binary.BigEndian.AppendUint64(s.bucketsPrefix(), uint64(last)^1<<63)
}

// Buckets returns where they all are.
func (s *Summary) Buckets() store.Span { return store.PrefixSpan(s.bucketsPrefix()) }

// Within returns where the buckets are that end in some time.
func (s *Summary) Within(span wallclock.Span) store.Span {
	return store.Span{Start: s.bucketKey(span.Start), End: s.bucketKey(span.End)}
}

// Encode returns a bucket as it is stored.
func (s *Summary) Encode(b *Bucket) (key, value []byte) {
	key, value = s.bucketKey(b.End-1), binary.AppendUvarint(binary.AppendVarint(nil, b.Start), uint64(b.Groups))
	for _, column := range b.Columns {
		value = codec.AppendField(value, column)
	}
	return key, codec.Seal(key, value)
}

// EachBucket visits those that reach into some time, in order, for as long as visit asks for more. Their bytes are valid only during the call.
func (s *Summary) EachBucket(ctx context.Context, from store.Reader, span wallclock.Span, visit func(*Bucket) (more bool, err error)) (err error) {
	var b Bucket
	all := from.Scan(ctx, store.Span{Start: s.bucketKey(span.Start), End: s.Buckets().End}, store.Forward)
	for more := true; more && err == nil && all.Next(); {
		if err = s.decode(all.Key(), all.Value(), &b); err != nil || b.Start >= span.End {
			break
		}
		more, err = visit(&b)
	}
	return errors.Join(err, all.Err(), all.Close())
}

func (s *Summary) decode(key, sealed []byte, b *Bucket) error {
	value, ok := codec.Unseal(key, sealed)
	if !ok {
		return fmt.Errorf("%w: the summary of continuous query %s does not match its checksum, which CREATE OR REPLACE mends", codec.ErrCorrupt, s.Query)
	}
	in := codec.NewDecoder(value)
	b.Start, b.End, b.Groups = in.Varint(), int64(binary.BigEndian.Uint64(key[len(key)-8:])^1<<63)+1, in.Count(math.MaxInt)
	columns := in.Rest()
	if b.Columns, in = b.Columns[:0], codec.NewDecoder(columns); len(columns) == 0 {
		b.Columns = nil
		return nil
	}
	for range len(s.Keys) + len(s.States) {
		b.Columns = append(b.Columns, in.Field())
	}
	return in.Finish("a bucket of a summary")
}
