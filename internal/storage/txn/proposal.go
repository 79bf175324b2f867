package txn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/cqsql/cqsql/internal/progress"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
)

// proposal is a transaction's side of its commit.
type proposal struct {
	txn    *Txn
	tables []changedTable // ascending

	ctx           context.Context
	running       context.Context // ends with ctx, or at a kill, but only during the staging
	seal          func() error
	unbind        func() bool // stops ctx from cancelling the staging
	isPastKilling bool

	packs  bool          // its change records
	stage  tso.TSO       // names the staged change records; zero if there are none
	chunks []uint32      // how many each table has
	guards []store.Guard // that let it be staged
	relied []store.Guard // on by its deletions
}

func (p *proposal) choosePacking() (err error) {
	const share = 32 // of a chunk, below which it saves little
	if chunks := p.txn.cfg.Chunks; chunks != nil && p.txn.RowsWritten() > int64(max(chunks.Rows/share, 1)) {
		p.packs, err = chunks.Packs(p.ctx)
	}
	return err
}

func (p *proposal) chooseStage() (err error) {
	t := p.txn
	t.mu.Lock()
	if t.state == Active {
		t.state = Committing
	}
	t.mu.Unlock()
	if can, err := p.canStage(); !can {
		return err
	}
	p.stage, err = t.cfg.Timestamps.Fresh(p.ctx)
	return err
}

func (p *proposal) canStage() (can bool, err error) {
	if p.txn.cfg.CanStage == nil {
		return true, nil
	}
	can, p.guards, err = p.txn.cfg.CanStage(store.WithNeed(p.running, store.Urgent))
	return can && err == nil, err
}

func (p *proposal) passKilling() error {
	if p.isPastKilling {
		return nil
	}
	if err := p.seal(); err != nil {
		return err
	}
	if p.unbind != nil {
		p.unbind()
	}
	t := p.txn
	t.mu.Lock()
	defer t.mu.Unlock()
	switch err := t.usable(); {
	case err != nil:
		return err
	case p.ctx.Err() != nil:
		return context.Cause(p.ctx)
	case t.opts.ReadOnly && !t.wrotePrivately && !t.writes.empty():
		return ErrReadOnly
	}
	p.isPastKilling = t.beginEnding(Committing)
	return nil
}

func (p *proposal) Owner() kill.ID { return p.txn.id }

// Stage has the rows, their index entries and the change records, none of which needs the TSO.
func (p *proposal) Stage() *store.Batch {
	if p.stage == 0 {
		return nil
	}
	w := &p.txn.writes
	batch := w.batch(isData, p.deleting(&p.relied, func(to store.Writer) error {
		done := progress.Begin(p.ctx, "committing", w.steps+w.rows-w.updates)
		watched := &watchedWriter{Writer: to, ctx: p.running, done: done}
		p.chunks = p.chunks[:0]
		for _, table := range p.tables {
			log := changelog.NewStagedWriter(watched, table.id, p.stage)
			if err := p.logChanges(log, table, done); err != nil {
				return err
			}
			p.chunks = append(p.chunks, log.Chunks())
		}
		return w.interleave(watched, dataSpan).catchUp(nil)
	}))
	// A guard on a key that is staged must come before it is written.
	batch.Guards = slices.DeleteFunc(slices.Clone(w.guards), func(g store.Guard) bool { return !isData(g.Key) })
	return batch
}

// deleting is chunk.Store's.
func (p *proposal) deleting(guards *[]store.Guard, stream func(store.Writer) error) func(store.Writer) error {
	if chunks := p.txn.cfg.Chunks; chunks != nil {
		return chunks.Deleting(p.running, stream, guards)
	}
	return stream
}

func (p *proposal) Staged() error {
	if can, err := p.canStage(); !can {
		return cmp.Or(err, errCannotStage)
	}
	return p.passKilling()
}

func (p *proposal) Batch(ts tso.TSO) *store.Batch {
	w := &p.txn.writes
	stamped := make([]stamp, len(w.stamps))
	for i, s := range w.stamps {
		stamped[i] = stamp{key: s.key, value: binary.BigEndian.AppendUint64(slices.Clip(s.value), uint64(ts))}
	}
	if p.stage != 0 {
		return p.rest(ts, stamped)
	}
	batch := w.batch(func([]byte) bool { return true }, p.deleting(nil, func(to store.Writer) error {
		out := w.interleave(to, store.Span{})
		if len(p.tables) == 0 {
			return cmp.Or(changelog.NewWriter(out, changelog.NoTable, ts).Close(), out.catchUp(nil))
		}
		for _, table := range p.tables {
			if err := p.logChanges(changelog.NewWriter(out, table.id, ts), table, nil); err != nil {
				return err
			}
		}
		return out.catchUp(nil)
	}))
	for _, s := range stamped {
		batch.Put(s.key, s.value)
	}
	batch.Guards = w.guards
	return batch
}

// rest returns what has not been staged.
func (p *proposal) rest(ts tso.TSO, stamped []stamp) *store.Batch {
	w := &p.txn.writes
	for i, table := range p.tables {
		stamped = append(stamped, stamp{key: changelog.RecordKey(table.id, ts), value: changelog.Pointer(p.stage, p.chunks[i])})
	}
	if len(p.tables) == 0 {
		stamped = append(stamped, stamp{key: p.Witness(ts), value: changelog.Pointer(p.stage, 0)})
	}
	slices.SortFunc(stamped, func(a, b stamp) int { return bytes.Compare(a.key, b.key) })
	batch := w.batch(func(key []byte) bool { return !isData(key) }, func(to store.Writer) (err error) {
		left := stamped
		for _, span := range []store.Span{{End: dataSpan.Start}, {Start: dataSpan.End}} {
			out := w.interleave(to, span)
			for ; len(left) > 0 && span.Contains(left[0].key) && err == nil; left = left[1:] {
				err = out.Put(left[0].key, left[0].value)
			}
			err = cmp.Or(err, out.catchUp(nil))
		}
		return err
	})
	batch.Guards = slices.Concat(w.guards, p.guards, p.relied)
	return batch
}

func (p *proposal) Witness(ts tso.TSO) []byte {
	if len(p.tables) == 0 {
		return changelog.RecordKey(changelog.NoTable, ts)
	}
	return changelog.RecordKey(p.tables[0].id, ts)
}

func (p *proposal) Settled(ts tso.TSO) {
	if ts == 0 {
		p.txn.finish()
		return
	}
	p.txn.committed(ts)
	if signal := p.txn.cfg.OnCommit; signal != nil && len(p.tables) > 0 {
		ids := make([]codec.TableID, len(p.tables))
		for i, table := range p.tables {
			ids[i] = table.id
		}
		signal(ids, ts)
	}
}
