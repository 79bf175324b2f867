package maintain

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/kill"
)

var (
	errClaimLost = errors.New("the claim on this work has passed to another node, or its table is gone")
	errTableGone = errors.New("the table has been dropped")
)

// owner has the jobs that nobody asked for. No account has an empty host.
var owner = kill.Account{User: "maintenance"}

// request says how a job comes to be started.
type request struct {
	by    *kill.Account // who asked for it, and so gets it whether it is due or not
	onEnd func()
	purge *purge
}

// flight is a job and the claim that it runs under.
//
// The stored state names this node and the job's key from before the job is
// submitted until after it has ended. Every write of the job expects that state,
// so once another node has replaced it, the job can write nothing.
type flight struct {
	*Manager
	duty
	forced bool
	purge  *purge // in place of the policy, for RETAIN BEFORE
	job    *jobs.Job
	ended  chan struct{} // closed once the claim is given up
}

// flights are this node's, by their keys. The zero value has none, and is safe for concurrent use.
type flights struct{ byKey sync.Map }

func (fs *flights) find(key string) *flight {
	found, _ := fs.byKey.Load(key)
	f, _ := found.(*flight)
	return f
}

func (fs *flights) keys() map[string]bool {
	keys := map[string]bool{}
	for key := range fs.byKey.Range {
		keys[fmt.Sprint(key)] = true
	}
	return keys
}

// start claims a duty and submits its job. If there is nothing to start, it returns the duty as it found it.
func (m *Manager) start(ctx context.Context, table *schema.Table, a activity, r request) (*flight, *duty, error) {
	m.claiming.Lock()
	defer m.claiming.Unlock()
	if m.ctx.Err() != nil {
		return nil, nil, jobs.ErrClosed
	}
	d, err := m.find(ctx, table, a)
	if err != nil || d.inFlight() || r.by == nil && !d.isDue() {
		return nil, d, err
	}
	f := &flight{Manager: m, duty: *d, forced: r.by != nil, purge: r.purge, ended: make(chan struct{})}
	if err := f.claim(ctx); err != nil {
		if errors.Is(err, errClaimLost) {
			err = nil // another node was quicker
		}
		return nil, d, err
	}
	spec := jobs.Spec{Kind: string(a), Subject: table.FullName(), Owner: owner, Key: f.Claim.Key, Scheduled: r.by == nil}
	if table.ID == 0 {
		spec.Subject = "orphans"
	}
	if r.by != nil {
		spec.Owner = *r.by
	}
	key := f.Claim.Key
	if f.job, err = m.Engine.Jobs.Submit(spec, f.run); err != nil {
		return nil, d, err // the claim has no flight, so the next pass takes it up
	}
	m.flights.byKey.Store(key, f)
	m.running.Go(func() {
		f.land()
		m.flights.byKey.Delete(key)
		if close(f.ended); r.onEnd != nil {
			r.onEnd()
		}
	})
	return f, d, nil
}

func (m *Manager) find(ctx context.Context, table *schema.Table, a activity) (*duty, error) {
	duties, err := m.survey(ctx, table.ID, table.ID)
	for i := range duties {
		if duties[i].activity == a {
			return &duties[i], nil
		}
	}
	if err == nil {
		err = errTableGone
	}
	return nil, err
}

// claim keeps the key of a claim that it takes up, as that is the same work.
func (f *flight) claim(ctx context.Context) error {
	if err := f.renewLease(ctx); err != nil {
		return err
	}
	next := f.state
	if next.Claim, next.Job = (&claimant{Node: f.node, Key: rand.Text()}), (kill.ID{}); f.Claim != nil {
		next.Claim.Key = f.Claim.Key
	}
	return f.save(ctx, next)
}

// guarded returns a batch that lands only while the claim stands.
func (f *flight) guarded() *store.Batch {
	batch := &store.Batch{Essential: true}
	batch.Expect(stateKey(f.table.ID, f.activity), f.encoded)
	return batch
}

func (f *flight) commit(ctx context.Context, batch *store.Batch) error {
	err := f.Store.Commit(ctx, batch)
	if errors.Is(err, store.ErrGuardFailed) {
		return errClaimLost
	}
	return err
}

func (f *flight) save(ctx context.Context, next state) error {
	encoded, err := store.EncodeRecord(next)
	if err != nil {
		return err
	}
	batch := f.guarded()
	batch.Put(stateKey(f.table.ID, f.activity), encoded)
	// A cancelled write could land unseen, and the claim would then seem to be another's.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	if err := f.commit(ctx, batch); err != nil {
		return err
	}
	f.state, f.encoded = next, encoded
	return nil
}

const storeTimeout = 10 * time.Second

// run is the job. What it changes of the state is stored by land.
func (f *flight) run(ctx context.Context) error {
	next := f.state
	next.Job = jobs.FromContext(ctx).ID()
	if err := f.save(ctx, next); err != nil {
		return err
	}
	// A commit at or above the watermark may yet be passed by an earlier one, and so stays unmeasured.
	measured := min(f.extent.Latest, f.Engine.Timestamps.Watermark()-1)
	f.Unfinished, f.HeldBy = false, ""
	work := map[activity]func(context.Context) error{compact: f.compact, expire: f.expire, cleanup: f.cleanUp, analyze: f.analyze, retain: f.retain, settle: f.settle}
	if err := work[f.activity](ctx); err != nil {
		return err
	}
	if f.purge == nil { // else the policy has not been looked at
		f.Measured, f.Basis = measured, f.basis()
	}
	return nil
}

// land waits for the job, stores what it has come to, and gives up the claim.
func (f *flight) land() {
	err := f.job.Wait(f.ctx)
	if f.ctx.Err() != nil {
		f.job.Kill()
		<-f.job.Done()
	}
	next := f.state
	next.Claim, next.Job, next.Error, next.Unfinished = nil, f.job.ID(), "", next.Unfinished || err != nil
	if f.ctx.Err() == nil {
		if next.LastRun = f.now; err != nil {
			next.Error = err.Error()
		}
	}
	if err := f.save(f.ctx, next); err != nil && !errors.Is(err, errClaimLost) {
		f.Log.Error().Err(err).Stringer("job", f.job.ID()).Msg("the end of a maintenance job was not recorded: it will run again")
	}
}

// renewLease needs the claiming mutex.
func (m *Manager) renewLease(ctx context.Context) error {
	now := m.Now()
	if now.Sub(m.renewed).Abs() < m.Lease/renewalsPerLease/2 {
		return nil
	}
	err := jobs.RenewLease(ctx, m.Store, m.node, now, m.Lease)
	if err == nil {
		m.renewed = now
	}
	return err
}

const renewalsPerLease = 3

// keepLease renews the lease while it covers a claim, so an idle server writes nothing.
func (m *Manager) keepLease() {
	ticker := time.NewTicker(m.Lease / renewalsPerLease)
	defer ticker.Stop()
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-ticker.C:
		}
		if len(m.flights.keys()) == 0 {
			continue
		}
		m.claiming.Lock()
		err := m.renewLease(m.ctx)
		m.claiming.Unlock()
		if err != nil && m.ctx.Err() == nil {
			m.Log.Error().Err(err).Msg("another node may take over this one's maintenance")
		}
	}
}
