package tso

import (
	"context"
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/internal/store"
	"github.com/cqsql/cqsql/kill"
)

// maxAttempts bounds the retries of a commit that the fence refuses. Our own
// fence is below every new TSO, so one that keeps refusing is not ours.
const maxAttempts = 64

// ErrUnknownOutcome means that a commit may or may not have landed.
var ErrUnknownOutcome = errors.New("the outcome of the commit is unknown")

// Proposal is a commit that lacks only its timestamp.
type Proposal interface {
	// Owner returns the transaction, whose locks must outlast the commit.
	Owner() kill.ID
	// Batch returns the writes as they are to be stored under ts.
	Batch(ts TSO) *store.Batch
	// Witness returns a key that exists if and only if that batch landed.
	Witness(ts TSO) []byte
	// Settled is called once, on any goroutine, if and only if Commit fails with
	// ErrUnknownOutcome: when the outcome is known, or the service closes. It
	// gets the TSO if the commit was seen to land, else zero.
	Settled(ts TSO)
}

// Issuer is where a commit gets its timestamps: a Service, or the way to one on another node.
type Issuer interface {
	// Issue returns a TSO that the watermark does not pass until Release.
	Issue(ctx context.Context) (TSO, error)
	// Release is called once the outcome under a TSO is settled.
	Release(TSO)
	// Postpone takes over a commit that cannot be settled now, and its TSO.
	Postpone(Doubt)
}

// Commit stores a proposal under a new TSO. After any error but
// ErrUnknownOutcome, the proposal has not landed and never will.
func Commit(ctx context.Context, s store.Store, issuer Issuer, p Proposal) (TSO, error) {
	for attempt := 1; ; attempt++ {
		ts, err := issuer.Issue(ctx)
		if err != nil {
			return 0, err
		}
		batch := p.Batch(ts)
		batch.TSO = uint64(ts)
		if err = s.Commit(ctx, batch); !store.Settled(err) {
			return settle(ctx, s, issuer, Doubt{TSO: ts, Settled: p.Settled, witness: p.Witness(ts)}, err)
		}
		issuer.Release(ts)
		if err == nil {
			return ts, nil
		}
		if !errors.Is(err, store.ErrFenced) || attempt == maxAttempts {
			return 0, err
		}
	}
}

func settle(ctx context.Context, s store.Store, issuer Issuer, d Doubt, answer error) (TSO, error) {
	landed, err := d.Resolve(context.WithoutCancel(ctx), s)
	if err != nil {
		issuer.Postpone(d)
		return 0, fmt.Errorf("%w: %w; %w", ErrUnknownOutcome, answer, err)
	}
	issuer.Release(d.TSO)
	if !landed {
		return 0, store.NotCommitted(fmt.Errorf("the commit did not land: %w", answer))
	}
	return d.TSO, nil
}

// Doubt is a commit that got no final answer.
type Doubt struct {
	TSO     TSO
	Settled func(TSO) // the proposal's
	witness []byte
}

// Resolve fixes the outcome, by fencing the commit, and then looks it up.
func (d Doubt) Resolve(ctx context.Context, s store.Store) (landed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := s.AdvanceFence(ctx, uint64(d.TSO)); err != nil {
		return false, fmt.Errorf("advance the fence: %w", err)
	}
	return d.lookUp(ctx, s)
}

func (d Doubt) lookUp(ctx context.Context, s store.Store) (landed bool, err error) {
	if _, landed, err = store.Get(ctx, s, d.witness); err != nil {
		return false, fmt.Errorf("look the commit up: %w", err)
	}
	return landed, nil
}

// Finish tells the proposal of a postponed commit what came of it.
func (d Doubt) Finish(landed bool, log zerolog.Logger) {
	log.Warn().Uint64("tso", uint64(d.TSO)).Bool("landed", landed).Msg("a commit with no known outcome is settled")
	if !landed {
		d.TSO = 0
	}
	d.Settled(d.TSO)
}
