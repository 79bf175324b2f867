package catalog

import (
	"bytes"
	"context"
	"io"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/changelog"
)

// The values of __op.
const (
	inserted     = "INSERT"
	deleted      = "DELETE"
	updateBefore = "UPDATE_BEFORE"
	updateAfter  = "UPDATE_AFTER"
)

// changeIter streams a window as rows, in order of __tso and __seq.
type changeIter struct {
	*changes
	access   *Access
	kind     incrementType
	upgrader *upgrader
	entries  *changelog.Reader
	delta    *changelog.Delta // for MIN_DELTA
	memory   budget.Account
	ready    []sql.Row // from the last entry
}

func (i *changeIter) open(ctx *sql.Context) error {
	w := i.window
	read := func() *changelog.Reader { return changelog.Read(ctx, w.snapshot, i.def.ID, w.start, w.end) }
	i.upgrader = i.access.newUpgrader(w.history, i.def, i.rows)
	i.entries, i.memory = read(), budget.Open(ctx)
	if i.kind != minDelta {
		return nil
	}
	i.delta = changelog.NewDelta(w.history.KeyGeneration, &i.memory)
	survey := read()
	defer survey.Close()
	for survey.Next() {
		if err := i.check(ctx, survey.Entry()); err != nil {
			return err
		}
		if err := i.delta.Survey(survey.Entry()); err != nil {
			return err
		}
	}
	return survey.Err()
}

func (i *changeIter) check(ctx context.Context, e changelog.Entry) error {
	if e.Truncate {
		return sqlerr.New(sqlerr.WrongArguments, "The window crosses a TRUNCATE of %s at %s: end a window at TSO %d, and start the next at TSO %d with no rows",
			i.def.FullName(), i.access.shown(e.TSO), e.TSO, e.TSO+1)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return nil
}

func (i *changeIter) Next(ctx *sql.Context) (sql.Row, error) {
	for len(i.ready) == 0 {
		if !i.entries.Next() {
			if err := i.entries.Err(); err != nil {
				return nil, i.access.Fail(err)
			}
			return nil, io.EOF
		}
		i.access.RowsRead.Add(1)
		if err := i.take(ctx, i.entries.Entry()); err != nil {
			return nil, err
		}
	}
	row := i.ready[0]
	i.ready = i.ready[1:]
	return row, nil
}

func (i *changeIter) take(ctx *sql.Context, e changelog.Entry) error {
	switch err := i.check(ctx, e); {
	case err != nil, e.Retired > 0, i.kind == appendOnly && e.Before != nil:
		return err
	case i.kind != minDelta:
		return i.add(ctx, e, e.Change)
	}
	return i.delta.Net(e, func(net changelog.Change) error { return i.add(ctx, e, net) })
}

// rowsPerEntry spaces the values of __seq. An update that moves a row can end in the deletion of one key and the update of another.
const rowsPerEntry = 4

// add readies the rows of a change that an entry has made or completed.
func (i *changeIter) add(ctx *sql.Context, e changelog.Entry, c changelog.Change) (err error) {
	images, operations := [2][]byte{c.Before, c.After}, [2]string{deleted, inserted}
	for n := range images {
		if images[n], err = i.upgrader.upgrade(ctx, images[n]); err != nil {
			return sqlerr.New(sqlerr.WrongArguments, "A row of %s that changed at TSO %d cannot be read in its present columns: %v", i.def.FullName(), e.TSO, err)
		}
		if n == 0 && c.After != nil {
			images[n] = bytes.Clone(images[n])
		}
	}
	if c.Before != nil && c.After != nil {
		if operations = [2]string{updateBefore, updateAfter}; i.kind == minDelta && bytes.Equal(images[0], images[1]) {
			return nil
		}
	}
	for n, image := range images {
		if image == nil {
			continue
		}
		values, err := i.rows.Values(ctx, image, nil, i.access.Zone)
		if err != nil {
			return err
		}
		i.ready = append(i.ready, append(values, operations[n], uint64(e.TSO), rowsPerEntry*e.Seq+uint64(len(i.ready))))
	}
	return nil
}

func (i *changeIter) Close(*sql.Context) error {
	i.access.closed(i)
	i.memory.Clear()
	return i.entries.Close()
}
