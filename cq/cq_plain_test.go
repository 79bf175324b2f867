package cq_test

import (
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
)

// This file works rollups out plainly, for the model test to hold the server against.

const null = -1 // stands for NULL among the values, which are never negative

// reading is a row of the source, or of a rollup.
type reading struct {
	at     time.Time
	group  int
	values [2]int
}

// aggregate is one in SQL, of a column %[1]s, and in Go, of the values that are not NULL in the order of their times.
type aggregate struct {
	sql   string
	empty int
	of    func(values []int) int
}

func fold(f func(a, b int) int) func([]int) int {
	return func(values []int) int {
		result := values[0]
		for _, v := range values[1:] {
			result = f(result, v)
		}
		return result
	}
}

var total = fold(func(a, b int) int { return a + b })

// spread returns the sum of the squared deviations, times the count.
func spread(values []int) (squares int) {
	for _, v := range values {
		squares += v * v
	}
	return len(values)*squares - total(values)*total(values)
}

var aggregates = []aggregate{
	{"SUM(%[1]s)", null, total},
	{"COUNT(%[1]s)", 0, func(v []int) int { return len(v) }},
	{"COUNT(DISTINCT %[1]s %% 3)", 0, func(v []int) int {
		seen := map[int]bool{}
		for _, x := range v {
			seen[x%3] = true
		}
		return len(seen)
	}},
	{"MIN(%[1]s)", null, slices.Min[[]int]},
	{"MAX(%[1]s)", null, slices.Max[[]int]},
	{"FLOOR(AVG(%[1]s))", null, func(v []int) int { return total(v) / len(v) }},
	{"FIRST(%[1]s)", null, func(v []int) int { return v[0] }},
	{"LAST(%[1]s)", null, func(v []int) int { return v[len(v)-1] }},
	{"BIT_OR(%[1]s)", 0, fold(func(a, b int) int { return a | b })},
	{"BIT_XOR(%[1]s)", 0, fold(func(a, b int) int { return a ^ b })},
	{"BIT_AND(%[1]s) & 255", 255, fold(func(a, b int) int { return a & b })},
	{"ROUND(VAR_POP(%[1]s) * POW(COUNT(%[1]s), 2))", null, spread},
	{"ROUND(STDDEV_POP(%[1]s) * COUNT(%[1]s))", null, func(v []int) int { return int(math.Round(math.Sqrt(float64(spread(v))))) }},
	{"JSON_LENGTH(JSON_ARRAYAGG(%[1]s)) - COUNT(*) + COUNT(%[1]s)", 0, func(v []int) int { return len(v) }},
	{"CRC32(GROUP_CONCAT(LPAD(%[1]s, 600, '0') ORDER BY %[1]s SEPARATOR '')) %% 1000", null, func(v []int) int {
		var text strings.Builder
		for _, x := range slices.Sorted(slices.Values(v)) {
			fmt.Fprintf(&text, "%0600d", x)
		}
		return int(crc32.ChecksumIEEE([]byte(text.String())) % 1000)
	}},
}

// plainRollup is one level of a chain.
type plainRollup struct {
	schedule   calendar.Schedule
	aggregates [2]aggregate
	fewerThan  int    // rows that HAVING wants a bucket to have; 0 for any
	fill       string // or ""
	reach      calendar.Duration

	closed []calendar.Interval
	points map[int64][]plainPoint // by stamp
	rows   map[int64][]reading
}

type plainPoint struct {
	reading
	removed bool
}

func (r *plainRollup) forget() { r.points, r.rows = map[int64][]plainPoint{}, map[int64][]reading{} }

// ended returns the buckets since a time that have ended by another, each as the last window to have it has it.
func (r *plainRollup) ended(since, now time.Time) []calendar.Interval {
	byStamp := map[int64]calendar.Interval{}
	for n := must(r.schedule.FirstEndingAfter(since)); n <= must(r.schedule.FirstEndingAfter(now)); n++ {
		window := must(r.schedule.Buckets(n))
		for k := range window.Len() {
			if bucket := must(window.At(k)); !bucket.End.After(now) {
				byStamp[bucket.Start.Unix()] = bucket
			}
		}
	}
	return slices.SortedFunc(maps.Values(byStamp), func(a, b calendar.Interval) int { return a.Start.Compare(b.Start) })
}

func (r *plainRollup) isClosed(bucket calendar.Interval) bool {
	return slices.ContainsFunc(r.closed, func(c calendar.Interval) bool {
		return c.Start.Before(c.End) && c.Start.Before(bucket.End) && bucket.Start.Before(c.End)
	})
}

// catchUp computes every bucket that has ended and is not closed, and returns all the rows.
func (r *plainRollup) catchUp(source []reading, since, now time.Time) (all []reading) {
	source = slices.SortedFunc(slices.Values(source), func(a, b reading) int { return a.at.Compare(b.at) })
	open := slices.DeleteFunc(r.ended(since, now), r.isClosed)
	for _, bucket := range open {
		r.points[bucket.Start.Unix()] = r.pointsOf(source, bucket)
	}
	var series [groups][]plainPoint
	for _, stamp := range slices.Sorted(maps.Keys(r.points)) {
		for _, p := range r.points[stamp] {
			series[p.group] = append(series[p.group], p)
		}
	}
	for _, bucket := range open {
		var rows []reading
		for _, points := range series {
			if row, ok := r.rowAt(points, bucket.Start); ok {
				rows = append(rows, row)
			}
		}
		r.rows[bucket.Start.Unix()] = rows
	}
	for _, stamp := range slices.Sorted(maps.Keys(r.rows)) {
		all = append(all, r.rows[stamp]...)
	}
	return all
}

func (r *plainRollup) pointsOf(source []reading, bucket calendar.Interval) (points []plainPoint) {
	for group := range groups {
		var values [2][]int
		count := 0
		for _, row := range source {
			if row.group != group || row.at.Before(bucket.Start) || !row.at.Before(bucket.End) {
				continue
			}
			count++
			for i, v := range row.values {
				if v != null {
					values[i] = append(values[i], v)
				}
			}
		}
		p := plainPoint{reading{bucket.Start, group, [2]int{null, null}}, r.fewerThan > 0 && count >= r.fewerThan}
		for i := 0; i < len(values) && !p.removed; i++ {
			if p.values[i] = r.aggregates[i].empty; len(values[i]) > 0 {
				p.values[i] = r.aggregates[i].of(values[i])
			}
		}
		if count > 0 {
			points = append(points, p)
		}
	}
	return points
}

func (r *plainRollup) rowAt(points []plainPoint, stamp time.Time) (reading, bool) {
	at, found := slices.BinarySearchFunc(points, stamp, func(p plainPoint, t time.Time) int { return p.at.Compare(t) })
	if found {
		return points[at].reading, !points[at].removed
	}
	if r.fill == "" || at == 0 || stamp.After(must(calendar.Apply(points[at-1].at.In(r.schedule.Zone), r.reach))) {
		return reading{}, false
	}
	row := reading{stamp, points[0].group, [2]int{null, null}}
	for i := range row.values {
		lacks := func(p plainPoint) bool { return p.values[i] == null }
		before, after := slices.DeleteFunc(slices.Clone(points[:at]), lacks), slices.DeleteFunc(slices.Clone(points[at:]), lacks)
		switch {
		case r.fill == "0":
			row.values[i] = 0
		case len(before) > 0 && r.fill == "PREVIOUS":
			row.values[i] = before[len(before)-1].values[i]
		case len(before) > 0 && len(after) > 0:
			a, b := before[len(before)-1], after[0]
			part, whole := int(stamp.Unix()-a.at.Unix()), int(b.at.Unix()-a.at.Unix())
			row.values[i] = (2*(a.values[i]*(whole-part)+b.values[i]*part) + whole) / (2 * whole)
		}
	}
	return row, true
}

func (r reading) String() string {
	return fmt.Sprintf("%d | %d | %d | %d", r.at.Unix(), r.group, r.values[0], r.values[1])
}
