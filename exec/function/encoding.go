package function

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"io"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/types"
)

// The engine's QUOTE and TO_BASE64 take seconds over a large value, and its
// UNCOMPRESS fails on all but small ones.
var encodingFunctions = []definition{
	{"QUOTE", 1, 1, ofText(quote), neverNull, nil},
	{"TO_BASE64", 1, 1, returnsText(anyLength, toBase64), 0, nil},
	{"UNCOMPRESS", 1, 1, returns(types.LongBlob, uncompress), 0, nil},
}

var quoting = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\x1a", `\Z`)

func quote(a *operands, _ characters) Value {
	v := a.optional(0)
	if v == nil {
		return "NULL"
	}
	var j joiner
	j.add(a, "'")
	for text := a.asText(0, v); text != "" && a.alive(); text = text[min(stride, len(text)):] {
		j.add(a, quoting.Replace(text[:min(stride, len(text))]))
	}
	j.add(a, "'")
	return j.String()
}

func toBase64(a *operands) Value {
	const bytesPerLine = 57
	j := joiner{separator: "\n"}
	for text := a.text(0); text != "" && a.step(); text = text[min(bytesPerLine, len(text)):] {
		j.add(a, base64.StdEncoding.EncodeToString([]byte(text[:min(bytesPerLine, len(text))])))
	}
	return j.String()
}

// uncompress reads what COMPRESS writes: a size, and a zlib stream.
func uncompress(a *operands) Value {
	const header, sizeBits = 4, 1<<30 - 1
	packed := []byte(a.text(0))
	if len(packed) == 0 {
		return packed
	}
	if len(packed) > header {
		size := int64(binary.LittleEndian.Uint32(packed) & sizeBits)
		if !a.room(size) {
			return nil
		}
		if stream, err := zlib.NewReader(bytes.NewReader(packed[header:])); err == nil {
			if content, err := io.ReadAll(io.LimitReader(stream, size+1)); err == nil && int64(len(content)) <= size {
				return content
			}
		}
	}
	return a.reject(corruptCompressed, "ZLIB: Input data corrupted")
}
