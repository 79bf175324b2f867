package function

import (
	"bytes"
	"compress/zlib"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"io"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/types"
)

// The engine's QUOTE and TO_BASE64 take seconds over a large value, and its
// UNCOMPRESS fails on all but small ones.
var encodingFunctions = []definition{
	{"QUOTE", 1, 1, ofText(quote), neverNull, nil},
	{"TO_BASE64", 1, 1, returnsText(anyLength, toBase64), 0, nil},
	{"FROM_BASE64", 1, 1, returns(types.LongBlob, fromBase64), 0, nil},
	{"CRC32", 1, 1, returns(types.Uint32, func(a *operands) Value { return crc32.ChecksumIEEE([]byte(a.text(0))) }), nullIfArgIs, nil},
	{"AES_ENCRYPT", 2, 2, returns(types.LongBlob, encrypt), 0, nil},
	{"AES_DECRYPT", 2, 2, returns(types.LongBlob, decrypt), 0, nil},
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

func fromBase64(a *operands) Value {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(a.text(0)), ""))
	if err != nil {
		return nil
	}
	return data
}

// inBlocks applies AES-128 to each block by itself, with the key folded as MySQL's default block_encryption_mode does.
func (a *operands) inBlocks(data []byte, apply func(block cipher.Block, to, from []byte)) {
	var key [aes.BlockSize]byte
	for i, b := range []byte(a.text(1)) {
		key[i%len(key)] ^= b
	}
	block, err := aes.NewCipher(key[:])
	for a.check(err); len(data) > 0 && a.step(); data = data[aes.BlockSize:] {
		apply(block, data, data)
	}
}

func encrypt(a *operands) Value {
	data := []byte(a.text(0))
	padding := aes.BlockSize - len(data)%aes.BlockSize
	data = append(data, bytes.Repeat([]byte{byte(padding)}, padding)...)
	a.inBlocks(data, cipher.Block.Encrypt)
	return data
}

func decrypt(a *operands) Value {
	data := []byte(a.text(0))
	if len(data) == 0 || len(data)%aes.BlockSize != 0 {
		return nil
	}
	a.inBlocks(data, cipher.Block.Decrypt)
	padding := data[len(data)-1]
	plain, isPadded := bytes.CutSuffix(data, bytes.Repeat([]byte{padding}, int(padding)))
	if !isPadded || padding == 0 || padding > aes.BlockSize {
		return nil
	}
	return plain
}
