package cq

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
)

// keyColumns returns the target's columns, but for the time, that tell the rows of a query that aggregates apart.
func (q *query) keyColumns(columns []string) (names []string) {
	for _, key := range q.body.Keys {
		names = append(names, strings.ToLower(columns[key.Item]))
	}
	slices.Sort(names)
	return names
}

// clearOldGrid deletes the rows of a replaced query whose buckets or groups were other ones. The names are the new result's columns.
func (c *creation) clearOldGrid(names []string) error {
	q, old := c.q, c.old
	if sameGrid(old, q, c.Now()) && slices.Equal(old.keyColumns(old.Columns), q.keyColumns(names[1:])) {
		return nil
	}
	final, err := c.firstFinalRow()
	if err != nil {
		return err
	}
	if final.Before(latest) {
		return refuse("its buckets or groups would change, but %s has rows, such as those at %s, that cannot be computed again: their buckets are closed, "+
			"their source rows are gone, or they were there before the query; write INTO another table, or delete those rows first", old.Target, calendar.FormatInstant(final.In(old.schedule.Zone)))
	}
	c.regrids = true
	_, err = c.st.Query("DELETE FROM " + old.Target.quoted())
	return err
}

// firstFinalRow returns the stamp of a row of the replaced query that its source could not give again, or latest.
func (c *creation) firstFinalRow() (time.Time, error) {
	w, err := c.inspector(c.old)
	if err != nil {
		return latest, err
	}
	oldest, err := w.firstTime(w.Source, earliest, true)
	for _, final := range w.closed.with(c.unfollowed(oldest)...) {
		// A new bucket that has any part of that time would not be computed either.
		first, firstErr := c.q.around(later(final.Start, earliest))
		last, lastErr := c.q.around(final.End.Add(-time.Nanosecond))
		first, aroundErr := w.around(first.Start)
		at, timeErr := w.firstTime(w.Target, first.Start, true)
		if !w.closed.overlap(final) || !c.q.body.Aggregates {
			last.End = final.End
		}
		if err = errors.Join(err, firstErr, lastErr, aroundErr, timeErr); err != nil || at.Before(later(last.End, final.End)) {
			return at, err
		}
	}
	return latest, err
}
