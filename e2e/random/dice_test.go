package random

import (
	"math/rand/v2"
	"slices"
)

// dice make the choices of one statement, and note them. The first of any choice is the simplest.
type dice struct {
	source *rand.Rand // nil when the throws are given
	throws []int
	used   int
}

func (d *dice) below(n int) int {
	if d.used == len(d.throws) {
		if d.source == nil {
			return 0
		}
		d.throws = append(d.throws, d.source.IntN(n))
	}
	d.used++
	return d.throws[d.used-1] % n
}

func (d *dice) oneIn(n int) bool { return d.below(n) == n-1 }

func pick[T any](d *dice, choices ...T) T { return choices[d.below(len(choices))] }

// shrink returns throws that make a shorter statement which still fails.
func shrink(throws []int, length func([]int) int, fails func([]int) bool) []int {
	tries := 1500
	for shortest, shrunk := length(throws), true; shrunk; {
		shrunk = false
		for size := 32; size > 0; size /= 2 {
			for at := 0; at+size <= len(throws); at++ {
				zeroed := slices.Clone(throws)
				clear(zeroed[at : at+size])
				for _, fewer := range [][]int{slices.Concat(throws[:at], throws[at+size:]), zeroed} {
					if n := length(fewer); n >= shortest || tries == 0 {
						continue
					} else if tries--; fails(fewer) {
						throws, shortest, shrunk = fewer, n, true
						break
					}
				}
			}
		}
	}
	return throws
}
