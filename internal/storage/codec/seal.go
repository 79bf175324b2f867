package codec

import (
	"encoding/binary"
	"hash/crc32"
)

const checksumLen = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum covers the key, so that a value in the wrong place is found out too.
func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

// Seal appends a checksum to a value.
func Seal(key, value []byte) []byte {
	return binary.LittleEndian.AppendUint32(value, checksum(key, value))
}

// Unseal returns what Seal was given, unless that is empty or has changed.
func Unseal(key, sealed []byte) (value []byte, ok bool) {
	end := len(sealed) - checksumLen
	if end < 1 || binary.LittleEndian.Uint32(sealed[end:]) != checksum(key, sealed[:end]) {
		return nil, false
	}
	return sealed[:end], true
}
