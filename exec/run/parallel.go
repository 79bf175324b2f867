package run

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/machine"
)

// splitter is an operator whose rows can come from several others at once.
type splitter interface {
	// split is called once it is open, in place of next. It returns about so many open operators, which between
	// them have its rows in order, or else none. Each has a frame of its own, and is closed with the splitter.
	split(parts int) ([]operator, error)
}

func split(op operator, parts int) ([]operator, error) {
	if s, ok := op.(splitter); ok && machine.Cores() > 1 {
		return s.split(parts)
	}
	return nil, nil
}

// splitWith splits the input of an operator that evaluates some expressions, and puts a copy of that over each part.
func splitWith(input operator, parts int, evaluated []sql.Expression, over func(part operator) operator) ([]operator, error) {
	if slices.ContainsFunc(evaluated, func(e sql.Expression) bool { return !plan.IsShareable(e) }) {
		return nil, nil
	}
	all, err := split(input, parts)
	for i, part := range all {
		all[i] = over(part)
	}
	return all, err
}

// forks returns frames for other goroutines.
func (f *frame) forks(n int) []frame {
	var mu sync.Mutex
	session := f.ctx.Session
	ctx := function.WithWarnings(f.ctx, func(warning *sql.Warning) {
		mu.Lock()
		defer mu.Unlock()
		session.Warn(warning)
	})
	forks, halted := make([]frame, n), new(atomic.Bool)
	for i := range forks {
		forks[i] = frame{Program: f.Program, ctx: ctx, registers: slices.Clone(f.registers), halted: halted}
	}
	return forks
}

var errHalted = errors.New("another part of the work has failed")

// alive returns why work is to stop, or nil.
func (f *frame) alive() error {
	if f.halted.Load() {
		return errHalted
	}
	return f.ctx.Err()
}

// inParallel does some work on each part, taking them in order, and returns the first error once all have stopped.
func inParallel(parts []operator, work func(i int) error) error {
	var group sync.WaitGroup
	var taken atomic.Int64
	errs := make([]error, len(parts))
	for range min(machine.Cores(), len(parts)) {
		group.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(parts); i = int(taken.Add(1)) - 1 {
				if err := protected(func() error { return work(i) }); err != nil && !errors.Is(err, errHalted) {
					errs[i] = err
					parts[i].output().halted.Store(true)
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

func protected(work func() error) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fmt.Errorf("a worker panicked: %v\n%s", recovered, debug.Stack())
		}
	}()
	return work()
}

// gather is each for an open operator, whose batches other cores make ahead if they can.
func gather(op operator, visit func(*vector.Batch) error) (err error) {
	const ahead = 4 // batches of each part
	parts, err := split(op, 8*machine.Cores())
	if err != nil || parts == nil {
		if err == nil {
			err = each(op.next, visit)
		}
		return err
	}
	made, done := make([]chan *vector.Table, len(parts)), make(chan error)
	for i := range made {
		made[i] = make(chan *vector.Table, ahead)
	}
	go func() {
		done <- inParallel(parts, func(i int) error {
			defer close(made[i])
			return copyBatches(parts[i], made[i])
		})
	}()
	defer func() { // also if visit panics
		parts[0].output().halted.Store(true)
		for _, rest := range made {
			for range rest {
				continue
			}
		}
		err = cmp.Or(err, <-done)
	}()
	var b vector.Batch
	for _, part := range made {
		for rows := range part {
			b.Columns = rows.Columns
			if err := visit(b.Fill(rows.Len)); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyBatches joins those of few rows.
func copyBatches(from operator, to chan<- *vector.Table) error {
	l := from.output()
	types := l.typesOf(l.columns)
	rows, size := vector.NewTable(types), int64(0)
	err := each(from.next, func(b *vector.Batch) error {
		if rows.Len+len(b.Rows) > vector.BatchRows || size > vector.BatchBytes {
			to <- rows
			rows, size = vector.NewTable(types), 0
		}
		size += rows.Append(b.Columns, b.Rows)
		return nil
	})
	if err == nil && rows.Len > 0 {
		to <- rows
	}
	return err
}

// dealt gives rows that have been read already, and then any that have not.
type dealt struct {
	layout
	pages []*vector.Table
	rest  source
	batch vector.Batch
}

func (d *dealt) open() error { return nil }
func (d *dealt) close()      {}

func (d *dealt) next() (*vector.Batch, error) {
	if len(d.pages) == 0 && d.rest != nil {
		return d.rest()
	}
	if len(d.pages) == 0 {
		return nil, nil
	}
	page := d.pages[0]
	d.pages, d.batch.Columns = d.pages[1:], page.Columns
	return d.batch.Fill(page.Len), nil
}

// deal is split for an open operator that cannot be, and that has few rows. If it has many, they are all to be had from rest.
func (f *frame) deal(op operator, parts int, held *budget.Account) (all []operator, rest source, err error) {
	const mostBytes, pageSize = 4 << 20, 512
	*held = budget.Open(f.ctx)
	read, types := &dealt{layout: layout{frame: f, columns: op.output().columns}, rest: op.next}, f.typesOf(op.output().columns)
	for err == nil && read.rest != nil && held.Used() < min(mostBytes, budget.Of(f.ctx).Share()/4) {
		var b *vector.Batch
		if b, err = op.next(); b == nil {
			read.rest = nil
			break
		}
		for rows := range slices.Chunk(b.Rows, max(len(b.Rows)/parts, 1)) {
			page := vector.NewTable(types)
			read.pages, err = append(read.pages, page), cmp.Or(err, held.Add(pageSize+page.Append(b.Columns, rows)))
		}
	}
	if err != nil || read.rest != nil || len(read.pages) < 2 {
		return nil, read.next, err
	}
	forks := f.forks(2 * parts)
	for own := range slices.Chunk(read.pages, max(len(read.pages)/parts, 1)) {
		all = append(all, &dealt{layout: layout{frame: &forks[len(all)], columns: read.columns}, pages: own})
	}
	return all, nil, nil
}
