package cq

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
)

// Format 1 of a record has only fixed durations, and the last execution time in place of the next occurrence.

type fixedSchedule struct {
	Every         time.Duration `json:"everyNs"`
	StartOffset   time.Duration `json:"startOffsetNs"`
	EndOffset     time.Duration `json:"endOffsetNs"`
	Width         time.Duration `json:"widthNs"`
	Step          time.Duration `json:"stepNs"`
	Boundary      time.Time     `json:"boundary"`
	LastExecution time.Time     `json:"lastExecution"`
}

func (q *query) decodeFixed() (err error) {
	f, s := q.Fixed, &q.schedule
	s.Anchor, q.explicitBoundary = f.Boundary.In(s.Zone), !f.Boundary.Equal(time.Unix(0, 0))
	s.Every.Fixed, s.StartOffset.Fixed, s.EndOffset.Fixed = f.Every, f.StartOffset, f.EndOffset
	s.Width.Fixed, s.Step.Fixed = f.Width, f.Step
	if err := s.Check(calendar.Limits{}); err != nil {
		return err
	}
	q.next, err = s.FirstNotBefore(f.LastExecution.Add(time.Nanosecond))
	return err
}

func (q *query) encodeFixed() ([]byte, error) {
	s, anchor := q.schedule, q.schedule.Anchor.UTC()
	last, err := s.Execution(q.next - 1)
	if err != nil {
		return nil, err
	}
	q.Fixed = &fixedSchedule{
		Every: s.Every.Fixed, StartOffset: s.StartOffset.Fixed, EndOffset: s.EndOffset.Fixed, Width: s.Width.Fixed, Step: s.Step.Fixed,
		Boundary: anchor, LastExecution: last.UTC(),
	}
	return json.Marshal(q.record)
}

// fitsFormat1 reports whether the query has no calendar duration.
func (q *query) fitsFormat1() bool {
	s := q.schedule
	durations := []calendar.Duration{s.Every, s.StartOffset, s.EndOffset, s.Width, s.Step}
	if q.Repair != nil && q.Repair.Within != nil {
		durations = append(durations, *q.Repair.Within)
	}
	if q.Partial != nil {
		durations = append(durations, q.Partial.Every)
	}
	return !slices.ContainsFunc(durations, calendar.Duration.IsCalendar)
}
