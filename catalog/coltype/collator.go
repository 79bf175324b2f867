package coltype

import (
	"cmp"
	endian "encoding/binary"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// Collator orders text by a collation, in indexes, sorts, groups and comparisons alike. Nil orders it by its bytes.
type Collator struct {
	Weigh sql.CollationSorter
	Pads  bool                 // trailing spaces do not count
	ascii [utf8.RuneSelf]int32 // its weights, which Weigh is slow to find
	// pairs has those as two bytes of a key, where that is what they take, and else 0.
	pairs [256]uint16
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
		c.ascii[r] = c.Weigh(rune(r))
		if key := codec.AppendWeight(nil, c.ascii[r]); len(key) == 2 {
			c.pairs[r] = uint16(key[0])<<8 | uint16(key[1])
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
	for {
		key = slices.Grow(key, 2*len(text))
		room, n := key[len(key):len(key)+2*len(text)], 0
		for ; n < len(text) && c.pairs[text[n]] != 0; n++ {
			endian.BigEndian.PutUint16(room[2*n:], c.pairs[text[n]])
		}
		if key = key[:len(key)+2*n]; n == len(text) {
			return key
		}
		weight, size := c.firstWeight(text[n:])
		key, text = codec.AppendWeight(key, weight), text[n+size:]
	}
}

// Compare orders two texts.
func (c *Collator) Compare(a, b string) int {
	if c == nil {
		return strings.Compare(a, b)
	}
	a, b = c.Trim(a), c.Trim(b)
	for a != "" && b != "" {
		if a[0] == b[0] && a[0] < utf8.RuneSelf {
			a, b = a[1:], b[1:]
			continue
		}
		x, xSize := c.firstWeight(a)
		y, ySize := c.firstWeight(b)
		if x != y {
			return cmp.Compare(x, y)
		}
		a, b = a[xSize:], b[ySize:]
	}
	return cmp.Compare(len(a), len(b))
}

func (c *Collator) firstWeight(text string) (weight int32, size int) {
	if text[0] < utf8.RuneSelf {
		return c.ascii[text[0]], 1
	}
	r, size := utf8.DecodeRuneInString(text)
	return c.Weigh(r), size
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

// Hash returns a number that is the same for texts that compare as equal.
func (c *Collator) Hash(text string) (hash uint64) {
	for _, r := range c.Trim(text) {
		weight := c.ascii[r%utf8.RuneSelf]
		if r >= utf8.RuneSelf {
			weight = c.Weigh(r)
		}
		hash = hash*0x9e3779b97f4a7c15 + uint64(weight) + 1
	}
	return hash
}

// Same reports whether two characters weigh the same.
func (c *Collator) Same(x, y rune) bool {
	if uint32(x|y) < utf8.RuneSelf {
		return c.ascii[x] == c.ascii[y]
	}
	return c.Weigh(x) == c.Weigh(y)
}

// Unlike returns how many characters at the start of a text are ASCII, and are not the same as one that is.
func (c *Collator) Unlike(text string, ascii byte) (n int) {
	for n < len(text) && text[n] < utf8.RuneSelf && text[n] != ascii && (c == nil || c.ascii[text[n]] != c.ascii[ascii]) {
		n++
	}
	return n
}
