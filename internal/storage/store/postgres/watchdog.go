package postgres

import (
	"context"
	"errors"
	"time"
)

// strikes is how many checks in a row may go unanswered before PostgreSQL counts as gone.
const strikes = 3

// watch mends two things that would otherwise last for ever.
//
// A node that freezes in mid-commit, or whose COMMIT is lost, holds locks in PostgreSQL that stop the
// fence and all behind it: its backend is ended. And when PostgreSQL itself falls silent, the calls
// that wait for it are failed.
func (s *Store) watch(ctx context.Context) {
	ticker := time.NewTicker(s.Patience / 4)
	defer ticker.Stop()
	for missed := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if !errors.Is(s.endStalled(ctx), errNoAnswer) {
			missed = 0
		} else if missed++; missed >= strikes {
			s.cutAll()
		}
	}
}

func (s *Store) endStalled(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.Patience, errNoAnswer)
	defer cancel()
	return s.once(ctx, s.watchdog, request{endStalled, [][]byte{bigint(uint64(s.Patience.Milliseconds() / 2))}}, func([][]byte) {
		s.Log.Warn().Msg("ended a PostgreSQL backend whose node had stalled in a commit")
	})
}
