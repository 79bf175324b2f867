package calendar

import (
	"fmt"
	"time"
)

// Grid divides all time into touching buckets of one width.
type Grid struct{ lines series }

// NewGrid returns the grid, by the calendar of zone, in which a bucket starts at
// origin. A nil origin stands for the [DefaultAnchor] of width.
func NewGrid(width Duration, zone *time.Location, origin *time.Time) (Grid, error) {
	if width.IsZero() || width.hasNegativePart() {
		return Grid{}, fmt.Errorf("the bucket width must be greater than zero, not %s", width)
	}
	anchor := DefaultAnchor(width, zone)
	if origin != nil {
		anchor = origin.In(zone)
	}
	if _, err := inRange(anchor); err != nil {
		return Grid{}, fmt.Errorf("origin: %w", err)
	}
	return Grid{series{anchor: anchor, step: width}}, nil
}

// Bucket returns the bucket that holds t, which may lie before the origin:
// start <= t < end. The end of the last bucket may lie past the year 9999. A
// caller with many nearby instants can reuse the answer until one falls outside.
func (g Grid) Bucket(t time.Time) (start, end time.Time, err error) {
	_, bucket, err := g.lines.around(t)
	if err == nil {
		_, err = inRange(bucket.Start)
	}
	if err != nil {
		return time.Time{}, time.Time{}, err
	}
	return bucket.Start, bucket.End, nil
}
