// Package e2e tests cqsql from outside: through the built server, and with real clients and peers.
package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/testtool"
)

// scratch holds what the tests share, each part made when it is first needed.
var scratch string

var (
	builtServer = sync.OnceValues(func() (string, error) { return peer.Build(context.Background(), scratch) })
	sharedMySQL = sync.OnceValues(func() (m *peer.MySQL, err error) {
		m, err = peer.StartMySQL(context.Background(), scratch, "--skip-log-bin", "--innodb-flush-method=nosync")
		startedMySQL = m
		return m, err
	})
	startedMySQL *peer.MySQL
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "cqsql-e2e-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if startedMySQL != nil {
		startedMySQL.Kill()
	}
	os.RemoveAll(scratch)
	os.Exit(code)
}

func realMySQL(t *testing.T) *peer.MySQL {
	t.Helper()
	testtool.Program(t, "mysqld")
	m, err := sharedMySQL()
	require.NoError(t, err)
	return m
}

// command returns the command line of the built server.
func command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	binary, err := builtServer()
	require.NoError(t, err)
	return exec.CommandContext(t.Context(), binary, args...)
}

// server is a cqsqld process.
type server struct {
	*peer.Server
	t *testing.T
}

// serve starts the built server on a data folder, until the test ends.
func serve(t *testing.T, dataDir string, flags ...string) server {
	t.Helper()
	return launch(t, command(t, append([]string{"--data-dir", dataDir}, flags...)...))
}

func launch(t *testing.T, command *exec.Cmd) server {
	t.Helper()
	s, err := peer.StartServer(command, t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() {
		if s.Kill(); strings.Contains(s.Log(), "WARNING: DATA RACE") {
			t.Error("the server has a data race")
		}
		if t.Failed() {
			log := s.Log()
			t.Logf("the end of the server's log:\n%s", log[max(len(log)-8000, 0):])
		}
	})
	return server{s, t}
}

// root connects as root, in a database unless that is empty.
func (s server) root(database string) *sqltest.Client {
	s.t.Helper()
	return sqltest.Dial(s.t, s.Address, "root", "", database)
}

// fresh starts a server on a new folder, and connects to a new database named test.
func fresh(t *testing.T, flags ...string) (server, *sqltest.Client) {
	t.Helper()
	s := serve(t, t.TempDir(), flags...)
	client := s.root("")
	client.Exec("CREATE DATABASE test; USE test")
	return s, client
}
