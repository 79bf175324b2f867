package engineerr

import (
	"context"
	"errors"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/kill"
)

// Explain gives an error from any layer MySQL's number for it, and keeps it as the cause.
func Explain(err error) *sqlerr.Error {
	err = sql.UnwrapError(err)
	if numbered, ok := errors.AsType[*sqlerr.Error](err); ok {
		return numbered
	}
	return explain(err).Because(err)
}

func explain(err error) *sqlerr.Error {
	if duplicate, ok := errors.AsType[*table.Duplicate](err); ok {
		return sqlerr.New(sqlerr.DuplicateKey, "%v", duplicate)
	}
	if tooLarge, ok := errors.AsType[*txn.TooLargeError](err); ok {
		return sqlerr.New(sqlerr.TransactionTooLarge, "%v: see max_transaction_size (--max-transaction-size)", tooLarge)
	}
	for _, known := range knownErrors {
		if !errors.Is(err, known.cause) {
			continue
		}
		if known.message == "" {
			return sqlerr.New(known.code, "%v", err)
		}
		return sqlerr.New(known.code, "%s", known.message)
	}
	failure := Number(err)
	if what, _, found := strings.Cut(failure.Message, " has not yet been implemented"); found { // the engine goes on to name its own project
		return sqlerr.New(sqlerr.NotSupported, "%s is not supported", what)
	}
	return failure
}

var knownErrors = []struct {
	cause   error
	code    sqlerr.Code
	message string // empty to keep the error's own
}{
	// The first four wrap their causes, such as a timeout.
	{txn.ErrUnknownOutcome, sqlerr.CommitFailed, ""},
	{store.ErrUnavailable, sqlerr.StorageFailed, ""},
	{store.ErrExhausted, sqlerr.StoreBusy, ""},
	{nodes.ErrUnreachable, sqlerr.NodeUnreachable, ""},
	{lock.ErrLost, sqlerr.Deadlock, "The transaction's locks were lost when its node lost touch with the leader; try restarting transaction"},
	{lock.ErrDeadlock, sqlerr.Deadlock, "Deadlock found when trying to get lock; try restarting transaction"},
	{lock.ErrTimeout, sqlerr.LockWaitTimeout, "Lock wait timeout exceeded; try restarting transaction"},
	{lock.ErrWouldWait, sqlerr.LockNoWait, "Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set."},
	{txn.ErrReadOnly, sqlerr.ReadOnlyTransaction, "Cannot execute statement in a READ ONLY transaction."},
	{txn.ErrKilled, sqlerr.Interrupted, "Query execution was interrupted: its transaction was killed"},
	{jobs.ErrKilled, sqlerr.Interrupted, "Query execution was interrupted: its job was killed"},
	{jobs.ErrClosed, sqlerr.ShuttingDown, "Server shutdown in progress"},
	{kill.ErrCancelled, sqlerr.Interrupted, Interrupted},
	{context.Canceled, sqlerr.Interrupted, Interrupted},
	{context.DeadlineExceeded, sqlerr.StatementTimeout, "Query execution was interrupted: its time is up"},
	{store.ErrDiskFull, sqlerr.DiskFull, ""},
	{store.ErrKeyTooLong, sqlerr.KeyTooLong, ""},
	{nodes.ErrGone, sqlerr.NodeUnreachable, ""},
	{codec.ErrCorrupt, sqlerr.StorageFailed, ""},
}

// Interrupted is MySQL's message for a statement that was killed.
const Interrupted = "Query execution was interrupted"
