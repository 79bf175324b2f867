package exec

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// NextSessionID returns a connection id that no open session of any node has.
func (e *Engine) NextSessionID() uint32 {
	e.mu.Lock()
	defer e.mu.Unlock()
	for {
		if id := nodes.ConnectionID(e.Slot, e.sessionsOpened.Add(1)); id != 0 && e.clients[id] == nil {
			return id
		}
	}
}

// client returns the session of one of this node's connections, or nil.
func (e *Engine) client(id uint32) *Session {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.clients[id]
}

func (e *Engine) disconnect(id uint32) {
	if s := e.client(id); s != nil {
		s.login.Client.Disconnect()
	}
}

// WarnOfSilence turns an error that only names the nodes which did not answer into a warning.
func WarnOfSilence(ctx *sql.Context, err error) error {
	if !nodes.IsSilence(err) {
		return err
	}
	ctx.Session.Warn(incomplete(err))
	return nil
}

func incomplete(err error) *sql.Warning {
	return &sql.Warning{Level: "Warning", Code: int(sqlerr.NodeUnreachable), Message: "The result may be incomplete: " + err.Error()}
}
