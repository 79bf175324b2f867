package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/pgtest"
)

// TestTheClusterLosesNothing puts a workload through each kind of fault, and lets it get on in between.
func TestTheClusterLosesNothing(t *testing.T) {
	const lease = time.Second
	postgres := pgtest.Private(t)
	proxy := pgtest.NewProxy(t, postgres.URL("postgres"), lease*3/2)
	w, nodes := newWorkload(t), map[string]server{}
	start := func(name string) {
		nodes[name] = join(t, proxy.URL, name, "--lease", lease.String(), "--maintenance-interval", "1s")
		w.addresses.Store(name, nodes[name].Address)
	}
	for _, name := range []string{"a", "b", "c"} {
		start(name)
	}
	// The node that is asked may be in trouble, so these go through the workload's retries.
	with := func(role string) string {
		return w.await(fmt.Sprintf("SELECT NAME FROM sys.NODES WHERE ROLE = '%s' AND (SELECT SUM(STATE = 'ALIVE') FROM sys.NODES) = 3", role))
	}
	awaitDead := func(name string) {
		w.await("SELECT 1 FROM sys.NODES WHERE STATE = 'DEAD' AND NAME = '" + name + "'")
	}
	w.start()

	for _, role := range []string{"LEADER", "FOLLOWER"} {
		name := with(role)
		w.addresses.Delete(name)
		nodes[name].Kill()
		awaitDead(name)
		w.awaitProgress("kill -9 of a " + role)
		start(name)

		name = with(role)
		w.addresses.Delete(name)
		require.NoError(t, nodes[name].Signal(syscall.SIGSTOP))
		awaitDead(name)
		w.awaitProgress("SIGSTOP of a " + role)
		require.NoError(t, nodes[name].Signal(syscall.SIGCONT))
		w.addresses.Store(name, nodes[name].Address)
		w.awaitProgress("SIGCONT")
	}

	postgres.Crash()
	w.awaitFailure(1030)
	require.NoError(t, postgres.Start(t.Context()))
	w.awaitProgress("a restart of PostgreSQL")

	for fault := range pgtest.FaultCount {
		for range 3 {
			proxy.Spoil(fault)
		}
		w.awaitProgress(fmt.Sprint("fault ", fault, " of the proxy"))
	}
	with("LEADER")
	w.stopAndCheck()
}
