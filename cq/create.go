package cq

import (
	"cmp"
	"crypto/rand"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/txn"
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
	old    *query        // that it replaces, if that can be read
	// regrids says that the old query's rows have been deleted from the target, as they were of other buckets or groups.
	regrids bool
	rekeyed bool // a key of the target has got another type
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
	for _, step := range []func() error{
		c.chooseZone, c.findTables, c.findTimeColumn, c.makeSchedule, c.chooseFormat, c.checkSteps, c.choosePass, c.removeOld,
		c.prepareTarget, c.checkChain, c.setProgress, c.findJoined, c.beginSummary,
	} {
		if err := step(); err != nil {
			return overflow(err)
		}
	}
	c.warnOfSchedule()
	m.announce(st.Store(), k, c.old, c.q)
	return c.q.add(st.Store())
}

func (c *creation) warnOfSchedule() {
	for _, warning := range c.q.schedule.Warnings(c.Now()) {
		c.st.Warn(sqlerr.WrongArguments, "%s", warning)
	}
	if body := c.stmt.Body; body.Width != nil && body.Step == nil {
		if first, second, found := c.q.overlap(c.Now()); found {
			c.st.Warn(sqlerr.WrongArguments, "Its buckets overlap, as %s and %s do, so a sum over the target counts rows twice; write %s, or if that is meant, time(%s, %s)",
				first, second, c.q.withoutOverlap(), body.Width, c.q.schedule.Every)
		}
	}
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
	c.q = &query{body: c.stmt.Body, record: record{
		Token: rand.Text(), Schema: database.Name(), Name: c.stmt.Name.Name, Definer: session.Account(),
		Text: c.stmt.Text, Body: c.stmt.Body.Text, SQLMode: session.SQLMode(), Policy: Blocked,
	}}
	if c.stmt.Policy == syntax.Discard {
		c.q.Policy = Discard
	}
	if !c.stmt.IgnoreLate {
		c.q.Repair = &repairing{Within: c.stmt.RepairWithin, Except: c.stmt.RepairExcept}
	}
	if every := c.stmt.PartialEvery; every != nil {
		c.q.Partial = &previewing{Every: *every}
	}
	return c.st.Catalog().HoldDatabase(c.ctx, schema)
}

func (c *creation) chooseZone() error {
	name := c.st.Session().Zone().Location().String()
	if c.old != nil {
		name = c.old.Zone
	}
	zone, err := calendar.LoadZone(cmp.Or(c.stmt.TimeZone, name))
	if err != nil {
		return refuse("TIME ZONE: %v", err)
	}
	c.q.Zone, c.q.schedule.Zone = zone.String(), zone
	return nil
}

// checkName reports whether there is anything to create.
func (c *creation) checkName(k key) (proceed bool, err error) {
	// One CREATE at a time, or two could close a cycle or share a target unseen.
	if err := c.st.Store().LockKey(c.ctx, recordsObject, []byte("create"), lock.X, txn.Block); err != nil {
		return false, err
	}
	encoded, exists, err := c.st.Store().Current(c.ctx, k.stored())
	if err != nil || !exists || c.stmt.OrReplace {
		c.old, _ = decode(encoded) // for its zone; a damaged record can be replaced too
		return err == nil, err
	}
	taken := sqlerr.New(sqlerr.QueryExists, "Continuous query '%s' already exists", c.q)
	if !c.stmt.IfNotExists {
		return false, taken
	}
	c.st.Warn(taken.Code, "%s", taken.Message)
	return false, nil
}

// removeOld removes the query of that name.
func (c *creation) removeOld() error {
	k := c.q.key()
	c.suspend(c.ctx, k, allJobs)
	encoded, err := lockRecord(c.ctx, c.st.Store(), k)
	if c.old = nil; encoded == nil || err != nil {
		return err
	}
	if old, err := decode(encoded); err == nil {
		if _, err := old.parseBody(); err == nil {
			c.old = old
		}
	}
	return remove(c.ctx, c.st.Store(), k, encoded)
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
	if d := stmt.Body.Fill.For; d != nil && (d.IsZero() || d.Compare(q.schedule.Step) == calendar.Less) {
		return refuse("FILL FOR %s is less than a bucket, and so would fill none; write %s or more", d, q.schedule.Step)
	}
	if every := stmt.PartialEvery; every != nil && (every.IsZero() || every.Compare(c.MinEvery) == calendar.Less) {
		return refuse("PARTIAL RESULTS EVERY must be at least the server's --min-every; write %s or more", c.MinEvery)
	}
	return nil
}
