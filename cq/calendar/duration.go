package calendar

import (
	"fmt"
	"time"
)

// Duration is a length of time in three parts that never convert into each
// other. The zero value is no time at all, and == tells whether two durations
// are the same. Parts are negative only as the result of arithmetic.
//
// In JSON a Duration is its text, such as "1mo3d".
type Duration struct {
	Months int64         // calendar months
	Days   int64         // calendar days, shorter or longer at a clock change
	Fixed  time.Duration // elapsed time
}

// IsZero reports whether all parts are zero.
func (d Duration) IsZero() bool { return d == Duration{} }

// IsCalendar reports whether the length of d depends on the date.
func (d Duration) IsCalendar() bool { return d.Months != 0 || d.Days != 0 }

func (d Duration) hasNegativePart() bool { return d.Months < 0 || d.Days < 0 || d.Fixed < 0 }

// Add returns d+e, part by part.
func (d Duration) Add(e Duration) (Duration, error) {
	var c checked
	sum := Duration{c.add(d.Months, e.Months), c.add(d.Days, e.Days), time.Duration(c.add(int64(d.Fixed), int64(e.Fixed)))}
	if c.overflowed {
		return Duration{}, fmt.Errorf("%w: %s plus %s", ErrOverflow, d, e)
	}
	return sum, nil
}

// Sub returns d-e, part by part.
func (d Duration) Sub(e Duration) (Duration, error) {
	var c checked
	rest := Duration{c.sub(d.Months, e.Months), c.sub(d.Days, e.Days), time.Duration(c.sub(int64(d.Fixed), int64(e.Fixed)))}
	if c.overflowed {
		return Duration{}, fmt.Errorf("%w: %s minus %s", ErrOverflow, d, e)
	}
	return rest, nil
}

// Mul returns d with each part multiplied by n.
func (d Duration) Mul(n int64) (Duration, error) {
	var c checked
	product := Duration{c.mul(d.Months, n), c.mul(d.Days, n), time.Duration(c.mul(int64(d.Fixed), n))}
	if c.overflowed {
		return Duration{}, fmt.Errorf("%w: %d times %s", ErrOverflow, n, d)
	}
	return product, nil
}
