package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	syntax "github.com/cqsql/cqsql/sql"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
	"github.com/cqsql/cqsql/cq/calendar"
)

// chooseKey finds a new table's key. Where the order of rows settles repeated
// hours, it also finds which way the times run, and the series of a table without a key.
func (j *job) chooseKey(ctx context.Context) error {
	t := &j.table
	if t.exists && j.RepeatedHour != ByOrder {
		return nil
	}
	t.time = j.timeColumn()
	if t.exists {
		return j.findSeries(ctx)
	}
	var err error
	switch {
	case slices.Equal(j.Key, []string{"none"}):
	case j.Key != nil:
		err = j.takeKey()
	case t.time == nil:
		t.keyNote = "No column holds times, so the table gets no key. If one does, name it with --time-column."
	case !j.isComplete(t.time):
		t.keyNote = fmt.Sprintf("Some rows have no %s, so the table gets an index on it and no primary key.", syntax.QuoteName(t.time.name))
	default:
		err = j.searchKey(ctx)
	}
	for _, c := range t.key {
		c.notNull = true
	}
	return err
}

func (j *job) findSeries(ctx context.Context) (err error) {
	for _, f := range j.loaded() {
		if f.holdsTimes() {
			if err := j.measure(ctx, f, &extent{}); err != nil {
				return err
			}
		}
	}
	if t := &j.table; t.time != nil && !slices.Contains(t.key, t.time) {
		t.key, _, err = j.growKey(ctx, []*column{t.time}, true)
	}
	return err
}

func (j *job) takeKey() error {
	for _, name := range j.Key {
		c := j.table.column(name)
		if c == nil || slices.Contains(j.table.key, c) {
			return fmt.Errorf("--key takes each of the table's columns at most once, and they are %s", quoteAll(j.table.columns))
		}
		j.table.key = append(j.table.key, c)
	}
	return nil
}

// timeColumn returns the column that best says when a row was, or nil.
func (j *job) timeColumn() (best *column) {
	bestScore := -1
	for _, f := range j.loaded() {
		if !f.holdsTimes() {
			continue
		}
		score := 0
		plainName := slices.Contains([]string{"time", "timestamp", "ts", "datetime"}, bareName(f.column.name))
		for _, sign := range []bool{f.isIn(j.TimeColumn), j.isComplete(f.column), f.column.kind != date, plainName} { // the weightiest first
			if score *= 2; sign {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = f.column, score
		}
	}
	return best
}

// isComplete reports whether every row has a value for a column.
func (j *job) isComplete(c *column) bool {
	return !slices.ContainsFunc(j.sources, func(s *source) bool {
		f := s.fieldFor(c)
		if f == nil {
			return true
		}
		return f.empty > 0 || f.placeholders.count > 0 && (c.kind != text || j.Null != nil || f.nullWords || f.nullPlaceholder)
	})
}

// seriesColumns returns the columns that could tell apart the rows of one time, the likeliest first.
// Measurements are left out: they could only do so by chance.
func (j *job) seriesColumns() (columns []*column) {
	for _, named := range []bool{true, false} {
		for _, c := range j.table.columns {
			isLabel := c.kind == text && !strings.HasSuffix(strings.ToUpper(c.sqlType), "TEXT")
			isCode := c.kind == exact && c.scale == 0 && (named || j.table.time.kind == date && cell.NamesPartOfDay(c.name))
			if cell.NamesSeries(c.name) == named && (isLabel || isCode) && j.isComplete(c) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

func (j *job) searchKey(ctx context.Context) (err error) {
	t := &j.table
	// A file often has one series, and the next file another.
	t.key = []*column{t.time}
	if series := j.seriesColumns(); len(series) > 0 && cell.NamesSeries(series[0].name) {
		t.key = append(t.key, series[0])
	}
	if j.RepeatedHour == ByOrder {
		if t.key, _, err = j.growKey(ctx, t.key, true); err != nil {
			return err
		}
	}
	key, twins, err := j.growKey(ctx, t.key, false)
	if err != nil || twins == nil || j.Replace {
		t.key = key
		return err
	}
	if err := j.suspectClockChange(twins); err != nil {
		return err
	}
	t.key = nil
	t.keyNote = fmt.Sprintf("%s have the same time and series, so the table gets an index on %s and no primary key. All rows are kept; --key chooses a key.",
		twins, syntax.QuoteName(t.time.name))
	return nil
}

// growKey adds columns to a key until it is unique, each time one that parts two rows that it
// confuses. It returns the rows that it cannot part, if any. With seriesOpen, it leaves out the repeated hours.
func (j *job) growKey(ctx context.Context, key []*column, seriesOpen bool) ([]*column, *twins, error) {
	const mostColumns = 4 // MySQL's longest key holds three VARCHAR(255)
	for {
		found, err := j.findTwins(ctx, key, seriesOpen)
		if err != nil || found == nil {
			return key, nil, err
		}
		series := j.seriesColumns()
		at := slices.IndexFunc(series, func(c *column) bool { return !slices.Contains(key, c) && found[0].text(c) != found[1].text(c) })
		if at < 0 || len(key) == mostColumns {
			return key, found, nil
		}
		key = append(slices.Clone(key), series[at])
	}
}

// suspectClockChange refuses to take two rows for the same time where clocks commonly go back over it.
func (j *job) suspectClockChange(found *twins) error {
	row := found[1]
	f := row.source.fieldFor(j.table.time)
	m, _, err := j.readMoment(f, row.Cells)
	if err != nil || m.zone != nil || j.TimeZone != nil {
		return err
	}
	for _, name := range []string{fmt.Sprint(j.localZone), "Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York", "Australia/Sydney", "Pacific/Auckland"} {
		if zone, err := calendar.LoadZone(name); err == nil {
			if _, kind := calendar.ResolveLocal(m.wall, zone); kind == calendar.Repeated {
				return f.errorAt(row.Line, "%s comes twice, as it does when the clocks go back in %s: give the file's --time-zone and --repeated-hour=order, "+
					"or --key=none to keep the times as they are written", m.wall.Format(time.DateTime), name)
			}
		}
	}
	return nil
}
