package exec

import (
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/account"
)

// programs is what a session remembers of stored programs.
type programs struct {
	triggers map[*schema.Trigger]*parsedTrigger
	definers account.Definers
}

// within has run run as a part of a stored program.
func (s *Session) within(database, sqlMode string, as *account.Authority, run func() error) error {
	defer s.SetCurrentDatabase(*s.database.Load())
	s.SetCurrentDatabase(database)
	defer s.actAs(s.actAs(as))
	mode := s.sqlMode
	defer func() {
		if s.sqlMode != mode {
			_ = s.Set("sql_mode", mode) // it has had that value
		}
	}()
	if sqlMode != mode {
		if err := s.Set("sql_mode", sqlMode); err != nil {
			return err
		}
	}
	return run()
}
