package cq

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	syntax "github.com/cqsql/cqsql/sql"
)

// Whether one grid lies on another depends on the zones' clocks, so real buckets are tried, all through a year on each side of now.

// sampleBuckets yields some of a schedule's buckets.
func sampleBuckets(s calendar.Schedule, now time.Time) iter.Seq[calendar.Interval] {
	const probes, apart, windowsEach, bucketsEach = 18, 23 * 24 * time.Hour, 4, 8
	return func(yield func(calendar.Interval) bool) {
		for probe := range 2*probes + 1 {
			// The present comes first, as an error shows the first that does not fit.
			first, err := s.FirstEndingAfter(now.Add(time.Duration((probe+probes)%(2*probes+1)-probes) * apart))
			for n := first; n < first+windowsEach && err == nil; n++ {
				var buckets calendar.Buckets
				buckets, err = s.Buckets(n)
				for k := int64(0); k < buckets.Len() && err == nil; k++ {
					if k == bucketsEach {
						k = buckets.Len() - 1
					}
					var bucket calendar.Interval
					if bucket, err = buckets.At(k); err == nil && !isEmpty(bucket) && !yield(bucket) {
						return
					}
				}
			}
		}
	}
}

var errFound = errors.New("found")

// split returns a bucket of q that has rows on both sides of t.
func (q *query) split(t time.Time) (bucket calendar.Interval, found bool) {
	const enough = 50 // windows that overlap
	first, _ := q.schedule.FirstEndingAfter(t)
	err := q.eachHolding(t, first+enough, func(_ int64, holder calendar.Interval) error {
		if bucket = holder; holder.Start.Before(t) {
			return errFound
		}
		return nil
	})
	return bucket, errors.Is(err, errFound)
}

// overlap returns two buckets that share some time.
func (q *query) overlap(now time.Time) (first, second calendar.Interval, found bool) {
	if q.tiles() {
		return first, second, false
	}
	for second = range sampleBuckets(q.schedule, now) {
		if first, found = q.split(second.Start); found {
			break
		}
	}
	return first, second, found
}

// straddler returns a bucket of q that lies across an edge of one of outer's.
func (q *query) straddler(outer calendar.Schedule, now time.Time) (bucket calendar.Interval, edge time.Time, found bool) {
	for around := range sampleBuckets(outer, now) {
		for _, edge := range []time.Time{around.Start, around.End} {
			if bucket, found = q.split(edge); found {
				return bucket, edge, true
			}
		}
	}
	return bucket, edge, false
}

// checkNesting refuses a chain whose next level would count a row twice, or in the wrong bucket.
func (c *creation) checkNesting(inner, outer *query) error {
	if inner == nil {
		return nil
	}
	now := c.Now()
	if first, second, found := inner.overlap(now); found {
		return refuse("the buckets of %s overlap, as %s and %s do, so %s would count rows twice; in %[1]s write %[5]s", inner, first, second, outer, inner.withoutOverlap())
	}
	w, err := c.inspector(inner)
	if err != nil {
		return err
	}
	// The zone may have had another offset at the time of some of the rows.
	oldest, err := w.firstTime(inner.Source, time.Unix(0, 0), true)
	for at := now; err == nil; at = later(at.AddDate(-2, 0, 0), oldest.AddDate(1, 2, 0)) {
		if bucket, edge, found := inner.straddler(outer.schedule, at); found && (at.Equal(now) || edge.After(oldest)) {
			return refuse("the buckets of %s do not nest in those of %s, as %s lies across %s; %s%s", inner, outer, bucket, calendar.FormatInstant(edge),
				nestingClause(inner, outer, edge, now), map[bool]string{true: ", or to change both, drop " + outer.String() + " first"}[c.old != nil])
		}
		if !at.After(oldest.AddDate(1, 2, 0)) {
			break
		}
	}
	return err
}

// withoutOverlap returns the clauses that would keep the buckets apart.
func (q *query) withoutOverlap() string {
	s := q.schedule
	switch {
	case s.Width.IsZero():
		return fmt.Sprintf("GROUP BY time(%s)", s.Every)
	case s.Step != s.Width:
		return fmt.Sprintf("GROUP BY time(%s)", s.Step)
	}
	return fmt.Sprintf("RESAMPLE EVERY %s, with PARTIAL RESULTS EVERY %s to see the open bucket", s.Width, s.Every)
}

// nestingClause tries the likely mends of the inner query, the least first.
func nestingClause(inner, outer *query, edge, now time.Time) string {
	const day = 24 * time.Hour
	width, zone := cmp.Or(inner.schedule.Width, inner.schedule.Every), outer.schedule.Zone
	type mend struct {
		width    calendar.Duration
		boundary *time.Time
	}
	mends := []mend{{width, nil}}
	if !width.IsCalendar() && width.Fixed%day == 0 {
		mends = append(mends, mend{calendar.Duration{Days: int64(width.Fixed / day)}, nil})
	}
	mends = append(mends, mend{width, &edge})
	for _, narrower := range []calendar.Duration{{Months: 1}, {Days: 1}, {Fixed: time.Hour}, {Fixed: 30 * time.Minute}, {Fixed: 15 * time.Minute}, {Fixed: time.Minute}} {
		if narrower.Compare(width) == calendar.Less {
			mends = append(mends, mend{narrower, nil}, mend{narrower, &edge})
		}
	}
	for _, m := range mends {
		s, err := calendar.NewSchedule(calendar.Definition{Zone: zone, Width: &m.width, Boundary: m.boundary}, calendar.Limits{})
		if err != nil {
			continue
		}
		_, _, straddled := (&query{schedule: s}).straddler(outer.schedule, edge)
		if _, _, straddles := (&query{schedule: s}).straddler(outer.schedule, now); straddles || straddled {
			continue
		}
		var clauses []string
		if m.boundary != nil {
			clauses = append(clauses, "RESAMPLE BOUNDARY "+syntax.QuoteString(calendar.FormatInstant(edge)))
		}
		if m.width.IsCalendar() && inner.Zone != outer.Zone {
			clauses = append(clauses, "TIME ZONE "+syntax.QuoteString(outer.Zone))
		}
		if m.width != inner.schedule.Width || len(clauses) == 0 {
			clauses = append(clauses, fmt.Sprintf("GROUP BY time(%s)", m.width))
		}
		return fmt.Sprintf("in %s write %s", inner, strings.Join(clauses, " and "))
	}
	return fmt.Sprintf("let %s read FROM %s", outer, inner.Source)
}

// sameGrid reports whether two versions of a query have the same buckets.
func sameGrid(a, b *query, now time.Time) bool {
	if a.body.Aggregates != b.body.Aggregates {
		return false
	}
	return !a.body.Aggregates || a.hasBucketsOf(b, now) && b.hasBucketsOf(a, now)
}

func (q *query) hasBucketsOf(other *query, now time.Time) bool {
	for bucket := range sampleBuckets(other.schedule, now) {
		ours, oursErr := q.longestAt(bucket.Start)
		theirs, theirsErr := other.longestAt(bucket.Start)
		if oursErr != nil || theirsErr != nil || !ours.Equal(theirs) {
			return false
		}
	}
	return true
}

// longestAt returns the end of the bucket with a stamp, in the last window that has it, or zero.
func (q *query) longestAt(stamp time.Time) (end time.Time, err error) {
	last, err := lastStarted(q.schedule, stamp)
	if err != nil {
		return end, err
	}
	const enough = 50
	for n := last; n > last-enough && err == nil; n-- {
		var bucket calendar.Interval
		var found bool
		if bucket, found, err = q.cutter().bucketAt(n, stamp); found {
			return bucket.End, nil
		}
	}
	return end, err
}
