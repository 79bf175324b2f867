package column

import (
	"sort"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// Bounds are the Bits of the least and the greatest of some numbers.
type Bounds struct{ Least, Greatest uint64 }

// boundsOf keeps the first of those that are equal.
func boundsOf(values []int64, order codec.Order) Bounds {
	b := Bounds{uint64(values[0]), uint64(values[0])}
	least, greatest := order.Rank(b.Least), order.Rank(b.Least)
	for _, value := range values {
		if rank := order.Rank(uint64(value)); rank < least {
			least, b.Least = rank, uint64(value)
		} else if rank > greatest {
			greatest, b.Greatest = rank, uint64(value)
		}
	}
	return b
}

// Summary is what can be known of a column without reading it. Only numbers that are not all NULL have bounds.
type Summary struct {
	Bounds
	Nulls int
}

// Summary works out what its Builder has returned.
func (c *Column) Summary() (s Summary) {
	values := make([]int64, c.rows)
	if c.nulls != nil {
		c.nulls.read(values, 0)
		for _, isNull := range values {
			s.Nulls += int(truth(isNull != 0))
		}
	}
	if c.values.read(values, 0); c.ends == nil {
		s.Bounds = boundsOf(values, c.form.Order())
	}
	return s
}

// Rows are those from one up to another.
type Rows struct{ From, To int }

// Sieve says which cells of a column may be wanted.
type Sieve struct {
	Null bool
	// Ranks are those of numbers in Order. They ascend, and do not overlap.
	Ranks []Bounds
	Order codec.Order
	// Text is for Bytes.
	Text func([]byte) bool
}

func (s *Sieve) meets(b Bounds) bool {
	least := s.Order.Rank(b.Least)
	ranks := s.Ranks
	if len(ranks) > 1 {
		ranks = ranks[sort.Search(len(ranks), func(i int) bool { return ranks[i].Greatest >= least }):]
	}
	return len(ranks) > 0 && ranks[0].Greatest >= least && ranks[0].Least <= s.Order.Rank(b.Greatest)
}

// Judge tells from its summary whether a column of so many rows may have any that are wanted, and whether Narrow may rule some out.
func (s *Sieve) Judge(of Summary, rows int) (mayHave, mayNarrow bool) {
	switch {
	case s.Null && of.Nulls > 0:
		return true, false
	case of.Nulls == rows:
		return false, false
	case s.Text != nil:
		return true, true
	}
	if !s.meets(of.Bounds) {
		return false, false
	}
	return true, len(s.Ranks) > 1 || s.Order.Rank(of.Least) < s.Ranks[0].Least || s.Order.Rank(of.Greatest) > s.Ranks[0].Greatest
}

// Narrow appends what is left of some rows without the frames in which no value is wanted.
func (s *Sieve) Narrow(to, rows []Rows, c *Column) []Rows {
	meets := s.meets
	if c.ends != nil {
		if len(c.ends) > max(c.rows/8, 16) { // it would cost as much as testing the rows
			return append(to, rows...)
		}
		before := make([]int, len(c.ends)) // how many texts are wanted
		for place := range len(c.ends) - 1 {
			if before[place+1] = before[place]; s.Text(c.text(int64(place))) {
				before[place+1]++
			}
		}
		meets = func(places Bounds) bool { return before[places.Greatest+1] > before[places.Least] }
	}
	zones := c.zonesOf()
	for _, r := range rows {
		for ; r.From < r.To; r.From += frameRows - r.From%frameRows {
			switch last, end := len(to)-1, min(r.From+frameRows-r.From%frameRows, r.To); {
			case !meets(zones[r.From/frameRows]):
			case last >= 0 && to[last].To == r.From:
				to[last].To = end
			default:
				to = append(to, Rows{r.From, end})
			}
		}
	}
	return to
}

// zonesOf returns the bounds of each frame, which it works out once.
func (c *Column) zonesOf() []Bounds {
	if known := c.zones.Load(); known != nil {
		return *known
	}
	zones, room := make([]Bounds, (c.rows+frameRows-1)/frameRows), make([]int64, frameRows)
	for i := range zones {
		some := room[:min(frameRows, c.rows-i*frameRows)]
		c.values.read(some, i*frameRows)
		zones[i] = boundsOf(some, c.form.Order())
	}
	c.zones.Store(&zones)
	return zones
}
