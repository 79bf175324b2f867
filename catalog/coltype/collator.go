package coltype

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/internal/codec"
)

// Collator orders text by a collation, in indexes, sorts, groups and comparisons alike. Nil orders it by its bytes.
type Collator struct {
	Weigh sql.CollationSorter
	Pads  bool // trailing spaces do not count
	// short has the encoded weights of the ASCII characters that take one or two bytes, as nearly all do.
	short [256]struct {
		size  uint8
		bytes [2]byte
	}
}

var collators sync.Map // by sql.CollationID

// CollatorOf returns that of a type, which is nil unless it is text whose order is not that of its bytes.
func CollatorOf(t sql.Type) *Collator {
	if text, ok := t.(sql.StringType); ok {
		return collatorFor(text.Collation())
	}
	return nil
}

func collatorFor(id sql.CollationID) *Collator {
	if id == sql.Collation_binary || id == sql.Collation_utf8mb4_0900_bin || id.Sorter() == nil {
		return nil
	}
	known, _ := collators.Load(id)
	if c, ok := known.(*Collator); ok {
		return c
	}
	c := &Collator{Weigh: id.Sorter(), Pads: id.PadAttribute() == "PAD SPACE"}
	for r := range rune(utf8.RuneSelf) {
		if weight := codec.AppendWeight(nil, c.Weigh(r)); len(weight) <= 2 {
			c.short[r].size = uint8(copy(c.short[r].bytes[:], weight))
		}
	}
	collators.Store(id, c)
	return c
}

// Trim returns text without the spaces that do not count.
func (c *Collator) Trim(text string) string {
	if c == nil || !c.Pads {
		return text
	}
	return strings.TrimRight(text, " ")
}

// AppendKey appends bytes that are in the order of the text.
func (c *Collator) AppendKey(key []byte, text string) []byte {
	if c == nil {
		return append(key, text...)
	}
	return c.appendWeights(key, c.Trim(text))
}

func (c *Collator) appendWeights(key []byte, text string) []byte {
	for len(text) > 0 {
		key = slices.Grow(key, 2*len(text))
		room, read, written := key[len(key):cap(key)], 0, 0
		for ; read < len(text) && c.short[text[read]].size > 0; read++ {
			weight := c.short[text[read]]
			*(*[2]byte)(room[written:]) = weight.bytes
			written += int(weight.size)
		}
		if key, text = key[:len(key)+written], text[read:]; len(text) > 0 {
			r, size := utf8.DecodeRuneInString(text)
			key, text = codec.AppendWeight(key, c.Weigh(r)), text[size:]
		}
	}
	return key
}

// Compare orders two texts.
func (c *Collator) Compare(a, b string) int {
	if c == nil || a == b {
		return strings.Compare(a, b)
	}
	var x, y [64]byte
	return bytes.Compare(c.AppendKey(x[:0], a), c.AppendKey(y[:0], b))
}

// AbovePrefix returns a text that is just above all that begin with prefix, if it finds one.
func (c *Collator) AbovePrefix(prefix string) (string, bool) {
	const reach = 128
	for prefix != "" {
		last, size := utf8.DecodeLastRuneInString(prefix)
		prefix = prefix[:len(prefix)-size]
		var next rune
		for i := range rune(reach) {
			for _, r := range [...]rune{i, last + i, 'α'} {
				if r > ' ' && utf8.ValidRune(r) && c.Weigh(r) > c.Weigh(last) && (next == 0 || c.Weigh(r) < c.Weigh(next)) {
					next = r
				}
			}
		}
		if next != 0 {
			return prefix + string(next), true
		}
	}
	return "", false
}
