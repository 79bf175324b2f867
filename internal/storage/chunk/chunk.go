package chunk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Chunk is what its entry in the directory says. It never changes.
type Chunk struct {
	*column.Shape
	ID          ID
	Rows        int
	First, Last []byte // its keys
	Summaries   []column.Summary
	// Bytes is what its columns take in the store, and Unpacked about what its rows would as loose ones.
	Bytes, Unpacked int

	run token
}

func (c *Chunk) encode() []byte {
	to := codec.AppendField(nil, c.Encoded())
	for _, number := range []int{c.Rows, c.Bytes, c.Unpacked} {
		to = binary.AppendUvarint(to, uint64(number))
	}
	to = codec.AppendField(codec.AppendField(to, c.First[codec.SpacePrefixLen:]), c.Last[codec.SpacePrefixLen:])
	for _, s := range c.Summaries {
		to = binary.AppendUvarint(binary.AppendVarint(binary.AppendUvarint(to, uint64(s.Nulls)), int64(s.Least)), s.Greatest-s.Least)
	}
	return to
}

// parseChunk shares a shape with the chunk before, if it can.
func parseChunk(content, prefix []byte, known *column.Shape) (_ *Chunk, err error) {
	c, in := &Chunk{}, codec.NewDecoder(content)
	if c.Shape, err = column.ParseShape(in.Field(), known); err != nil {
		return nil, err
	}
	c.Rows, c.Bytes, c.Unpacked = in.Count(column.MostRows), in.Count(math.MaxInt), in.Count(math.MaxInt)
	c.First, c.Last = slices.Concat(prefix, in.Field()), slices.Concat(prefix, in.Field())
	in.Require(c.Rows > 0 && bytes.Compare(c.First, c.Last) <= 0)
	c.Summaries = make([]column.Summary, len(c.Forms))
	for i := range c.Summaries {
		s := &c.Summaries[i]
		s.Nulls, s.Least = in.Count(c.Rows), uint64(in.Varint())
		s.Greatest = s.Least + in.Uvarint()
	}
	return c, in.Finish("the entry of a chunk")
}

// Open is a chunk whose columns are read as they are needed. It is for one goroutine.
type Open struct {
	*Chunk
	Block column.Block

	from *source
}

// source is where the columns of a space's chunks come from.
type source struct {
	ctx   context.Context
	store *Store
	raw   store.Glimpse
	space codec.SpaceID
	cache *cache // may be nil
}

func (s *source) open(c *Chunk) *Open {
	return &Open{Chunk: c, Block: column.Block{Shape: c.Shape, Rows: c.Rows, Columns: make([]*column.Column, len(c.Forms))}, from: s}
}

// Load puts some columns in the Block.
func (o *Open) Load(columns ...int) error {
	var absent []int
	var keys [][]byte
	for _, at := range columns {
		if o.Block.Columns[at] != nil {
			continue
		}
		if o.Block.Columns[at] = o.from.cache.column(columnID{o.ID, at}); o.Block.Columns[at] == nil {
			absent, keys = append(absent, at), append(keys, columnKey(o.from.space, o.ID, at))
		}
	}
	if len(absent) == 0 {
		return nil
	}
	values, err := o.from.raw.GetMany(o.from.ctx, keys)
	for i := 0; i < len(absent) && err == nil; i++ {
		err = o.parse(absent[i], keys[i], values[i])
	}
	return o.from.explain(err)
}

func (o *Open) parse(at int, key, value []byte) error {
	content, err := unseal(key, value)
	if err != nil {
		return err
	}
	parsed, err := column.Parse(content, o.Forms[at], o.Rows)
	if err == nil {
		o.Block.Columns[at] = parsed
		o.from.cache.keepColumn(columnID{o.ID, at}, parsed)
	}
	return err
}

// LoadAll is Load for every column.
func (o *Open) LoadAll() error {
	if !slices.Contains(o.Block.Columns, nil) {
		return nil
	}
	all := make([]int, len(o.Forms))
	for i := range all {
		all[i] = i
	}
	return o.Load(all...)
}

// Each visits the keys and values, which are valid only during the call, until visit fails.
func (o *Open) Each(visit func(row int, key, value []byte) error) error {
	var rows keyed
	var key, value []byte
	err := cmp.Or(o.LoadAll(), rows.turnTo(o))
	for row := 0; row < o.Rows && err == nil; row++ {
		key, value = rows.key(key, row), rows.reader.Value(value, row)
		err = visit(row, key, value)
	}
	return err
}

// explain says whose damage an error is.
func (s *source) explain(err error) error {
	if errors.Is(err, codec.ErrCorrupt) && s.store.Describe != nil {
		return fmt.Errorf("%s: %w", s.store.Describe(s.ctx, s.raw, s.space), err)
	}
	return err
}

// keyed finds the rows of one chunk at a time by their keys.
type keyed struct {
	*Open
	reader column.Reader
	buffer []byte
}

// turnTo loads the columns of a chunk's keys.
func (k *keyed) turnTo(o *Open) error {
	if k.Open == o {
		return nil
	}
	if err := o.Load(o.KeyColumns()...); err != nil {
		return err
	}
	k.Open = o
	k.reader.Reset(&o.Block)
	return nil
}

// key returns that of a row, in buffer.
func (k *keyed) key(buffer []byte, row int) []byte {
	return k.reader.AppendKey(append(buffer[:0], k.First[:codec.SpacePrefixLen]...), row)
}

func (k *keyed) compare(row int, key []byte) int {
	k.buffer = k.key(k.buffer, row)
	return bytes.Compare(k.buffer, key)
}

// search returns the first row that is not below a key. That is likely to be near some row, unless near is negative.
func (k *keyed) search(key []byte, near int) int {
	const growth = 4
	low, high := 0, k.Rows
	for step := 1; near >= low && near < high; step *= growth {
		if k.compare(near, key) < 0 {
			low, near = near+1, near+step
		} else {
			high, near = near, near-step
		}
	}
	return low + sort.Search(high-low, func(i int) bool { return k.compare(low+i, key) >= 0 })
}
