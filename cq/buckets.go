package cq

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
)

// bucketList is buckets in order of their starts.
type bucketList []calendar.Interval

// piece is buckets that are written together.
type piece struct {
	buckets bucketList
	// window is all the buckets of the latest window that has these, for a query whose FILL looks no further.
	window bucketList
}

// cutter cuts windows into buckets.
type cutter struct {
	calendar.Schedule
	isCopy, byWindows bool
	// lastEnded is the last window that a bucket may be taken from.
	lastEnded int64
	// Only the buckets that start in stamps, and have ended by until, are wanted.
	stamps calendar.Interval
	until  time.Time
}

// cutter returns one that wants all buckets. The body must have been parsed, for any use but span.
func (q *query) cutter() cutter {
	return cutter{
		Schedule: q.schedule, isCopy: q.body != nil && !q.body.Aggregates, byWindows: q.fillsByWindow(),
		stamps: interval(beginning, latest), until: latest,
	}
}

func (c cutter) endedBy(n int64) cutter {
	c.lastEnded = n
	return c
}

// pieces returns what running some windows in turn would write.
func (c cutter) pieces(ctx context.Context, w windows) ([]piece, error) {
	if c.isCopy {
		span, err := c.span(w)
		return []piece{{buckets: bucketList(stretches{}.with(interval(later(span.Start, c.stamps.Start), earlier(span.End, c.stamps.End))))}}, err
	}
	all := bucketSet{}
	for n := w.First; n <= w.Last; n++ {
		if err := c.collect(ctx, all, n); err != nil {
			return nil, err
		}
	}
	if c.byWindows {
		return c.byWindow(all)
	}
	return []piece{{buckets: all.sorted()}}, nil
}

// byWindow returns a piece for each window that some of the buckets are taken from.
func (c cutter) byWindow(all bucketSet) ([]piece, error) {
	owned := map[int64]bucketList{}
	for _, bucket := range all.sorted() {
		n := all[bucket.Start.UTC()].window
		owned[n] = append(owned[n], bucket)
	}
	var pieces []piece
	for _, n := range slices.Sorted(maps.Keys(owned)) {
		window, err := c.bucketsOf(n)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece{owned[n], window})
	}
	return pieces, nil
}

// bucketsOf returns the buckets of window n as that window cuts them.
func (c cutter) bucketsOf(n int64) (list bucketList, err error) {
	buckets, err := c.Buckets(n)
	for k := int64(0); k < buckets.Len() && err == nil; k++ {
		var bucket calendar.Interval
		if bucket, err = buckets.At(k); bucket.Start.Before(bucket.End) {
			list = append(list, bucket)
		}
	}
	return list, err
}

// span returns the time from the start of the first window to the end of the last.
func (c cutter) span(w windows) (calendar.Interval, error) {
	first, err := c.Window(w.First)
	if err != nil {
		return calendar.Interval{}, err
	}
	last, err := c.Window(w.Last)
	return calendar.Interval{Start: first.Start, End: last.End}, err
}

// ownedBucket is a bucket, and the window that it is taken from.
type ownedBucket struct {
	calendar.Interval
	window int64
}

// bucketSet holds buckets by their stamps.
type bucketSet map[time.Time]ownedBucket

func (s bucketSet) sorted() bucketList {
	list := make(bucketList, 0, len(s))
	for _, bucket := range s {
		list = append(list, bucket.Interval)
	}
	slices.SortFunc(list, func(a, b calendar.Interval) int { return a.Start.Compare(b.Start) })
	return list
}

// collect adds the buckets of window n, each as the latest window that has it has it.
func (c cutter) collect(ctx context.Context, into bucketSet, n int64) error {
	buckets, err := c.Buckets(n)
	if err != nil {
		return err
	}
	from, _, fromErr := buckets.Holding(c.stamps.Start)
	following, err := c.Window(n + 1)
	err = errors.Join(err, fromErr)
	for k := from; k < buckets.Len() && err == nil; k++ {
		bucket := ownedBucket{window: n}
		if bucket.Interval, err = buckets.At(k); err != nil || !bucket.Start.Before(c.stamps.End) || bucket.End.After(c.until) {
			break
		}
		if _, known := into[bucket.Start.UTC()]; known || isEmpty(bucket.Interval) || bucket.Start.Before(c.stamps.Start) {
			continue
		}
		if !bucket.Start.Before(following.Start) {
			bucket, err = c.inLatestWindow(ctx, bucket)
		}
		into[bucket.Start.UTC()] = bucket
	}
	return cmp.Or(err, context.Cause(ctx))
}

// inLatestWindow returns the bucket with the same stamp in the latest ended
// window that has one. An earlier one may have cut it short.
func (c cutter) inLatestWindow(ctx context.Context, bucket ownedBucket) (ownedBucket, error) {
	later, err := lastStarted(c.Schedule, bucket.Start)
	for later = min(later, c.lastEnded); later > bucket.window && err == nil; later-- {
		var same calendar.Interval
		var found bool
		if same, found, err = c.bucketAt(later, bucket.Start); found && !same.End.After(c.until) {
			return ownedBucket{same, later}, nil
		}
		if err == nil {
			err = context.Cause(ctx)
		}
	}
	return bucket, err
}

// bucketAt returns the bucket of window n that starts at stamp.
func (c cutter) bucketAt(n int64, stamp time.Time) (calendar.Interval, bool, error) {
	buckets, err := c.Buckets(n)
	if err != nil {
		return calendar.Interval{}, false, err
	}
	from, to, err := buckets.Holding(stamp)
	if from == to || err != nil {
		return calendar.Interval{}, false, err
	}
	bucket, err := buckets.At(to - 1)
	return bucket, err == nil && bucket.Start.Equal(stamp), err
}

// layers deals buckets that may overlap into runs of ones that do not.
func (l bucketList) layers() []bucketList {
	var layers []bucketList
	oldest := 0 // the layer whose last bucket started first, and so is the likeliest to have ended
	for _, bucket := range l {
		if len(layers) == 0 || layers[oldest][len(layers[oldest])-1].End.After(bucket.Start) {
			layers = slices.Insert(layers, oldest, nil)
		}
		layers[oldest] = append(layers[oldest], bucket)
		oldest = (oldest + 1) % len(layers)
	}
	return layers
}

// unbroken deals buckets into runs of ones that touch.
func (l bucketList) unbroken() (runs []bucketList) {
	for start, i := 0, 1; i <= len(l); i++ {
		if i == len(l) || !l[i].Start.Equal(l[i-1].End) {
			runs, start = append(runs, l[start:i]), i
		}
	}
	return runs
}

// lastEnded returns the last window that has ended by t.
func lastEnded(s calendar.Schedule, t time.Time) (int64, error) {
	n, err := s.FirstEndingAfter(t)
	return n - 1, err
}

// lastStarted returns the last window that starts at or before t.
func lastStarted(s calendar.Schedule, t time.Time) (int64, error) {
	n, err := s.FirstStartingFrom(t.Add(time.Nanosecond))
	return n - 1, err
}

// eachHolding visits the buckets that hold t, in the windows up to last.
func (q *query) eachHolding(t time.Time, last int64, visit func(n int64, bucket calendar.Interval) error) error {
	first, firstErr := q.schedule.FirstEndingAfter(t)
	started, err := lastStarted(q.schedule, t)
	err = errors.Join(err, firstErr)
	for n := first; n <= min(started, last) && err == nil; n++ {
		var buckets calendar.Buckets
		var from, to int64
		if buckets, err = q.schedule.Buckets(n); err == nil {
			from, to, err = buckets.Holding(t)
		}
		for k := from; k < to && err == nil; k++ {
			var bucket calendar.Interval
			if bucket, err = buckets.At(k); err == nil {
				err = visit(n, bucket)
			}
		}
	}
	return err
}

// around returns the time of the buckets that hold t. If there are none, that is empty, at t.
func (q *query) around(t time.Time) (calendar.Interval, error) {
	all := calendar.Interval{Start: t, End: t}
	first, err := q.schedule.FirstEndingAfter(t)
	if err != nil {
		return all, err
	}
	const enough = 100 // windows that overlap: the later ones have the same buckets, or nearly
	err = q.eachHolding(t, first+enough, func(_ int64, bucket calendar.Interval) error {
		all.Start, all.End = earlier(all.Start, bucket.Start), later(all.End, bucket.End)
		return nil
	})
	return all, err
}

// tiles reports whether each instant is in just one bucket of one window.
func (q *query) tiles() bool {
	span, err := q.schedule.StartOffset.Sub(q.schedule.EndOffset)
	return err == nil && span == q.schedule.Every && q.schedule.Step == q.schedule.Width
}

// shift returns t moved by a number of times d, by the query's calendar.
func (q *query) shift(t time.Time, d calendar.Duration, times int64) (time.Time, error) {
	d, err := d.Mul(times)
	if err != nil {
		return time.Time{}, err
	}
	return calendar.Apply(t.In(q.schedule.Zone), d)
}
