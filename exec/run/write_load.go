package run

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/plan"
)

// beginLoad has the rows of a file or of a large query go to a Load, if nothing needs them to be stored one by one.
func (c *change) beginLoad(feed *Feed) error {
	e, w := c.editors[0], c.Write
	_, isListed := c.Query.Root.(*plan.Values)
	isFile := feed != nil && feed.Line != nil
	if isListed && !isFile || !c.host.IsOutermost() || w.Kind != plan.Inserts || w.Ignore || len(e.Assignments)+len(w.Returning)+len(e.parents) > 0 ||
		len(e.before[plan.Inserts])+len(e.after[plan.Inserts]) > 0 || slices.ContainsFunc(w.Evaluated(), plan.HasSubquery) {
		return nil
	}
	if !isFile && c.Query.Root.Planned().Rows < float64(c.access.LeastLoad()) {
		return nil
	}
	if err := e.begin(); err != nil {
		return err
	}
	if c.bulk, c.line = e.writer.Load(c.ctx), new(int64); isFile {
		c.line = feed.Line
		e.adoptsWhole = len(w.Positions) == len(e.rows.Types) && slices.IsSorted(w.Positions) && e.auto < 0 && !e.generates && len(e.Within)+len(e.rules.Checks) == 0
	}
	return nil
}

// finishLoad returns the error of the statement, given that of its rows so far.
func (c *change) finishLoad(err error) error {
	switch {
	case err == nil:
		*c.line, err = 0, c.bulk.Finish(c.ctx)
	case c.ctx.Err() == nil && c.access.Failure() == nil:
		err = cmp.Or(c.bulk.InsertHeld(c.ctx), err)
	}
	*c.line = cmp.Or(c.bulk.Failed, *c.line)
	if duplicate, ok := errors.AsType[*table.Duplicate](err); ok {
		return c.tolerate(refusal{duplicate})
	}
	return err
}
