package torture_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/cmd/cqsqld/check"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/world"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
)

// scripts/torture sets these for a full run. A seed fixes the work and the faults, but not how threads interleave.
var (
	tortureSeed    = flag.Uint64("torture.seed", 1, "seed of the work and the faults")
	tortureCrashes = flag.Int("torture.crashes", 15, "crashes that lose unsynced writes")
	tortureRounds  = flag.Int("torture.rounds", 1, "times that each fault of the disk strikes")
)

var tortureConfig = cqsql.Config{MinEvery: calendar.Duration{Fixed: time.Millisecond}, MaintenanceInterval: 200 * time.Millisecond, Lease: 500 * time.Millisecond}

// requireSound does what cqsqld check does.
func requireSound(t *testing.T, disk vfs.FS, dir string) {
	t.Helper()
	s, err := pebble.Open(dir, pebble.Options{FS: disk, CacheBytes: 8 << 20, ReadOnly: true})
	require.NoError(t, err)
	defer s.Close()
	require.NoError(t, check.Store(t.Context(), s, func(f check.Finding) { require.NoError(t, f.Fault, f.Part) }))
}

func TestTortureCrashes(t *testing.T) {
	world.EmbeddedOnly(t, "it is the disk that forgets")
	w := world.New(t, "2030-01-01T00:00:00Z", tortureConfig)
	x := newTorture(t, *tortureSeed, w.Now, w.Client)
	for range *tortureCrashes {
		var disk *storetest.Disk
		db := w.Engine.DB("test")
		x.work(db, 1+x.rng.IntN(150), func() {
			x.doomed.Store(true)
			disk = w.Disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: x.rng.IntN(3) * 40, RNG: x.rng})
		})
		require.NoError(t, db.Close())
		requireSound(t, disk, "data")
		w.RestartOn(disk, time.Duration(x.rng.IntN(4000))*time.Millisecond)
		x.doomed.Store(false)
		x.verify(w.Client)
	}
	x.verifyDerived(w.Client)
	x.summarize()
}

func TestTortureOnPostgreSQL(t *testing.T) {
	if !pgtest.Chosen() {
		t.Skip("for PostgreSQL")
	}
	server := pgtest.Private(t)
	w := world.NewOnPostgres(t, server.URL("postgres"), tortureConfig)
	x := newTorture(t, *tortureSeed, w.Now, w.Client)
	for round := range max(*tortureCrashes/4, 2) {
		db := w.Engine.DB("test")
		if round%2 == 0 { // every answer is still a promise
			x.work(db, 1+x.rng.IntN(150), func() {
				server.Crash()
				require.NoError(t, server.Start(t.Context()))
			})
		}
		x.work(db, 1+x.rng.IntN(150), func() { w.Freeze() })
		require.NoError(t, db.Close())
		w.RestartOn(w.Disk, time.Duration(x.rng.IntN(4000))*time.Millisecond)
		require.NoError(t, check.Store(t.Context(), w.Store, func(f check.Finding) { require.NoError(t, f.Fault, f.Part) }))
		x.verify(w.Client)
	}
	x.verifyDerived(w.Client)
	x.summarize()
}

// faultyServer is a process that serves from a real folder, through a disk that fails as it is told.
type faultyServer struct {
	*peer.Server
	t      *testing.T
	orders io.Writer
}

func startFaultyServer(t *testing.T, dir string, seed uint64) *faultyServer {
	t.Helper()
	command := exec.CommandContext(context.WithoutCancel(t.Context()), os.Args[0], fmt.Sprint("-torture.seed=", seed), "-torture.serve="+dir, "--")
	orders, err := command.StdinPipe()
	require.NoError(t, err)
	s, err := peer.StartServer(command, t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() && s.Signal(syscall.SIGQUIT) == nil { // which has it say where each goroutine is
			_ = s.Wait()
			t.Log(s.Log())
		} else if strings.Contains(s.Log(), "panicked") {
			t.Error(s.Log())
		}
		s.Kill()
	})
	return &faultyServer{s, t, orders}
}

// suffer returns once the disk has the fault, or false if the server has stopped.
func (s *faultyServer) suffer(fault diskFault) bool {
	_, _ = fmt.Fprintln(s.orders, fault) // if it has stopped, there is no answer either
	_, err := s.Output.ReadString('\n')
	return err == nil
}

func (s *faultyServer) client() *sqltest.Client {
	return sqltest.Dial(s.t, s.Address, "root", "", "test")
}

// recovers reports whether the server takes a write again, and otherwise requires it to have stopped cleanly.
func (s *faultyServer) recovers() bool {
	db := peer.Connect(s.Address, "root", "", "test")
	defer db.Close()
	for deadline := time.Now().Add(sqltest.Patience); s.suffer(noFault); {
		ctx, cancel := context.WithDeadline(s.t.Context(), deadline)
		_, err := db.ExecContext(ctx, "BEGIN; UPDATE accounts SET balance = balance + 1; UPDATE accounts SET balance = balance - 1; CREATE TABLE probe (n INT); DROP TABLE probe")
		if cancel(); err == nil {
			return true
		}
		require.True(s.t, time.Now().Before(deadline), "the server neither works nor stops: %v\n%s", err, s.Log())
	}
	require.EqualError(s.t, s.Wait(), "exit status 1", s.Log())
	require.Contains(s.t, s.Log(), `"level":"fatal"`)
	return false
}

func TestTortureFailingDisk(t *testing.T) {
	world.EmbeddedOnly(t, "it is the disk that fails")
	dir := t.TempDir()
	s := startFaultyServer(t, dir, *tortureSeed)
	x := newTorture(t, *tortureSeed, time.Now, sqltest.Dial(t, s.Address, "root", "", ""))
	stops := map[diskFault]int{}
	for round := range *tortureRounds * len(diskFaults) {
		fault, db := diskFaults[round%len(diskFaults)], peer.Connect(s.Address, "root", "", "test")
		t.Log("fault:", fault)
		x.work(db, 50, func() { require.True(t, s.suffer(fault), s.Log()) })
		x.work(db, 600, func() {})
		require.NoError(t, db.Close())
		if !s.recovers() {
			require.NotEqual(t, nearlyFull, fault, "a disk that has its reserve must not stop the server:\n%s", s.Log())
			stops[fault]++
		}
		s.Kill() // so that no write is still on its way
		requireSound(t, vfs.Default, dir)
		s = startFaultyServer(t, dir, x.rng.Uint64())
		x.verify(s.client())
	}
	x.verifyDerived(s.client())
	t.Logf("clean stops: %v", stops)
	x.summarize()
	require.NotZero(t, x.failures[int(sqlerr.DiskFull)], "no write met the full disk")
}

func TestAServerThatCannotFlushStops(t *testing.T) {
	world.EmbeddedOnly(t, "it is the disk that fails")
	dir := t.TempDir()
	s := startFaultyServer(t, dir, *tortureSeed)
	sqltest.Dial(t, s.Address, "root", "", "").Exec("CREATE DATABASE test; CREATE TABLE test.t (n INT PRIMARY KEY, filler LONGBLOB)")
	require.True(t, s.suffer(noTables))

	db := peer.Connect(s.Address, "root", "", "test")
	defer db.Close()
	ctx, cancel := context.WithTimeout(t.Context(), sqltest.Patience)
	defer cancel()
	acknowledged := 0
	for ; acknowledged < 1000; acknowledged++ {
		if _, err := db.ExecContext(ctx, "INSERT INTO t VALUES (?, REPEAT('x', 500000))", acknowledged); err != nil {
			break
		}
	}
	require.NoError(t, ctx.Err(), "a write neither ended nor stopped the server")
	require.Less(t, acknowledged, 1000, "the store's memory never filled")
	require.EqualError(t, s.Wait(), "exit status 1")
	require.Contains(t, s.Log(), "writes wait for background work that keeps failing")

	requireSound(t, vfs.Default, dir)
	s = startFaultyServer(t, dir, *tortureSeed)
	require.Equal(t, fmt.Sprint(acknowledged), s.client().Row("SELECT COUNT(*) FROM t WHERE n < ?", acknowledged))
}

func TestANearlyFullDiskTakesWhatFreesSpace(t *testing.T) {
	world.EmbeddedOnly(t, "it is the disk that fills")
	s := startFaultyServer(t, t.TempDir(), *tortureSeed)
	c := sqltest.Dial(t, s.Address, "root", "", "")
	c.Exec(`CREATE DATABASE test; USE test; CREATE TABLE t (id INT PRIMARY KEY, ts TIMESTAMP, filler LONGBLOB, KEY (ts));
		CREATE TABLE child (id INT, FOREIGN KEY (id) REFERENCES t (id) ON DELETE CASCADE);
		INSERT INTO t VALUES (1, NOW(), ''), (2, NOW(), REPEAT('x', 3000000)), (3, '2020-01-01', ''), (4, NOW(), ''); INSERT INTO child VALUES (2);
		CREATE CQ counts BEGIN SELECT COUNT(*) AS n INTO counts FROM t GROUP BY time(1d) END`)
	require.True(t, s.suffer(nearlyFull))
	require.Eventually(t, func() bool { // the free space is read anew now and then
		_, err := c.Try("UPDATE t SET filler = UUID() WHERE id = 4")
		return sqltest.Number(err) == int(sqlerr.DiskFull)
	}, sqltest.Patience, time.Millisecond)
	c.Fails(1021, "REPLACE INTO t VALUES (4, NOW(), 'more')")
	c.Exec("DELETE FROM t WHERE id = 1; BEGIN; DELETE FROM t WHERE LENGTH(filler) > 1000; COMMIT; DROP CQ counts; DROP TABLE child")
	c.Exec("ALTER TABLE t SET MAINTENANCE (retention = '1y', history = '1s'); MAINTAIN TABLE t")
	require.Equal(t, []string{"4"}, c.Rows("SELECT id FROM t"))
	c.Fails(1021, "INSERT INTO t VALUES (5, NOW(), '')")
}
