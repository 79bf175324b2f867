package cq

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	syntax "github.com/cqsql/cqsql/sql"
)

// piece is buckets, in order of their starts, that are written together.
// FILL works within a piece.
type piece []calendar.Interval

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
		return []piece{{span}}, err
	}
	var pieces []piece
	all := bucketSet{}
	for n := w.First; n <= w.Last; n++ {
		buckets, err := c.Buckets(n)
		if err == nil {
			err = c.collect(ctx, all, n, buckets, 0, buckets.Len())
		}
		if err != nil {
			return nil, err
		}
		if c.body.Fill.Kind != syntax.NoFill || n == w.Last {
			pieces, all = append(pieces, all.sorted()), bucketSet{}
		}
	}
	return pieces, nil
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

// bucketSet holds buckets by their stamps.
type bucketSet map[time.Time]calendar.Interval

func (s bucketSet) sorted() piece {
	return slices.SortedFunc(maps.Values(s), func(a, b calendar.Interval) int { return a.Start.Compare(b.Start) })
}

// collect adds buckets from to to of window n, each as the latest window that has it has it.
func (c cutter) collect(ctx context.Context, into bucketSet, n int64, buckets calendar.Buckets, from, to int64) error {
	following, err := c.Window(n + 1)
	for k := from; k < to && err == nil; k++ {
		var bucket calendar.Interval
		if bucket, err = buckets.At(k); err != nil {
			break
		}
		if _, known := into[bucket.Start.UTC()]; known || !bucket.Start.Before(bucket.End) {
			continue
		}
		if !bucket.Start.Before(following.Start) {
			bucket, err = c.inLatestWindow(ctx, bucket, n)
		}
		into[bucket.Start.UTC()] = bucket
	}
	if err != nil {
		return err
	}
	return context.Cause(ctx)
}

// inLatestWindow returns the bucket with the same stamp in the latest ended
// window that has one. Window n may have cut it short.
func (c cutter) inLatestWindow(ctx context.Context, bucket calendar.Interval, n int64) (calendar.Interval, error) {
	later, err := c.FirstStartingFrom(bucket.Start.Add(time.Nanosecond))
	for later = min(later-1, c.lastEnded); later > n && err == nil; later-- {
		var same calendar.Interval
		var found bool
		if same, found, err = c.bucketAt(later, bucket.Start); found {
			return same, nil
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
func (p piece) layers() []piece {
	var layers []piece
	oldest := 0 // the layer whose last bucket started first, and so is the likeliest to have ended
	for _, bucket := range p {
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
