package calendar

import (
	"errors"
	"time"
)

// Definition is a schedule as a user writes it. A nil field takes its default.
type Definition struct {
	Zone        *time.Location // default UTC
	Boundary    *time.Time     // the anchor; default DefaultAnchor of Every
	Every       *Duration      // default Width; one of the two is required
	StartOffset *Duration      // default Every
	EndOffset   *Duration      // default zero
	Width       *Duration      // default no buckets
	Step        *Duration      // default Width
}

// NewSchedule fills in the defaults of def and checks the result.
func NewSchedule(def Definition, limits Limits) (Schedule, error) {
	if def.Every == nil && def.Width == nil {
		return Schedule{}, errors.New("a continuous query needs a period: write RESAMPLE EVERY 1h, GROUP BY time(1h), or both")
	}
	if def.Width != nil && def.Width.IsZero() {
		return Schedule{}, positive(term{widthName, *def.Width}).check()
	}
	s := Schedule{Zone: def.Zone}
	if s.Zone == nil {
		s.Zone = time.UTC
	}
	s.Width = valueOr(def.Width, Duration{})
	s.Step = valueOr(def.Step, s.Width)
	s.Every = valueOr(def.Every, s.Width)
	s.StartOffset = valueOr(def.StartOffset, s.Every)
	s.EndOffset = valueOr(def.EndOffset, Duration{})
	s.Anchor = valueOr(def.Boundary, DefaultAnchor(s.Every, s.Zone)).In(s.Zone)
	if err := s.Check(limits); err != nil {
		return Schedule{}, err
	}
	return s, nil
}

func valueOr[T Duration | time.Time](written *T, otherwise T) T {
	if written != nil {
		return *written
	}
	return otherwise
}
