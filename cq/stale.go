package cq

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// groups is some values of the Series, or all. Its zero value has none.
type groups struct {
	all    bool
	values map[string]struct{}
}

// add takes nil for all.
func (g *groups) add(value *string) {
	if g.all = g.all || value == nil || len(g.values) == maxOnly; g.all {
		g.values = nil
		return
	}
	if g.values == nil {
		g.values = map[string]struct{}{}
	}
	g.values[*value] = struct{}{}
}

func (g *groups) isEmpty() bool { return !g.all && len(g.values) == 0 }

func (g *groups) only() []string { return slices.Sorted(maps.Keys(g.values)) }

// staleBucket is a bucket, or the window of a copy, and the groups in it that have changed.
type staleBucket struct {
	calendar.Interval
	groups
}

// staleSet gathers the buckets that changes have touched.
type staleSet struct {
	*query
	now    time.Time
	purged stretches
	since  int64 // the stored times of the source that are covered
	until  int64
	last   int64 // window that is covered, if only in part
	end    time.Time

	buckets map[time.Time]*staleBucket
	// throughout is the groups that have changed in every bucket that ends after oldest.
	throughout groups
	oldest     time.Time

	recent       wallclock.Span // stored times that are in just one bucket
	recentBucket *staleBucket   // nil if that is left as it is
}

func (s *survey) newStaleSet(ctx context.Context) (_ *staleSet, err error) {
	set := &staleSet{query: s.query, now: s.now, since: math.MinInt64, until: math.MinInt64, buckets: map[time.Time]*staleBucket{}, oldest: latest}
	for stamp, bucket := range s.from.stale {
		set.buckets[stamp] = &staleBucket{bucket.Interval, groups{bucket.all, maps.Clone(bucket.values)}}
	}
	switch {
	case s.Repair == nil:
		open, err := s.schedule.Window(s.next)
		set.until = s.Source.Time.From(open.Start)
		return set, err
	case s.Covered == nil:
		return set, nil
	}
	covered, err := s.cutter().span(*s.Covered)
	if err != nil {
		return nil, err
	}
	set.last, set.end = s.Covered.Last, later(covered.End, s.Ahead)
	if s.Ahead.After(covered.End) {
		set.last++
	}
	if set.until = s.Source.Time.From(set.end); !s.hasLedger() {
		set.since = s.Source.Time.From(covered.Start)
	}
	set.purged, err = s.purged(ctx, s.scene)
	return set, err
}

func (s *staleSet) isEmpty() bool { return len(s.buckets) == 0 && s.throughout.isEmpty() }

func (s *staleSet) clear() {
	clear(s.buckets)
	s.recent = wallclock.Span{}
}

// tooOld returns the time by which a bucket has ended too long before a change to be repaired for it.
func (s *staleSet) tooOld(commit tso.TSO) time.Time {
	if s.Repair.Within == nil {
		return beginning
	}
	at := s.now
	if s.hasLedger() {
		at = commit.Time()
	}
	oldest, _ := s.shift(at, *s.Repair.Within, -1) // or the beginning
	return oldest
}

// addThroughout notes a change that may bear on any bucket. It reports whether some are too old for it.
func (s *staleSet) addThroughout(commit tso.TSO) (left bool) {
	oldest := s.tooOld(commit)
	s.oldest = earlier(s.oldest, oldest)
	return s.Oldest.Before(oldest)
}

// add notes a change of the source at a stored time before until. It reports whether that is left out of some bucket.
func (s *staleSet) add(ctx context.Context, stored int64, series *string, commit tso.TSO) (left bool, err error) {
	if s.Repair == nil || stored < s.since {
		return true, nil
	}
	if s.recent.Holds(stored) {
		if s.recentBucket != nil {
			s.recentBucket.add(series)
		}
		return s.recentBucket == nil, nil
	}
	t, oldest := s.Source.Time.Instant(stored), s.tooOld(commit)
	if !s.body.Aggregates && s.purged.hold(t) {
		return true, nil
	}
	err = s.eachHolding(t, s.last, func(n int64, bucket calendar.Interval) error {
		if !s.hasLedger() && n < s.Covered.First {
			return nil
		}
		var stale *staleBucket
		if bucket.End.After(oldest) && (!s.body.Aggregates || !s.purged.overlap(bucket)) {
			if stale, err = s.bucketFor(n, bucket); err != nil {
				return err
			}
			stale.add(series)
		}
		if left = left || stale == nil; s.tiles() && (s.body.Aggregates || !s.purged.overlap(bucket)) {
			s.recent, s.recentBucket = s.Source.Time.Span(bucket), stale
		}
		return context.Cause(ctx)
	})
	return left, err
}

func (s *staleSet) bucketFor(n int64, bucket calendar.Interval) (_ *staleBucket, err error) {
	if s.fillsByWindow() {
		bucket, err = s.schedule.Window(n)
	}
	stale := s.buckets[bucket.Start.UTC()]
	if stale == nil {
		stale = &staleBucket{Interval: bucket}
		s.buckets[bucket.Start.UTC()] = stale
	}
	stale.End = later(stale.End, bucket.End)
	return stale, err
}

// debts returns what is stale, with buckets that touch in one debt.
func (s *staleSet) debts(ctx context.Context, since tso.TSO) (debts []debt, err error) {
	if !s.throughout.isEmpty() {
		var first calendar.Interval
		if first, err = s.around(later(s.oldest, s.Oldest)); err != nil {
			return nil, err
		}
		debts = append(debts, debt{interval(first.Start, s.end), changed, s.throughout.only(), since})
	}
	var runs []*staleBucket
	var stamps []time.Time // of the last bucket of each
	for _, stamp := range slices.SortedFunc(maps.Keys(s.buckets), time.Time.Compare) {
		bucket, last := s.buckets[stamp], len(runs)-1
		if last < 0 || runs[last].End.Before(stamp) {
			runs, stamps = append(runs, bucket), append(stamps, stamp)
			continue
		}
		runs[last].End, stamps[last] = later(runs[last].End, bucket.End), stamp
		if bucket.all {
			runs[last].add(nil)
		}
		for value := range bucket.values {
			runs[last].add(&value)
		}
	}
	for i, run := range runs {
		if s.body.Aggregates && !s.fillsByWindow() && !s.tiles() { // else its end is where the next stamp is
			run.End = justAfter(stamps[i])
		}
		debts = append(debts, debt{interval(run.Start, run.End), changed, run.only(), since})
	}
	return debts, context.Cause(ctx)
}
