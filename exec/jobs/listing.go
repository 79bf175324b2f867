package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/kill"
)

func (p *Pool) running() (list []Info) {
	for _, job := range kill.List[*Job](p.cfg.Registry, kill.Job) {
		list = append(list, job.Info())
	}
	return list
}

// findHere returns the row of a job that this node is running, or nil.
func (p *Pool) findHere(_ context.Context, id kill.ID) (*Info, error) {
	target, _ := p.cfg.Registry.Find(kill.Job, id)
	if job, ok := target.(*Job); ok {
		return new(job.Info()), nil
	}
	return nil, nil
}

// Find returns the row of a job that is running on any node, or is in the history.
func (p *Pool) Find(ctx context.Context, id kill.ID) (Info, bool, error) {
	running, err := p.find.Ask(ctx, id.Node(), id)
	if running != nil {
		return *running, true, nil
	}
	hasEnded := err == nil || errors.Is(err, nodes.ErrGone)
	info, found, err := readRecord(ctx, p.cfg.Store, id)
	if err != nil {
		return Info{}, false, fmt.Errorf("read the row of job %s: %w", id, err)
	}
	if found && hasEnded && !info.Status.Finished() { // a job is registered from before its first row until after its last
		info = lost(info)
	}
	return info, found, nil
}

// List returns the running jobs of all nodes and the history, oldest first. See nodes.IsSilence for one of its errors.
func (p *Pool) List(ctx context.Context) ([]Info, error) {
	list, silence := p.gather(ctx)
	running := map[kill.ID]bool{}
	for _, info := range list {
		running[info.ID] = true
	}
	rows, err := readRecords(ctx, p.cfg.Store)
	if err != nil {
		return nil, fmt.Errorf("read the history of jobs: %w", err)
	}
	for _, info := range rows {
		show := !running[info.ID]
		if show && !info.Status.Finished() && silence == nil { // submitted just now, or lost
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
	return list, silence
}
