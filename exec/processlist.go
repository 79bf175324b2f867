package exec

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/kill"
)

// processList gives SHOW PROCESSLIST the connections that one session may see.
// The rest of the interface is the engine's own bookkeeping, which queries replace.
type processList struct {
	sql.EmptyProcessList
	viewer *Session
}

// process describes a connection.
type process struct {
	ID                          uint32
	Account                     kill.Account
	User, Host, Database, Query string
	Command                     sql.ProcessCommand
	Since                       time.Time
}

func (l processList) Processes() (processes []sql.Process) {
	all, err := l.viewer.engine.gatherProcesses(context.Background())
	if err != nil {
		l.viewer.Warn(incomplete(err))
	}
	slices.SortFunc(all, func(a, b process) int { return cmp.Compare(a.ID, b.ID) })
	viewer := l.viewer.Viewer()
	for _, p := range all {
		if viewer.Sees(p.Account) {
			processes = append(processes, sql.Process{
				Connection: p.ID, User: p.User, Host: p.Host, Database: p.Database, Command: p.Command, Query: p.Query, StartedAt: p.Since,
			})
		}
	}
	return processes
}

func (e *Engine) processes() (processes []process) {
	e.mu.Lock()
	sessions := slices.Collect(maps.Values(e.clients))
	e.mu.Unlock()
	for _, s := range sessions {
		processes = append(processes, s.process())
	}
	return processes
}

func (s *Session) process() process {
	client := s.login.Client
	p := process{
		ID: client.ID, Account: s.login.Account, User: client.User, Host: client.Address, Database: *s.database.Load(),
		Command: sql.ProcessCommandSleep, Since: time.Unix(0, s.idleSince.Load()),
	}
	if q := s.running.Load(); q != nil {
		p.Command, p.Query, p.Since = sql.ProcessCommandQuery, q.info().SQL, q.started
	}
	return p
}
