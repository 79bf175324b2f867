package tso

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cqsql/cqsql/internal/store"
)

// maxAttempts bounds the retries of a commit that the fence refuses. Our own
// fence is below every new TSO, so one that keeps refusing is not ours.
const maxAttempts = 64

// ErrUnknownOutcome means that a commit may or may not have landed.
var ErrUnknownOutcome = errors.New("the outcome of the commit is unknown")

// Proposal is a commit that lacks only its timestamp.
type Proposal interface {
	// Batch returns the writes as they are to be stored under ts.
	Batch(ts TSO) *store.Batch
	// Witness returns a key that exists if and only if that batch landed.
	Witness(ts TSO) []byte
	// Settled is called once, on any goroutine, if and only if Commit fails with
	// ErrUnknownOutcome: when the outcome is known, or the service closes. It
	// gets the TSO if the commit was seen to land, else zero.
	Settled(ts TSO)
}

// doubt is a commit whose outcome waits for a calibration. Its TSO stays registered.
type doubt struct {
	ts      TSO
	witness []byte
	settled func(TSO)
}

// Commit stores a proposal under a new TSO. After any error but
// ErrUnknownOutcome, the proposal has not landed and never will.
func (s *Service) Commit(ctx context.Context, p Proposal) (TSO, error) {
	for attempt := 1; ; attempt++ {
		ts, err := s.issue(ctx)
		if err != nil {
			return 0, err
		}
		batch := p.Batch(ts)
		batch.TSO = uint64(ts)
		if err = s.store.Commit(ctx, batch); !store.Settled(err) {
			return s.settle(ctx, doubt{ts: ts, witness: p.Witness(ts), settled: p.Settled}, err)
		}
		s.release(ts)
		if err == nil {
			return ts, nil
		}
		if !errors.Is(err, store.ErrFenced) || attempt == maxAttempts {
			return 0, err
		}
	}
}

// settle fixes the outcome of a commit that got no final answer, by fencing
// it, and then looks the outcome up.
func (s *Service) settle(ctx context.Context, d doubt, answer error) (TSO, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	landed, err := s.fenceAndLookUp(ctx, d)
	if err != nil {
		s.log.Error().Err(answer).AnErr("settling", err).Uint64("tso", uint64(d.ts)).
			Msg("a commit has no known outcome: no timestamp is issued until the service has calibrated")
		s.deactivate(d)
		return 0, fmt.Errorf("%w: %w", ErrUnknownOutcome, err)
	}
	s.release(d.ts)
	if !landed {
		return 0, store.NotCommitted(fmt.Errorf("the commit did not land: %w", answer))
	}
	return d.ts, nil
}

func (s *Service) fenceAndLookUp(ctx context.Context, d doubt) (landed bool, err error) {
	if err := s.store.AdvanceFence(ctx, uint64(d.ts)); err != nil {
		return false, fmt.Errorf("advance the fence: %w", err)
	}
	return s.lookUp(ctx, d)
}

func (s *Service) lookUp(ctx context.Context, d doubt) (landed bool, err error) {
	if _, landed, err = store.Get(ctx, s.store, d.witness); err != nil {
		return false, fmt.Errorf("look the commit up: %w", err)
	}
	return landed, nil
}

func (s *Service) deactivate(d doubt) {
	s.mu.Lock()
	closed := s.closed
	if !closed {
		s.unfenced = max(s.unfenced, d.ts)
		s.doubts = append(s.doubts, d)
	}
	s.mu.Unlock()
	if closed {
		d.settled(0)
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
		landed, err := s.lookUp(ctx, d)
		if err != nil {
			return err
		}
		s.mu.Lock()
		s.doubts = slices.Delete(s.doubts, 0, 1)
		s.mu.Unlock()
		s.release(d.ts)
		s.log.Warn().Uint64("tso", uint64(d.ts)).Bool("landed", landed).Msg("a commit with no known outcome is settled")
		if !landed {
			d.ts = 0
		}
		d.settled(d.ts)
	}
}

func (s *Service) oldestFencedDoubt() (doubt, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.doubts) == 0 || s.doubts[0].ts > s.calibrated {
		return doubt{}, false
	}
	return s.doubts[0], true
}
