package calendar

import (
	"fmt"
	"time"
)

const (
	windowsInspected = 400 // a year of daily windows, to meet both clock changes
	repairsInspected = 100 // later windows in which to look for a cut bucket
)

// Warnings describes what is allowed in s but probably not meant, with what to
// write instead. It looks at the windows that follow now.
func (s Schedule) Warnings(now time.Time) []string {
	var warnings []string
	for _, t := range []term{{widthName, s.Width}, {"RANGE", s.StartOffset}, {"the RANGE end offset", s.EndOffset}} {
		if t.value.IsCalendar() && !s.Every.IsCalendar() || t.value.Months != 0 && s.Every.Months == 0 {
			warnings = append(warnings, fmt.Sprintf(
				"EVERY %[1]s does not follow the calendar as %[2]s does, so the windows slide and keep one length; "+
					"to keep a calendar period up to date, write EVERY %[3]s with PARTIAL RESULTS EVERY %[1]s", s.Every, t, t.value))
			break
		}
	}
	if bucket, found := s.bucketCutForGood(now); found {
		warnings = append(warnings, fmt.Sprintf(
			"buckets such as %s are cut short at their window's end, and no later window completes them; "+
				"write a time() that divides the window evenly (in cd for local days), "+
				"or make EVERY a multiple of the step (%s) and RANGE longer by the width (%s)", bucket, s.Step, s.Width))
	}
	return warnings
}

// bucketCutForGood tries real windows, as whether 1d divides 1mo depends on the
// zone. A window that overflows never runs, so it ends the search.
func (s Schedule) bucketCutForGood(now time.Time) (Interval, bool) {
	first, err := s.FirstNotBefore(now)
	if err != nil || s.Width.IsZero() {
		return Interval{}, false
	}
	for i := range int64(windowsInspected) {
		buckets, err := s.Buckets(first + i)
		if err != nil {
			break
		}
		firstCut, err := buckets.ends.firstAfter(buckets.window.End)
		if err != nil {
			break
		}
		for _, k := range []int64{max(firstCut, 0), buckets.count - 1} {
			whole, err := buckets.uncut(k)
			if err == nil && whole.End.After(buckets.window.End) && !s.computesWhole(whole) {
				return Interval{whole.Start, buckets.window.End}, true
			}
		}
	}
	return Interval{}, false
}

// computesWhole reports whether some window has an uncut bucket that starts with this one.
func (s Schedule) computesWhole(bucket Interval) bool {
	n, err := s.before(s.EndOffset).firstFrom(bucket.End)
	if err != nil {
		return false
	}
	for i := range int64(repairsInspected) {
		buckets, err := s.Buckets(n + i)
		if err != nil || buckets.window.Start.After(bucket.Start) {
			break
		}
		if _, step, err := buckets.starts.around(bucket.Start); err == nil && step.Start.Equal(bucket.Start) {
			return true
		}
	}
	return false
}
