package cq

import (
	"cmp"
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
// See nodes.IsSilence for one of its errors.
func (m *Manager) List(ctx context.Context, viewer exec.Viewer) ([]Info, error) {
	return m.list(ctx, func(schema string) bool { return viewer.Has(sql.PrivilegeType_Event, schema, "") })
}

// ListAll is List for every database.
func (m *Manager) ListAll(ctx context.Context) ([]Info, error) {
	return m.list(ctx, func(string) bool { return true })
}

func (m *Manager) list(ctx context.Context, wanted func(schema string) bool) (infos []Info, err error) {
	statuses, silence := m.mergedStatuses(ctx)
	err = store.View(ctx, m.Store, func(reader store.Reader) error {
		return eachRecord(ctx, reader, "", func(k key, encoded []byte) error {
			if schema, _ := k.split(); wanted(schema) {
				infos = append(infos, m.info(ctx, reader, k, encoded, statuses[k]))
			}
			return context.Cause(ctx)
		})
	})
	return infos, cmp.Or(err, silence)
}

func (m *Manager) info(ctx context.Context, reader store.Reader, k key, encoded []byte, known status) Info {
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
	if info.LastJob, info.LastError = known.LastJob, known.LastError; known.Failing {
		info.State = Failing
	}
	if q.Paused {
		info.State = Paused
	}
	return info
}
