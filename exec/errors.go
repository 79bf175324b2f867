package exec

import (
	"context"
	"errors"

	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// explain returns the error that the client gets for err.
func (q *query) explain(err error) *sqlerr.Error {
	if cause := context.Cause(q); cause != nil && errors.Is(err, context.Canceled) {
		err = cause
	}
	failure := engineerr.Explain(err)
	if failure.Code == sqlerr.StorageFailed || failure.Code == sqlerr.CommitFailed {
		q.session.engine.Log.Error().Err(err).Msg("statement failed in the store")
	}
	return failure
}
