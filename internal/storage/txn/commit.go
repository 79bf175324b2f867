package txn

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

const (
	// essentialBytes is the most that a commit which frees space may write and still be let onto a disk that is nearly full.
	essentialBytes = 1 << 20
	// largeBytes is the size from which a commit takes long enough to be staged.
	largeBytes = 2 << 20
)

var errCannotStage = fmt.Errorf("%w: a node that lacks the capability %s has joined during the commit", store.ErrGuardFailed, changelog.StagingCapability)

// Commit ends the transaction, and returns its TSO once it is on disk: zero if it wrote nothing. Neither ctx nor a kill stops it
// once it has begun, or if it is large, once it has been staged. After any error but ErrUnknownOutcome, nothing was committed.
func (t *Txn) Commit(ctx context.Context) (tso.TSO, error) {
	return t.CommitSealed(ctx, func() error { return nil })
}

// IsLarge reports whether the commit would be staged. It is for the goroutine that drives the transaction.
func (t *Txn) IsLarge() bool { return t.Mark().bytes >= cmp.Or(t.opts.FreezeAt, largeBytes) }

// CommitSealed is Commit, but calls seal at the last moment at which it can be stopped, and is stopped if that fails.
func (t *Txn) CommitSealed(ctx context.Context, seal func() error) (tso.TSO, error) {
	p := &proposal{txn: t, ctx: ctx, running: context.WithoutCancel(ctx), seal: seal}
	err := t.AwaitCommit(ctx, StatementOptions{})
	if err == nil {
		err = p.choosePacking()
	}
	if err == nil && t.IsLarge() {
		var cancel context.CancelCauseFunc
		p.running, cancel = context.WithCancelCause(p.running)
		defer cancel(nil)
		p.unbind = context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })
		defer p.unbind()
		var staging *Statement // which keeps a kill from freeing the writes
		if staging, err = t.BeginStatement(ctx, StatementOptions{Cancel: cancel}); err == nil {
			defer staging.End()
			err = p.chooseStage()
		}
	}
	if err == nil && p.stage == 0 {
		err = p.passKilling()
	}
	if err != nil {
		t.Rollback()
		return 0, err
	}
	if t.writes.empty() {
		t.committed(0)
		return 0, nil
	}
	p.tables = t.writes.changedTables()
	ts, err := t.cfg.Timestamps.Commit(p.running, p)
	switch {
	case !p.isPastKilling:
		t.Rollback()
		return 0, cmp.Or(context.Cause(p.running), err)
	case !errors.Is(err, ErrUnknownOutcome):
		p.Settled(ts)
	}
	if err != nil {
		return 0, fmt.Errorf("commit: %w", err)
	}
	return ts, nil
}

func (t *Txn) committed(ts tso.TSO) {
	defer t.finish()
	for _, a := range t.writes.additions {
		a.counter.Add(a.n)
	}
	for _, h := range t.writes.hooks {
		h.call(ts)
	}
}
