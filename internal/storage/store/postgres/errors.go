package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// SQLSTATEs. Those of class CQ are raised in schema.sql.
const (
	guardFailed        = "CQ001"
	fenced             = "CQ002"
	deadlockDetected   = "40P01"
	diskFull           = "53100"
	tooManyConnections = "53300"
	dataCorrupted      = "XX001"
	indexCorrupted     = "XX002"
)

var (
	errNoAnswer     = fmt.Errorf("%w: PostgreSQL did not answer in time", store.ErrUnavailable)
	errUnreplicated = fmt.Errorf("%w: PostgreSQL's synchronous standby has not confirmed a commit", store.ErrUnavailable)
)

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// provesRollback reports whether err, the answer to a round trip with a COMMIT, shows that nothing landed.
//
// Severity ERROR aborts the transaction. FATAL and PANIC can come after the commit record
// is written, as can a timeout or a broken connection. SafeToRetry means that no byte was sent.
func provesRollback(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.SeverityUnlocalized == "ERROR"
	}
	return pgconn.SafeToRetry(err)
}

// ownError is an error of ours or of the caller's, on its way through code that explains PostgreSQL's.
type ownError struct{ error }

// explain turns an error of pgx into one of package store.
func explain(ctx context.Context, err error) error {
	if own, ok := errors.AsType[ownError](err); ok {
		return own.error
	}
	switch code := codeOf(err); {
	case err == nil, errors.Is(err, errUnreplicated):
		return err
	case code == guardFailed:
		return store.ErrGuardFailed
	case code == fenced:
		return store.ErrFenced
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case code == diskFull && provesRollback(err):
		return fmt.Errorf("%w: PostgreSQL: %w", store.ErrDiskFull, err)
	case code == dataCorrupted, code == indexCorrupted:
		return fmt.Errorf("%w: PostgreSQL: %w", codec.ErrCorrupt, err)
	case code == tooManyConnections:
		return fmt.Errorf("%w: PostgreSQL is at its max_connections: %w", store.ErrExhausted, err)
	}
	return fmt.Errorf("%w: PostgreSQL: %w", store.ErrUnavailable, err)
}
