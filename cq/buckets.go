package cq

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	syntax "github.com/cqsql/cqsql/sql"
)

// bucketList is buckets in order of their starts.
type bucketList []calendar.Interval

// piece is buckets that are written together.
type piece struct {
	buckets bucketList
	// window is what FILL looks at: all the buckets of the latest window that has these.
	window bucketList
}

// start returns the earliest time that the piece reads.
func (p piece) start() time.Time {
	if len(p.window) > 0 {
		return p.window[0].Start
	}
	return p.buckets[0].Start
}

// cutter cuts windows into buckets.
type cutter struct {
	calendar.Schedule
	body *syntax.Body
	// lastEnded is the last window that a bucket may be taken from.
	lastEnded int64
}

// pieces returns what running some windows in turn would write.
func (c cutter) pieces(ctx context.Context, w windows) ([]piece, error) {
	if !c.body.Aggregates {
		span, err := c.span(w)
		return []piece{{buckets: bucketList{span}}}, err
	}
	all := bucketSet{}
	for n := w.First; n <= w.Last; n++ {
		if err := c.collectWindow(ctx, all, n); err != nil {
			return nil, err
		}
	}
	if c.body.Fill.Kind != syntax.NoFill {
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

func (c cutter) collectWindow(ctx context.Context, into bucketSet, n int64) error {
	buckets, err := c.Buckets(n)
	if err != nil {
		return err
	}
	return c.collect(ctx, into, n, buckets, 0, buckets.Len())
}

// collect adds buckets from to to of window n, each as the latest window that has it has it.
func (c cutter) collect(ctx context.Context, into bucketSet, n int64, buckets calendar.Buckets, from, to int64) error {
	following, err := c.Window(n + 1)
	for k := from; k < to && err == nil; k++ {
		bucket := ownedBucket{window: n}
		if bucket.Interval, err = buckets.At(k); err != nil {
			break
		}
		if _, known := into[bucket.Start.UTC()]; known || !bucket.Start.Before(bucket.End) {
			continue
		}
		if !bucket.Start.Before(following.Start) {
			bucket, err = c.inLatestWindow(ctx, bucket)
		}
		into[bucket.Start.UTC()] = bucket
	}
	if err != nil {
		return err
	}
	return context.Cause(ctx)
}

// inLatestWindow returns the bucket with the same stamp in the latest ended
// window that has one. An earlier one may have cut it short.
func (c cutter) inLatestWindow(ctx context.Context, bucket ownedBucket) (ownedBucket, error) {
	later, err := lastStarted(c.Schedule, bucket.Start)
	for later = min(later, c.lastEnded); later > bucket.window && err == nil; later-- {
		var same calendar.Interval
		var found bool
		if same, found, err = c.bucketAt(later, bucket.Start); found {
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
