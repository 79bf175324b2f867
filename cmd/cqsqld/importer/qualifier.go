package importer

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
	"github.com/cqsql/cqsql/cmd/cqsqld/importer/sheet"
)

// findQualifiers gives a field of times the columns that finish them: AM or PM, and then the zone.
// They must follow at once. Further off, a zone is as likely to be a customer's as the time's.
func (f *field) findQualifiers() {
	if f.clock == nil && f.dates.withClock == 0 {
		return
	}
	next := f.next()
	if next != nil && next.values > 0 && next.halves == next.values && (next.name == "" || cell.NamesHalfOfDay(next.name)) {
		f.qualifiers, next = append(f.qualifiers, next), next.next()
	}
	if next != nil && next.values > 0 && next.zones == next.values && f.declaredZone() == nil && !f.epoch.IsUnix() {
		f.qualifiers = append(f.qualifiers, next)
	}
}

// next returns the field after f and its time of day, or nil.
func (f *field) next() *field {
	last := max(f.at, cmp.Or(f.clock, f).at)
	return f.source.find(func(other *field) bool { return other.at == last+1 })
}

// isQualifier reports whether the field is read as a part of another's times.
func (f *field) isQualifier() bool {
	return slices.ContainsFunc(f.source.fields, func(other *field) bool { return slices.Contains(other.qualifiers, f) })
}

// qualify applies a row's qualifiers to its time of day.
func (f *field) qualify(clock *cell.Clock, cells []sheet.Cell) error {
	for _, q := range f.qualifiers {
		if written := q.written(cells); !clock.Qualify(written) {
			return fmt.Errorf("%.80q, in column %q, does not go with the time of day", written, q.label())
		}
	}
	return nil
}

// declaredZone returns the zone that the header gives a field's times, or nil.
func (f *field) declaredZone() *time.Location { return cmp.Or(f.zone, cmp.Or(f.clock, f).zone) }

// zoneHint returns the column that speaks of a zone for f's times without settling it, or nil.
func (f *field) zoneHint() *field {
	if next := f.next(); next != nil && next.namesZone && next.values > 0 {
		return next
	}
	for _, part := range []*field{f, f.clock} {
		if part != nil && cell.HintsAtZone(part.name+f.source.Units[part.at]) {
			return part
		}
	}
	return nil
}
