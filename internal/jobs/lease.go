package jobs

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/cqsql/cqsql/internal/codec"
	"github.com/cqsql/cqsql/internal/store"
	"github.com/cqsql/cqsql/kill"
)

// Lease is a node's word that it is still doing the work that it has claimed.
// It decides only when another may take over: what stops the old holder from
// writing is that its claim is then gone.
type Lease struct {
	Renewed time.Time `json:"renewed"`
	Expiry  time.Time `json:"expiry"`
}

// Holds reports whether the lease is in force. One from long after now is not, as the clock has been set back.
func (l Lease) Holds(now time.Time) bool {
	return now.Before(l.Expiry) && l.Renewed.Sub(now) < l.Expiry.Sub(l.Renewed)
}

func leaseKey(node kill.NodeID) []byte {
	return binary.BigEndian.AppendUint32([]byte{codec.PrefixLeases}, uint32(node))
}

// Leases returns those of all nodes.
func Leases(ctx context.Context, from store.Reader) (leases map[kill.NodeID]Lease, err error) {
	leases = map[kill.NodeID]Lease{}
	all := from.Scan(ctx, store.PrefixSpan([]byte{codec.PrefixLeases}), store.Forward)
	for err == nil && all.Next() {
		if len(all.Key()) != len(leaseKey(0)) {
			err = fmt.Errorf("%w: %x is not the key of a lease", store.ErrCorrupt, all.Key())
			break
		}
		leases[kill.NodeID(binary.BigEndian.Uint32(all.Key()[1:]))], err = store.DecodeRecord[Lease]("a lease", all.Value())
	}
	return leases, errors.Join(err, all.Err(), all.Close())
}

// RenewLease extends a node's lease to a term from now, and removes the leases that have ended.
func RenewLease(ctx context.Context, s store.Store, node kill.NodeID, now time.Time, term time.Duration) error {
	encoded, err := store.EncodeRecord(Lease{Renewed: now, Expiry: now.Add(term)})
	batch := store.Batch{Essential: true}
	if err == nil {
		err = store.View(ctx, s, func(from store.Reader) error {
			leases, err := Leases(ctx, from)
			for other, lease := range leases {
				if other != node && !lease.Holds(now) {
					batch.Delete(leaseKey(other))
				}
			}
			return err
		})
	}
	if err == nil {
		batch.Put(leaseKey(node), encoded)
		err = s.Commit(ctx, &batch)
	}
	if err != nil {
		return fmt.Errorf("renew the node's lease: %w", err)
	}
	return nil
}
