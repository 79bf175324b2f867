package tso

import (
	"context"
	"fmt"
	"time"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// A crash makes timestamps jump to the ceiling, so its leads are short. The one
// over the last TSO matters when that is ahead of the clock, and is the shorter
// so that crashes in a row do not add up.
const (
	leadOverClock = 2 * time.Second
	leadOverLast  = 20 * time.Millisecond
)

var ceilingKey = codec.MetaKey("ceiling")

func (s *Service) run(ctx context.Context) {
	ticker := time.NewTicker(upkeepInterval)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := s.upkeep(ctx)
		if err == nil {
			err = s.resolveDoubts(ctx)
		}
		if err != nil && !failing && ctx.Err() == nil {
			s.log.Error().Err(err).Msg("the timestamp service cannot use the store, and keeps trying")
		}
		failing = err != nil
	}
}

// upkeep calibrates an inactive service, or raises a ceiling that has used up half its lead.
func (s *Service) upkeep(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	select {
	case s.upkeepTurn <- struct{}{}:
		defer func() { <-s.upkeepTurn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}

	s.mu.Lock()
	closed, active, last, ceiling := s.closed, s.active(), s.last, s.ceiling
	s.mu.Unlock()
	switch {
	case closed:
		return ErrClosed
	case !active:
		return s.calibrate(ctx)
	case ceiling < max(FromTime(s.now()).add(leadOverClock/2), last.add(leadOverLast/2)):
		return s.raiseCeiling(ctx, last)
	}
	return nil
}

// calibrate moves the fence to the ceiling, above every TSO ever issued, and
// starts issuing from there.
func (s *Service) calibrate(ctx context.Context) error {
	fence, err := store.ReadNumber(ctx, s.store, ceilingKey)
	if err != nil {
		return fmt.Errorf("read the ceiling: %w", err)
	}
	if err := s.store.AdvanceFence(ctx, fence); err != nil {
		return fmt.Errorf("move the fence to the ceiling: %w", err)
	}
	if err := s.raiseCeiling(ctx, TSO(fence)); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last, s.calibrated = TSO(fence), TSO(fence)
	s.signal()
	return nil
}

func (s *Service) raiseCeiling(ctx context.Context, last TSO) error {
	// On a slow store the usual lead would be used up before it was stored, and so would the next, for ever.
	began, wanted := time.Now(), max(FromTime(s.now()).add(leadOverClock+s.raising), last.add(leadOverLast))
	ceiling, err := store.UpdateNumber(ctx, s.store, ceilingKey, func(stored uint64) uint64 {
		return max(stored, uint64(wanted))
	})
	if err != nil {
		return fmt.Errorf("raise the ceiling: %w", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ceiling, s.raising = TSO(ceiling), time.Since(began).Truncate(upkeepInterval)
	s.signal()
	return nil
}

// lowerCeiling takes back what this service raised, unless another has raised it since.
func (s *Service) lowerCeiling(from, to TSO) error {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	_, err := store.UpdateNumber(ctx, s.store, ceilingKey, func(stored uint64) uint64 {
		if TSO(stored) != from {
			return stored
		}
		return uint64(to)
	})
	if err != nil {
		return fmt.Errorf("lower the ceiling: %w", err)
	}
	return nil
}
