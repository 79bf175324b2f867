package jobs

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/kill"
)

const (
	keptPerSubject = 100
	failuresKept   = 24 * time.Hour
)

// ledger knows which finished rows the store holds, so that trimming the
// history reads nothing. It is safe for concurrent use.
type ledger struct {
	mu        sync.Mutex
	bySubject map[string][]ledgerEntry // in the order of finishing
}

type ledgerEntry struct {
	id        kill.ID
	keepUntil time.Time // even if it is not among the newest
}

// admit notes a finished row, again if its status changed, and returns the
// rows that it pushes out of the history.
func (l *ledger) admit(info Info, now time.Time) (expired []kill.ID) {
	entry := ledgerEntry{id: info.ID}
	if info.Status == Failed {
		entry.keepUntil = info.FinishTime.Add(failuresKept)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	entries := slices.DeleteFunc(l.bySubject[info.Subject], func(e ledgerEntry) bool { return e.id == info.ID })
	entries = append(entries, entry)
	kept := entries[:0]
	for i, e := range entries {
		if i >= len(entries)-keptPerSubject || now.Before(e.keepUntil) {
			kept = append(kept, e)
		} else {
			expired = append(expired, e.id)
		}
	}
	l.bySubject[info.Subject] = kept
	return expired
}

// lost is the row of a job that is not running, yet never stored its end.
func lost(info Info) Info {
	info.Status, info.Error = Failed, "the server stopped before the job's end was recorded"
	return info
}

// loadHistory fills the ledger, and fails the jobs of processes that died.
func (p *Pool) loadHistory(ctx context.Context) error {
	rows, err := readRecords(ctx, p.cfg.Store)
	if err != nil {
		return err
	}
	var w batchWriter
	now := p.cfg.Now()
	rows = slices.DeleteFunc(rows, func(info Info) bool {
		return !info.Status.Finished() && slices.ContainsFunc(p.cfg.Nodes.Peers(), func(node nodes.Peer) bool {
			return node.ID == info.ID.Node() && node.State == nodes.Alive
		})
	})
	for i, info := range rows {
		if !info.Status.Finished() {
			rows[i] = lost(info)
			rows[i].FinishTime = now
			if err := writeRecord(&w, rows[i], nil); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(rows, func(a, b Info) int { return a.FinishTime.Compare(b.FinishTime) })
	for _, info := range rows {
		for _, id := range p.ledger.admit(info, now) {
			w.batch.Delete(recordKey(id))
		}
	}
	return w.commit(ctx, p.cfg.Store)
}
