// Package calendar does the time arithmetic of continuous queries: durations
// that keep months, calendar days and elapsed time apart, and the schedules,
// windows and buckets that follow from them in a time zone.
//
// Every instant is computed from one anchor and a number, never from the
// instant before it, so a schedule anchored on 31 January returns to the 31st
// after February. Nothing here reads the clock, and all values may be shared
// between goroutines.
//
// Instants lie in the years 1 to 9999. A calculation that leaves that range,
// or the range of its integers, fails with [ErrOverflow]. Every error describes
// a fault in the input, in words meant for the person who wrote it.
package calendar

import "errors"

var (
	// ErrOverflow is wrapped by errors about a number or an instant that is out of range.
	ErrOverflow = errors.New("time overflow")
	// ErrAmbiguous is wrapped by errors about durations whose order depends on the date.
	ErrAmbiguous = errors.New("ambiguous")
)
