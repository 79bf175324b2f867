package txn

import (
	"errors"
	"fmt"

	"github.com/cqsql/cqsql/internal/storage/tso"
)

var (
	// ErrKilled is the answer to all that a killed transaction is asked to do.
	ErrKilled = errors.New("the transaction was killed")
	// ErrReadOnly refuses a write, or a lock for one, in a READ ONLY transaction.
	ErrReadOnly = errors.New("the transaction is read-only")
	// ErrRestart tells a statement to Restart and run again.
	ErrRestart = errors.New("a row changed after the statement's snapshot")
	// ErrEnded refuses the use of a transaction or a statement that is over.
	ErrEnded = errors.New("the transaction or statement has ended")
	// ErrUnknownOutcome is the one error of Commit after which the writes may
	// have landed. The transaction keeps its locks until that is settled.
	ErrUnknownOutcome = tso.ErrUnknownOutcome
)

// TooLargeError refuses a write that would take a transaction past its limit.
type TooLargeError struct {
	// Limit is in bytes.
	Limit int64
}

func (e *TooLargeError) Error() string {
	size := fmt.Sprintf("%d bytes", e.Limit)
	if e.Limit%(1<<20) == 0 {
		size = fmt.Sprintf("%d MiB", e.Limit>>20)
	}
	return "the transaction exceeds the transaction size limit of " + size
}
