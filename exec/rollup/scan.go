package rollup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/internal/machine"
)

const (
	partsPerWorker = 4       // so that one slow part does not leave the other cores idle
	rowsPerCheck   = 1 << 12 // between looks at the context: a fraction of a millisecond
	maxFineBytes   = 2 << 20 // that a worker gathers before it hands them to the merge
)

// fineGroups are some of the fine groups of one part of the table.
type fineGroups struct {
	part, batch int
	byKey       map[string]int32
	keys        [][]byte
	followers   []int32 // the group of the row that last came after one of each
	firstRows   [][]byte
	states      []state // for each group, one for each measure
	last        int32   // the previous row's
	bytes       int
}

// scan reads the table and calls merge, on the caller's goroutine, with each batch of fine groups.
func (q *query) scan(ctx context.Context, merge func(*fineGroups) error) error {
	whole, err := q.read.Table.Scan(ctx, q.lookup)
	if err != nil {
		return err
	}
	workers := machine.Cores()
	parts, err := whole.Split(ctx, workers*partsPerWorker)
	if err != nil || len(parts) == 0 {
		return err
	}
	if len(parts) == 1 {
		return q.scanPart(ctx, parts[0], 0, merge)
	}

	ctx, cancel := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan *fineGroups, 1)
	var taken atomic.Int64
	for range min(workers, len(parts)) {
		group.Go(func() error { return q.work(ctx, parts, &taken, batches) })
	}
	go func() {
		_ = group.Wait() // its error is read below
		close(batches)
	}()
	defer func() { // also if merge panics
		cancel()
		for range batches {
			continue
		}
	}()
	for batch := range batches {
		if err := merge(batch); err != nil {
			return err
		}
	}
	return group.Wait()
}

// work scans parts until none is left.
func (q *query) work(ctx context.Context, parts []table.Scan, taken *atomic.Int64, batches chan<- *fineGroups) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fmt.Errorf("rollup worker panicked: %v\n%s", recovered, debug.Stack())
		}
	}()
	send := func(batch *fineGroups) error {
		batches <- batch
		return nil
	}
	for n := int(taken.Add(1)) - 1; n < len(parts) && err == nil; n = int(taken.Add(1)) - 1 {
		err = q.scanPart(ctx, parts[n], n, send)
	}
	return err
}

func (q *query) scanPart(ctx context.Context, part table.Scan, number int, emit func(*fineGroups) error) (err error) {
	// A small buffer could share a cache line with what the other workers read, and each write would stall them.
	w := worker{query: q, key: make([]byte, 0, 256), groups: &fineGroups{part: number, byKey: map[string]int32{}}}
	for _, d := range q.dimensions {
		w.writers = append(w.writers, d.newWriter())
	}
	rows := part.Open(ctx)
	defer func() { err = errors.Join(err, rows.Close()) }()
	for more := true; more; {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		count := 0
		for ; count < rowsPerCheck && w.groups.bytes < maxFineBytes; count++ {
			if more = rows.Next(); !more {
				break
			}
			if err := w.add(rows.Row()); err != nil {
				return err
			}
		}
		part.CountRead(count)
		if err := rows.Err(); err != nil {
			return err
		}
		if full := w.groups; !more || full.bytes >= maxFineBytes {
			w.groups = &fineGroups{part: number, batch: full.batch + 1, byKey: map[string]int32{}}
			if err := emit(full); err != nil {
				return err
			}
		}
	}
	return nil
}

// worker totals rows in fine groups. It allocates for each group, not for each row.
type worker struct {
	*query
	writers []keyWriter
	groups  *fineGroups
	key     []byte
}

func (w *worker) add(row []byte) (err error) {
	for i := range w.filters {
		if !w.filters[i].passes(row) {
			return nil
		}
	}
	at, known := w.guess(row)
	if !known {
		key := w.key[:0]
		for i := range w.writers {
			if key, err = w.writers[i].append(key, row); err != nil {
				return err
			}
		}
		w.key, at = key, w.groups.find(key, row, len(w.measures))
	}
	states := w.groups.states[int(at)*len(w.measures):]
	for i := range w.measures {
		w.measures[i].add(&states[i], row)
	}
	return nil
}

// guess tries the group that came next last time, without making the row's key. Whether rows come by series or by time, it mostly does again.
func (w *worker) guess(row []byte) (at int32, right bool) {
	g := w.groups
	if len(g.keys) == 0 {
		return 0, false
	}
	at = g.followers[g.last]
	key := g.keys[at]
	for i := range w.writers {
		if key, right = w.writers[i].cut(key, row); !right {
			return 0, false
		}
	}
	g.last = at
	return at, true
}

// find returns a group, which it makes if row is its first.
func (g *fineGroups) find(key, row []byte, measures int) int32 {
	at, ok := g.byKey[string(key)]
	if !ok {
		at = int32(len(g.keys))
		g.keys, g.followers, g.firstRows = append(g.keys, bytes.Clone(key)), append(g.followers, at), append(g.firstRows, bytes.Clone(row))
		g.byKey[string(key)], g.states = at, append(g.states, make([]state, measures)...)
		g.bytes += groupOverhead + 2*len(key) + len(row) + measures*stateSize
	}
	g.followers[g.last], g.last = at, at
	return at
}
