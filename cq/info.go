package cq

import (
	"context"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/store"
	"github.com/cqsql/cqsql/kill"
)

// State is what a query is doing.
type State string

// The states.
const (
	Active  State = "ACTIVE"
	Paused  State = "PAUSED"
	Waiting State = "WAITING" // for an upstream query
	Failing State = "FAILING"
)

// Info describes a query. Of one whose record is damaged it has little but the name and the error.
type Info struct {
	Schema, Name                  string
	State                         State
	Every, StartOffset, EndOffset string
	Boundary                      time.Time
	ExplicitBoundary              bool
	Zone                          string
	Policy                        Policy
	Source, Target                string
	Next                          int64
	NextExecution                 time.Time
	Lag                           time.Duration // since the next occurrence was due
	Discarded                     int64
	LastJob                       kill.ID
	LastError                     string
	Format                        int
	Definer                       string
	Definition                    string // a CREATE that runs as it is
	Text                          string // the CREATE as it was written
}

// List returns, by name, the queries of the databases in which viewer has the EVENT privilege.
func (m *Manager) List(ctx context.Context, viewer exec.Viewer) (infos []Info, err error) {
	err = m.read(ctx, func(reader store.Reader) error {
		return eachRecord(ctx, reader, "", func(k key, encoded []byte) error {
			if schema, _ := k.split(); viewer.Has(sql.PrivilegeType_Event, schema, "") {
				infos = append(infos, m.info(ctx, reader, k, encoded))
			}
			return context.Cause(ctx)
		})
	})
	return infos, err
}

func (m *Manager) info(ctx context.Context, reader store.Reader, k key, encoded []byte) Info {
	q, err := decodeNamed(k, encoded)
	if err != nil {
		schema, name := k.split()
		return Info{Schema: schema, Name: name, State: Failing, LastError: err.Error(), Format: formatOf(encoded)}
	}
	s, now := q.schedule, m.Now()
	info := Info{
		Schema: q.Schema, Name: q.Name, State: Active,
		Every: s.Every.String(), StartOffset: s.StartOffset.String(), EndOffset: s.EndOffset.String(),
		Boundary: s.Anchor, ExplicitBoundary: q.explicitBoundary, Zone: q.Zone, Policy: q.Policy,
		Source: q.Source.String(), Target: q.Target.String(), Next: q.next, Discarded: q.Discarded,
		Format: q.Format, Definer: q.Definer.String(), Definition: q.definition(), Text: q.Text,
	}
	if o, err := q.currentOutlook(ctx, reader, now); err == nil { // else the runner has the same error
		info.NextExecution, info.Lag = o.execution, max(now.Sub(o.execution), 0)
		if o.waiting {
			info.State = Waiting
		}
	}
	m.addStatus(k, &info)
	if q.Paused {
		info.State = Paused
	}
	return info
}

// addStatus adds what only the query's runner knows.
func (m *Manager) addStatus(k key, info *Info) {
	m.mu.RLock()
	r := m.runners[k]
	m.mu.RUnlock()
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	info.LastJob = r.lastJob
	for _, s := range r.setbacks {
		if s.err != nil && info.State != Failing {
			if info.LastError = s.err.Error(); !s.killed {
				info.State = Failing
			}
		}
	}
}
