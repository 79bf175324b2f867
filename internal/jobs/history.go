package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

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

// Find returns the row of a job that is running or in the history.
func (p *Pool) Find(ctx context.Context, id kill.ID) (Info, bool, error) {
	if target, ok := p.cfg.Registry.Find(kill.Job, id); ok {
		if job, ok := target.(*Job); ok {
			return job.Info(), true, nil
		}
	}
	info, found, err := readRecord(ctx, p.cfg.Store, id)
	if err != nil {
		return Info{}, false, fmt.Errorf("read the row of job %s: %w", id, err)
	}
	if found && !info.Status.Finished() { // a job is registered from before its first row until after its last
		info = lost(info)
	}
	return info, found, nil
}

// List returns the running jobs and the history, oldest first.
func (p *Pool) List(ctx context.Context) ([]Info, error) {
	var list []Info
	running := map[kill.ID]bool{}
	for _, job := range kill.List[*Job](p.cfg.Registry, kill.Job) {
		list, running[job.id] = append(list, job.Info()), true
	}
	rows, err := readRecords(ctx, p.cfg.Store)
	if err != nil {
		return nil, fmt.Errorf("read the history of jobs: %w", err)
	}
	for _, info := range rows {
		show := !running[info.ID]
		if show && !info.Status.Finished() { // submitted just now, or lost
			if info, show, err = p.Find(ctx, info.ID); err != nil {
				return nil, err
			}
		}
		if show {
			list = append(list, info)
		}
	}
	slices.SortFunc(list, func(a, b Info) int {
		return cmp.Or(a.CreateTime.Compare(b.CreateTime), slices.Compare(a.ID[:], b.ID[:]))
	})
	return list, nil
}
