// Package function holds cqsql's SQL functions: its own, and those that stand
// in for faulty ones of the engine. It serves the server and is not a supported API.
package function

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// Host is what functions need to know of the server and the session.
type Host interface {
	Version() string
	MaxPacket() int // max_allowed_packet
	SystemZone() *wallclock.Zone
	Watermark() tso.TSO
	LastCommit() tso.TSO // of the session; 0 if it has committed nothing
	User() string        // user@host, as the client connected
	Account() string     // user@host, as the grant tables have it
	// OpenFile opens a file on the server, if the account and the server allow that.
	OpenFile(name string) (*os.File, error)
}

// HostKey is the context key under which a statement offers its Host.
type HostKey struct{}

func hostOf(ctx context.Context) (Host, bool) {
	host, ok := ctx.Value(HostKey{}).(Host)
	return host, ok
}

// Provider offers the functions to one engine, ahead of its built-in ones.
type Provider struct {
	locks         *namedLocks
	lockFunctions map[string]sql.Function
}

// NewProvider returns a provider of all the functions. It disconnects a client whose named locks are lost.
func NewProvider(group *nodes.Group, disconnect func(session uint32)) *Provider {
	locks := newNamedLocks(group, disconnect)
	return &Provider{locks: locks, lockFunctions: byName(scalars(locks.functions()))}
}

// Function returns a function by name.
func (p *Provider) Function(_ *sql.Context, _, name string) (sql.Function, bool) {
	if f, ok := Named(name); ok {
		return f, true
	}
	f, ok := p.lockFunctions[strings.ToLower(name)]
	return f, ok
}

// Named returns a function that is the same for every engine, as all but GET_LOCK and its family are.
func Named(name string) (sql.Function, bool) {
	f, ok := shared[strings.ToLower(name)]
	return f, ok
}

var shared = byName(slices.Concat(
	scalars(slices.Concat(nowFunctions, epochFunctions, dateFunctions, timeFunctions, numberFunctions, choiceFunctions, textFunctions,
		encodingFunctions, searchFunctions, regexpFunctions, borrowedFunctions, jsonFunctions, sessionFunctions, waitFunctions,
		operatorFunctions, randomFunctions, sketchFunctions)),
	intervalFunctions, bucketFunctions, spatialFunctions(),
	[]sql.Function{floorFunction, castFunction, mendFunction},
))

func byName(functions []sql.Function) map[string]sql.Function {
	named := make(map[string]sql.Function, len(functions))
	for _, f := range functions {
		named[f.FunctionName()] = f
	}
	return named
}

// EndSession frees what a session's functions hold.
func (p *Provider) EndSession(id uint32) { p.locks.endSession(id) }
