package maintain

import (
	"context"
	"errors"
	"strconv"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/chunk"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// settle packs the rows that have stopped changing. It leaves a table in which much of what is loose has changed since it last looked.
func (f *flight) settle(ctx context.Context) error {
	const hotShare, newShare = 4, 8
	w, err := f.measureWear(ctx)
	size, sizeErr := f.size(ctx)
	if err := errors.Join(err, sizeErr); err != nil {
		return err
	}
	churn, thoroughness := w.Dead-f.Dead, chunk.WhatPays
	switch f.Dead = w.Dead; {
	case f.forced:
		thoroughness = chunk.AllKeys
	case f.LastRun.IsZero() || f.Error != "" || f.Basis != f.basis() || f.littered:
	case churn > size.Loose/hotShare:
		f.Unfinished = true
		return nil
	case w.Touched-f.Mark < size.Loose/newShare && size.Loose > worthCompacting: // most of it is what the last run has left
		return nil
	}
	switch err := f.settleTable(ctx, f.table, thoroughness, f.guarded().Guards); {
	case errors.Is(err, chunk.ErrUnreadable) && !f.forced:
		f.HeldBy, f.Unfinished = chunk.ErrUnreadable.Error(), true
	case errors.Is(err, schema.ErrNewerRow) && !f.forced: // the table has just been altered
		f.Unfinished = true
	case errors.Is(err, chunk.ErrUnreadable):
		return sqlerr.New(sqlerr.NotSupported, "Rows cannot settle while %v: see sys.NODES", chunk.ErrUnreadable)
	case err != nil:
		return err
	default:
		f.Mark = w.Touched
	}
	return nil
}

func (m *Manager) settleTable(ctx context.Context, def *schema.Table, thoroughness chunk.Thoroughness, guards []store.Guard) error {
	return m.Engine.Catalog.Tables.Settle(ctx, def, chunk.Settling{
		Thoroughness: thoroughness, Guards: guards,
		AwaitCommits: func(ctx context.Context) error {
			now, err := m.Engine.Timestamps.Fresh(ctx)
			if err != nil {
				return err
			}
			return m.Engine.Timestamps.WaitPast(ctx, now)
		},
		Wrote: func(rows int) {
			if job := jobs.FromContext(ctx); job != nil {
				job.AddRows(int64(rows))
			}
		},
	})
}

// settleEagerly settles each table as soon as it has changed, under no claim. It is how tests keep rows on the move.
func (m *Manager) settleEagerly() {
	for {
		select {
		case <-m.ctx.Done():
			return
		case id := <-m.eager:
			tables, err := m.Engine.Catalog.Schema(m.ctx)
			if err != nil {
				continue
			}
			for def := range schema.All[*schema.Table](tables) {
				if def.ID == id && m.Engine.Nodes.Owns(strconv.FormatUint(uint64(id), 10)) {
					_ = m.settleTable(m.ctx, def, chunk.WhatPays, nil) // the scheduled job reports what is lastingly wrong
				}
			}
		}
	}
}
