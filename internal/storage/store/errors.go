package store

import "errors"

// Refusals. A batch that gets one of these did not land and never will.
var (
	ErrFenced      = NotCommitted(errors.New("the commit timestamp is at or below the fence"))
	ErrGuardFailed = NotCommitted(errors.New("a guarded key does not hold the expected value"))
	ErrDiskFull    = NotCommitted(errors.New("the disk is nearly full"))
	ErrKeyTooLong  = NotCommitted(errors.New("a key is too long"))
	ErrExhausted   = NotCommitted(errors.New("the store is too busy"))
	ErrClosed      = NotCommitted(errors.New("the store is closed"))
)

// ErrUnavailable marks a failure to reach the store, or of the store itself, that may pass.
var ErrUnavailable = errors.New("the store is unavailable")

type notCommittedError struct{ error }

func (e *notCommittedError) Unwrap() error { return e.error }

// NotCommitted marks err as proof that a batch did not land and never will.
func NotCommitted(err error) error { return &notCommittedError{err} }

// Settled reports whether err, an answer of Commit, is the last word on its
// batch. Whatever is not known to be final is unsettled.
func Settled(err error) bool {
	if err == nil {
		return true
	}
	_, final := errors.AsType[*notCommittedError](err)
	return final
}
