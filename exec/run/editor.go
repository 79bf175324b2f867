package run

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// editor changes the rows of one table, with all that follows from that.
type editor struct {
	*change
	*plan.Target // empty if only foreign keys reach the table
	table        *catalog.Table
	rows         *schema.Rows
	rules        *plan.Rules
	writer       *table.Writer // nil until the first change
	done         *txn.KeySet   // the rows that an UPDATE has come to, where it may come again
	auto         int           // the AUTO_INCREMENT column, or -1
	sequence     *catalog.Block
	// before and after are its triggers, by the kind of change.
	before, after     [plan.Deletes + 1][]Trigger
	parents, children []*foreignKey
	draft             draft
	lastTime          lastTime
	generates         bool // some column
	adoptsWhole       bool // a row of the feed needs nothing added or checked, unless it has a NULL
	isUpdating        bool
}

func (c *change) newEditor(source plan.Source, target *plan.Target) (_ *editor, err error) {
	e := &editor{change: c, Target: target, auto: -1}
	if e.table, err = source.Open(c.access); err != nil {
		return nil, err
	}
	if e.table.OwnWrites = target == nil; target == nil {
		e.Target = &plan.Target{Source: source}
	}
	c.editors, e.rows = append(c.editors, e), e.table.Rows()
	for at := range source.Columns {
		e.generates = e.generates || source.Columns[at].Generated != nil
		if source.Columns[at].AutoIncrement {
			e.auto, e.sequence = at, c.access.BlockOf(source.Table)
		}
	}
	if e.rules, err = c.host.Rules(e.table); err != nil || source.Temporary {
		return e, err
	}
	stored, err := c.access.Schema(c.ctx)
	if err != nil {
		return nil, err
	}
	related := stored.RelatedTo(source.Table)
	for _, kind := range c.kinds() {
		if len(related.Triggers) > 0 && target != nil && err == nil {
			e.before[kind], e.after[kind], err = c.host.Triggers(source.Table, kind)
		}
	}
	return e, cmp.Or(err, e.findForeignKeys(stored, related))
}

// kinds returns the changes that the statement may make to its own tables.
func (c *change) kinds() []plan.WriteKind {
	switch w := c.Write; {
	case w.Kind == plan.Replaces:
		return []plan.WriteKind{plan.Inserts, plan.Deletes}
	case w.Kind == plan.Inserts && len(w.Targets[0].Assignments) > 0:
		return []plan.WriteKind{plan.Inserts, plan.Updates}
	default:
		return []plan.WriteKind{w.Kind}
	}
}

func (e *editor) begin() (err error) {
	if e.writer == nil {
		e.writer, err = e.table.Writer(e.ctx)
	}
	return err
}

// fire runs some triggers, and sets in the draft what they change.
func (e *editor) fire(triggers []Trigger, old []byte, d *draft) (err error) {
	if len(triggers) == 0 {
		return nil
	}
	var before, coming sql.Row
	if old != nil {
		before, err = e.rows.Values(e.ctx, old, nil, e.zone)
	}
	for i := 0; i < len(triggers) && err == nil; i++ {
		if d == nil {
			err = triggers[i](before, nil)
			continue
		}
		if err = e.generate(d); err == nil {
			coming, err = e.values(d)
		}
		shown := coming.Copy()
		if err == nil {
			err = triggers[i](before, coming)
		}
		for at := 0; at < len(shown) && err == nil; at++ {
			if !reflect.DeepEqual(shown[at], coming[at]) {
				_, err = e.set(d, at, coming[at])
				d.given[at] = true
			}
		}
	}
	return err
}

// compose makes the draft the row that a line of an INSERT asks for.
func (e *editor) compose(line []sql.Expression) (err error) {
	d, w := &e.draft, e.Write
	d.clear(len(e.rows.Types))
	if w.ReadsRow {
		if err := e.showDefaults(); err != nil {
			return err
		}
	}
	for i, expression := range line {
		if at := w.Positions[i]; expression != nil {
			if err := e.assign(at, expression, w.ReadsRow); err != nil {
				return err
			}
		}
	}
	return e.supply(d)
}

// adopt is compose for a line whose values have been converted already.
func (e *editor) adopt(layout *codec.Layout, row []byte) error {
	d := &e.draft
	if e.adoptsWhole && !layout.HasNull(row) {
		d.row = append(d.row[:0], row...)
		return nil
	}
	d.clear(len(e.rows.Types))
	for i, at := range e.Write.Positions {
		d.cells[at], d.given[at] = layout.Field(i).Cell(row), true
	}
	return e.supply(d)
}

// supply gives a new row what its line has not.
func (e *editor) supply(d *draft) (err error) {
	if slices.Contains(d.given, false) {
		err = e.setDefaults(d)
	}
	if err == nil && len(e.before[plan.Inserts]) > 0 {
		err = e.fireBeforeInsert(d)
	}
	if err == nil && e.auto >= 0 {
		err = e.number(d)
	}
	if err == nil {
		err = e.complete(d)
	}
	if err != nil {
		return err
	}
	return e.check(d)
}

// fireBeforeInsert shows a value that has yet to be generated as 0.
func (e *editor) fireBeforeInsert(d *draft) error {
	isAbsent := e.auto >= 0 && d.cells[e.auto].Null
	if isAbsent {
		d.cells[e.auto].Null = false
	}
	err := e.fire(e.before[plan.Inserts], nil, d)
	if isAbsent && d.cells[e.auto].Bits == 0 {
		d.cells[e.auto].Null = true
	}
	return err
}

// showDefaults puts in the registers what a value reads of a column that has not been given yet.
func (e *editor) showDefaults() (err error) {
	var d draft
	d.clear(len(e.Columns))
	for at := 0; at < len(d.cells) && err == nil; at++ {
		if err = e.setDefault(&d, at); err == nil && d.cells[at].Null && !e.rules.Columns[at].Nullable {
			err = e.zero(&d, at)
		}
	}
	return cmp.Or(err, e.load(e.Columns, &d))
}

// assign sets a column of the draft, and if that may be read afterwards, its register.
func (e *editor) assign(at int, expression sql.Expression, isRead bool) error {
	value, err := expression.Eval(e.ctx, e.registers)
	if err == nil {
		value, err = e.set(&e.draft, at, value)
	}
	if e.draft.given[at] = true; isRead {
		e.registers[e.Columns[at].ID] = value
	}
	return err
}

// autoValue returns a draft's AUTO_INCREMENT column if it has a positive one, or else 0.
func (e *editor) autoValue(d *draft) uint64 {
	if e.auto < 0 || d.cells[e.auto].Null {
		return 0
	}
	switch t, bits := e.rows.Types[e.auto], d.cells[e.auto].Bits; {
	case t.Class == coltype.Float:
		return uint64(max(math.Round(math.Float64frombits(bits)), 0))
	case t.Form.IsSigned():
		return uint64(max(int64(bits), 0))
	default:
		return bits
	}
}

// number gives a draft the next value of the sequence, or moves that past the one that it has.
func (e *editor) number(d *draft) error {
	if cell := d.cells[e.auto]; !cell.Null && (cell.Bits != 0 || e.sqlMode().ModeEnabled(sql.NoAutoValueOnZero)) {
		return e.sequence.Given(e.ctx, e.autoValue(d))
	}
	next, err := e.sequence.Take(e.ctx)
	if err != nil {
		return err
	}
	if next <= math.MaxInt64 {
		_, err = e.set(d, e.auto, int64(next))
	} else {
		_, err = e.set(d, e.auto, next)
	}
	return err
}

// insert stores the draft.
func (e *editor) insert() error {
	d := &e.draft
	if err := e.begin(); err != nil {
		return err
	}
	var err error
	if e.bulk != nil {
		err = e.bulk.Add(e.ctx, d.row, *e.line)
	} else {
		err = e.writer.Insert(e.ctx, d.row)
	}
	if err == nil && len(e.parents) > 0 {
		key := bytes.Clone(e.writer.LastKey())
		if err = e.checkParents(nil, d.row); err != nil {
			err = cmp.Or(e.writer.Delete(e.ctx, key, d.row), err)
		}
	}
	if e.auto >= 0 && err == nil {
		e.Last = cmp.Or(e.autoValue(d), d.cells[e.auto].Bits)
	}
	if value := e.autoValue(d); value != 0 {
		generated := e.sequence.Settle(value, err == nil)
		if err == nil && generated && e.FirstGenerated == 0 {
			e.FirstGenerated = value
		}
	}
	if err != nil {
		return err
	}
	return e.fire(e.after[plan.Inserts], nil, d)
}

// isReplacedByItself reports whether a REPLACE has nothing to do, which MySQL then counts as one row.
func (e *editor) isReplacedByItself(duplicate *table.Duplicate) bool {
	return bytes.Equal(duplicate.Row, e.draft.row) && len(e.children) == 0 && len(e.before[plan.Deletes])+len(e.after[plan.Deletes])+len(e.after[plan.Inserts]) == 0 &&
		!slices.ContainsFunc(e.rows.Indexes, func(index *schema.Keys) bool { return index.Unique && !e.rows.IsKeyless() })
}

// update applies the statement's assignments to the draft, which has been read from a stored row.
func (e *editor) update(key, old []byte) (changed bool, err error) {
	d := &e.draft
	for _, assignment := range e.Assignments {
		if at := assignment.Position; assignment.Value != nil {
			err = e.assign(at, assignment.Value, true)
		} else if err = e.setDefault(d, at); err == nil {
			e.registers[e.Columns[at].ID], err = e.rows.Types[at].Value(e.ctx, d.cells[at], e.zone)
		}
		if err != nil {
			return false, err
		}
	}
	if err := cmp.Or(e.stamp(d, old), e.fire(e.before[plan.Updates], old, d)); err != nil {
		return false, err
	}
	if len(e.before[plan.Updates]) > 0 {
		if err := e.stamp(d, old); err != nil {
			return false, err
		}
	}
	if changed, err = e.replace(key, old, d, 0); err != nil {
		return false, err
	}
	return changed, e.fire(e.after[plan.Updates], old, d)
}

// stamp applies ON UPDATE, if the draft differs from a stored row.
func (e *editor) stamp(d *draft, old []byte) (err error) {
	for at, rule := range e.rules.OnUpdate {
		if rule == nil || d.given[at] || err != nil {
			continue
		}
		if d.row = e.rows.Layout.Encode(d.row, d.cells); !bytes.Equal(d.row, old) {
			err = e.apply(d, at, rule)
		}
	}
	return err
}

// replace stores a draft in the place of a row, so many foreign keys away from the statement's own.
func (e *editor) replace(key, old []byte, d *draft, depth int) (changed bool, err error) {
	if err := e.begin(); err != nil {
		return false, err
	}
	if err := e.complete(d); err != nil || bytes.Equal(d.row, old) {
		return false, err
	}
	if err := e.check(d); err != nil {
		return false, err
	}
	if err := e.writer.Update(e.ctx, key, old, d.row); errors.As(err, new(*table.Duplicate)) {
		return false, refusal{err}
	} else if err != nil {
		return false, err
	}
	if len(e.parents)+len(e.children) > 0 {
		newKey := bytes.Clone(e.writer.LastKey())
		if err := cmp.Or(e.checkParents(old, d.row), e.checkChildren(old, d.row)); err != nil {
			return false, cmp.Or(e.writer.Update(e.ctx, newKey, d.row, old), err)
		}
		if err := e.cascade(old, d.row, depth); err != nil {
			return false, err
		}
	}
	if e.auto >= 0 && d.given[e.auto] {
		err = e.sequence.Pass(e.ctx, e.autoValue(d))
	}
	return true, err
}

func (e *editor) delete(key, old []byte, depth int) error {
	before, after := e.before[plan.Deletes], e.after[plan.Deletes]
	if depth > 0 { // as in MySQL, a foreign key fires no trigger
		before, after = nil, nil
	}
	if err := cmp.Or(e.begin(), e.fire(before, old, nil)); err != nil {
		return err
	}
	if e.Write.Ignore && depth == 0 { // while the row can still be passed over
		if err := e.checkChildren(old, nil); err != nil {
			return err
		}
	}
	if err := e.writer.Delete(e.ctx, key, old); err != nil {
		return err
	}
	if len(e.children) > 0 {
		if err := cmp.Or(e.checkChildren(old, nil), e.cascade(old, nil, depth)); err != nil {
			return bare(err)
		}
	}
	return e.fire(after, old, nil)
}

// bare returns an error that IGNORE must not pass over, as the row has been changed.
func bare(err error) error {
	if skipped, ok := errors.AsType[refusal](err); ok {
		return skipped.cause
	}
	return err
}
