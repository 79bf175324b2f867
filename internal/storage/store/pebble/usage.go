package pebble

// Usage is how a store stands with its disk and its cache.
type Usage struct {
	Bytes, FreeBytes       uint64 // of its files, and of their disk
	CompactionDebt         uint64 // bytes
	CacheHits, CacheMisses int64
}

// Usage returns the store's figures now.
func (s *Store) Usage() (Usage, error) {
	v, err := s.acquire()
	if err != nil {
		return Usage{}, err
	}
	defer v.release()
	disk, err := s.options.FS.GetDiskUsage(s.dir)
	m := s.db.Metrics()
	return Usage{
		Bytes: m.DiskSpaceUsage(), FreeBytes: disk.AvailBytes, CompactionDebt: m.Compact.EstimatedDebt,
		CacheHits: m.BlockCache.Hits, CacheMisses: m.BlockCache.Misses,
	}, err
}
