package jobs

import (
	"context"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/kill"
)

func leaseKey(node kill.NodeID) []byte {
	return binary.BigEndian.AppendUint32([]byte{codec.PrefixLeases}, uint32(node))
}

// Leases returns those of all nodes.
func Leases(ctx context.Context, from store.Reader) (map[kill.NodeID]nodes.Lease, error) {
	leases := map[kill.NodeID]nodes.Lease{}
	return leases, store.Each(ctx, from, store.PrefixSpan([]byte{codec.PrefixLeases}), func(key, value []byte) (err error) {
		if len(key) != len(leaseKey(0)) {
			return fmt.Errorf("%w: %x is not the key of a lease", codec.ErrCorrupt, key)
		}
		leases[kill.NodeID(binary.BigEndian.Uint32(key[1:]))], err = store.DecodeRecord[nodes.Lease]("a lease", value)
		return err
	})
}

// RenewLease extends a node's lease to a term from now, and removes the leases that have ended.
func RenewLease(ctx context.Context, s store.Store, node kill.NodeID, now time.Time, term time.Duration) error {
	encoded, err := store.EncodeRecord(nodes.Lease{Renewed: now, Expiry: now.Add(term)})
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
