package cq

import (
	"context"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/kill"
)

// Every node has a runner for every query, but only that of the node which owns the query does its
// scheduled work. Two that both think so take turns at its record's lock, and the second finds nothing to do.

// peers is how a manager reaches those of the other nodes.
type peers struct {
	redefined    func(k string, _ uint64)
	wrote        func(target codec.TableID, _ uint64)
	suspension   nodes.Method[suspension, nodes.Nothing]
	gatherStatus func(context.Context) ([]status, error)
	wasReset     chan struct{}
}

// suspension lasts until its call is cancelled.
type suspension struct {
	Key   key
	Which jobFilter
}

func (m *Manager) meetPeers(g *nodes.Group) {
	m.peers = peers{
		redefined:    g.Topic("cq-redefined", func(k string, _ uint64) { m.runnerOf(key(k)).forgive() }),
		wrote:        nodes.NumberedTopic(g, "cq-wrote", func(target codec.TableID, _ uint64) { m.wakeReadersHere(target) }),
		gatherStatus: nodes.DefineList(g, "cq-status", m.statuses),
		wasReset:     make(chan struct{}, 1),
		suspension: nodes.Define(g, "cq-suspend", func(ctx context.Context, s suspension) (nodes.Nothing, error) {
			m.suspendHere(ctx, s.Key, s.Which)
			<-ctx.Done()
			return nodes.Nothing{}, nil
		}),
	}
	g.OnReset(m.reset)
}

func (m *Manager) reset() {
	select {
	case m.peers.wasReset <- struct{}{}:
	default:
	}
}

// followResets has every query looked at afresh, when it may have changed unheard or moved to this node.
func (m *Manager) followResets() {
	const retryInterval = 250 * time.Millisecond
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-m.peers.wasReset:
		}
		m.mu.RLock()
		for _, r := range m.runners {
			r.restart.Store(true)
			r.signal()
		}
		m.mu.RUnlock()
		if m.startStored(m.ctx) != nil {
			time.AfterFunc(retryInterval, m.reset)
		}
	}
}

// status is what only a query's runners know.
type status struct {
	Key       key
	LastJob   kill.ID
	LastJobAt time.Time
	LastError string
	Failing   bool
	RetryAt   time.Time `json:",omitzero"`
}

func (m *Manager) statuses() (all []status) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, r := range m.runners {
		if s := r.status(); s != (status{Key: r.key}) {
			all = append(all, s)
		}
	}
	return all
}

func (r *runner) status() status {
	r.mu.Lock()
	defer r.mu.Unlock()
	st := status{Key: r.key, LastJob: r.lastJob, LastJobAt: r.lastJobAt}
	for _, s := range r.setbacks {
		if s.err != nil && !st.Failing {
			st.LastError, st.Failing, st.RetryAt = s.err.Error(), !s.killed, s.retryAt.UTC()
			if s.killed {
				st.LastError += "; it will be tried again at " + calendar.FormatInstant(st.RetryAt) + ", or on RESUME or WAIT FOR"
			}
		}
	}
	return st
}

// mergedStatuses returns what the nodes know of each query. See nodes.IsSilence for one of its errors.
func (m *Manager) mergedStatuses(ctx context.Context) (map[key]status, error) {
	all, err := m.peers.gatherStatus(ctx)
	merged := map[key]status{}
	for _, s := range all {
		other := merged[s.Key]
		if other.LastJobAt.After(s.LastJobAt) {
			s.LastJob, s.LastJobAt = other.LastJob, other.LastJobAt
		}
		if s.LastError == "" {
			s.LastError, s.Failing, s.RetryAt = other.LastError, other.Failing, other.RetryAt
		}
		merged[s.Key] = s
	}
	return merged, err
}
