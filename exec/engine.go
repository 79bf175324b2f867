// Package exec runs statements. Each takes one path, whoever sends it: it is
// registered so that it can be seen and killed, parsed, planned, run within a
// transaction, and freed. It serves the server and is not a supported API.
//
// Queries and changes of rows go through packages bind, plan and run. go-mysql-server
// plans definitions, accounts and SET. This package alone decides
// what is kept, when a statement runs again, and when the client is told.
package exec

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/infoschema"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/exec/variable"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/spill"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/wallclock"
	"github.com/cqsql/cqsql/kill"
)

// Timestamps says how far commits have settled.
type Timestamps = catalog.Timestamps

// Config is what an engine is made of.
type Config struct {
	Catalog    *catalog.Catalog
	Txns       *txn.Manager
	Registry   *kill.Registry
	Jobs       *jobs.Pool
	Timestamps Timestamps
	Nodes      *nodes.Group
	Slot       uint32 // see nodes.ConnectionID
	Observer   Observer
	Log        zerolog.Logger

	Version   string         // as VERSION() gives it
	TimeZone  *time.Location // of new sessions
	Collation string         // of new databases; empty for MySQL's default
	FileDir   string         // the one folder for server-side files; empty for none
	TempDir   string         // for what does not fit in memory; empty for the system's
	Limits    variable.Limits

	LongQueryTime time.Duration // from which a statement is logged as slow
}

// Engine runs the statements of one node. It is safe for concurrent use.
type Engine struct {
	Config
	Temp *spill.Space

	analyzer   *analyzer.Analyzer
	provider   *provider
	infoSchema *infoschema.Database
	handlers   handlers
	limits     variable.LiveLimits
	memory     *budget.Pool
	// Buffered has the writes of large transactions.
	Buffered *spill.Space

	buffers *budget.Budget // of all transactions
	zone    *wallclock.Zone
	started time.Time
	network network

	kills           killMethods
	gatherProcesses func(context.Context) ([]process, error)

	readOnly      readOnlyState
	initConnect   atomic.Pointer[string]
	noLocalInfile atomic.Bool
	passwords     account.PasswordPolicy
	followAlter   func(*Statement, *schema.Table) error

	sessionsOpened atomic.Uint32
	mu             sync.Mutex
	clients        map[uint32]*Session
}

// New returns an engine that has run nothing yet.
func New(config Config) (*Engine, error) {
	e := &Engine{
		Config:   config,
		handlers: handlers{},
		memory:   budget.NewPool(config.Limits.Memory),
		zone:     wallclock.NewZone(config.TimeZone),
		started:  time.Now(),
		clients:  map[uint32]*Session{},
	}
	e.provider = &provider{Catalog: config.Catalog, functions: function.NewProvider(e.Nodes, e.disconnect)}
	e.gatherProcesses = nodes.DefineList(e.Nodes, "processes", e.processes)
	e.Temp = spill.NewSpace(config.TempDir, e.limits.Temp.Load)
	e.Buffered = e.Temp.Unlimited()
	e.buffers = e.memory.NewBudget(math.MaxInt64)
	e.network.intake = e.memory.NewIntake()
	if err := e.setVariables(); err != nil {
		return nil, err
	}
	e.analyzer = analyzer.NewBuilder(e.provider).AddOverrides(sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: storedParser{sql.DefaultMySQLParser}}}).Build()
	e.analyzer.Catalog.MySQLDb = config.Catalog.Accounts().Grants
	e.analyzer.Catalog.AuthHandler = account.WithoutChecks{AuthorizationHandler: e.analyzer.Catalog.AuthHandler}
	e.analyzer.Catalog.StatsProvider = noStatistics{}
	e.describeItself()
	e.handleKills()
	e.handleJobs()
	e.handleTableLocks()
	return e, nil
}

// unlimited turns off the engine's own memory checks, which judge the whole
// process and stop the world to do so. Budgets take their place.
type unlimited struct{}

func (unlimited) MaxMemory() uint64  { return 0 }
func (unlimited) UsedMemory() uint64 { return 0 }

// ownCaches gives a context its own list of the engine's caches, so that one which is never disposed of goes with it.
func ownCaches(ctx *sql.Context) { ctx.Memory = sql.NewMemoryManager(unlimited{}) }
