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
	// transaction that waits ahead.
	BlockedBy kill.ID
	// Rows counts the keys. It is zero for a lock on the object alone.
	Rows int64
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
			list = append(list, o.waiting.describe())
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
	for mode := range modeCount {
		if h.modes.has(mode) || h.keyCount[mode] > 0 {
			info := h.info(mode)
			info.Granted, info.Rows = true, h.keyCount[mode]
			list = append(list, info)
		}
	}
	return list
}

func (w *waiter) describe() Info {
	info := w.holding.info(w.mode)
	if w.queue.isKey() {
		info.Rows = 1
	}
	for blocker := range w.blockers {
		info.BlockedBy = blocker.ID
		break
	}
	return info
}
