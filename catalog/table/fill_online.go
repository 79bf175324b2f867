package table

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/progress"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/spill"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// fillingObject is what the locks of online fills are shown under. No table has its id.
var fillingObject = lock.Object{ID: 1<<63 + 2, Name: "sys.schema (fills)"}

// IsBeingFilled reports whether a Fill is following a table's changes, for which its history must last, and no row may go unlogged.
// If not, none begins until the transaction ends.
func IsBeingFilled(ctx context.Context, s *txn.Statement, table codec.TableID) (bool, error) {
	err := s.LockKey(ctx, fillingObject, codec.UpkeepKey(table, ""), lock.S, txn.NoWait)
	if errors.Is(err, lock.ErrWouldWait) {
		return true, nil
	}
	return false, err
}

// RunOnline fills the spaces from a snapshot, and follows the table's changes until few are left. Then it locks the table, and
// takes in the last. Convert must give a row the same keys each time.
func (f *Fill) RunOnline(ctx context.Context, watermark func() tso.TSO) error {
	if err := f.begin(ctx); err != nil {
		return err
	}
	a := f.access
	if err := a.Statement.LockKey(ctx, fillingObject, codec.UpkeepKey(f.To.ID, ""), lock.X, txn.Block); err != nil {
		return a.Fail(err)
	}
	at := follower{Fill: f, watermark: watermark, release: func() {}}
	defer func() { at.release() }()
	err := at.moveOn(ctx, func(view *txn.View) error { return f.copyAll(ctx, view) })
	if err == nil {
		progress.Begin(ctx, "catching up with writers", 0)
		err = a.OwnPolitely(ctx, f.From.def, func() error { return at.nearlyCatchUp(ctx) })
	}
	if err == nil {
		err = at.catchUp(ctx)
	}
	if errors.Is(err, errLostTrack) { // which only an older node can cause; the next attempt has the table to itself
		return cmp.Or(a.HoldTable(ctx, f.From.def, lock.X), a.AskRestart())
	}
	return f.end(err)
}

var errLostTrack = errors.New("the table's history does not tell of all its changes")

// follower is the state of the table that the spaces have been brought to.
type follower struct {
	*Fill
	watermark func() tso.TSO
	view      *txn.View
	release   func()
	since     tso.TSO // the view has every commit before this, and perhaps some later
}

// moveOn has bring take the spaces to the newest state.
func (f *follower) moveOn(ctx context.Context, bring func(*txn.View) error) error {
	since := f.watermark()
	view, release, err := f.access.Statement.Newest(ctx)
	if err != nil {
		return f.access.Fail(err)
	}
	err = bring(view)
	f.release()
	f.view, f.release, f.since = view, release, since
	return err
}

// nearlyCatchUp goes on until a round is short, and so the next will be, or until rounds get no shorter.
func (f *follower) nearlyCatchUp(ctx context.Context) error {
	const short, mostSetbacks = 100 * time.Millisecond, 5
	best := time.Duration(math.MaxInt64)
	for setbacks := 0; setbacks < mostSetbacks; {
		began := time.Now()
		if err := f.catchUp(ctx); err != nil || time.Since(began) < short {
			return err
		}
		if took := time.Since(began); took < best {
			best = took
		} else {
			setbacks++
		}
	}
	return nil
}

// catchUp compares the two states of each row that the log names. So it is harmless to meet a change twice.
func (f *follower) catchUp(ctx context.Context) error {
	return f.moveOn(ctx, func(now *txn.View) error {
		changed := spill.NewSorter(ctx)
		defer changed.Close()
		if err := f.findChanged(ctx, now, changed); err != nil {
			return err
		}
		return f.write(ctx, now, true, func() error {
			return eachDistinct(ctx, changed, f.From.rows, func(keys [][]byte) error { return f.noteChanged(ctx, now, keys) })
		})
	})
}

func (f *follower) findChanged(ctx context.Context, in *txn.View, keys *spill.Sorter) error {
	expired, err := changelog.Expired(ctx, in, f.To.ID)
	if err == nil && expired >= f.since {
		return errLostTrack
	}
	changes := changelog.Read(ctx, in, f.To.ID, f.since, math.MaxUint64)
	for err == nil && changes.Next() {
		switch e := changes.Entry(); {
		case e.Truncate || e.Retired > 0:
			err = f.checkSeen(ctx, e.TSO)
		case e.NewKey != nil:
			err = cmp.Or(keys.Add(ctx, e.Key, nil), keys.Add(ctx, e.NewKey, nil))
		default:
			err = keys.Add(ctx, e.Key, nil)
		}
	}
	return errors.Join(err, changes.Err(), changes.Close())
}

// checkSeen fails unless the spaces have a commit already.
func (f *follower) checkSeen(ctx context.Context, at tso.TSO) error {
	_, seen, err := f.view.Get(ctx, changelog.RecordKey(f.To.ID, at))
	if err == nil && !seen {
		return errLostTrack
	}
	return err
}

// eachDistinct visits the rows' keys for some sorted primary keys, many at a time.
func eachDistinct(ctx context.Context, sorted *spill.Sorter, rows *schema.Rows, visit func(keys [][]byte) error) error {
	const many = 256
	var keys [][]byte
	for {
		record, err := sorted.Next(ctx)
		switch {
		case errors.Is(err, io.EOF):
			return visit(keys)
		case err != nil:
			return err
		case len(keys) > 0 && bytes.Equal(schema.PrimaryKey(keys[len(keys)-1]), record.Key):
			continue
		case len(keys) == many:
			if err := visit(keys); err != nil {
				return err
			}
			keys = nil
		}
		keys = append(keys, rows.RowKey(nil, record.Key))
	}
}

func (f *follower) noteChanged(ctx context.Context, now *txn.View, keys [][]byte) error {
	if len(keys) == 0 {
		return nil
	}
	before, beforeErr := f.view.GetMany(ctx, keys)
	after, afterErr := now.GetMany(ctx, keys)
	err := f.access.Fail(cmp.Or(beforeErr, afterErr))
	var scratch schema.Scratch
	note := func(key, row []byte, adds bool) {
		if row != nil && err == nil {
			if row, err = f.From.current(ctx, row, &scratch); err == nil {
				err = f.note(ctx, key, row, adds)
			}
		}
	}
	for i := 0; i < len(keys) && err == nil; i++ {
		if !bytes.Equal(before[i], after[i]) {
			note(keys[i], before[i], false)
			note(keys[i], after[i], true)
		}
	}
	return err
}

// OwnPolitely locks a table in mode X. Writers queue behind such a request, so for a while it lets them by twice a
// second, and then calls prepare again. After that it waits like any other.
func (a *Access) OwnPolitely(ctx context.Context, def *schema.Table, prepare func() error) error {
	const turn, mostTurns = 500 * time.Millisecond, 50
	for turns := min(int(a.Statement.Patience()/2/turn), mostTurns); ; turns-- {
		if err := prepare(); err != nil {
			return err
		}
		if turns > 0 {
			err := a.Statement.Lock(ctx, lock.Request{Object: tableObject(def), Mode: lock.X, Timeout: turn})
			if errors.Is(err, lock.ErrTimeout) {
				continue
			} else if err != nil {
				return a.Fail(err)
			}
		}
		return a.HoldTable(ctx, def, lock.X)
	}
}
