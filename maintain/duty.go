package maintain

import (
	"fmt"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
)

// activity is a kind of maintenance. The words reach disk.
type activity string

const (
	compact activity = "COMPACT"
	expire  activity = "EXPIRE"
	cleanup activity = "CLEANUP"
	analyze activity = "ANALYZE"
	retain  activity = "RETAIN"
	settle  activity = "SETTLE"
)

var activities = []activity{compact, expire, cleanup, analyze, retain, settle}

// state is what is stored of one activity of one table.
type state struct {
	Measured   tso.TSO   `json:"measured,omitempty"` // the table's last commit that has been evaluated
	Basis      string    `json:"basis,omitempty"`    // what else that evaluation went by
	Mark       uint64    `json:"mark,omitempty"`     // the table's wear when work was last done
	Dead       uint64    `json:"dead,omitempty"`     // for SETTLE, the dead part of the wear when it last looked
	LastRun    time.Time `json:"lastRun,omitzero"`
	Job        kill.ID   `json:"job,omitzero"` // the one in flight, or else the last
	Unfinished bool      `json:"unfinished,omitempty"`
	HeldBy     string    `json:"heldBy,omitempty"`
	Error      string    `json:"error,omitempty"`
	Claim      *claimant `json:"claim,omitempty"`
}

// claimant is stored before a job is submitted.
type claimant struct {
	Node kill.NodeID `json:"node"`
	Key  string      `json:"key"` // the job's idempotency key
}

// duty is one activity of one table, with all that decides whether it is owed. Its methods are pure.
type duty struct {
	table    *schema.Table // with ID 0 and no name for the CLEANUP of what no table owns
	activity activity
	policy   *policy
	version  schema.Version
	extent   changelog.Extent
	reprieve reprieve
	state
	encoded  []byte      // the state as stored; nil if it is not
	lease    nodes.Lease // of the claimant
	flying   bool        // this node has a job with the claim's key
	foreign  bool        // the claimant is another node
	littered bool        // a large deletion has left tombstones, which do not wait for the usual interval
	now      time.Time
}

func (d *duty) inFlight() bool { return d.flying || d.foreign && d.lease.Holds(d.now) }

func (d *duty) isReprieved() bool {
	return d.activity == retain && !d.policy.Retention.IsZero() && d.now.Before(d.reprieve.Until)
}

// basis is what makes the duty owed again by changing, though no row does.
func (d *duty) basis() string {
	switch d.activity {
	case cleanup:
		return string(d.version)
	case analyze, settle:
		return fmt.Sprint(d.table.Spaces())
	case retain:
		return d.policy.describe(d.table, retain)
	}
	return ""
}

// Time passing makes work owed in steps of a part of its period, so that a job is not started for each row.
const stepsPerPeriod, longestStep = 24, time.Hour

func (d *duty) step(period calendar.Duration) time.Duration {
	return min(d.now.Sub(d.policy.ago(d.now, period))/stepsPerPeriod, longestStep)
}

func (d *duty) isOwed() bool {
	changed, rebased := d.extent.Latest > d.Measured, func() bool { return d.extent.Latest > 0 && d.Basis != d.basis() }
	switch {
	case d.Claim != nil, d.Unfinished:
		return true
	case d.activity == expire:
		history := d.policy.history
		return d.extent.Oldest > 0 && d.extent.Oldest.Time().Before(d.policy.ago(d.now, history).Add(-d.step(history)))
	case d.activity == retain:
		return !d.policy.Retention.IsZero() && d.extent.Latest > 0 && (changed || rebased() || d.idleFor() >= d.step(d.policy.Retention))
	case d.activity == cleanup: // a crash may have abandoned a build
		return d.table.ID == 0 && (d.Basis != d.basis() || d.idleFor() >= longestStep || d.LastRun.Before(d.table.Created))
	}
	return changed || rebased()
}

// idleFor counts a last run that a clock set back has put in the future as just as long ago.
func (d *duty) idleFor() time.Duration {
	if d.LastRun.IsZero() {
		return d.now.Sub(d.table.Created).Abs()
	}
	return d.now.Sub(d.LastRun).Abs()
}

// isDue reports whether work is owed and not deferred.
func (d *duty) isDue() bool {
	if d.inFlight() || d.isReprieved() || !d.isOwed() {
		return false
	}
	least := d.policy.minInterval
	if d.LastRun.IsZero() { // a long min_interval is between runs, and does not put off the first
		least = d.policy.firstWait
	}
	return d.Claim != nil || d.littered && d.policy.MinInterval == nil || d.idleFor() >= d.now.Sub(d.policy.ago(d.now, least))
}
