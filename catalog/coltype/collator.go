package coltype

import (
	"bytes"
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
	ascii [utf8.RuneSelf]struct {
		size  int
		bytes [5]byte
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
	for r := range c.ascii {
		c.ascii[r].size = len(codec.AppendWeight(c.ascii[r].bytes[:0], c.Weigh(rune(r))))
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
	for _, r := range text {
		if r >= utf8.RuneSelf {
			key = codec.AppendWeight(key, c.Weigh(r))
		} else if w := &c.ascii[r]; w.size == 2 {
			key = append(key, w.bytes[0], w.bytes[1])
		} else {
			key = append(key, w.bytes[:w.size]...)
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
