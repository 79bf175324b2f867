package catalog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// Timestamps says when a window of changes is final.
type Timestamps interface {
	Fresh(ctx context.Context) (tso.TSO, error)
	WaitPast(ctx context.Context, ts tso.TSO) error
	Watermark() tso.TSO
}

// Changes returns those that t@incr(...) asks for. Its options are each key and then its value.
func (a *Access) Changes(ctx context.Context, database, name string, list []*string) (sql.Table, error) {
	table, view, err := a.Relation(ctx, database, name, true)
	switch {
	case err != nil:
		return nil, err
	case view != nil:
		return nil, sqlerr.New(sqlerr.WrongArguments, "@incr reads the changes of a table, and %s is a view", name)
	case table == nil:
		return nil, sqlerr.New(sqlerr.NoSuchTable, "Table '%s.%s' doesn't exist", database, name)
	case table.Temporary:
		return nil, sqlerr.New(sqlerr.WrongArguments, "@incr cannot read %s: a temporary table keeps no history", name)
	}
	options, err := parseChangeOptions(list)
	if err != nil {
		return nil, err
	}
	c := &changes{def: table.Definition(), rows: table.Rows(), options: options}
	return c, c.describe(table.columns())
}

// changes is one mention of t@incr(...) in a statement. Its window is admitted
// when it is first read, and stays the same however often a join reads it again.
type changes struct {
	def     *schema.Table
	rows    *schema.Rows
	columns sql.Schema
	options changeOptions
	window  *window
}

// window is the changes in [start, end), and a snapshot that has them all.
type window struct {
	start, end tso.TSO
	snapshot   store.Snapshot
	// history is the table as the snapshot has it, which knows every layout there.
	history *schema.Table
}

var operationType = types.MustCreateStringWithDefaults(sqltypes.VarChar, int64(len(updateBefore)))

func (c *changes) describe(stored sql.Schema) error {
	for _, column := range stored { // any may be NULL in a row that is older than the column
		c.columns = append(c.columns, &sql.Column{Name: column.Name, Type: column.Type, Nullable: true, Hidden: column.Hidden, HiddenSystem: column.HiddenSystem})
	}
	for _, column := range (sql.Schema{{Name: "__op", Type: operationType}, {Name: "__tso", Type: types.Uint64}, {Name: "__seq", Type: types.Uint64}}) {
		if c.def.ColumnNamed(column.Name) >= 0 {
			return sqlerr.New(sqlerr.WrongArguments, "@incr adds a column %s, which table %s has already: rename that", column.Name, c.def.FullName())
		}
		c.columns = append(c.columns, column)
	}
	for _, column := range c.columns {
		column.Source, column.DatabaseSource = c.def.Name, c.def.Database
	}
	return nil
}

func (c *changes) Name() string                   { return c.def.Name }
func (c *changes) String() string                 { return c.def.Name + "@incr" }
func (c *changes) Schema(*sql.Context) sql.Schema { return c.columns }
func (c *changes) Collation() sql.CollationID     { return collationNamed(c.def.Collation) }

func (c *changes) Partitions(*sql.Context) (sql.PartitionIter, error) { return &onePartition{}, nil }

func (c *changes) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return nil, err
	}
	request, err := c.options.request(a.Zone)
	if err == nil && c.window == nil {
		c.window, err = a.admit(ctx, c.def, request)
	}
	if err != nil {
		return nil, err
	}
	rows := &changeIter{changes: c, access: a, kind: request.kind}
	a.open = append(a.open, rows)
	if err := rows.open(ctx); err != nil {
		return nil, errors.Join(err, rows.Close(ctx))
	}
	return rows, nil
}

// admit waits until a window is final, and takes a snapshot that lasts as long as the statement.
func (a *Access) admit(ctx context.Context, def *schema.Table, r changeRequest) (_ *window, err error) {
	w := &window{}
	if w.end, err = a.settle(ctx, r); err != nil {
		return nil, err
	}
	if w.snapshot, err = a.catalog.store.Snapshot(ctx); err != nil {
		return nil, a.Fail(err)
	}
	a.snapshots = append(a.snapshots, w.snapshot)
	then, _, err := a.catalog.schemas.Read(ctx, w.snapshot)
	if err != nil {
		return nil, a.Fail(err)
	}
	if w.history, _ = schema.Find[*schema.Table](then, def.Database, def.Name); w.history == nil || w.history.ID != def.ID {
		return nil, sqlerr.New(sqlerr.TableRedefined, "Table definition has changed, please retry: %s was dropped or renamed", def.FullName())
	}
	expired, err := changelog.Expired(ctx, w.snapshot, def.ID)
	if w.start = expired + 1; r.start != nil {
		w.start = max(*r.start, 1)
	}
	if err == nil && expired > 0 && min(w.start, w.end) <= expired {
		err = sqlerr.New(sqlerr.HistoryExpired, "The history of %s is kept only from TSO %d (%s): see its maintenance option history",
			def.FullName(), expired+1, a.shown(expired+1))
	}
	if err == nil {
		err = a.checkSuccession(ctx, w, r)
	}
	return w, err
}

// settlingTime is how long a window waits for the commits in flight.
const settlingTime = 10 * time.Second

// settle returns the end of a window, once no commit can land before that.
func (a *Access) settle(ctx context.Context, r changeRequest) (end tso.TSO, err error) {
	patient, cancel := context.WithTimeout(ctx, settlingTime)
	defer cancel()
	if a.now == 0 {
		a.now, err = a.Timestamps.Fresh(patient)
	}
	if end = a.now; r.end != nil {
		end = *r.end
	}
	inFuture := func(ts tso.TSO) bool { return ts > 0 && (ts - 1).Time().After(a.now.Time()) }
	switch {
	case err != nil:
	case inFuture(end):
		return 0, sqlerr.New(sqlerr.WindowInFuture, "The window ends in the future: it is now %s, TSO %d", a.shown(a.now), a.now)
	case r.start != nil && *r.start > end && (r.end != nil || inFuture(*r.start)):
		return 0, sqlerr.New(sqlerr.WrongArguments, "The window starts at %s (TSO %d), after its end at %s (TSO %d)", a.shown(*r.start), *r.start, a.shown(end), end)
	default:
		if err = a.Timestamps.WaitPast(patient, max(end, 1)-1); errors.Is(err, context.DeadlineExceeded) {
			err = fmt.Errorf("a commit before its end has been in flight for %s", settlingTime)
		}
	}
	if cause := context.Cause(ctx); err == nil || cause != nil {
		return end, cause
	}
	return 0, sqlerr.New(sqlerr.WindowNotSettled, "The window is not final yet: %v. Try again, or end it at COMMIT_WATERMARK()", err)
}

func (a *Access) shown(ts tso.TSO) string {
	return ts.Time().In(a.Zone.Location()).Format(time.DateTime + ".000")
}
