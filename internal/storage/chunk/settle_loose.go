package chunk

import (
	"bytes"
	"cmp"

	"github.com/cqsql/cqsql/internal/storage/column"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// looseKey is one that has been read, and the row that it hides, if any.
type looseKey struct {
	key, value []byte
	hides      *Chunk
	row        int
	stays      bool
}

// settleSome takes the first loose keys of a span, and returns where the next begin.
func (w *settler) settleSome(snap *Snapshot, span store.Span) (next []byte, _ error) {
	keys, next, err := w.readLoose(snap, span)
	if err != nil {
		return nil, err
	}
	var fresh []*looseKey
	patches, isAlone := map[*Chunk][]*looseKey{}, bytes.Equal(next, span.End) && bytes.Equal(span.Start, w.Space.Prefix())
	for i := range keys {
		if k := &keys[i]; k.hides != nil {
			patches[k.hides] = append(patches[k.hides], k)
		} else if len(k.value) > 0 {
			fresh = append(fresh, k)
		}
	}
	least := w.leastNew()
	if w.edit.directory.Runs() == 0 && w.Thoroughness == WhatPays {
		least = w.store.Rows
	}
	if err := w.pack(fresh, isAlone && len(fresh) < least); err != nil {
		return nil, err
	}
	for i := range keys {
		k := &keys[i]
		if own := patches[k.hides]; own != nil && own[0] == k {
			if err := w.patch(snap, own); err != nil {
				return nil, err
			}
		}
		if !k.stays {
			w.batch.Unchanged, w.freed.loose = append(w.batch.Unchanged, store.Op{Key: k.key, Value: k.value}), w.freed.loose+int64(len(k.key)+len(k.value))
		}
	}
	w.batch.Deletes = true
	return next, nil
}

// readLoose ends where the keys, or the chunks that they would have rewritten, are enough for a batch.
func (w *settler) readLoose(snap *Snapshot, span store.Span) (keys []looseKey, next []byte, err error) {
	const mostChunks, mostBytes = 4, 4 * batchBytes
	most := mostChunks * w.store.Rows
	if d := w.edit.directory; d != nil { // which each batch has everyone read again
		most = max(most, d.Chunks)
	}
	var bytesRead, bytesToRewrite int
	var room []byte
	hidden, f := map[*Chunk]int{}, snap.source(w.ctx, w.Space).finder(w.edit.directory)
	loose := snap.Snapshot.Scan(w.ctx, span, store.Forward)
	for next = span.End; err == nil && loose.Next(); {
		key, value := loose.Key(), loose.Value()
		if len(keys) == most || bytesRead > mostBytes || bytesToRewrite > batchBytes {
			next = bytes.Clone(key)
			break
		}
		if bytesRead += len(key) + len(value); cap(room)-len(room) < len(key)+len(value) {
			room = make([]byte, 0, bytesRead)
		}
		room = append(append(room[len(room):], key...), value...)
		k := looseKey{key: room[:len(key):len(key)], value: room[len(key):]}
		var p *place
		if p, err = f.find(key); p != nil && err == nil {
			if k.hides, k.row, hidden[p.Chunk] = p.Chunk, p.row, hidden[p.Chunk]+1; hidden[p.Chunk] == w.leastPatch(p.Chunk) {
				bytesToRewrite += p.Bytes
			}
		}
		keys = append(keys, k)
	}
	return keys, next, cmp.Or(loose.Err(), err, loose.Close())
}

// leastPatch is how many changed rows are worth writing a chunk again.
func (w *settler) leastPatch(c *Chunk) int {
	const share = 128
	if w.Thoroughness > WhatPays {
		return 1
	}
	return max(c.Rows/share, 1)
}

// pack adds keys that no chunk has to the run for those.
func (w *settler) pack(keys []*looseKey, areTooFew bool) error {
	p := w.edit.packer(w.Shape, w.run)
	for _, k := range keys {
		if k.stays = areTooFew; k.stays {
			continue
		}
		if err := w.put(p, k); err != nil {
			return err
		}
	}
	return p.Flush()
}

func (w *settler) put(p *Packer, k *looseKey) error {
	value, err := w.Convert(k.value)
	if err == nil {
		err = p.Put(k.key, value)
	}
	return err
}

// patch writes a chunk again with the keys that hide some of its rows.
func (w *settler) patch(snap *Snapshot, keys []*looseKey) (err error) {
	c := keys[0].hides
	if len(keys) < w.leastPatch(c) {
		for _, k := range keys {
			k.stays = true
		}
		return nil
	}
	old, p, from := snap.Open(w.ctx, w.Space, c), w.edit.Replace(c, w.Shape), 0
	for i := 0; i < len(keys) && err == nil; i++ {
		if k := keys[i]; from < k.row {
			err = p.Copy(old, column.Rows{From: from, To: k.row}, w.Convert)
		}
		if from = keys[i].row + 1; len(keys[i].value) > 0 && err == nil {
			err = w.put(p, keys[i])
		}
	}
	if from < c.Rows && err == nil {
		err = p.Copy(old, column.Rows{From: from, To: c.Rows}, w.Convert)
	}
	return cmp.Or(err, p.Flush())
}
