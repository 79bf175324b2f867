package tso

import (
	"context"
	"slices"
)

// Postpone implements Issuer: no timestamp is issued until the service has calibrated.
func (s *Service) Postpone(d Doubt) {
	s.log.Error().Uint64("tso", uint64(d.TSO)).Msg("a commit has no known outcome: no timestamp is issued until the service has calibrated")
	s.mu.Lock()
	closed := s.closed
	if !closed {
		s.unfenced = max(s.unfenced, d.TSO)
		s.doubts = append(s.doubts, d)
	}
	s.mu.Unlock()
	if closed {
		d.Settled(0)
	}
}

// resolveDoubts finishes the commits that a calibration has fenced. Only the
// background goroutine calls it, so the front of s.doubts stays put.
func (s *Service) resolveDoubts(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	for {
		d, ok := s.oldestFencedDoubt()
		if !ok {
			return nil
		}
		outcome, err := d.lookUp(ctx, s.store)
		if err != nil {
			return err
		}
		s.mu.Lock()
		s.doubts = slices.Delete(s.doubts, 0, 1)
		s.mu.Unlock()
		s.Release(d.TSO)
		d.Finish(outcome, s.log)
	}
}

func (s *Service) oldestFencedDoubt() (Doubt, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.doubts) == 0 || s.doubts[0].TSO > s.calibrated {
		return Doubt{}, false
	}
	return s.doubts[0], true
}
