package chunk

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/store"
)

const (
	// runsPerMerge of about one size become one. From the least that is worth a run up to the largest, a row is merged seven times.
	runsPerMerge = 4
	// A run is large enough with so many chunks' worth of rows, or bytes. Old runs then keep to their own times, and retention drops them whole.
	finalChunks, finalBytes = 2048, 256 << 20
)

// toMerge returns the smallest runs that are due, or nil.
func (w *settler) toMerge(d *Directory) []*run {
	if w.Thoroughness == OneRun {
		return d.all()
	}
	var alike []*run
	sizeOf := func(r *run) int { return (bits.Len64(uint64(r.rows)) - 1) / 2 }
	for _, r := range slices.Backward(d.all()) {
		switch {
		case r.rows >= finalChunks*int64(w.store.Rows) || r.bytes >= finalBytes:
		case len(alike) == 0 || sizeOf(r) == sizeOf(alike[0]):
			alike = append(alike, r)
		case len(alike) >= runsPerMerge:
			return alike
		default:
			alike = []*run{r}
		}
	}
	if len(alike) < runsPerMerge {
		return nil
	}
	return alike
}

// merge stores its columns as it goes, and their entries at the end. A chunk that is large enough and overlaps no other is not written again.
func (w *settler) merge(snap *Snapshot, runs []*run) (err error) {
	const heavy = 256 << 10
	inputs, p := &Directory{runs: runs}, w.edit.Packer(w.Shape)
	rows := snap.Uncached().source(w.ctx, w.Space).cursor(inputs, Selection{Span: store.PrefixSpan(w.Space.Prefix())}, store.FailedIterator(nil))
	for err == nil && rows.Next() {
		c := rows.Chunk.Chunk
		if rows.To-rows.From == c.Rows && (2*c.Rows >= w.store.Rows || c.Bytes >= heavy) && c.Equal(w.Shape) {
			err = p.move(c)
		} else {
			err = p.Copy(rows.Chunk, rows.Rows, w.Convert)
		}
		if err == nil && w.batch.Size >= batchBytes {
			err = w.send()
		}
	}
	for c := range inputs.All {
		w.edit.Remove(c)
	}
	return cmp.Or(err, rows.Err(), p.Flush(), rows.Close())
}
