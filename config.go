package cqsql

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec/variable"
	"github.com/cqsql/cqsql/internal/machine"
)

// Config says how to open an Engine. Only DataDir, or Store with NodeName, is required:
// a field left at its zero value takes the default that its comment gives.
type Config struct {
	// DataDir is the folder of the embedded store. It is created if it is missing.
	DataDir string
	// Store, in place of DataDir, is the postgres:// URL of the database in which a cluster is kept.
	Store string
	// PeerListen is the address for the other nodes' calls. Default: a free port on loopback.
	PeerListen string
	// PeerAdvertise is the host, or host and port, that they are to call. Default: that of PeerListen.
	PeerAdvertise string
	// RootPassword is given to the root account of a new store.
	RootPassword string
	// TimeZone is that of new sessions, by name or offset. Default: the machine's.
	TimeZone string
	// CollationServer is the collation of new databases. Default: utf8mb4_0900_ai_ci.
	CollationServer string
	// FileDir is the one folder for LOAD DATA, INTO OUTFILE and LOAD_FILE. Default: none.
	FileDir string
	// NodeName names this server. In a cluster it takes the place of any other of that name. Default: the host's name.
	NodeName string
	// DisabledCapabilities are withheld during a rolling upgrade.
	DisabledCapabilities []string

	// MemoryLimit is the bytes that the server may use. Default: 70% of the machine's or its cgroup's.
	MemoryLimit int64
	// QueryMemoryLimit is the bytes that one query may hold. Default: a quarter of MemoryLimit.
	QueryMemoryLimit int64
	// TempLimit is the bytes of the files that queries and cursors spill to, in DataDir or else the system's temporary folder. Default: 64 GiB.
	TempLimit int64
	// CacheSize is the bytes of the store's cache. Default: a quarter of MemoryLimit, up to 1 GiB.
	CacheSize int64
	// MaxTransactionSize is the bytes that one transaction may write. Default: any number.
	MaxTransactionSize int64
	// MaxPacket is the bytes of the longest statement or value. Default: 64 MiB.
	MaxPacket int64
	// MaxConnections is how many clients may be connected. Default: 1000.
	MaxConnections int
	// MaxNestingDepth is how deeply a statement may nest. Default: 1000.
	MaxNestingDepth int
	// MaxWindowBuckets is how many buckets one window of a continuous query may have. Default: 100,000.
	MaxWindowBuckets int
	// MinEvery is the shortest period of a continuous query. Default: 1s.
	MinEvery calendar.Duration
	// History is how long a table's changes are kept, unless it has a policy of its own. Default: 1d.
	History calendar.Duration
	// MaintenanceInterval is the time between two looks for tables that are owed maintenance. Default: a minute.
	MaintenanceInterval time.Duration
	// Lease is how long a node's claims outlast it. Default: 5s.
	Lease time.Duration

	// LongQueryTime is the time from which a statement is logged as slow. Default: 10s.
	LongQueryTime time.Duration
	// Log takes the server's messages. Default: they are dropped.
	Log zerolog.Logger

	now       func() time.Time // nil for the machine's clock, or the store's
	zoneRules string           // the version that this node declares
	freezeAt  int64
	chunkRows int
}

// DefaultMemoryLimit returns the default of Config.MemoryLimit on this machine.
func DefaultMemoryLimit() int64 { return machine.Memory() / 10 * 7 }

// complete checks the configuration and fills in its defaults.
func (c *Config) complete() error {
	if err := c.checkStore(); err != nil {
		return err
	}
	for _, name := range c.DisabledCapabilities {
		if !slices.Contains(allCapabilities, name) {
			return fmt.Errorf("unknown capability %q: there are %s", name, strings.Join(allCapabilities, " and "))
		}
	}
	if _, err := variable.ServerCollation(c.CollationServer); err != nil {
		return fmt.Errorf("unknown collation %q: SHOW COLLATION lists them", c.CollationServer)
	}
	host, _ := os.Hostname() // without one the node has a plainer name
	c.NodeName = cmp.Or(c.NodeName, host, "cqsql")
	c.MinEvery = cmp.Or(c.MinEvery, calendar.Duration{Fixed: time.Second})
	c.History = cmp.Or(c.History, calendar.Duration{Fixed: 24 * time.Hour})
	c.MaintenanceInterval, c.Lease = cmp.Or(c.MaintenanceInterval, time.Minute), cmp.Or(c.Lease, 5*time.Second)
	if least := 10 * time.Millisecond; min(c.MaintenanceInterval, c.Lease) < least {
		return fmt.Errorf("the maintenance interval and the lease must be at least %s", least)
	}
	if c.LongQueryTime = cmp.Or(c.LongQueryTime, 10*time.Second); c.LongQueryTime < 0 {
		return errors.New("the time of a slow statement is negative")
	}
	c.zoneRules = cmp.Or(c.zoneRules, calendar.ZoneRules())
	c.PeerListen = cmp.Or(c.PeerListen, "127.0.0.1:0")
	return errors.Join(c.completeLimits(), c.completeFileDir())
}

func (c *Config) checkStore() error {
	switch {
	case c.Store == "" && c.DataDir == "":
		return errors.New("no data folder is given")
	case c.Store == "" && c.PeerListen+c.PeerAdvertise != "":
		return errors.New("the addresses for other nodes need a PostgreSQL store: an embedded one has one node")
	case c.Store == "":
		return nil
	case c.DataDir != "":
		return errors.New("both a data folder and a PostgreSQL store are given: a node of a cluster keeps no data of its own")
	case !strings.HasPrefix(c.Store, "postgres://") && !strings.HasPrefix(c.Store, "postgresql://"):
		return errors.New("the store must be a URL such as postgres://user@host/database")
	case c.NodeName == "":
		return errors.New("a node of a cluster needs a name")
	case c.Lease != 0 && c.Lease < 500*time.Millisecond:
		return errors.New("in a cluster the lease must be at least 500ms")
	}
	return nil
}

func (c *Config) completeLimits() error {
	const leastMemory = 64 << 20
	c.MemoryLimit = cmp.Or(c.MemoryLimit, DefaultMemoryLimit())
	c.QueryMemoryLimit = cmp.Or(c.QueryMemoryLimit, c.MemoryLimit/4)
	c.CacheSize = cmp.Or(c.CacheSize, min(c.MemoryLimit/4, 1<<30))
	c.TempLimit = cmp.Or(c.TempLimit, 64<<30)
	c.MaxPacket = cmp.Or(c.MaxPacket, 64<<20)
	c.MaxConnections = cmp.Or(c.MaxConnections, 1000)
	c.MaxNestingDepth = cmp.Or(c.MaxNestingDepth, 1000)
	c.MaxWindowBuckets = cmp.Or(c.MaxWindowBuckets, 100_000)
	switch {
	case min(c.QueryMemoryLimit, c.TempLimit, c.CacheSize, c.MaxTransactionSize, c.MaxPacket) < 0, min(c.MaxConnections, c.MaxNestingDepth, c.MaxWindowBuckets) < 0:
		return errors.New("a limit is negative")
	case c.MemoryLimit < leastMemory:
		return fmt.Errorf("the memory limit must be at least %d MiB", leastMemory>>20)
	case c.CacheSize > c.MemoryLimit/2:
		return errors.New("the cache must not be more than half of the memory limit")
	}
	return nil
}

func (c *Config) completeFileDir() (err error) {
	if c.FileDir == "" {
		return nil
	}
	if c.FileDir, err = filepath.Abs(c.FileDir); err != nil {
		return err
	}
	if info, err := os.Stat(c.FileDir); err != nil || !info.IsDir() {
		return fmt.Errorf("the folder for server-side files, %s, does not exist", c.FileDir)
	}
	return nil
}

func (c *Config) zone() (*time.Location, error) {
	if c.TimeZone == "" {
		return machine.Zone()
	}
	return calendar.LoadZone(c.TimeZone)
}

func (c *Config) limits() variable.Limits {
	return variable.Limits{
		// The rest is room for garbage, the store's tables in memory, and what is not counted.
		Memory:      max((c.MemoryLimit-c.CacheSize)/2, min(c.QueryMemoryLimit, c.MemoryLimit)),
		QueryMemory: c.QueryMemoryLimit, Temp: c.TempLimit, TransactionSize: c.MaxTransactionSize, Packet: c.MaxPacket,
		Connections: int64(c.MaxConnections), NestingDepth: int64(c.MaxNestingDepth), WindowBuckets: int64(c.MaxWindowBuckets),
	}
}
