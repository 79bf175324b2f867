package lock

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/cqsql/cqsql/kill"
)

// Info sums up one transaction's locks of one mode on and under one object.
type Info struct {
	Owner   kill.ID
	Object  Object
	Mode    Mode
	Granted bool
	// BlockedBy, if the lock is not granted, is a holder in the way, or else a
	// transaction that waits ahead. A wait has one Info for each holder.
	BlockedBy kill.ID
	// Rows counts the keys. It is zero for a lock on the object alone.
	Rows int64
	// Ranges counts the ranges, with those that touch as one. A gap is in mode S.
	Ranges int64
}

// List returns all locks, by owner, object and mode, with the granted ones first.
func (t *Table) List() []Info {
	var list []Info
	t.mu.Lock()
	for _, o := range t.owners {
		for _, h := range o.holdings {
			list = h.describe(list)
		}
		if o.waiting != nil {
			list = o.waiting.describe(list)
		}
	}
	t.mu.Unlock()
	slices.SortStableFunc(list, func(a, b Info) int {
		return cmp.Or(bytes.Compare(a.Owner[:], b.Owner[:]), cmp.Compare(a.Object.ID, b.Object.ID), cmp.Compare(a.Mode, b.Mode))
	})
	return list
}

func (h *holding) info(mode Mode) Info {
	return Info{Owner: h.owner.ID, Object: Object{ID: h.object.id, Name: h.name}, Mode: mode}
}

func (h *holding) describe(list []Info) []Info {
	ranges := [modeCount]int{S: len(h.spans[gapRange]) + len(h.spans[readRange]), X: len(h.spans[changeRange])}
	for mode := range modeCount {
		if mode < S && (h.object.id == Writes.ID || h.object.id == Commits.ID) {
			continue // every writer has these
		}
		if h.modes.has(mode) || h.keyCount[mode] > 0 || ranges[mode] > 0 {
			info := h.info(mode)
			info.Granted, info.Rows, info.Ranges = true, h.keyCount[mode], int64(ranges[mode])
			list = append(list, info)
		}
	}
	return list
}

func (w *waiter) describe(list []Info) []Info {
	info := w.holding.info(w.mode)
	switch {
	case w.claim.kind.isRange():
		info.Ranges = 1
	case w.claim.End != nil:
		info.Rows = 1
	}
	listed := map[*owner]bool{}
	add := func(blocker *owner) {
		if info.BlockedBy = blocker.ID; !listed[blocker] {
			listed[blocker], list = true, append(list, info)
		}
	}
	for holder := range w.holders {
		add(holder)
	}
	for ahead := range w.blockers {
		add(ahead) // which is a holder, if there is any
		break
	}
	return list
}
