package exec

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
)

// processList gives SHOW PROCESSLIST the connections that one session may see.
// The rest of the interface is the engine's own bookkeeping, which queries replace.
type processList struct {
	sql.EmptyProcessList
	viewer *Session
}

func (l processList) Processes() []sql.Process {
	e, viewer := l.viewer.engine, l.viewer.Viewer()
	e.mu.Lock()
	sessions := slices.Collect(maps.Values(e.clients))
	e.mu.Unlock()
	var processes []sql.Process
	for _, s := range sessions {
		if viewer.Sees(s.Account()) {
			processes = append(processes, s.process())
		}
	}
	slices.SortFunc(processes, func(a, b sql.Process) int { return cmp.Compare(a.Connection, b.Connection) })
	return processes
}

func (s *Session) process() sql.Process {
	client := s.login.Client
	p := sql.Process{
		Connection: client.ID, User: client.User, Host: client.Address, Database: *s.database.Load(),
		Command: sql.ProcessCommandSleep, StartedAt: time.Unix(0, s.idleSince.Load()),
	}
	if q := s.running.Load(); q != nil {
		p.Command, p.Query, p.StartedAt = sql.ProcessCommandQuery, q.info().SQL, q.started
	}
	return p
}
