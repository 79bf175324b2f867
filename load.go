package cqsql

import "time"

// MemoryHeld returns the bytes that running queries, open transactions and the
// sessions' variables and prepared statements have counted against Config.MemoryLimit.
func (e *Engine) MemoryHeld() int64 { return e.exec.MemoryHeld() }

// LongestRunning returns how long the oldest running statement has run, or 0 if there is none.
func (e *Engine) LongestRunning() time.Duration { return e.exec.LongestRunning() }
