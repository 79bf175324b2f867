package chunk

import (
	"bytes"
	"cmp"
	"context"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// Trace is what there is of a key.
type Trace uint8

// The traces.
const (
	Deleted Trace = iota // a tombstone
	Loose
	Settled // and not hidden
)

// Trace shows visit those of some keys, which ascend and are of one space, that have any.
func (s *Snapshot) Trace(ctx context.Context, keys [][]byte, visit func(at int, trace Trace) error) error {
	space, _ := codec.SpaceOf(keys[0])
	d, err := s.Directory(ctx, space)
	f, loose := s.source(ctx, space).finder(d), s.Snapshot.Scan(ctx, store.Span{Start: keys[0], End: store.Successor(keys[len(keys)-1])}, store.Forward)
	for i, hasLoose := 0, loose.Next(); i < len(keys) && err == nil; i++ {
		if hasLoose && bytes.Compare(loose.Key(), keys[i]) < 0 {
			hasLoose = loose.Seek(keys[i])
		}
		var p *place
		switch {
		case !hasLoose || !bytes.Equal(loose.Key(), keys[i]):
			if p, err = f.find(keys[i]); p != nil && err == nil {
				err = visit(i, Settled)
			}
		case len(loose.Value()) > 0:
			err = visit(i, Loose)
		default:
			err = visit(i, Deleted)
		}
	}
	return cmp.Or(loose.Err(), err, loose.Close())
}
