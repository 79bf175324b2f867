package tso

import (
	"context"
	"errors"
	"fmt"

	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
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
	// Witness returns a key that exists if and only if that batch landed, until Forget.
	Witness(ts TSO) []byte
	// Settled is called once, on any goroutine, if and only if Commit fails with
	// ErrUnknownOutcome: when the outcome is known, or the service closes. It
	// gets the TSO if the commit was seen to land, else zero.
	Settled(ts TSO)
}

// Stager is a Proposal that may have the store take most of its writes before it gets its timestamp, so
// that the watermark does not wait for those. Batch then returns the rest.
type Stager interface {
	// Stage returns those writes, or nil.
	Stage() *store.Batch
	// Staged is called once the store has them, and may still refuse the commit.
	Staged() error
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
		ts, err := stampAndStore(ctx, s, issuer, p)
		if ts == 0 {
			return 0, err
		}
		if !store.Settled(err) {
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

// stampAndStore returns the store's answer, and the TSO, if it has come to that.
func stampAndStore(ctx context.Context, s store.Store, issuer Issuer, p Proposal) (ts TSO, err error) {
	stamp := func() (_ *store.Batch, err error) {
		if ts != 0 { // the store has begun again
			issuer.Release(ts)
		}
		if ts, err = issuer.Issue(ctx); err != nil {
			return nil, err
		}
		batch := p.Batch(ts)
		batch.TSO = uint64(ts)
		return batch, nil
	}
	var batch *store.Batch
	stager, stages := p.(Stager)
	if stages {
		batch = stager.Stage()
	}
	if batch == nil {
		batch, err = stamp()
	} else {
		batch.Rest = func() (*store.Batch, error) {
			if err := stager.Staged(); err != nil {
				return nil, err
			}
			return stamp()
		}
	}
	if err == nil {
		err = s.Commit(ctx, batch)
	}
	return ts, err
}

func settle(ctx context.Context, s store.Store, issuer Issuer, d Doubt, answer error) (TSO, error) {
	outcome, err := d.Resolve(context.WithoutCancel(ctx), s)
	if outcome == Forgotten {
		err = errors.New("the history that would tell has been removed")
	}
	if err != nil {
		issuer.Postpone(d)
		return 0, fmt.Errorf("%w: %w; %w", ErrUnknownOutcome, answer, err)
	}
	issuer.Release(d.TSO)
	if outcome == NotLanded {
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

// Outcome is what the store says of a commit that has been fenced.
type Outcome string

// The outcomes.
const (
	Landed    Outcome = "landed"
	NotLanded Outcome = "not landed"
	// Forgotten is for a node that lost its hold on the watermark, as a paused one does, and looked too late.
	Forgotten Outcome = "forgotten"
)

var forgottenKey = codec.MetaKey("forgotten")

// Forget must come before the removal of witnesses up to last, so that their absence is not taken for proof.
func Forget(ctx context.Context, s store.Store, last TSO) error {
	_, err := store.UpdateNumber(ctx, s, forgottenKey, func(stored uint64) uint64 { return max(stored, uint64(last)) })
	return err
}

// Resolve fixes the outcome, by fencing the commit, and then looks it up.
func (d Doubt) Resolve(ctx context.Context, s store.Store) (Outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := s.AdvanceFence(ctx, uint64(d.TSO)); err != nil {
		return "", fmt.Errorf("advance the fence: %w", err)
	}
	return d.lookUp(ctx, s)
}

func (d Doubt) lookUp(ctx context.Context, s store.Store) (Outcome, error) {
	_, landed, err := store.Get(ctx, s, d.witness)
	if landed {
		return Landed, nil
	}
	var forgotten uint64
	if err == nil { // second, so that it covers a removal which the first read has seen
		forgotten, err = store.ReadNumber(ctx, s, forgottenKey)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("look the commit up: %w", err)
	case d.TSO <= TSO(forgotten):
		return Forgotten, nil
	}
	return NotLanded, nil
}

// Finish tells the proposal of a postponed commit what came of it.
func (d Doubt) Finish(outcome Outcome, log zerolog.Logger) {
	log.Warn().Uint64("tso", uint64(d.TSO)).Str("outcome", string(outcome)).Msg("a commit with no known outcome is settled")
	if outcome != Landed {
		d.TSO = 0
	}
	d.Settled(d.TSO)
}
