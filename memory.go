package cqsql

// MemoryHeld returns the bytes that running queries, open transactions and the
// sessions' variables and prepared statements have counted against Config.MemoryLimit.
func (e *Engine) MemoryHeld() int64 { return e.exec.MemoryHeld() }
