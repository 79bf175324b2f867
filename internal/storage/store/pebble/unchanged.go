package pebble

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// removeUnchanged has a batch delete the keys that hold their values. Many that follow each other
// go as a range, which costs the log and later scans next to nothing. s.mu is held.
func (s *Store) removeUnchanged(logged *pebble.Batch, keys []store.Op) error {
	if len(keys) == 0 {
		return nil
	}
	stored, err := s.db.NewIter(&pebble.IterOptions{LowerBound: keys[0].Key, UpperBound: store.Successor(keys[len(keys)-1].Key)})
	if err != nil {
		return store.NotCommitted(translate(err))
	}
	for len(keys) > 0 && err == nil {
		same := 0
		for more := stored.SeekGE(keys[0].Key); more && same < len(keys) && isAt(stored, keys[same]); more = stored.Next() {
			same++
		}
		err, keys = cmp.Or(stored.Error(), remove(logged, keys[:same])), keys[max(same, 1):]
	}
	if err = errors.Join(err, stored.Close()); err != nil {
		return store.NotCommitted(translate(err))
	}
	return nil
}

func isAt(stored *pebble.Iterator, op store.Op) bool {
	value, err := stored.ValueAndErr()
	return err == nil && bytes.Equal(stored.Key(), op.Key) && bytes.Equal(value, op.Value)
}

func remove(logged *pebble.Batch, neighbours []store.Op) (err error) {
	const many = 256
	if len(neighbours) >= many {
		return logged.DeleteRange(neighbours[0].Key, store.Successor(neighbours[len(neighbours)-1].Key), nil)
	}
	for _, op := range neighbours {
		err = cmp.Or(err, logged.Delete(op.Key, nil))
	}
	return err
}
