package table

import (
	"bytes"
	"context"
	"errors"
	"math"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// cuts has, for each column that could be read as time, the value just above all that retention has removed.
type cuts map[schema.ColumnID]int64

func cutsKey(table codec.TableID) []byte  { return codec.UpkeepKey(table, "cuts") }
func purgeKey(table codec.TableID) []byte { return codec.UpkeepKey(table, "purged") }

const cutsRecord, purgeRecord = "the cut of a table's retention", "the time of a table's purge"

// cutsObject is what the locks on cuts are shown under. No table has its id.
var cutsObject = lock.Object{ID: 1<<63 + 1, Name: "sys.MAINTENANCE"}

// Cut returns the stored value of a column from which on retention has removed no row, if it has removed any.
func Cut(ctx context.Context, from store.Reader, def *schema.Table, column int) (cut int64, isCut bool, err error) {
	all, _, err := store.ReadRecord[cuts](ctx, from, cutsRecord, cutsKey(def.ID))
	cut, isCut = all[def.Columns[column].ID]
	return cut, isCut, err
}

// Purge is how far retention has gone in a table, as it read the time. It is zero if no row has been removed.
type Purge struct {
	Through time.Time `json:"through"` // the newest row that it has removed
	Before  time.Time `json:"before"`  // the instant that it went by then
}

// PurgeOf returns that of a table.
func PurgeOf(ctx context.Context, from store.Reader, table codec.TableID) (Purge, error) {
	p, _, err := store.ReadRecord[Purge](ctx, from, purgeRecord, purgeKey(table))
	return p, err
}

// Hold spares from retention the rows whose column, stored as an integer, is From or more.
type Hold struct {
	Column schema.ColumnID
	From   int64
	By     string // who needs them
}

// Sweep is the progress of retention through a table.
type Sweep struct {
	IsOver  bool
	Removed int64
	HeldBy  string // who needs a row that was old enough
	Skipped bool   // such a row was locked, or has just changed

	seen       map[chunk.ID]bool // the chunks that it has dealt with
	pastChunks bool
	next       []byte // the entry to go on from, after those
}

// A batch is small, as it holds locks, and so that a full disk still takes it.
const sweepRows, sweepBytes, sweepLooks = 2000, 256 << 10, 100_000

type oldRow struct{ key, row []byte }

// Retire removes a batch of the rows whose time column is before cutoff. That is no change to the table's readers.
func (t *Table) Retire(ctx context.Context, from Sweep, by timecol.Column, cutoff time.Time, holds []Hold) (Sweep, error) {
	w, err := t.Writer(ctx)
	if err != nil {
		return from, err
	}
	defer w.Close()
	if filling, err := IsBeingFilled(ctx, w.access.Statement, t.def.ID); filling || err != nil {
		from.IsOver, from.Skipped = true, true
		return from, w.access.Fail(err)
	}
	find, remove := w.findOld, w.retire
	if !from.pastChunks {
		find, remove = w.retireChunks, w.retireEntries
	}
	old, err := find(ctx, &from, t.def.ColumnNamed(by.Name), by.From(cutoff), holds)
	if err != nil || len(old) == 0 {
		return from, w.access.Fail(err)
	}
	a := w.access
	if err := a.Statement.LockKey(ctx, cutsObject, cutsKey(t.def.ID), lock.X, txn.Block); err != nil {
		return from, a.Fail(err)
	}
	encoded, _, err := a.Statement.Current(ctx, cutsKey(t.def.ID))
	if err != nil {
		return from, a.Fail(err)
	}
	all, err := store.DecodeRecord[cuts](cutsRecord, encoded)
	if all == nil {
		all = cuts{}
	}
	var size uint64
	for i := 0; i < len(old) && err == nil; i++ {
		var removed bool
		if removed, err = remove(ctx, old[i]); removed {
			all.raise(t, old[i].row)
			from.Removed, size = from.Removed+1, size+uint64(len(old[i].key)+len(old[i].row))
		}
		from.Skipped = from.Skipped || !removed
	}
	if err != nil || size == 0 {
		return from, err
	}
	encoded, err = store.EncodeRecord(all)
	through, purgeErr := t.nextPurge(ctx, a, by, all, cutoff, holds)
	return from, a.Fail(errors.Join(err, purgeErr,
		a.Statement.Put(cutsKey(t.def.ID), encoded), a.Statement.Put(purgeKey(t.def.ID), through), a.Statement.LogRetired(t.def.ID, size)))
}

func (t *Table) nextPurge(ctx context.Context, a *Access, by timecol.Column, all cuts, cutoff time.Time, holds []Hold) ([]byte, error) {
	id := t.def.Columns[t.def.ColumnNamed(by.Name)].ID
	for _, hold := range holds {
		if hold.Column == id && hold.From < by.From(cutoff) {
			cutoff = by.Instant(hold.From)
		}
	}
	encoded, _, currentErr := a.Statement.Current(ctx, purgeKey(t.def.ID))
	p, err := store.DecodeRecord[Purge](purgeRecord, encoded)
	if err = errors.Join(err, currentErr); err != nil {
		return nil, err
	}
	if p.Through = by.Instant(all[id] - 1).UTC(); cutoff.After(p.Before) {
		p.Before = cutoff.UTC()
	}
	return store.EncodeRecord(p)
}

func (t *Table) findOld(ctx context.Context, sweep *Sweep, column int, cutoff int64, holds []Hold) (old []oldRow, err error) {
	scan, err := t.ScanAll(ctx)
	if err != nil {
		return nil, err
	}
	if keys, position := t.bestIndexOn(column); keys != nil {
		scan.narrow(keys, position, below(keys.Parts[position], cutoff))
	}
	if len(scan.pieces) > 0 && scan.pieces[0].span.Contains(sweep.next) {
		scan.pieces[0].span.Start = sweep.next
	}
	sweep.IsOver = true
	rows := scan.Open(ctx)
	for looks, size := 0, 0; rows.Next(); looks++ {
		if len(old) == sweepRows || size > sweepBytes || looks == sweepLooks {
			sweep.next, sweep.IsOver = bytes.Clone(rows.entries.Key()), false
			break
		}
		scan.CountRead(1)
		if at, ok := t.integer(rows.Row(), column); !ok || at >= cutoff {
			continue
		}
		if by := t.holder(rows.Row(), holds); by != "" {
			sweep.HeldBy = by
			continue
		}
		old, size = append(old, oldRow{bytes.Clone(rows.Key()), bytes.Clone(rows.Row())}), size+len(rows.Key())+len(rows.Row())
	}
	return old, errors.Join(rows.Err(), rows.Close())
}

func (t *Table) holder(row []byte, holds []Hold) string {
	for _, hold := range holds {
		if at, ok := t.integer(row, t.def.ColumnWithID(hold.Column)); ok && at >= hold.From {
			return hold.By
		}
	}
	return ""
}

// integer returns a column that is stored as one, unless it is NULL or too large to be a time.
func (t *Table) integer(row []byte, column int) (int64, bool) {
	if column < 0 || t.rows.Layout.Field(column).IsNull(row) {
		return 0, false
	}
	value := int64(t.rows.Layout.Field(column).Bits(row))
	return value, value < math.MaxInt64 && (value >= 0 || t.rows.Types[column].Form.IsSigned())
}

// raise goes through every column, as a continuous query need not take the same one for time.
func (c cuts) raise(m *Table, row []byte) {
	for i, t := range m.rows.Types {
		if _, isTime := timecol.KindOf(t); !isTime {
			continue
		}
		id := m.def.Columns[i].ID
		if value, ok := m.integer(row, i); ok {
			if cut, isCut := c[id]; !isCut || value >= cut {
				c[id] = value + 1
			}
		}
	}
}

// retire removes a row, unless somebody is using it or has changed it.
func (w *Writer) retire(ctx context.Context, old oldRow) (removed bool, err error) {
	statement := w.access.Statement
	if err = statement.LockKey(ctx, w.object(), old.key, lock.X, txn.NoWait); errors.Is(err, lock.ErrWouldWait) {
		return false, nil
	}
	var current []byte
	if err == nil {
		current, _, err = statement.Current(ctx, old.key)
	}
	if current != nil && err == nil {
		current, err = w.current(ctx, current, new(schema.Scratch))
	}
	if err != nil || !bytes.Equal(current, old.row) {
		return false, w.access.Fail(err)
	}
	if _, err := w.retireEntries(ctx, old); err != nil {
		return false, err
	}
	return true, w.access.Fail(statement.Delete(old.key))
}

func (w *Writer) retireEntries(ctx context.Context, old oldRow) (removed bool, err error) {
	err = w.followInIndexes(ctx, txn.RowWrite{OldKey: old.key, Before: old.row})
	return err == nil, err
}
