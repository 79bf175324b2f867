package txn

// Memory is what the buffers of transactions are counted against.
type Memory interface {
	Reserve(bytes int64) error
	Release(bytes int64)
}

const (
	// memoryStep is the unit of counting. A buffer smaller than that is not counted.
	memoryStep = 64 << 10
	// recordOverhead is a record's header and its place in the index.
	recordOverhead = 24
)

// fitMemory makes what is reserved fit the buffer with that many more bytes. Only growth can fail.
func (t *Txn) fitMemory(more int64) error {
	needed := (t.writes.bytes + recordOverhead*t.writes.steps + more) / memoryStep * memoryStep
	if needed == t.reserved || t.opts.Memory == nil {
		return nil
	}
	if needed < t.reserved {
		t.opts.Memory.Release(t.reserved - needed)
	} else if err := t.opts.Memory.Reserve(needed - t.reserved); err != nil {
		return err
	}
	t.reserved = needed
	return nil
}

// shrinkMemory gives back what dropped writes had.
func (t *Txn) shrinkMemory() {
	if t.writes.bytes+recordOverhead*t.writes.steps < t.reserved {
		_ = t.fitMemory(0) // it does not grow
	}
}
