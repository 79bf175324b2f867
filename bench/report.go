package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// report prints measurements as they come, and remembers the targets that were missed.
type report struct{ missed []string }

func (*report) note(format string, args ...any) { fmt.Printf("  "+format+"\n", args...) }

// check prints a measurement beside its target.
func (r *report) check(work, measured, target string, met bool) {
	mark := "ok    "
	if !met {
		mark, r.missed = "MISSED", append(r.missed, work)
	}
	fmt.Printf("%s  %-44s %s (target: %s)\n", mark, work, measured, target)
}

// faster checks that a number of things took us at most 1/times of a peer's time.
func (r *report) faster(work string, things int, ours, theirs time.Duration, peer string, times float64) {
	rate := func(d time.Duration) string { return fmt.Sprintf("%.2f M/s", float64(things)/d.Seconds()/1e6) }
	ratio := theirs.Seconds() / ours.Seconds()
	r.check(work, fmt.Sprintf("%s, %s %s: %.1f x", rate(ours), peer, rate(theirs), ratio), fmt.Sprintf("%g x", times), ratio >= times)
}

// more checks that our rate, for each second, is at least so many times MySQL's.
func (r *report) more(work string, ours, theirs, times float64) {
	r.check(work, fmt.Sprintf("%.0f/s, MySQL %.0f/s: %.2f x", ours, theirs, ours/theirs), fmt.Sprintf("%g x", times), ours >= times*theirs)
}

func (r *report) verdict() error {
	if len(r.missed) > 0 {
		return fmt.Errorf("targets missed: %q", r.missed)
	}
	return nil
}

func timed(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}

// median returns the middle time of five runs, after one to warm the caches.
func median(work func() error) (time.Duration, error) {
	times, err := medians(6, work)
	if err != nil {
		return 0, err
	}
	return times[0], nil
}

// medians returns the middle time of each work, leaving out a first round. They take turns, so that a slow spell of the machine hits all.
func medians(rounds int, works ...func() error) (middles []time.Duration, err error) {
	times := make([][]time.Duration, len(works))
	for n := range rounds * len(works) {
		took, err := timed(works[n%len(works)])
		if err != nil {
			return nil, err
		}
		times[n%len(works)] = append(times[n%len(works)], took)
	}
	for _, own := range times {
		middles = append(middles, percentile(own[1:], 50))
	}
	return middles, nil
}

func percentile(times []time.Duration, p int) time.Duration {
	slices.Sort(times)
	return times[(len(times)*p+99)/100-1]
}

func geometricMean(ratios []float64) float64 {
	var logs float64
	for _, ratio := range ratios {
		logs += math.Log(ratio)
	}
	return math.Exp(logs / float64(len(ratios)))
}
