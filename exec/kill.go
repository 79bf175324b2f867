package exec

import (
	"context"
	"strconv"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
	syntax "github.com/cqsql/cqsql/sql"
)

// KillOutcome is what came of a kill.
type KillOutcome uint8

// The outcomes.
const (
	Killed     KillOutcome = iota
	NotRunning             // nothing by that id is running
	TooLate                // it was committing, or had just ended
)

// Kill stops a query, transaction or job. Stopped is closed when that has freed all that it held.
func (e *Engine) Kill(by Viewer, kind kill.Kind, id kill.ID) (outcome KillOutcome, stopped <-chan struct{}, err error) {
	target, ok := e.Registry.Find(kind, id)
	switch {
	case !ok:
		return NotRunning, nil, nil
	case !by.KillsAll && target.Owner() != by.Account:
		return 0, nil, sqlerr.New(sqlerr.KillDenied, "You are not owner of %s %s: killing it needs SUPER or CONNECTION_ADMIN", kind, id)
	case !target.Kill():
		return TooLate, nil, nil
	}
	e.Log.Info().Stringer("kind", kind).Stringer("id", id).Stringer("by", by.Account).Msg("killed")
	return Killed, target.Done(), nil
}

func (e *Engine) handleKills() {
	Handle(e, Handler[*syntax.Kill]{Run: e.killByID})
	Handle(e, Handler[*syntax.KillConnection]{Run: func(st *Statement, stmt *syntax.KillConnection) error {
		text, err := st.Text(stmt.ID)
		if err != nil {
			return err
		}
		return e.killByNumber(st, text, stmt.QueryOnly)
	}})
}

func (e *Engine) killByID(st *Statement, stmt *syntax.Kill) error {
	text, err := st.Text(stmt.ID)
	if err != nil {
		return err
	}
	if _, err := strconv.ParseUint(text, 10, 64); err == nil && stmt.Kind == kill.Query && stmt.ID.Kind != syntax.TextValue {
		return e.killByNumber(st, text, true)
	}
	id, err := kill.ParseID(text)
	if err != nil {
		return sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to KILL: %v", err)
	}
	outcome, stopped, err := e.Kill(st.session.Viewer(), stmt.Kind, id)
	switch {
	case err != nil:
		return err
	case stmt.NoWait && outcome == Killed:
		st.SetAffected(1)
	case outcome == NotRunning:
		st.Warn(sqlerr.UnknownThread, "No %s with id %s is running", stmt.Kind, id)
	case outcome == TooLate:
		st.Warn(sqlerr.UnknownThread, "The %s %s could no longer be stopped", stmt.Kind, id)
	default:
		st.SetAffected(1)
		return st.waitFor(stopped)
	}
	return nil
}

// waitFor waits until stopped is closed. A statement that has killed itself, or
// something that it is a part of, is cancelled by then, and so does not wait.
func (st *Statement) waitFor(stopped <-chan struct{}) error {
	select {
	case <-stopped:
		return nil
	case <-st.query.Done():
		return context.Cause(st.query)
	}
}

// killByNumber is MySQL's KILL, which is how drivers cancel a statement.
func (e *Engine) killByNumber(st *Statement, number string, queryOnly bool) error {
	id, err := strconv.ParseUint(number, 10, 32)
	e.mu.Lock()
	victim := e.clients[uint32(id)]
	e.mu.Unlock()
	if err != nil || victim == nil {
		return sqlerr.New(sqlerr.UnknownThread, "Unknown thread id: %s", number)
	}
	if by := st.session.Viewer(); !by.KillsAll && victim.Account() != by.Account {
		return sqlerr.New(sqlerr.KillDenied, "You are not owner of thread %d", id)
	}
	if !queryOnly {
		victim.login.Client.Disconnect()
		return st.waitFor(victim.closed)
	}
	if q := victim.running.Load(); q != nil && q.stop(errKilled) {
		return st.waitFor(q.done)
	}
	return nil
}
