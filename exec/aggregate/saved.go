package aggregate

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/cqsql/cqsql/exec/sketch"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// Saver is the State of a function that has a Family. What it saves is stored, under the format of package rollup.
type Saver interface {
	Save(ctx context.Context, to []byte, group int) ([]byte, error)
	// Load takes in the rows that have been saved.
	Load(ctx context.Context, saved []byte, group int32) error
}

// CountFamily can also load what TotalFamily saves, which begins with a count.
const (
	CountFamily = "COUNT"
	TotalFamily = "TOTAL"
)

func familyOf(name string) string {
	switch {
	case name == "SUM" || name == "AVG":
		return TotalFamily
	case strings.HasPrefix(name, "STD") || strings.HasPrefix(name, "VAR"):
		return "SPREAD"
	case slices.Contains([]string{CountFamily, "MIN", "MAX", "FIRST", "LAST", "BIT_AND", "BIT_OR", "BIT_XOR"}, name):
		return name
	}
	return ""
}

func appendFloats(to []byte, numbers ...float64) []byte {
	for _, x := range numbers {
		to = binary.LittleEndian.AppendUint64(to, math.Float64bits(x))
	}
	return to
}

func floatAt(saved []byte, place int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(saved[8*place:]))
}

func (c *count) Save(_ context.Context, to []byte, group int) ([]byte, error) {
	return binary.AppendUvarint(to, uint64(c.of[group])), nil
}

func (c *count) Load(_ context.Context, saved []byte, group int32) error {
	rows, _ := binary.Uvarint(saved)
	c.of[group] += int64(rows)
	return nil
}

func (b *bitwise) Save(_ context.Context, to []byte, group int) ([]byte, error) {
	return binary.AppendUvarint(to, b.of[group]), nil
}

func (b *bitwise) Load(_ context.Context, saved []byte, group int32) error {
	bits, _ := binary.Uvarint(saved)
	b.of[group] = b.combine(b.of[group], bits)
	return nil
}

func (t *floatTotal) Save(_ context.Context, to []byte, group int) ([]byte, error) {
	s := t.of[group]
	return appendFloats(binary.AppendUvarint(to, uint64(s.count)), s.rounded, s.lost), nil
}

func (t *floatTotal) Load(_ context.Context, saved []byte, group int32) error {
	rows, width := binary.Uvarint(saved)
	t.of[group].merge(floatSum{int64(rows), floatAt(saved[width:], 0), floatAt(saved[width:], 1)})
	return nil
}

func (t *exactTotal) Save(_ context.Context, to []byte, group int) ([]byte, error) {
	s := t.of[group]
	to = binary.AppendVarint(binary.AppendVarint(binary.AppendUvarint(to, uint64(s.count)), int64(s.low)), int64(s.high))
	if rest := t.rest[int32(group)]; rest != nil {
		to = rest.Append(to, 'f')
	}
	return to, nil
}

func (t *exactTotal) Load(_ context.Context, saved []byte, group int32) error {
	in := codec.NewDecoder(saved)
	t.of[group].count += int64(in.Uvarint())
	t.of[group].add(uint64(in.Varint()), uint64(in.Varint()))
	text := in.Rest()
	if len(text) == 0 {
		return nil
	}
	rest, _, err := apd.NewFromString(string(text))
	if err != nil {
		return err
	}
	return t.addRest(group, rest)
}

func (s *spread) Save(_ context.Context, to []byte, group int) ([]byte, error) {
	return appendFloats(to, s.of[group].count, s.of[group].mean, s.of[group].squares), nil
}

func (s *spread) Load(_ context.Context, saved []byte, group int32) error {
	s.of[group].merge(moments{floatAt(saved, 0), floatAt(saved, 1), floatAt(saved, 2)})
	return nil
}

func (b *best) Save(ctx context.Context, to []byte, group int) ([]byte, error) {
	return vector.Encode(ctx, to, b.kept, group)
}

func (b *best) Load(ctx context.Context, saved []byte, group int32) error {
	for len(b.loaded) < len(b.kept) {
		b.loaded = append(b.loaded, vector.New(b.kept[len(b.loaded)].Type))
	}
	for _, v := range b.loaded {
		v.Reset(1)
	}
	if _, err := vector.Decode(ctx, saved, b.loaded, 0, &b.arena); err != nil {
		return err
	}
	return b.Add(nil, b.loaded, vector.Span(0, 1), []int32{group})
}

func (s *sketches) Save(_ context.Context, to []byte, group int) ([]byte, error) {
	if s.of[group] == nil {
		return to, nil
	}
	return s.of[group].Append(to), nil
}

func (s *sketches) Load(_ context.Context, saved []byte, group int32) error {
	if len(saved) == 0 {
		return nil
	}
	parsed, err := sketch.Parse(saved)
	if err != nil {
		return err
	}
	return s.take(group, parsed)
}
