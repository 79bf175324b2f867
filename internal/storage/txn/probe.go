package txn

import (
	"bytes"
	"context"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// missesPerSurvey is how many absent keys make it worth looking for a gap, and
// hitsPerSurvey how many must then fall in it for that to have paid.
const missesPerSurvey, hitsPerSurvey = 32, 4

// probe reads the newest committed state for one statement. A bulk insert asks
// for millions of absent keys, nearly all in one empty stretch per space, so
// the probe learns that stretch and then answers without the store.
type probe struct {
	snap store.Glimpse
	gaps map[[codec.SpacePrefixLen]byte]*gap
}

// gap is what is known of one space in the probe's snapshot.
type gap struct {
	empty  *store.Span // holds no key
	misses int         // since the last survey
	hits   int         // in empty
	due    int         // misses at which to survey: it doubles for keys that scatter, and is 1 for those that come in runs
}

func (s *Statement) committedNow(ctx context.Context, key []byte) ([]byte, bool, error) {
	if s.probe == nil {
		s.probe = &probe{}
	}
	p := s.probe
	if p.snap == nil || p.snap.Stale() {
		snap, err := store.Peek(ctx, s.txn.cfg.Store)
		if err != nil {
			return nil, false, fmt.Errorf("take a snapshot: %w", err)
		}
		s.txn.closeSnapshot(p.snap)
		p.snap = snap
		for _, g := range p.gaps {
			g.empty = nil
		}
	}
	if len(key) < codec.SpacePrefixLen {
		return p.snap.Get(ctx, key)
	}
	return p.get(ctx, key)
}

func (p *probe) get(ctx context.Context, key []byte) ([]byte, bool, error) {
	space := [codec.SpacePrefixLen]byte(key)
	g := p.gaps[space]
	if g != nil && g.empty != nil && g.empty.Contains(key) {
		if g.hits++; g.hits == hitsPerSurvey {
			g.due = 1
		}
		return nil, false, nil
	}
	value, found, err := p.snap.Get(ctx, key)
	if found || err != nil {
		return value, found, err
	}
	if g == nil {
		if p.gaps == nil {
			p.gaps = map[[codec.SpacePrefixLen]byte]*gap{}
		}
		g = &gap{due: missesPerSurvey}
		p.gaps[space] = g
	}
	if g.misses++; g.misses < g.due {
		return nil, false, nil
	}
	g.misses, g.hits, g.due = 0, 0, 2*g.due
	return nil, false, p.survey(ctx, g, bytes.Clone(key))
}

// survey finds the empty stretch around an absent key. It looks down only if
// keys do not simply rise, since a queue's table has many deleted keys there.
func (p *probe) survey(ctx context.Context, g *gap, key []byte) error {
	space := store.PrefixSpan(key[:codec.SpacePrefixLen])
	empty := store.Span{Start: key, End: space.End}
	above, err := p.nearest(ctx, empty, store.Forward)
	if err != nil {
		return err
	}
	if above != nil {
		empty.End = above
	}
	if g.empty != nil && bytes.Compare(key, g.empty.Start) < 0 {
		below, err := p.nearest(ctx, store.Span{Start: space.Start, End: key}, store.Backward)
		if err != nil {
			return err
		}
		if empty.Start = space.Start; below != nil {
			empty.Start = store.Successor(below)
		}
	}
	g.empty = &empty
	return nil
}

// nearest returns the first key of a scan, or nil.
func (p *probe) nearest(ctx context.Context, span store.Span, dir store.Direction) ([]byte, error) {
	it := p.snap.Scan(ctx, span, dir)
	defer it.Close()
	if !it.Next() {
		return nil, it.Err()
	}
	return bytes.Clone(it.Key()), nil
}
