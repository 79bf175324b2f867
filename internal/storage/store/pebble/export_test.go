package pebble

// IngestEverything sends even the smallest stream past the log.
func (s *Store) IngestEverything() { s.ingestBytes = 1 }

// Applied counts the batches that have entered Pebble, synced or not.
func (s *Store) Applied() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.applied.number
}

// CachedBytes is the size of the blocks that have been read.
func (s *Store) CachedBytes() int64 { return s.db.Metrics().BlockCache.Size }
