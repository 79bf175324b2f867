package txn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
)

// essentialBytes is the most that a commit which frees space may write and
// still be let onto a disk that is nearly full.
const essentialBytes = 1 << 20

// Commit ends the transaction, and returns its TSO once it is on disk: zero if
// it wrote nothing. Once it has begun, neither ctx nor a kill stops it. After
// any error but ErrUnknownOutcome, nothing was committed.
func (t *Txn) Commit(ctx context.Context) (tso.TSO, error) {
	if err := t.beginCommit(ctx); err != nil {
		t.Rollback()
		return 0, err
	}
	if t.writes.empty() {
		t.committed(0)
		return 0, nil
	}
	p := &proposal{txn: t, tables: t.writes.tables()}
	ts, err := t.cfg.Timestamps.Commit(context.WithoutCancel(ctx), p)
	if !errors.Is(err, ErrUnknownOutcome) {
		p.Settled(ts)
	}
	if err != nil {
		return 0, fmt.Errorf("commit: %w", err)
	}
	return ts, nil
}

func (t *Txn) beginCommit(ctx context.Context) error {
	if err := t.AwaitCommit(ctx, StatementOptions{}); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch err := t.usable(); {
	case err != nil:
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case t.opts.ReadOnly && !t.wrotePrivately && !t.writes.empty():
		return ErrReadOnly
	}
	t.beginEnding(Committing)
	return nil
}

func (t *Txn) committed(ts tso.TSO) {
	defer t.finish()
	for _, h := range t.writes.hooks {
		h.call(ts)
	}
}

// tables returns the tables with row changes or truncations, ascending.
func (w *writeSet) tables() []codec.TableID {
	tables := make([]codec.TableID, len(w.runs))
	for i, r := range w.runs {
		tables[i] = r.table
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}

func (w *writeSet) freesSpace() bool {
	return w.essential || len(w.ranges) > 0 || slices.ContainsFunc(w.runs, func(r run) bool { return r.retired > 0 })
}

// proposal is a transaction's side of its commit.
type proposal struct {
	txn    *Txn
	tables []codec.TableID
}

func (p *proposal) Owner() kill.ID { return p.txn.id }

func (p *proposal) Batch(ts tso.TSO) *store.Batch {
	const overheadPerStep = 32
	w := &p.txn.writes
	batch := &store.Batch{
		Stream:      func(to store.Writer) error { return w.stream(to, ts) },
		StreamBytes: 2*w.bytes + overheadPerStep*min(w.steps, 1024), // a row is stored again as a change
		Guards:      w.guards,
		Essential:   w.freesSpace() && w.bytes < essentialBytes,
		Deletes:     w.removals > 0,
	}
	for _, d := range w.ranges {
		batch.DeleteRange(d.span)
	}
	for _, s := range w.stamps {
		batch.Put(s.key, binary.BigEndian.AppendUint64(slices.Clip(s.value), uint64(ts)))
	}
	return batch
}

func (p *proposal) Witness(ts tso.TSO) []byte {
	if len(p.tables) == 0 {
		return changelog.RecordKey(changelog.NoTable, ts)
	}
	return changelog.RecordKey(p.tables[0], ts)
}

func (p *proposal) Settled(ts tso.TSO) {
	if ts == 0 {
		p.txn.finish()
		return
	}
	p.txn.committed(ts)
	if signal := p.txn.cfg.OnCommit; signal != nil && len(p.tables) > 0 {
		signal(p.tables, ts)
	}
}

// stream gives the buffer's newest versions and the change records, in key order.
func (w *writeSet) stream(to store.Writer, ts tso.TSO) error {
	out := &interleaver{to: to, writes: w, own: cursor{buffer: &w.buffer, limit: noRef}}
	out.own.first()
	if err := w.logChanges(out, ts); err != nil {
		return err
	}
	return out.catchUp(nil)
}

// interleaver puts the buffer's writes in their places among the change records.
type interleaver struct {
	to     store.Writer
	writes *writeSet
	own    cursor
}

func (i *interleaver) Put(key, value []byte) error {
	if err := i.catchUp(key); err != nil {
		return err
	}
	return i.to.Put(key, value)
}

// catchUp passes on the buffer's writes below end, or all of them if end is nil.
func (i *interleaver) catchUp(end []byte) (err error) {
	for ; err == nil && i.own.valid && (store.Span{End: end}).Contains(i.own.record.key); i.own.next() {
		switch r := i.own.record; {
		case i.writes.rangeDeleted(i.own.ref, r.key):
		case r.removes():
			err = i.to.Delete(r.key)
		default:
			err = i.to.Put(r.key, r.value)
		}
	}
	return err
}

func (w *writeSet) logChanges(to changelog.Sink, ts tso.TSO) error {
	if len(w.runs) == 0 {
		return changelog.NewWriter(to, changelog.NoTable, ts).Close()
	}
	byTable := make([]int, len(w.runs))
	for i := range byTable {
		byTable[i] = i
	}
	slices.SortStableFunc(byTable, func(a, b int) int { return cmp.Compare(w.runs[a].table, w.runs[b].table) })
	for len(byTable) > 0 {
		table := w.runs[byTable[0]].table
		log := changelog.NewWriter(to, table, ts)
		for ; len(byTable) > 0 && w.runs[byTable[0]].table == table; byTable = byTable[1:] {
			if err := w.logRun(log, byTable[0]); err != nil {
				return err
			}
		}
		if err := log.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (w *writeSet) logRun(log *changelog.Writer, i int) error {
	run, end := w.runs[i], w.buffer.arena.end()
	if i+1 < len(w.runs) {
		end = w.runs[i+1].start
	}
	seq := run.seq
	if run.truncate {
		if err := log.Truncate(seq); err != nil {
			return err
		}
		seq++
	}
	if run.retired > 0 {
		if err := log.Retire(seq, run.retired); err != nil {
			return err
		}
		seq++
	}
	var previous record
	for r := range w.buffer.arena.between(run.start, end) {
		if change, ok := changeOf(previous, r); ok {
			if err := log.Add(seq, change); err != nil {
				return err
			}
			seq++
		}
		previous = r
	}
	return nil
}

// changeOf returns the change that r completes, if any.
func changeOf(previous, r record) (change changelog.Change, ok bool) {
	const suffix = codec.SpacePrefixLen
	switch r.kind {
	case rowInsert:
		return changelog.Change{Key: r.key[suffix:], After: r.value}, true
	case rowDelete:
		return changelog.Change{Key: r.key[suffix:], Before: r.value}, true
	case rowUpdateTo:
		change = changelog.Change{Key: previous.key[suffix:], Before: previous.value, After: r.value}
		if !bytes.Equal(change.Key, r.key[suffix:]) {
			change.NewKey = r.key[suffix:]
		}
		return change, true
	default:
		return change, false
	}
}
