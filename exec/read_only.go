package exec

import (
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// readOnlyState is read_only and super_read_only.
type readOnlyState struct{ level atomic.Int32 }

const (
	writable int32 = iota
	readOnlyForUsers
	readOnlyForAll
)

func (r *readOnlyState) ban(s *Session) error {
	option := "--read-only"
	switch level := r.level.Load(); {
	case level == writable, level == readOnlyForUsers && s.Viewer().KillsAll:
		return nil
	case level == readOnlyForAll:
		option = "--super-read-only"
	}
	return sqlerr.New(sqlerr.OptionPrevents, "The MySQL server is running with the %s option so it cannot execute this statement", option)
}

func (r *readOnlyState) variables() map[string]coltype.Value {
	level := r.level.Load()
	return map[string]coltype.Value{"read_only": int8(min(level, readOnlyForUsers)), "super_read_only": int8(level / readOnlyForAll)}
}

// setReadOnly follows either variable. As in MySQL, it returns once no write that it forbids can still commit.
func (s *Session) setReadOnly(ctx *sql.Context, super, on bool) error {
	state := &s.engine.readOnly.level
	level := state.Load()
	switch {
	case on && super:
		level = readOnlyForAll
	case on:
		level = max(level, readOnlyForUsers)
	case super:
		level = min(level, readOnlyForUsers)
	default:
		level = writable
	}
	if level <= state.Load() || s.globalHolder != nil {
		state.Store(level)
		return nil
	}
	if s.tablesHolder != nil || s.open != nil {
		return errHasLockedTables
	}
	t := s.engine.Txns.Begin(txn.Options{Owner: s.login.Account, ConnectionID: s.ID(), Priority: s.priority})
	defer t.Rollback()
	statement, err := t.BeginStatement(ctx, txn.StatementOptions{LockTimeout: s.tableTimeout})
	if err != nil {
		return err
	}
	defer statement.End()
	if err = shutGates(ctx, statement); err == nil {
		state.Store(level)
	}
	return err
}
