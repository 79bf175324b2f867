package txn

import "github.com/cqsql/cqsql/internal/storage/spill"

// KeySet is keys of rows, which go to disk as a transaction's writes do. It is for one goroutine, and must be closed.
type KeySet struct{ scratch Statement }

// NewKeySet returns an empty one, which is counted as the statement's transaction is.
func (s *Statement) NewKeySet() *KeySet {
	return &KeySet{Statement{ctx: s.ctx, txn: &Txn{opts: s.txn.opts, files: spill.Scope{Space: s.txn.opts.Files}}}}
}

// Add reports whether a key is new.
func (k *KeySet) Add(key []byte) (bool, error) {
	s := &k.scratch
	_, found, err := s.ownWrite(s.ctx, key)
	if err == nil && !found {
		if err = s.makeRoom(int64(len(key))); err == nil {
			s.txn.writes.add(plainPut, key, nil)
		}
	}
	return !found, err
}

// Close gives back the memory and the files.
func (k *KeySet) Close() { k.scratch.txn.freeWrites() }
