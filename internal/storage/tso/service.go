package tso

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/internal/storage/store"
)

const (
	// upkeepInterval is how often the ceiling is checked and a calibration retried.
	upkeepInterval = 100 * time.Millisecond
	// storeTimeout bounds the service's own calls to the store.
	storeTimeout = 10 * time.Second
)

var (
	// ErrInactive means that no timestamp can be issued until the store works again.
	ErrInactive = errors.New("the timestamp service is inactive")
	// ErrClosed means that the service has been closed.
	ErrClosed = errors.New("the timestamp service is closed")
)

// Config is what a Service needs.
type Config struct {
	Store store.Store
	// Now is the clock, which may jump either way. The default is time.Now.
	Now func() time.Time
	Log zerolog.Logger
}

// Service issues timestamps and settles commits. It is safe for concurrent use.
//
// Invariants:
//   - Every TSO ever issued is at most last, and every later one is above it.
//   - The watermark is at most last+1 and at most every registered TSO. It only rises.
//   - While the service is active, last+1 is below the stored ceiling. So a fence
//     at the ceiling settles all that was issued, whoever issued it.
type Service struct {
	store store.Store
	now   func() time.Time
	log   zerolog.Logger

	upkeepTurn chan struct{} // holds a token while someone writes the fence or the ceiling
	raising    time.Duration // what the last raise of the ceiling took; for the holder of that token
	stop       context.CancelFunc
	background sync.WaitGroup

	mu         sync.Mutex
	last       TSO
	watermark  TSO
	ceiling    TSO
	registered []TSO // ascending
	calibrated TSO   // where the last calibration put the fence
	unfenced   TSO   // the highest TSO that could not be fenced; above calibrated, the service is inactive
	doubts     []Doubt
	changed    chan struct{} // closed when the watermark may have moved; nil if nobody waits
	closed     bool
}

// Open calibrates, which settles whatever an earlier process left in flight,
// and starts the service.
func Open(ctx context.Context, cfg Config) (*Service, error) {
	s := &Service{store: cfg.Store, now: cfg.Now, log: cfg.Log, upkeepTurn: make(chan struct{}, 1)}
	if s.now == nil {
		s.now = time.Now
	}
	if err := s.calibrate(ctx); err != nil {
		return nil, fmt.Errorf("start the timestamp service: %w", err)
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.background.Go(func() { s.run(ctx) })
	return s, nil
}

// Close stops the service. With no commit in flight it lowers the ceiling, so
// that the next start is not ahead of the clock. A second call does nothing.
func (s *Service) Close() error {
	s.stop()
	s.background.Wait()
	s.upkeepTurn <- struct{}{}
	defer func() { <-s.upkeepTurn }()

	s.mu.Lock()
	clean := !s.closed && len(s.registered) == 0
	ceiling, lowest, doubts := s.ceiling, s.last+2, s.doubts
	s.closed, s.doubts = true, nil
	s.signal()
	s.mu.Unlock()

	for _, d := range doubts {
		d.Settled(0)
	}
	if !clean {
		return nil
	}
	return s.lowerCeiling(ceiling, lowest)
}

// Commit is the function Commit, with this service's store and timestamps.
func (s *Service) Commit(ctx context.Context, p Proposal) (TSO, error) {
	return Commit(ctx, s.store, s, p)
}

// Watermark returns W: every commit with a TSO below W has landed or never will.
func (s *Service) Watermark() TSO {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.advance(FromTime(s.now()))
}

// WaitPast returns once the watermark is above ts. That takes until the clock
// reaches ts and the commits at or below it are settled.
func (s *Service) WaitPast(ctx context.Context, ts TSO) error {
	for {
		changed, ahead, err := s.pass(ts)
		if changed == nil {
			return err
		}
		var clock <-chan time.Time
		if ahead > 0 {
			clock = time.After(min(ahead, upkeepInterval)) // in steps, as the clock may jump
		}
		select {
		case <-changed:
		case <-clock:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// pass tries to move the watermark above ts. If it cannot yet, it returns a
// channel to wait on, and how far ts is ahead of the clock.
func (s *Service) pass(ts TSO) (changed <-chan struct{}, ahead time.Duration, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.now()
	target := FromTime(now)
	if ahead = ts.Time().Sub(now); ahead <= 0 {
		target = max(target, ts+1)
	}
	if s.advance(target) > ts && s.active() {
		return nil, 0, nil
	}
	if s.closed {
		return nil, 0, ErrClosed
	}
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed, ahead, nil
}

// Fresh returns a TSO above that of every commit so far, and below every later one.
func (s *Service) Fresh(ctx context.Context) (TSO, error) {
	ts, err := s.Issue(ctx)
	if err == nil {
		s.Release(ts)
	}
	return ts, err
}

// advance moves the watermark towards target and returns it. s.mu is held.
func (s *Service) advance(target TSO) TSO {
	if !s.active() {
		return s.watermark
	}
	s.last = max(s.last+1, min(target, s.ceiling-1)) - 1
	s.watermark = s.last + 1
	if len(s.registered) > 0 {
		s.watermark = s.registered[0]
	}
	return s.watermark
}

func (s *Service) active() bool { return !s.closed && s.unfenced <= s.calibrated }

// Issue registers a new TSO. If the upkeep is behind, it does the upkeep itself.
func (s *Service) Issue(ctx context.Context) (TSO, error) {
	for {
		if ts, ok := s.register(); ok {
			return ts, nil
		}
		err := s.upkeep(ctx)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil { // our timeout, not the statement's
			err = fmt.Errorf("%w: it did not answer in time", store.ErrUnavailable)
		}
		if err != nil {
			return 0, fmt.Errorf("%w: %w", ErrInactive, err)
		}
	}
}

func (s *Service) register() (TSO, bool) {
	now := FromTime(s.now())
	s.mu.Lock()
	defer s.mu.Unlock()
	ts := max(s.last+1, now)
	if !s.active() || ts+1 >= s.ceiling {
		return 0, false
	}
	s.last = ts
	s.registered = append(s.registered, ts)
	return ts, true
}

// Release lets the watermark pass a TSO whose outcome is settled.
func (s *Service) Release(ts TSO) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, _ := slices.BinarySearch(s.registered, ts)
	s.registered = slices.Delete(s.registered, i, i+1)
	s.signal()
}

// signal wakes WaitPast. s.mu is held.
func (s *Service) signal() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}
