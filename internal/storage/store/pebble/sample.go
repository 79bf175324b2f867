package pebble

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// sampleBytes is how many written bytes one sampled key stands for.
const sampleBytes = 16 << 10

// keySample is a random sample of the keys in the memtables, whose contents
// Pebble's estimates leave out.
type keySample struct {
	skip int // bytes until the next pick; guarded by Store.mu

	mu   sync.Mutex
	keys []sampledKey
}

type sampledKey struct {
	key []byte
	seq pebble.SeqNum
}

// pick chooses keys of a batch that is about to be applied.
func (k *keySample) pick(batch *pebble.Batch) (picked [][]byte) {
	for reader := batch.Reader(); ; {
		_, key, value, ok, err := reader.Next()
		if !ok || err != nil {
			return picked
		}
		for k.skip -= len(key) + len(value); k.skip < 0; k.skip += sampleBytes/2 + rand.IntN(sampleBytes) {
			picked = append(picked, bytes.Clone(key))
		}
	}
}

func (k *keySample) add(keys [][]byte, seq pebble.SeqNum) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, key := range keys {
		k.keys = append(k.keys, sampledKey{key: key, seq: seq})
	}
}

func (k *keySample) forgetFlushed(flush pebble.FlushInfo) {
	if flush.Err != nil || flush.Ingest {
		return
	}
	var flushed pebble.SeqNum
	for _, table := range flush.Output {
		flushed = max(flushed, table.LargestSeqNum)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.keys = slices.DeleteFunc(k.keys, func(s sampledKey) bool { return s.seq <= flushed })
}

// within returns the sampled keys that lie in span.
func (k *keySample) within(span store.Span) (keys [][]byte) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, s := range k.keys {
		if span.Contains(s.key) {
			keys = append(keys, s.key)
		}
	}
	return keys
}

// tableEnd says where a sorted table that begins at a key must end: at the bounds of each run of keys that is being
// written much. A table that reached from one such run to the next would have all that lies between rewritten with it.
func (k *keySample) tableEnd(start []byte) (pebble.SpanPolicy, []byte, error) {
	const much = 16 // samples
	counts := map[[codec.SpacePrefixLen]byte]int{}
	k.mu.Lock()
	for _, s := range k.keys {
		if len(s.key) >= codec.SpacePrefixLen {
			counts[[codec.SpacePrefixLen]byte(s.key)]++
		}
	}
	k.mu.Unlock()
	end := store.PrefixEnd(start[:min(len(start), 1)])
	for prefix, count := range counts {
		for _, bound := range [][]byte{prefix[:], store.PrefixEnd(prefix[:])} {
			if count >= much && bytes.Compare(start, bound) < 0 && bytes.Compare(bound, end) < 0 {
				end = bound
			}
		}
	}
	return pebble.SpanPolicy{}, end, nil
}
