package calendar

import "math"

// checked does int64 arithmetic and remembers whether any step overflowed.
type checked struct{ overflowed bool }

func (c *checked) add(a, b int64) int64 {
	sum := a + b
	if (sum > a) != (b > 0) {
		c.overflowed = true
	}
	return sum
}

func (c *checked) sub(a, b int64) int64 {
	difference := a - b
	if (difference < a) != (b > 0) {
		c.overflowed = true
	}
	return difference
}

func (c *checked) mul(a, b int64) int64 {
	product := a * b
	if b != 0 && (product/b != a || a == math.MinInt64 && b == -1) {
		c.overflowed = true
	}
	return product
}
