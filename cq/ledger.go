package cq

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// cause is why buckets are owed. The words reach disk.
type cause string

const (
	changed cause = "change"  // a table has changed
	refill  cause = "fill"    // a value that FILL goes by has changed; the source need not be read
	missing cause = "history" // they have not been computed by this definition
)

// debt is the buckets that start in an interval, or for a copy, the rows in it.
type debt struct {
	Stamps calendar.Interval `json:"stamps"`
	Cause  cause             `json:"cause"`
	Only   []string          `json:"only,omitempty"` // the values of the Series that are owed, in order; nil for all
	Since  tso.TSO           `json:"since"`          // it is for nothing that was committed before
}

// ledger is all that a query owes, but for its scheduled runs. Debts may overlap, as paying twice is harmless.
type ledger []debt

const (
	maxDebts = 1024 // past which neighbours are merged, with the buckets between them
	maxOnly  = 500
)

// where returns the time of some of the debts.
func (l ledger) where(wanted func(debt) bool) stretches {
	var all []calendar.Interval
	for _, d := range l {
		if wanted(d) {
			all = append(all, d.Stamps)
		}
	}
	return stretches{}.with(all...)
}

func (l ledger) seconds() (total float64) {
	for _, d := range l {
		total += seconds(d.Stamps)
	}
	return total
}

// first returns the earliest stamp that is owed for one of some causes, or for any, or else latest.
func (l ledger) first(causes ...cause) time.Time {
	first := latest
	for _, d := range l {
		if len(causes) == 0 || slices.Contains(causes, d.Cause) {
			first = earlier(first, d.Stamps.Start)
		}
	}
	return first
}

// owe adds debts, but for what is owed in full already.
func (q *query) owe(debts ...debt) {
	whole := q.Owed.where(func(d debt) bool { return d.Only == nil && d.Cause != refill })
	for _, d := range debts {
		for _, gap := range whole.gapsIn(d.Stamps) {
			if q.Owed = append(q.Owed, debt{gap, d.Cause, d.Only, d.Since}); q.hasLedger() && d.Cause != refill {
				q.Oldest = earlier(q.Oldest, gap.Start)
			}
		}
	}
	if len(q.Owed) > maxDebts {
		q.Owed = q.Owed.compact(q.isRepeatable())
	}
}

// compact merges the debts of each cause. With bridge it takes in the shortest gaps too.
func (l ledger) compact(bridge bool) (merged ledger) {
	since := slices.MinFunc(l, func(a, b debt) int { return cmp.Compare(a.Since, b.Since) }).Since
	for _, c := range []cause{changed, refill, missing} {
		all := l.where(func(d debt) bool { return d.Cause == c })
		var bridged time.Duration
		if surplus := len(all) - maxDebts/4; bridge && surplus > 0 {
			gaps := make([]time.Duration, len(all)-1)
			for i := range gaps {
				gaps[i] = all[i+1].Start.Sub(all[i].End)
			}
			slices.Sort(gaps)
			bridged = gaps[surplus-1]
		}
		for i, stamps := range all {
			if i > 0 && stamps.Start.Sub(all[i-1].End) <= bridged {
				merged[len(merged)-1].Stamps.End = stamps.End
			} else {
				merged = append(merged, debt{Stamps: stamps, Cause: c, Since: since})
			}
		}
	}
	return merged
}

// coveredUntil returns the end of the time whose buckets have been computed, or are owed.
func (q *query) coveredUntil() (time.Time, error) {
	last := q.next - 1
	if q.followsAll() {
		last = q.Covered.Last
	}
	window, err := q.schedule.Window(last)
	return later(window.End, q.Ahead), err
}

// coverThrough owes the windows up to last that have been neither run nor owed.
func (q *query) coverThrough(last int64) error {
	if !q.followsAll() || last <= q.Covered.Last {
		return nil
	}
	span, err := q.cutter().span(windows{q.Covered.Last + 1, last})
	if err == nil {
		q.owe(debt{Stamps: span, Cause: missing})
		q.Covered.Last = last
	}
	return err
}

// coverEnded owes all the buckets that have ended by t, though their window may not have.
func (q *query) coverEnded(t time.Time) error {
	last, err := lastEnded(q.schedule, t)
	if err == nil {
		err = q.coverThrough(last)
	}
	if err != nil || !q.followsAll() || q.schedule.Width.IsZero() || last != q.Covered.Last {
		return err
	}
	open, err := q.schedule.Buckets(last + 1)
	if err != nil {
		return err
	}
	covered, err := q.coveredUntil()
	if err != nil {
		return err
	}
	// The first bucket that holds an instant is the first not to have ended by then.
	from, _, fromErr := open.Holding(covered)
	to, _, err := open.Holding(t)
	if fromErr != nil || err != nil || to <= from {
		return errors.Join(fromErr, err)
	}
	first, firstErr := open.At(from)
	final, err := open.At(to - 1)
	q.owe(debt{Stamps: interval(first.Start, justAfter(final.Start)), Cause: missing})
	q.Ahead = final.End.UTC()
	return errors.Join(firstErr, err)
}

// bucketsOwed counts by the usual length of a step, and so is not exact where those differ.
func (q *query) bucketsOwed(due calendar.Interval) (count int64) {
	const day = 24 * time.Hour
	step := cmp.Or(q.schedule.Step, q.schedule.Every)
	usual := (float64(step.Months)*30.44+float64(step.Days))*day.Seconds() + step.Fixed.Seconds()
	for _, owed := range q.Owed.where(func(debt) bool { return true }).with(due) {
		// Its end is that of a bucket, or else just after a bucket's start.
		count += int64(math.Round(seconds(owed) / usual))
		if owed.End.Nanosecond()%int(time.Microsecond) == 1 {
			count++
		}
	}
	return count
}

// seconds has no limit of 292 years, as a Duration has.
func seconds(i calendar.Interval) float64 {
	return float64(i.End.Unix()-i.Start.Unix()) + float64(i.End.Nanosecond()-i.Start.Nanosecond())/1e9
}
