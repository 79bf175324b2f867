package cq

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/lock"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/txn"
	syntax "github.com/cqsql/cqsql/sql"
)

// refuse returns the error for a definition that makes no sense.
func refuse(format string, args ...any) error {
	return sqlerr.New(sqlerr.WrongArguments, "Invalid continuous query: "+format, args...)
}

// authorize returns the key of a named query, if the account may manage it.
func authorize(st *exec.Statement, name syntax.Name) (key, error) {
	database, err := st.Database(name.Schema)
	if err != nil {
		return "", err
	}
	return keyOf(database, name.Name), st.Require(sql.PrivilegeType_Event, database, "")
}

// creation is a CREATE CONTINUOUS QUERY under way.
type creation struct {
	*Manager
	st     *exec.Statement
	ctx    *sql.Context
	stmt   *syntax.CreateCQ
	q      *query
	source *catalog.Table
	tick   time.Duration // of the source's time column
}

func (m *Manager) create(st *exec.Statement, stmt *syntax.CreateCQ) error {
	c := &creation{Manager: m, st: st, ctx: st.Context(), stmt: stmt}
	k, err := authorize(st, stmt.Name)
	if err != nil {
		return err
	}
	if err := c.begin(k); err != nil {
		return err
	}
	// Names in the body belong to the query's database, as those in a procedure do.
	session := st.Session()
	defer session.SetCurrentDatabase(session.GetCurrentDatabase())
	session.SetCurrentDatabase(c.q.Schema)

	if proceed, err := c.checkName(k); !proceed {
		return err
	}
	for _, step := range []func() error{c.findTables, c.findTimeColumn, c.makeSchedule, c.chooseFormat} {
		if err := step(); err != nil {
			return err
		}
	}
	replaced, err := c.replace(k)
	if err != nil {
		return err
	}
	for _, step := range []func() error{c.prepareTarget, c.checkChain, func() error { return c.setProgress(replaced) }} {
		if err := step(); err != nil {
			return err
		}
	}
	for _, warning := range c.q.schedule.Warnings(m.Now()) {
		st.Warn(sqlerr.WrongArguments, "%s", warning)
	}
	m.announce(st.Store(), k, replaced, c.q)
	return c.q.add(st.Store())
}

// begin fills in what needs no lock.
func (c *creation) begin(k key) error {
	if err := catalog.CheckName(c.stmt.Name.Name); err != nil {
		return err
	}
	schema, _ := k.split()
	database, err := c.Engine.Catalog.Database(c.ctx, schema)
	if err != nil {
		return err
	}
	session := c.st.Session()
	c.q = &query{record: record{
		Token: rand.Text(), Schema: database.Name(), Name: c.stmt.Name.Name, Definer: session.Account(),
		Text: c.stmt.Text, Body: c.stmt.Body.Text, SQLMode: session.SQLMode(), Policy: Blocked,
	}}
	if c.stmt.Policy == syntax.Discard {
		c.q.Policy = Discard
	}
	zone, err := calendar.LoadZone(cmp.Or(c.stmt.TimeZone, session.Zone().Location().String()))
	if err != nil {
		return refuse("TIME ZONE: %v", err)
	}
	c.q.Zone, c.q.schedule.Zone = zone.String(), zone
	return c.st.Catalog().HoldDatabase(c.ctx, schema)
}

// checkName reports whether there is anything to create.
func (c *creation) checkName(k key) (proceed bool, err error) {
	// One CREATE at a time, or two could close a cycle or share a target unseen.
	if err := c.st.Store().LockKey(c.ctx, recordsObject, []byte("create"), lock.X, txn.Block); err != nil {
		return false, err
	}
	_, exists, err := c.st.Store().Current(c.ctx, k.stored())
	if err != nil || !exists || c.stmt.OrReplace {
		return err == nil, err
	}
	taken := sqlerr.New(sqlerr.QueryExists, "Continuous query '%s' already exists", c.q)
	if !c.stmt.IfNotExists {
		return false, taken
	}
	c.st.Warn(taken.Code, "%s", taken.Message)
	return false, nil
}

// replace removes the query of that name, and returns it if there was one that can be read.
func (c *creation) replace(k key) (*query, error) {
	c.suspend(c.ctx, k, allJobs)
	encoded, err := lockRecord(c.ctx, c.st.Store(), k)
	if encoded == nil || err != nil {
		return nil, err
	}
	old, _ := decode(encoded) // a damaged record can be replaced too
	return old, remove(c.ctx, c.st.Store(), k, encoded)
}

func (c *creation) makeSchedule() (err error) {
	stmt, q := c.stmt, c.q
	def := calendar.Definition{
		Zone: q.schedule.Zone, Every: stmt.Every, StartOffset: stmt.StartOffset, EndOffset: stmt.EndOffset,
		Width: stmt.Body.Width, Step: stmt.Body.Step,
	}
	if q.explicitBoundary = stmt.Boundary != ""; q.explicitBoundary {
		boundary, err := calendar.ParseInstant(stmt.Boundary, def.Zone)
		if err != nil {
			return refuse("BOUNDARY: %v", err)
		}
		def.Boundary = &boundary
	}
	limits := calendar.Limits{MinEvery: c.MinEvery, Tick: c.tick, MaxBuckets: c.Engine.MaxWindowBuckets()}
	if q.schedule, err = calendar.NewSchedule(def, limits); err != nil {
		return refuse("%v", err)
	}
	if stmt.RepairWithin != nil && stmt.RepairWithin.IsZero() {
		return refuse("REPAIR WITHIN must be greater than zero; to repair nothing, write LATE DATA IGNORE")
	}
	if every := stmt.PartialEvery; every != nil && (every.IsZero() || every.Compare(c.MinEvery) == calendar.Less) {
		return refuse("PARTIAL RESULTS EVERY must be at least the server's --min-every; write %s or more", c.MinEvery)
	}
	return nil
}

func (c *creation) chooseFormat() error {
	view, err := c.st.Store().Latest(c.ctx)
	if err != nil {
		return err
	}
	lacking, unchanged, err := c.LackingCalendar(c.ctx, view)
	if c.q.Format = calendarFormat; len(lacking) == 0 || err != nil {
		for _, guard := range unchanged {
			c.st.Store().Expect(guard.Key, guard.Value)
		}
		return err
	}
	s := c.q.schedule
	durations := []*calendar.Duration{&s.Every, &s.StartOffset, &s.EndOffset, &s.Width, &s.Step, c.stmt.RepairWithin, c.stmt.PartialEvery}
	if slices.ContainsFunc(durations, func(d *calendar.Duration) bool { return d != nil && d.IsCalendar() }) {
		return refuse("calendar durations need capability %s, which these nodes lack: %s", CalendarCapability, strings.Join(lacking, ", "))
	}
	c.q.Format = fixedFormat
	return nil
}

// setProgress starts at the next occurrence, or goes on from where a replaced query with the same schedule was.
func (c *creation) setProgress(replaced *query) (err error) {
	q, position := c.q, c.Watermarks.Watermark()
	if c.stmt.Repair {
		q.Repair = &repairing{Within: c.stmt.RepairWithin, Position: position}
	}
	if every := c.stmt.PartialEvery; every != nil {
		q.Partial = &previewing{Every: *every}
	}
	if replaced != nil && sameSchedule(replaced.schedule, q.schedule) {
		q.next, q.Discarded = replaced.next, replaced.Discarded
		return c.takeOver(replaced)
	}
	if q.next, err = q.schedule.FirstNotBefore(c.Now()); err != nil {
		return refuse("%v", err)
	}
	if replaced != nil {
		err = overflow(c.takeOver(replaced))
	}
	return cmp.Or(err, c.warnOfLateUpstream())
}
