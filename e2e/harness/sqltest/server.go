// Package sqltest gives tests a server, a client, and scripts of SQL with their
// right answers. The scripts are in e2e/testdata: those in its mysql folder must
// also pass on MySQL itself, and those in its sql folder are cqsql's alone.
package sqltest

import (
	"cmp"
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/internal/rig"
)

// Server is an engine in the test's own process.
type Server struct {
	*cqsql.Engine
	Address, HTTPAddress string
}

// Start serves a new database, by default in UTC, until the test ends. If PostgreSQL is
// chosen, the server is a follower, whose locks, timestamps and views involve another node.
func Start(t testing.TB, config cqsql.Config) *Server {
	t.Helper()
	return start(t, config, 0)
}

// TinyChunk is a number of rows with which the smallest tables settle, and each batch comes from several chunks.
const TinyChunk = 3

// StartSettling is Start with tiny chunks, into which tables settle whenever they change.
func StartSettling(t testing.TB, config cqsql.Config) *Server {
	t.Helper()
	return start(t, config, TinyChunk)
}

func start(t testing.TB, config cqsql.Config, chunkRows int) *Server {
	t.Helper()
	switch {
	case config.DataDir != "" || config.Store != "":
	case pgtest.Chosen():
		config.Store, config.NodeName = pgtest.Database(t), "leader"
		start(t, config, chunkRows)
		config.NodeName = "follower"
	default:
		config.DataDir = t.TempDir()
	}
	config.TimeZone, config.CacheSize = cmp.Or(config.TimeZone, "UTC"), cmp.Or(config.CacheSize, 16<<20)
	engine, err := cqsql.Open(rig.With(t.Context(), rig.Parts{ChunkRows: chunkRows}), config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, engine.Close()) })
	serve := func(protocol func(net.Listener, cqsql.ServeOptions) error) string {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		require.NoError(t, protocol(listener, cqsql.ServeOptions{}))
		return listener.Addr().String()
	}
	return &Server{Engine: engine, Address: serve(engine.ServeSQL), HTTPAddress: serve(engine.ServeREST)}
}

// Fresh starts a server, and returns it with a client in a new database named test.
func Fresh(t testing.TB, config cqsql.Config) (*Server, *Client) {
	t.Helper()
	server := Start(t, config)
	return server, server.Fresh(t)
}

// Fresh connects to a new database named test.
func (s *Server) Fresh(t testing.TB) *Client {
	t.Helper()
	client := Dial(t, s.Address, "root", "", "")
	client.Exec("CREATE DATABASE test; USE test")
	return client
}
