package maintain

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

const day = 24 * time.Hour

var noon = time.Date(2024, time.March, 1, 12, 0, 0, 0, time.UTC)

func fixed(d time.Duration) calendar.Duration { return calendar.Duration{Fixed: d} }

// settledDuty has measured its table's last commit, in a run half an hour ago.
func settledDuty(a activity) duty {
	written := tso.FromTime(noon.Add(-2 * time.Hour))
	d := duty{
		table:    &schema.Table{ID: 7, Created: noon.Add(-100 * day), Columns: []schema.Column{{ID: 1, Name: "ts"}}},
		activity: a, version: "first", extent: changelog.Extent{Oldest: written, Latest: written}, now: noon,
		policy: &policy{
			Policy:  schema.Policy{Retention: fixed(30 * day), TimeColumn: 1},
			history: fixed(day), minInterval: fixed(10 * time.Minute), firstWait: fixed(time.Minute), zone: time.UTC,
		},
	}
	d.state = state{Measured: written, Basis: d.basis(), LastRun: noon.Add(-30 * time.Minute)}
	return d
}

func TestWhatIsOwedFollowsFromStateAndTime(t *testing.T) {
	type change func(*duty)
	commit := func(d *duty) { d.extent.Latest++ }
	ranAgo := func(ago time.Duration) change { return func(d *duty) { d.LastRun = noon.Add(-ago) } }
	oldest := func(age time.Duration) change {
		return func(d *duty) { d.extent.Oldest = tso.FromTime(noon.Add(-age)) }
	}
	keeps := func(age time.Duration) change { return func(d *duty) { d.policy.Retention = fixed(age) } }
	heldFor := func(left time.Duration) change { return func(d *duty) { d.reprieve.Until = noon.Add(left) } }
	newAt := func(age time.Duration) change {
		return func(d *duty) { d.state, d.table.Created = state{}, noon.Add(-age) }
	}
	claimed := func(foreign bool, leaseLeft time.Duration) change {
		return func(d *duty) {
			d.Claim, d.foreign, d.LastRun = &claimant{}, foreign, noon
			d.lease = nodes.Lease{Renewed: noon.Add(leaseLeft - time.Minute), Expiry: noon.Add(leaseLeft)}
		}
	}
	orphans, ddl := func(d *duty) { d.table.ID = 0 }, func(d *duty) { d.version = "second" }

	const idle, deferred, due, running = "IDLE", "OWED", "OWED and due", "RUNNING"
	for name, c := range map[string]struct {
		activity activity
		changes  []change
		want     string
	}{
		"nothing has changed":          {compact, nil, idle},
		"a commit":                     {compact, []change{commit}, due},
		"a commit soon after a run":    {compact, []change{commit, ranAgo(9 * time.Minute)}, deferred},
		"a clock set far back":         {compact, []change{commit, ranAgo(-day)}, due},
		"unfinished work":              {compact, []change{func(d *duty) { d.Unfinished = true }}, due},
		"a table just made":            {analyze, []change{newAt(time.Second)}, deferred},
		"a first run, before interval": {analyze, []change{newAt(time.Minute)}, due},
		"a table never written":        {analyze, []change{newAt(day), func(d *duty) { d.extent = changelog.Extent{} }}, idle},
		"a new index":                  {analyze, []change{func(d *duty) { d.table.Indexes = []schema.Index{{Space: 9}} }}, due},

		"history less than a step old": {expire, []change{oldest(day + time.Hour), commit}, idle},
		"history more than a step old": {expire, []change{oldest(day + time.Hour + time.Second)}, due},
		"no history is left":           {expire, []change{func(d *duty) { d.extent.Oldest = 0 }}, idle},

		"retention within a step":  {retain, []change{ranAgo(59 * time.Minute)}, idle},
		"retention after a step":   {retain, []change{ranAgo(time.Hour)}, due},
		"retention is changed":     {retain, []change{keeps(40 * day)}, due},
		"retention is off":         {retain, []change{keeps(0), commit}, idle},
		"retention is reprieved":   {retain, []change{commit, heldFor(time.Second)}, deferred},
		"the reprieve has ended":   {retain, []change{commit, heldFor(0)}, due},
		"a reprieve holds no more": {compact, []change{commit, heldFor(day)}, due},

		"a table's own cleanup":     {cleanup, []change{ddl, commit}, idle},
		"orphans, nothing new":      {cleanup, []change{orphans}, idle},
		"orphans after DDL":         {cleanup, []change{orphans, ddl}, due},
		"orphans after an hour":     {cleanup, []change{orphans, ranAgo(time.Hour)}, due},
		"orphans after a new start": {cleanup, []change{orphans, func(d *duty) { d.table.Created = noon }}, due},

		"another's claim":           {compact, []change{claimed(true, time.Second)}, running},
		"another's claim, lapsed":   {compact, []change{claimed(true, 0)}, due},
		"an own claim with its job": {compact, []change{claimed(false, 0), func(d *duty) { d.flying = true }}, running},
		"an own claim with no job":  {compact, []change{claimed(false, time.Second)}, due},
	} {
		d := settledDuty(c.activity)
		for _, apply := range c.changes {
			apply(&d)
		}
		got := d.info().State
		if d.isDue() {
			got += " and due"
		}
		assert.Equal(t, c.want, got, name)
	}
}
