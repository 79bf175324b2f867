package importer

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
)

const (
	maxDigits, maxScale = 65, 30 // of a DECIMAL
	maxSecondPlaces     = 6
)

// kindOf returns what a field's values are, taken alone. Numbers are exact and times local, until their types are chosen.
func (j *job) kindOf(f *field) kind {
	n, named := f.asNumbers(), f.isIn(j.TimeColumn)
	namesTime := cell.NamesTime(f.name) || f.name == "" && f.at == 0
	switch {
	case f.isIn(j.Text...):
		return text
	case named, f.clock != nil:
		return local
	case f.dates.failed.count == 0 && (f.dates.doubtful < f.values || namesTime):
		return local
	case f.mostly(f.dates.failed) && f.dates.doubtful == 0 && namesTime:
		return local // what is not a date is an error: as text, the column would be of no use
	case n.failed.count == 0 && namesTime && j.looksLikeEpoch(f):
		return local
	case n.failed.count == 0 && n.codes.count == 0 && n.mixedUnits.count == 0:
		return exact
	case f.bools == f.values:
		return boolean
	}
	return text
}

// looksLikeEpoch reports whether a field's numbers, given its name, are times.
func (j *job) looksLikeEpoch(f *field) bool {
	n := f.asNumbers()
	if j.Epoch != "" && j.TimeColumn == "" {
		return !slices.ContainsFunc(f.source.fields, func(other *field) bool { return other.at < f.at && j.kindOf(other).isTime() })
	}
	return n.packed == f.values || n.unit == "" && cell.GuessEpoch(n.least, n.most, 1990, 2100) != ""
}

// inferKinds gives each new column the kind that its fields agree on.
func (j *job) inferKinds() error {
	for _, c := range j.table.columns {
		var first *field
		for _, f := range j.fieldsFor(c) {
			switch k := j.kindOf(f); {
			case f.values == 0 || first != nil && k == c.kind:
			case first == nil:
				first, c.kind = f, k
			case k.isTime() || c.kind.isTime():
				return f.errorAt(0, "it holds times in only one of this file and %s: say what it is with --time-column or --text", first.source.Name)
			default:
				c.kind = text
			}
		}
	}
	if j.rowCount() == 0 {
		return j.sources[0].ErrorAt(0, "", fmt.Errorf("there are no rows from which to design the table %s.%s", j.Database, j.Table))
	}
	return nil
}

// chooseTypes gives each new column the type that holds all its values exactly.
func (j *job) chooseTypes(ctx context.Context) error {
	for _, c := range j.table.columns {
		switch fields := j.fieldsFor(c); c.kind {
		case boolean:
			c.kind, c.sqlType = exact, "BOOLEAN"
		case exact:
			c.chooseNumberType(fields)
		case local:
			if err := j.chooseTimeType(ctx, c, fields); err != nil {
				return err
			}
		default:
			c.chooseTextType(fields)
		}
	}
	return nil
}

func (c *column) chooseTextType(fields []*field) {
	const longestVarchar, longestText = 255, math.MaxUint16 / 4
	longest := 0
	for _, f := range fields {
		longest = max(longest, f.longest)
	}
	switch c.kind = text; {
	case longest <= longestVarchar:
		c.sqlType = "VARCHAR(255)"
	case longest <= longestText:
		c.sqlType = "TEXT"
	default:
		c.sqlType = "LONGTEXT"
	}
}

func (c *column) chooseNumberType(fields []*field) {
	const (
		fastDigits, wideDigits = 18, 38
		spareDigits            = 2 // for the files that come later
		mostPlacesMeant        = 9 // more are a float's noise
	)
	var all numberProfile
	for _, f := range fields {
		n := f.numbers[f.mark]
		all.whole, all.scale = max(all.whole, n.whole), max(all.scale, n.scale)
		all.scientific, all.beyondFloat = all.scientific || n.scientific, all.beyondFloat || n.beyondFloat
		all.most = max(all.most, n.most, -n.least)
	}
	digits := all.whole + all.scale
	switch c.scale = all.scale; {
	case !all.beyondFloat && (all.scale > mostPlacesMeant || all.scientific && all.whole > fastDigits):
		c.kind, c.bits, c.sqlType = float, 64, "DOUBLE"
	case all.scale == 0 && all.most < math.MaxInt64:
		c.sqlType = "BIGINT"
	case digits > maxDigits || all.scale > maxScale:
		c.chooseTextType(fields)
	case digits+spareDigits <= fastDigits:
		c.sqlType = fmt.Sprintf("DECIMAL(%d,%d)", fastDigits, all.scale)
	case digits+spareDigits <= wideDigits:
		c.sqlType = fmt.Sprintf("DECIMAL(%d,%d)", wideDigits, all.scale)
	default:
		c.sqlType = fmt.Sprintf("DECIMAL(%d,%d)", maxDigits, all.scale)
	}
}

// chooseTimeType makes a TIMESTAMP of instants, a DATETIME of clock readings in no known zone, and a DATE of days.
func (j *job) chooseTimeType(ctx context.Context, c *column, fields []*field) error {
	var all extent
	for _, f := range fields {
		if err := j.measure(ctx, f, &all); err != nil {
			return err
		}
	}
	c.scale = min(maxSecondPlaces, (all.places+2)/3*3)
	inRange := fitsTimestamp(int64(all.seconds.least)) && fitsTimestamp(int64(all.seconds.most))
	switch {
	case !all.hasClock:
		c.kind, c.sqlType = date, "DATE"
	case (all.zoned || j.TimeZone != nil) && inRange:
		c.kind, c.sqlType = instant, "TIMESTAMP"
	case all.zoned || j.TimeZone != nil:
		c.sqlType, c.comment = "DATETIME", inUTC
	default:
		c.sqlType = "DATETIME"
	}
	if c.scale > 0 {
		c.sqlType += fmt.Sprintf("(%d)", c.scale)
	}
	return nil
}

// extent is what a column's type must hold.
type extent struct {
	seconds         span
	places          int
	hasClock, zoned bool
}

// measure reads a field's times, to add them to an extent and to see which way they run.
func (j *job) measure(ctx context.Context, f *field, all *extent) error {
	j.step = "checking times"
	var last time.Time
	var trend int64
	unzoned := tally{}
	rows := f.source.Rows(ctx)
	for rows.Next() {
		m, ok, err := j.readMoment(f, rows.Cells)
		if err != nil {
			return f.errorAt(rows.Line, "%w", err)
		}
		if !ok {
			continue
		}
		if !last.IsZero() {
			trend += int64(m.wall.Compare(last))
		}
		if last = m.wall; m.zone == nil {
			unzoned.add(rows.Line, rows.Cells[f.at].Text)
		}
		all.seconds.add(float64(j.roughly(m).Unix()))
		all.places = max(all.places, placesOf(time.Duration(m.wall.Nanosecond())))
		all.hasClock, all.zoned = all.hasClock || m.hasClock, all.zoned || m.zone != nil && m.hasClock
	}
	if f.descending = trend < 0; all.zoned && unzoned.count > 0 && j.TimeZone == nil && rows.Err() == nil {
		return f.errorAt(unzoned.line, "%q has no offset, though other times have: say which zone it is in with --time-zone", unzoned.text)
	}
	return rows.Err()
}
