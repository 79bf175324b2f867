package function

import "github.com/cqsql/cqsql/internal/sqlerr"

// MySQL's numbers for the errors and warnings that only functions raise.
const (
	precisionTooBig sqlerr.Code = 1426
)
