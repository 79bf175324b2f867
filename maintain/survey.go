package maintain

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
)

// survey returns the duties of the tables from first to last, from one snapshot.
func (m *Manager) survey(ctx context.Context, first, last codec.TableID) (duties []duty, err error) {
	flying := m.flights.keys() // before the snapshot, so that a claim is never taken for one whose job is lost
	err = store.View(ctx, m.Store, func(from store.Reader) error {
		tables, version, schemaErr := m.Engine.Catalog.SchemaIn(ctx, from)
		extents, extentsErr := changelog.Extents(ctx, from, first, last)
		states, statesErr := upkeepRecords(ctx, from, first, last)
		leases, leasesErr := jobs.Leases(ctx, from)
		if err := errors.Join(schemaErr, extentsErr, statesErr, leasesErr); err != nil {
			return err
		}
		now := m.Now()
		add := func(def *schema.Table, of ...activity) {
			p, policyErr := m.policyOf(def)
			held, heldErr := decodeReprieve(states[string(reprieveKey(def.ID))])
			policyErr = errors.Join(policyErr, heldErr)
			for _, a := range of {
				d := duty{table: def, activity: a, policy: &p, version: version, extent: extents[def.ID], reprieve: held, now: now}
				d.littered = a == settle && m.Engine.Catalog.Tables.Chunks.IsLittered(def.Primary.Space)
				d.encoded = states[string(stateKey(def.ID, a))]
				var stateErr error
				// A state that cannot be read holds nothing that the next run cannot find out again.
				if d.state, stateErr = store.DecodeRecord[state]("a state of maintenance", d.encoded); stateErr != nil {
					d.state = state{Error: stateErr.Error(), Unfinished: true}
				}
				if d.Claim != nil {
					d.lease, d.flying, d.foreign = leases[d.Claim.Node], flying[d.Claim.Key], d.Claim.Node != m.node
				}
				if policyErr == nil {
					duties = append(duties, d)
				}
			}
			err = errors.Join(err, policyErr)
		}
		var defs []*schema.Table
		for def := range schema.All[*schema.Table](tables) {
			if first <= def.ID && def.ID <= last {
				defs = append(defs, def)
			}
		}
		if duties = make([]duty, 0, len(defs)*len(activities)+1); first == 0 {
			add(&schema.Table{Created: m.started}, cleanup)
		}
		for _, def := range defs {
			add(def, activities...)
		}
		return err
	})
	return duties, err
}

func stateKey(table codec.TableID, a activity) []byte { return codec.UpkeepKey(table, string(a)) }

func upkeepRecords(ctx context.Context, from store.Reader, first, last codec.TableID) (map[string][]byte, error) {
	records := map[string][]byte{}
	span := store.Span{Start: codec.UpkeepKey(first, ""), End: store.PrefixEnd(codec.UpkeepKey(last, ""))}
	return records, store.Each(ctx, from, span, func(key, value []byte) error {
		records[string(key)] = bytes.Clone(value)
		return nil
	})
}

// Info describes one activity of one table. The CLEANUP of what no table owns has no names.
type Info struct {
	Schema, Table, Activity, State, Policy string
	Latest, Measured                       tso.TSO
	LastRun                                time.Time
	Job                                    kill.ID
	LeaseNode                              string
	LeaseExpiry                            time.Time
	HeldBy, Error                          string
}

// List describes the maintenance of the tables that a viewer may read or alter.
func (m *Manager) List(ctx context.Context, viewer account.Viewer) ([]Info, error) {
	duties, err := m.survey(ctx, 0, lastTable)
	infos := make([]Info, 0, len(duties))
	for i := range duties {
		if sees(viewer, duties[i].table) {
			infos = append(infos, duties[i].info())
		}
	}
	return infos, err
}

func (d *duty) info() Info {
	info := Info{
		Schema: d.table.Database, Table: d.table.Name, Activity: string(d.activity), State: "IDLE", Policy: d.policy.describe(d.table, d.activity),
		Latest: d.extent.Latest, Measured: d.Measured, LastRun: d.LastRun, Job: d.Job, HeldBy: d.HeldBy, Error: d.Error,
	}
	if d.isReprieved() {
		info.HeldBy = d.reprieve.String()
	}
	if d.Claim != nil {
		info.LeaseNode, info.LeaseExpiry = d.Claim.Node.String(), d.lease.Expiry
	}
	switch {
	case d.inFlight():
		info.State = "RUNNING"
	case d.isOwed():
		info.State = "OWED"
	}
	return info
}
