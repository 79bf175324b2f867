package run

import (
	"cmp"
	"errors"
	"io"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// Host is what a change of rows needs of its statement.
type Host interface {
	Context() *sql.Context
	Catalog() *catalog.Access
	Rules(*catalog.Table) (*plan.Rules, error)
	// Triggers returns a table's for one kind of change, in the order that they fire.
	Triggers(def *schema.Table, kind plan.WriteKind) (before, after []Trigger, err error)
	// IsOutermost reports whether a client has sent the statement itself.
	IsOutermost() bool
	// AddRow takes a row of RETURNING.
	AddRow(sql.Row) error
}

// Trigger fires for one row. Either may be nil, and it may change the new one.
type Trigger func(old, coming sql.Row) error

// Feed gives an INSERT of one line the parameters of each row that it is to store, and then io.EOF.
type Feed struct {
	// Next may give them as a row of the Layout instead, as their columns store them. The line must then be just those.
	Next   func() (args []vector.Value, row []byte, err error)
	Layout *codec.Layout
	Rows   int // if that is known
	// Line, if set, points to where the row in hand is in its file. After an error it says which row that is about.
	Line *int64
}

// Outcome is what a change of rows has done.
type Outcome struct {
	Found      int // rows that were given to an INSERT, or matched
	Changed    int // as MySQL counts them: a row that an INSERT has changed or replaced is two
	Unchanged  int // rows that were set to what they were
	Duplicates int
	// FirstGenerated and Last are AUTO_INCREMENT values, or 0.
	FirstGenerated, Last uint64
}

// change is one run of a Write.
type change struct {
	*frame
	Outcome
	host    Host
	mode    *sql.SqlMode // read when first needed
	editors []*editor
	bulk    *table.Load // if the rows go to one
	line    *int64
	isAlone bool // it is an INSERT of one row of values
}

// Change runs an INSERT, an UPDATE or a DELETE.
func (p *Program) Change(host Host, args []vector.Value, feed *Feed) (Outcome, error) {
	defer p.end()
	p.begin(host.Context(), host.Catalog(), args)
	c, w := &change{frame: &p.main, host: host}, p.Write
	defer c.close()
	for _, target := range w.Targets {
		if _, err := c.newEditor(target.Source, target); err != nil {
			return Outcome{}, err
		}
	}
	visit := c.changeRow
	if w.Kind == plan.Inserts || w.Kind == plan.Replaces {
		visit = c.inserting(feed)
		if err := c.beginLoad(feed); err != nil {
			return Outcome{}, err
		}
	}
	inputs := p.root.output().loader(plan.SetOf(p.Query.Columns...))
	err := drain(p.root, func(b *vector.Batch) (err error) {
		for i := 0; i < len(b.Rows) && err == nil; i++ {
			inputs.load(b, b.Rows[i])
			err = cmp.Or(visit(), c.ctx.Err())
		}
		return err
	})
	if c.bulk != nil {
		err = c.finishLoad(err)
	}
	return c.Outcome, err
}

func (c *change) close() {
	if c.bulk != nil {
		c.bulk.Close()
	}
	for _, e := range c.editors {
		if e.writer != nil {
			e.writer.Close()
		}
		if e.done != nil {
			e.done.Close()
		}
	}
}

func (c *change) sqlMode() *sql.SqlMode {
	if c.mode == nil {
		c.mode = sql.LoadSqlMode(c.ctx)
	}
	return c.mode
}

// tolerate makes an error a warning under IGNORE, if it is one that leaves nothing half done.
func (c *change) tolerate(err error) error {
	skipped, ok := errors.AsType[refusal](err)
	switch {
	case !ok:
		return err
	case !c.Write.Ignore:
		return engineerr.Explain(skipped.cause)
	}
	failure := engineerr.Explain(skipped.cause)
	c.ctx.Warn(int(failure.Code), "%s", failure.Message)
	return nil
}

// refusal is why one row cannot be written.
type refusal struct{ cause error }

func (r refusal) Error() string { return r.cause.Error() }

func (c *change) inserting(feed *Feed) func() error {
	e, lines := c.editors[0], c.Write.Lines
	_, fromValues := c.Query.Root.(*plan.Values)
	rows := len(lines) * int(truth(fromValues))
	if feed != nil {
		rows = feed.Rows
	}
	c.isAlone = rows == 1
	e.table.WillInsert(c.ctx)
	e.table.ExpectRows(c.ctx, rows)
	e.table.Upserts = c.Write.Kind == plan.Replaces || len(e.Assignments) > 0
	if feed == nil {
		return func() (err error) {
			for i := 0; i < len(lines) && err == nil; i++ {
				err = cmp.Or(c.insert(e, lines[i]), c.ctx.Err())
			}
			return err
		}
	}
	return func() error {
		for {
			args, row, err := feed.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if row == nil {
				c.setParameters(args)
				err = c.insert(e, lines[0])
			} else {
				c.Found++
				err = c.store(e, e.adopt(feed.Layout, row))
			}
			if err = cmp.Or(err, c.ctx.Err()); err != nil {
				return err
			}
		}
	}
}

func (c *change) insert(e *editor, line []sql.Expression) error {
	c.Found++
	return c.store(e, e.compose(line))
}

// store inserts the draft, unless making that has failed.
func (c *change) store(e *editor, failure error) error {
	if failure != nil {
		return c.tolerate(failure)
	}
	for replaced := 0; ; replaced++ {
		err := e.insert()
		if err == nil {
			c.Changed, c.Duplicates = c.Changed+1, c.Duplicates+min(replaced, 1)
			return c.returning(e, &e.draft)
		}
		duplicate, ok := err.(*table.Duplicate) //nolint:errorlint // one that a trigger has met is wrapped, and not this row's
		switch {
		case !ok:
			return c.tolerate(err)
		case len(e.Assignments) > 0:
			return c.tolerate(c.updateDuplicate(e, duplicate))
		case c.Write.Kind != plan.Replaces:
			c.Duplicates++
			return c.tolerate(refusal{duplicate})
		case e.isReplacedByItself(duplicate):
			c.Changed++
			return nil
		}
		if err := e.delete(duplicate.Key, duplicate.Row, 0); err != nil {
			return c.tolerate(err)
		}
		c.Changed++
	}
}

func (c *change) updateDuplicate(e *editor, duplicate *table.Duplicate) error {
	if err := e.load(e.Inserted, &e.draft); err != nil {
		return err
	}
	e.draft.read(e, duplicate.Row)
	if err := e.load(e.Columns, &e.draft); err != nil {
		return err
	}
	changed, err := e.update(duplicate.Key, duplicate.Row)
	if err != nil {
		return err
	}
	if c.Unchanged += int(truth(!changed)); changed {
		c.Changed, c.Duplicates, c.Last = c.Changed+2, c.Duplicates+1, e.autoValue(&e.draft)
	}
	return c.returning(e, &e.draft)
}

// changeRow updates or deletes the rows that are in the registers.
func (c *change) changeRow() error {
	for _, e := range c.editors[:len(c.Write.Targets)] {
		key, _ := c.registers[e.Key.ID].([]byte)
		row, _ := c.registers[e.Row.ID].([]byte)
		if key == nil { // an outer join has found none
			continue
		}
		row, err := c.current(e, key, row)
		changed := true
		switch {
		case err != nil || row == nil:
		case c.Write.Kind == plan.Deletes:
			if len(c.Write.Returning) > 0 {
				e.draft.read(e, row)
			}
			err = e.delete(key, row, 0)
		default:
			c.Found++
			e.draft.read(e, row)
			changed, err = e.update(key, row)
		}
		if err == nil && row != nil {
			c.Changed, c.Unchanged = c.Changed+int(truth(changed)), c.Unchanged+int(truth(!changed))
			err = c.returning(e, &e.draft)
		}
		if err = c.tolerate(err); err != nil {
			return err
		}
	}
	return nil
}

// current returns a row as the statement has left it so far, or nil if it has dealt with that.
func (c *change) current(e *editor, key, row []byte) ([]byte, error) {
	if c.Write.Repeats && c.Write.Kind == plan.Updates {
		if e.done == nil {
			e.done = c.access.Statement.NewKeySet()
		}
		if isNew, err := e.done.Add(key); !isNew || err != nil {
			return nil, err
		}
	}
	if err := e.begin(); err != nil || !c.Write.Repeats && len(e.children) == 0 {
		return row, err
	}
	return e.writer.Reread(c.ctx, key)
}

func (c *change) returning(e *editor, d *draft) (err error) {
	if len(c.Write.Returning) == 0 {
		return nil
	}
	row := make(sql.Row, len(c.Write.Returning))
	err = e.load(e.Columns, d)
	for i := 0; i < len(row) && err == nil; i++ {
		row[i], err = c.Write.Returning[i].Eval(c.ctx, c.registers)
	}
	if err != nil {
		return err
	}
	return c.host.AddRow(row)
}
