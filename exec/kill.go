package exec

import (
	"context"
	"errors"
	"strconv"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
	syntax "github.com/cqsql/cqsql/sql"
)

// KillOutcome is what came of a kill.
type KillOutcome uint8

// The outcomes. Their numbers pass between nodes.
const (
	Killed     KillOutcome = iota
	NotRunning             // nothing by that id is running
	TooLate                // it was committing, or had just ended
)

// killOrder goes to the node that owns its target.
type killOrder struct {
	By   account.Viewer
	Kind kill.Kind
	ID   kill.ID
	Wait bool
}

// connectionKillOrder is MySQL's KILL, which is how drivers cancel a statement.
type connectionKillOrder struct {
	By        account.Viewer
	ID        uint32
	QueryOnly bool
}

type killMethods struct {
	byID     nodes.Method[killOrder, KillOutcome]
	byNumber nodes.Method[connectionKillOrder, nodes.Nothing]
}

// Kill stops a query, transaction or job on any node. With wait, it returns when that has freed all that it held.
func (e *Engine) Kill(ctx context.Context, by account.Viewer, kind kill.Kind, id kill.ID, wait bool) (KillOutcome, error) {
	outcome, err := e.kills.byID.Ask(ctx, id.Node(), killOrder{by, kind, id, wait})
	if errors.Is(err, nodes.ErrGone) {
		return NotRunning, nil
	}
	return outcome, err
}

func (e *Engine) killHere(ctx context.Context, o killOrder) (KillOutcome, error) {
	target, ok := e.Registry.Find(o.Kind, o.ID)
	switch {
	case !ok:
		return NotRunning, nil
	case !o.By.KillsAll && target.Owner() != o.By.Account:
		return 0, sqlerr.New(sqlerr.KillDenied, "You are not owner of %s %s: killing it needs SUPER or CONNECTION_ADMIN", o.Kind, o.ID)
	case !target.Kill():
		return TooLate, nil
	}
	e.Observer.Killed(o.Kind.String())
	e.Log.Info().Stringer("kind", o.Kind).Stringer("id", o.ID).Stringer("by", o.By.Account).Msg("killed")
	if !o.Wait {
		return Killed, nil
	}
	return Killed, waitFor(ctx, target.Done())
}

func (e *Engine) handleKills() {
	e.kills = killMethods{nodes.Define(e.Nodes, "kill", e.killHere), nodes.Define(e.Nodes, "kill-connection", e.killConnectionHere)}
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
	outcome, err := e.Kill(st.query, st.session.Viewer(), stmt.Kind, id, !stmt.NoWait)
	switch {
	case err != nil:
		return err
	case outcome == NotRunning:
		st.Warn(sqlerr.UnknownThread, "No %s with id %s is running", stmt.Kind, id)
	case outcome == TooLate:
		st.Warn(sqlerr.UnknownThread, "The %s %s could no longer be stopped", stmt.Kind, id)
	default:
		st.SetAffected(1)
	}
	return nil
}

// waitFor waits until stopped is closed. A statement that has killed itself, or
// something that it is a part of, is cancelled by then, and so does not wait.
func waitFor(ctx context.Context, stopped <-chan struct{}) error {
	select {
	case <-stopped:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func errUnknownThread[Number string | uint32](number Number) error {
	return sqlerr.New(sqlerr.UnknownThread, "Unknown thread id: %v", number)
}

func (e *Engine) killByNumber(st *Statement, number string, queryOnly bool) error {
	id, err := strconv.ParseUint(number, 10, 32)
	if err != nil {
		return errUnknownThread(number)
	}
	owner, ok := e.Nodes.Find(st.query, func(p nodes.Peer) bool { return p.HasConnection(uint32(id)) })
	if !ok {
		return errUnknownThread(number)
	}
	_, err = e.kills.byNumber.Ask(st.query, owner.ID, connectionKillOrder{st.session.Viewer(), uint32(id), queryOnly})
	return err
}

func (e *Engine) killConnectionHere(ctx context.Context, o connectionKillOrder) (none nodes.Nothing, _ error) {
	victim := e.client(o.ID)
	if victim == nil {
		return none, errUnknownThread(o.ID)
	}
	if !o.By.KillsAll && victim.login.Account != o.By.Account {
		return none, sqlerr.New(sqlerr.KillDenied, "You are not owner of thread %d", o.ID)
	}
	if !o.QueryOnly {
		e.Observer.Killed("connection")
		victim.login.Client.Disconnect()
		return none, waitFor(ctx, victim.closed)
	}
	if q := victim.running.Load(); q != nil && q.stop(errKilled) {
		e.Observer.Killed(kill.Query.String())
		return none, waitFor(ctx, q.done)
	}
	return none, nil
}
