package cq

import (
	"cmp"
	"context"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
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
	RetryAt                       time.Time // of the work that had that error
	LateData                      string    // as in the clause
	CompleteUntil                 time.Time // no bucket that has ended by then is owed; zero if that is not known
	BucketsOwed                   int64
	ChangesIgnored                int64
	Format                        int
	Definer                       string
	Definition                    string // a CREATE that runs as it is
	Text                          string // the CREATE as it was written

	query *query // nil if it is damaged
}

// List returns, by name, the queries of the databases in which viewer has the EVENT privilege.
// See nodes.IsSilence for one of its errors.
func (m *Manager) List(ctx context.Context, viewer account.Viewer) ([]Info, error) {
	return m.list(ctx, func(schema string) bool { return viewer.Has(sql.PrivilegeType_Event, schema, "") })
}

// ListAll is List for every database.
func (m *Manager) ListAll(ctx context.Context) ([]Info, error) {
	return m.list(ctx, func(string) bool { return true })
}

func (m *Manager) list(ctx context.Context, wanted func(schema string) bool) (infos []Info, err error) {
	statuses, silence := m.mergedStatuses(ctx)
	err = store.View(ctx, m.Store, func(reader store.Reader) error {
		s, err := m.sceneOf(ctx, reader)
		if err != nil {
			return err
		}
		return eachRecord(ctx, reader, "", func(k key, encoded []byte) error {
			if schema, _ := k.split(); wanted(schema) {
				infos = append(infos, m.info(ctx, s, k, encoded, statuses[k]))
			}
			return context.Cause(ctx)
		})
	})
	passDebtsOn(infos)
	return infos, cmp.Or(err, silence)
}

// passDebtsOn makes no query more complete than one that writes what it reads.
func passDebtsOn(infos []Info) {
	owing := map[codec.TableID]*Info{}
	for i, info := range infos {
		if info.BucketsOwed > 0 && !info.CompleteUntil.IsZero() {
			owing[info.query.Target.ID] = &infos[i]
		}
	}
	for again := len(owing) > 0; again; {
		again = false
		for i, info := range infos {
			if info.query == nil || owing[info.query.Source.ID] == nil {
				continue
			}
			if first, err := info.query.around(owing[info.query.Source.ID].CompleteUntil); err == nil && first.Start.Before(info.CompleteUntil) {
				infos[i].CompleteUntil, owing[info.query.Target.ID], again = first.Start.In(info.query.schedule.Zone), &infos[i], true
			}
		}
	}
}

func (m *Manager) info(ctx context.Context, at scene, k key, encoded []byte, known status) Info {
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
		LateData: q.lateClause(), RetryAt: known.RetryAt, query: q,
	}
	if o, err := q.currentOutlook(ctx, at.reader, now); err == nil { // else the runner has the same error
		info.NextExecution, info.Lag = o.execution, max(now.Sub(o.execution), 0)
		if o.waiting || o.blocked {
			info.State = Waiting
		}
		m.describeDebts(ctx, at, q, &info)
	}
	if info.LastJob, info.LastError = known.LastJob, known.LastError; known.Failing {
		info.State = Failing
	}
	if q.Paused {
		info.State = Paused
	}
	return info
}

// describeDebts counts in the changes that the query has yet to read, so that a paused one does not seem to owe nothing.
func (m *Manager) describeDebts(ctx context.Context, at scene, q *query, info *Info) {
	const mostChanges = 1_000_000
	s := &survey{query: q, scene: at, now: m.Now(), from: cursor{position: *q.position(), seen: q.Seen}, enough: func(s *survey) bool { return s.changes >= mostChanges }}
	m.mu.RLock()
	if r := m.runners[q.key()]; r != nil {
		s.from = r.cursorOf(q)
	}
	m.mu.RUnlock()
	if s.run(ctx) != nil || s.apply(ctx) != nil { // the runner has the same error
		return
	}
	covered, coveredErr := q.coveredUntil()
	due, dueErr := q.schedule.FirstNotBefore(justAfter(s.now))
	ran, err := q.schedule.Window(due - 1)
	if cmp.Or(coveredErr, dueErr, err) != nil {
		return
	}
	info.ChangesIgnored, info.BucketsOwed = q.Ignored, q.bucketsOwed(interval(covered, earlier(ran.End, s.now)))
	if s.changes < mostChanges {
		info.CompleteUntil = earlier(covered, q.Owed.first()).In(q.schedule.Zone)
	}
}
