package pebble

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// relay returns a stream that makes its writes on the caller's goroutine and has them taken on another,
// as it is about as much work to make them as to build tables of them.
func relay(stream func(store.Writer) error) func(store.Writer) error {
	return func(to store.Writer) error {
		const parcels = 3
		r := &relayWriter{full: make(chan []byte, parcels), empty: make(chan []byte, parcels)}
		for range parcels - 1 {
			r.empty <- nil
		}
		go r.deliver(to)
		err := func() error {
			defer close(r.full)
			return cmp.Or(stream(r), r.send())
		}()
		for range r.empty {
			continue
		}
		return cmp.Or(r.failure, err)
	}
}

// relayWriter packs writes: for each the lengths of its key and of its value, or -1 for a deletion, and then those.
type relayWriter struct {
	parcel      []byte
	full, empty chan []byte // the second is closed once nothing more is delivered
	failure     error       // set before that
}

func (r *relayWriter) Put(key, value []byte) error { return r.add(key, value, len(value)) }
func (r *relayWriter) Delete(key []byte) error     { return r.add(key, nil, -1) }

func (r *relayWriter) add(key, value []byte, valueLen int) error {
	const parcelBytes = 256 << 10
	r.parcel = append(append(binary.AppendVarint(binary.AppendUvarint(r.parcel, uint64(len(key))), int64(valueLen)), key...), value...)
	if len(r.parcel) < parcelBytes {
		return nil
	}
	return r.send()
}

func (r *relayWriter) send() error {
	next, isOpen := <-r.empty
	if !isOpen {
		return r.failure
	}
	r.full <- r.parcel
	r.parcel = next[:0]
	return nil
}

func (r *relayWriter) deliver(to store.Writer) {
	defer close(r.empty)
	defer func() {
		if cause := recover(); cause != nil {
			r.failure = fmt.Errorf("writing a table panicked: %v", cause)
		}
	}()
	for parcel := range r.full {
		for rest := parcel; len(rest) > 0; {
			keyLen, n := binary.Uvarint(rest)
			valueLen, m := binary.Varint(rest[n:])
			key := rest[n+m:][:keyLen]
			if rest = rest[n+m+len(key):]; valueLen < 0 {
				r.failure = to.Delete(key)
			} else {
				r.failure, rest = to.Put(key, rest[:valueLen]), rest[valueLen:]
			}
			if r.failure != nil {
				return
			}
		}
		r.empty <- parcel
	}
}
