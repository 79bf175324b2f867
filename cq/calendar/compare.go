package calendar

import (
	"math"
	"math/big"
	"sync"
	"time"
)

// Order is the result of comparing two durations.
type Order int

// The four ways in which one duration can relate to another.
const (
	Less Order = iota - 1
	Equal
	Greater
	Ambiguous // which is longer depends on the date
)

// String returns "LESS", "EQUAL", "GREATER" or "AMBIGUOUS".
func (o Order) String() string {
	switch o {
	case Less:
		return "LESS"
	case Equal:
		return "EQUAL"
	case Greater:
		return "GREATER"
	default:
		return "AMBIGUOUS"
	}
}

const (
	clockChangeSlack = 2 * time.Hour

	// The Gregorian calendar repeats every 400 years.
	monthsPerCycle = 400 * 12
	daysPerCycle   = 146097
)

// Compare orders d against e. It gives an order only if that holds on every date
// and across clock changes of up to two hours: 1mo is Greater than 20d and Less
// than 40d, but Ambiguous against 30d, as is 1cd against 24h.
func (d Duration) Compare(e Duration) Order {
	least, most := d.minusBounds(e)
	switch {
	case d == e:
		return Equal
	case least.Sign() > 0:
		return Greater
	case most.Sign() < 0:
		return Less
	default:
		return Ambiguous
	}
}

// minusBounds bounds d-e over all dates, in nanoseconds. Big integers let any
// two durations be compared without an error.
func (d Duration) minusBounds(e Duration) (least, most *big.Int) {
	minus := func(a, b int64) *big.Int { return new(big.Int).Sub(big.NewInt(a), big.NewInt(b)) }
	cycles, months := new(big.Int).DivMod(minus(d.Months, e.Months), big.NewInt(monthsPerCycle), new(big.Int))
	bound := func(monthDays int64, slack time.Duration) *big.Int {
		n := new(big.Int).Mul(cycles, big.NewInt(daysPerCycle))
		n.Add(n, big.NewInt(monthDays)).Add(n, minus(d.Days, e.Days))
		n.Mul(n, big.NewInt(int64(day))).Add(n, minus(int64(d.Fixed), int64(e.Fixed)))
		if d.Months != e.Months || d.Days != e.Days {
			n.Add(n, big.NewInt(int64(slack)))
		}
		return n
	}
	fewestDays, mostDays := daysInMonths(int(months.Int64()))
	return bound(fewestDays, -clockChangeSlack), bound(mostDays, clockChangeSlack)
}

// daysInMonths returns the shortest and longest span of n consecutive months,
// for n within one cycle.
func daysInMonths(n int) (fewest, most int64) {
	if n == 0 {
		return 0, 0
	}
	starts := monthStarts()
	fewest = math.MaxInt64
	for first := range monthsPerCycle {
		days := int64(starts[first+n] - starts[first])
		fewest, most = min(fewest, days), max(most, days)
	}
	return fewest, most
}

// monthStarts numbers the first day of each month of two cycles.
var monthStarts = sync.OnceValue(func() []int32 {
	starts := make([]int32, 2*monthsPerCycle)
	for i := range starts {
		starts[i] = int32(dayNumber(2000, time.Month(i+1), 1))
	}
	return starts
})
