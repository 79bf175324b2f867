package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/cq/calendar"
)

// serverFlags are those of every command that serves.
type serverFlags struct {
	Listen   string `default:"127.0.0.1:3307" help:"Address for the MySQL protocol."`
	HTTP     string `name:"http" default:"127.0.0.1:10300" help:"Address for the console, REST, /metrics and /health; empty for none."`
	NodeName string `help:"Name of this server. Default: the host's, and in a cluster the SQL port."`
	TimeZone string `help:"Time zone of new sessions. Default: the machine's."`

	CollationServer string `default:"utf8mb4_0900_ai_ci" help:"Collation of new databases."`

	TLSCert        string `name:"tls-cert" group:"Security" type:"existingfile" and:"tls" help:"Certificate for both listeners. Default: self-signed."`
	TLSKey         string `name:"tls-key" group:"Security" type:"existingfile" and:"tls" help:"Key of the certificate."`
	RequireTLS     bool   `name:"require-tls" group:"Security" help:"Refuse clients that do not use TLS."`
	SecureFilePriv string `group:"Security" placeholder:"DIR" help:"The one folder for LOAD DATA and INTO OUTFILE. Default: none."`

	MemoryLimit        byteSize `group:"Limits" placeholder:"SIZE" help:"Memory of the server, such as 4GiB. Default: 70% of the machine or cgroup."`
	QueryMemoryLimit   byteSize `group:"Limits" placeholder:"SIZE" help:"Memory of one query. Default: a quarter of --memory-limit."`
	CacheSize          byteSize `group:"Limits" placeholder:"SIZE" help:"Cache of the store. Default: a quarter of --memory-limit, up to 1GiB."`
	TempLimit          byteSize `group:"Limits" default:"64GiB" help:"Temporary files of all queries and cursors."`
	MaxTransactionSize byteSize `group:"Limits" placeholder:"SIZE" help:"Bytes that one transaction may write. Default: any number."`
	MaxAllowedPacket   byteSize `group:"Limits" default:"64MiB" help:"Longest statement or value."`
	MaxConnections     int      `group:"Limits" default:"1000" help:"Most clients at once."`
	MaxNestingDepth    int      `group:"Limits" default:"1000" help:"Deepest nesting in a statement."`
	MaxWindowBuckets   int      `group:"Limits" default:"100000" help:"Most buckets in one window of a continuous query."`

	MinEvery            calendar.Duration `group:"Background work" default:"1s" help:"Shortest period of a continuous query."`
	History             age               `group:"Background work" default:"1d" help:"How long a table's changes are kept for @incr."`
	MaintenanceInterval period            `group:"Background work" default:"1m" help:"Time between two looks for tables that are owed maintenance."`
	Lease               period            `group:"Background work" default:"5s" help:"How long a node's claims outlast it."`
	DisableCapability   []string          `group:"Background work" placeholder:"NAME" help:"Withhold a capability during a rolling upgrade."`
	ChunkRows           int               `hidden:"" help:"Rows in a chunk, with which tables settle whenever they change. For tests."`

	logFlags
}

func (f *serverFlags) config(dataDir string) cqsql.Config {
	return cqsql.Config{
		DataDir: dataDir, RootPassword: os.Getenv("CQSQL_ROOT_PASSWORD"), TimeZone: f.TimeZone, FileDir: f.SecureFilePriv,
		NodeName: f.NodeName, CollationServer: f.CollationServer, DisabledCapabilities: f.DisableCapability, MinEvery: f.MinEvery,
		History: calendar.Duration(f.History), MaintenanceInterval: time.Duration(f.MaintenanceInterval), Lease: time.Duration(f.Lease),
		MemoryLimit: int64(f.MemoryLimit), QueryMemoryLimit: int64(f.QueryMemoryLimit), CacheSize: int64(f.CacheSize), TempLimit: int64(f.TempLimit),
		MaxTransactionSize: int64(f.MaxTransactionSize), MaxPacket: int64(f.MaxAllowedPacket),
		MaxConnections: f.MaxConnections, MaxNestingDepth: f.MaxNestingDepth, MaxWindowBuckets: f.MaxWindowBuckets,
		LongQueryTime: time.Duration(f.LongQueryTime), Log: f.logger(),
	}
}

func (f *serverFlags) serveOptions() (cqsql.ServeOptions, error) {
	options := cqsql.ServeOptions{RequireTLS: f.RequireTLS}
	if f.TLSCert == "" {
		return options, nil
	}
	certificate, err := tls.LoadX509KeyPair(f.TLSCert, f.TLSKey)
	if err != nil {
		return options, fmt.Errorf("load --tls-cert and --tls-key: %w", err)
	}
	options.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return options, nil
}

// age is how long something is kept.
type age calendar.Duration

func (a *age) UnmarshalText(text []byte) error {
	d, err := calendar.ParseAge(string(text))
	if err == nil && d.IsZero() { // which the engine would take for its default
		err = errors.New("expected a duration above zero, such as 1s")
	}
	*a = age(d)
	return err
}

// period is a length of time above zero that needs no calendar.
type period time.Duration

func (p *period) UnmarshalText(text []byte) error {
	d, err := calendar.ParseDuration(string(text))
	if err == nil && (d.IsCalendar() || d.IsZero()) {
		err = errors.New("expected a fixed duration above zero, such as 30s")
	}
	*p = period(d.Fixed)
	return err
}

// byteSize is a number of bytes, written as in 512MiB, 2G or 1000000. All its units are powers of 1024.
type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	number, unit := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(string(text)), "B"), "I"), 1.0
	if at := strings.IndexAny(number, "KMGT"); at > 0 && at == len(number)-1 {
		number, unit = number[:at], math.Pow(1024, float64(1+strings.IndexByte("KMGT", number[at])))
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(n*unit >= 1 && n*unit < math.MaxInt64) {
		return errors.New("expected a size such as 512MiB or 4GiB")
	}
	*s = byteSize(n * unit)
	return nil
}

func (s byteSize) String() string {
	if s < 1024 {
		return fmt.Sprintf("%d bytes", int64(s))
	}
	power := min(int(math.Log2(float64(s)))/10, 4)
	return fmt.Sprintf("%.1f %ciB", float64(s)/math.Pow(1024, float64(power)), "KMGT"[power-1])
}
