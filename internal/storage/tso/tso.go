// Package tso gives every commit a timestamp, and keeps the watermark below
// which no commit can land any more.
//
// It serves the server and is not a supported API.
package tso

import "time"

// TSO is a commit timestamp: Unix milliseconds shifted left 18 bits, plus a
// counter. Zero is no timestamp.
type TSO uint64

const (
	counterBits = 18
	maxMillis   = 1<<(64-counterBits) - 1
)

// FromTime returns the first TSO of t's millisecond. A time outside the range
// of TSOs gives the nearest end.
func FromTime(t time.Time) TSO { return TSO(min(max(t.UnixMilli(), 0), maxMillis)) << counterBits }

// Time returns the millisecond that t belongs to, in UTC.
func (t TSO) Time() time.Time { return time.UnixMilli(int64(t >> counterBits)).UTC() }

func (t TSO) add(d time.Duration) TSO { return t + TSO(d.Milliseconds())<<counterBits }
