package e2e

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/pgtest"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
)

func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	output, err := command(t, args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func refuses(t *testing.T, args ...string) string {
	t.Helper()
	output, err := command(t, args...).CombinedOutput()
	require.EqualError(t, err, "exit status 1", "%s", output)
	return string(output)
}

func (s server) backUp() (file string) {
	s.t.Helper()
	file = filepath.Join(s.t.TempDir(), "backup")
	require.Contains(s.t, succeeds(s.t, "backup", "--server", s.Address, file), "backing up, 0%")
	return file
}

func restored(t *testing.T, file string) (dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "data")
	require.Contains(t, succeeds(t, "restore", "--data-dir", dir, file), "restoring, ")
	return dir
}

const backedUp = `
	CREATE TABLE readings (id INT AUTO_INCREMENT PRIMARY KEY, ts TIMESTAMP, v INT, KEY (ts));
	INSERT INTO readings (ts, v) VALUES ('2024-01-15', 1), ('2024-02-15', 2);
	CREATE CQ monthly RESAMPLE EVERY 1mo LATE DATA REPAIR BEGIN SELECT SUM(v) AS v INTO sums FROM readings GROUP BY time(1mo) END;
	REFRESH CQ monthly;
	CREATE USER reader IDENTIFIED BY 'secret'; GRANT SELECT ON test.sums TO reader`

const backedUpState = `SELECT * FROM readings; SELECT v, __tso FROM readings@incr(); SELECT * FROM sums;
	SELECT NAME, STATE, NEXT_EXECUTION_TIME, DEFINITION FROM sys.CONTINUOUS_QUERIES; SELECT ID FROM sys.COMPUTE_JOBS WHERE KIND = 'CQ_REFRESH'`

// requireLive requires a restored server to have its accounts, and to go on from where the backup was.
func requireLive(t *testing.T, s server, want []string) {
	t.Helper()
	c := s.root("test")
	require.Equal(t, want, c.Rows(backedUpState))
	before := c.Row("SELECT SUM(v) FROM sums")
	c.Exec("INSERT INTO readings (ts, v) VALUES ('2024-01-20', 10)")
	require.Equal(t, "1", c.Row("SELECT id = LAST_INSERT_ID() FROM readings@incr() ORDER BY __tso DESC LIMIT 1"))
	reader := sqltest.Dial(t, s.Address, "reader", "secret", "test")
	reader.Await("SELECT 1 FROM sums HAVING SUM(v) = ? + 10", before)
	reader.Fails(1142, "SELECT * FROM readings")
	require.Equal(t, "1", c.Row("SELECT COUNT(*) FROM sys.NODES"))
}

func TestARestoredServerGoesOn(t *testing.T) {
	t.Parallel()
	s, c := fresh(t, "--time-zone", "UTC")
	c.Exec(backedUp)
	want, dir := c.Rows(backedUpState), restored(t, s.backUp())
	require.Contains(t, succeeds(t, "check", "--data-dir", dir), "table test.readings: rows 2, indexes 1, changes 2")
	requireLive(t, serve(t, dir, "--time-zone", "UTC"), want)
}

func TestARestoreSaysThatRetentionIsHeld(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	c.Exec("CREATE TABLE t (ts TIMESTAMP PRIMARY KEY); ALTER TABLE t SET MAINTENANCE (retention = '1d')")
	dir := t.TempDir()
	require.Contains(t, succeeds(t, "restore", "--data-dir", dir, s.backUp()), "Retention removes no row for a day")
	require.Regexp(t, `test\.t.*retention is held after the restore`, serve(t, dir).Log())
}

func TestABackupMovesToAClusterAndBack(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	s, c := fresh(t, "--time-zone", "UTC")
	c.Exec(backedUp)
	file := s.backUp()
	succeeds(t, "restore", "--store", url, file)
	node := join(t, url, "a")
	requireLive(t, node, c.Rows(backedUpState))
	require.Contains(t, refuses(t, "restore", "--store", url, file), "not empty")

	follower := join(t, url, "b")
	requireLive(t, serve(t, restored(t, follower.backUp()), "--time-zone", "UTC"), follower.root("test").Rows(backedUpState))
}

// fillBlobs makes more that does not compress than a connection's buffers can hold.
const fillBlobs = `CREATE TABLE blobs (n INT PRIMARY KEY, b BLOB);
	INSERT INTO blobs WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 149) SELECT a.i * 150 + b.i, RANDOM_BYTES(1024) FROM n a, n b`

func TestABackupIsOfOneMomentAndCanBeKilled(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	c.Exec("CREATE TABLE early (n INT); INSERT INTO early VALUES (1);" + fillBlobs + "; CREATE TABLE late (n INT); INSERT INTO late VALUES (1)")
	begin := func() (rest func() ([]byte, error)) {
		backup := command(t, "backup", "--server", s.Address, "-")
		output, err := backup.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, backup.Start())
		var file bytes.Buffer
		_, err = io.CopyN(&file, output, 100)
		require.NoError(t, err)
		return sync.OnceValues(func() ([]byte, error) {
			_, _ = io.Copy(&file, output) // Wait tells how it went
			return file.Bytes(), backup.Wait()
		})
	}
	rest := begin()
	c.Exec("UPDATE early SET n = 2; UPDATE late SET n = 2; DROP TABLE blobs")
	file, err := rest()
	require.NoError(t, err)
	dir := t.TempDir()
	restore := command(t, "restore", "--data-dir", dir, "-")
	restore.Stdin = bytes.NewReader(file)
	require.NoError(t, restore.Run())
	s = serve(t, dir)
	c = s.root("test")
	require.Equal(t, "1 | 1 | 22500", c.Row("SELECT early.n, late.n, (SELECT COUNT(*) FROM blobs) FROM early, late"))

	rest = begin()
	require.EqualValues(t, 1, c.Exec("KILL QUERY ?", c.Row("SELECT QUERY_ID FROM sys.SQL_QUERIES WHERE ORIGINAL_SQL = 'BACKUP TO CLIENT'")))
	_, err = rest()
	require.EqualError(t, err, "exit status 1")
}

func TestABadBackupLeavesNothing(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	c.Exec(backedUp)
	path := s.backUp()
	good, err := os.ReadFile(path)
	require.NoError(t, err)
	changed := slices.Clone(good)
	changed[len(good)/2]++
	for want, file := range map[string][]byte{"cut off": good[:len(good)-1], "damaged": changed, "not a cqsql backup": []byte("CREATE TABLE t (n INT);")} {
		require.NoError(t, os.WriteFile(path, file, 0o600))
		parent := t.TempDir()
		require.Contains(t, refuses(t, "restore", "--data-dir", filepath.Join(parent, "data"), path), want)
		require.Contains(t, refuses(t, "restore", "--dry-run", path), want)
		piped := command(t, "restore", "--data-dir", parent, "-")
		piped.Stdin = bytes.NewReader(file)
		require.Error(t, piped.Run())
		left, err := os.ReadDir(parent)
		require.NoError(t, err)
		require.Empty(t, left, want)
	}
}

func TestRestoreSparesOtherFilesAndCleansUpWhenInterrupted(t *testing.T) {
	t.Parallel()
	const file = "testdata/formats/1-maintenance.backup"
	dir := t.TempDir()
	other := filepath.Join(dir, "000002.log")
	require.NoError(t, os.WriteFile(other, nil, 0o600))
	require.Contains(t, refuses(t, "restore", "--data-dir", dir, file), "not empty")
	require.NoError(t, os.Remove(other))

	restore := command(t, "restore", "--data-dir", dir, "-")
	silent, err := restore.StdinPipe()
	require.NoError(t, err)
	progress, err := restore.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, restore.Start())
	_, err = io.WriteString(silent, fileText(t, file))
	require.NoError(t, err)
	_, err = progress.Read(make([]byte, 1))
	require.NoError(t, errors.Join(err, restore.Process.Signal(os.Interrupt)))
	said, err := io.ReadAll(progress)
	require.NoError(t, err)
	require.Contains(t, string(said), "interrupt")
	require.EqualError(t, restore.Wait(), "exit status 1")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestABackupNeedsItsPrivilegeAndSparesAnOlderOne(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	c.Exec("CREATE USER nightly; GRANT SELECT ON *.* TO nightly")
	file := s.backUp()
	old, err := os.ReadFile(file)
	require.NoError(t, err)
	args := []string{"backup", "--server", s.Address, "--user", "nightly", file}
	require.Contains(t, refuses(t, args...), "--force")
	require.Contains(t, refuses(t, append(args, "--force")...), "BACKUP_ADMIN")
	kept, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, old, kept)
	left, err := filepath.Glob(file + "*")
	require.NoError(t, err)
	require.Equal(t, []string{file}, left)

	c.Exec("GRANT BACKUP_ADMIN ON *.* TO nightly")
	succeeds(t, append(args, "--force")...)
}

func TestCheckFindsWhatIsWrong(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	c.Exec("CREATE TABLE t (id INT PRIMARY KEY, v INT, KEY by_v (v)); INSERT INTO t VALUES (1, 1), (2, 2);" +
		"CREATE TABLE u (ts TIMESTAMP PRIMARY KEY); CREATE CQ q RESAMPLE EVERY 1y BEGIN SELECT COUNT(*) AS n INTO w FROM u END")
	file := s.backUp()
	type edit func(batch *store.Batch, key []byte)
	remove := func(batch *store.Batch, key []byte) { batch.Delete(key) }
	spoil := func(batch *store.Batch, key []byte) { batch.Put(key, []byte{1}) }
	for _, damage := range []struct {
		prefix byte
		nth    int // -1 for the last
		edit   edit
		want   string
	}{
		{codec.PrefixData, 0, remove, "DAMAGED table test.t: .*index by_v has 2 entries for 1 rows"},
		{codec.PrefixData, 0, spoil, "DAMAGED table test.t: the row under key"},
		{codec.PrefixData, 2, remove, "DAMAGED table test.t: .*index by_v lacks the row"},
		{codec.PrefixChanges, -1, func(batch *store.Batch, key []byte) { batch.Put(key, []byte{1, 99}) }, "DAMAGED table test.t: .*change record"},
		{codec.PrefixQueries, 0, spoil, "DAMAGED .*test.q"},
	} {
		dir := restored(t, file)
		opened, err := pebble.Open(dir, pebble.Options{})
		require.NoError(t, err)
		var keys [][]byte
		require.NoError(t, store.View(t.Context(), opened, func(from store.Reader) error {
			return store.Each(t.Context(), from, store.PrefixSpan([]byte{damage.prefix}), func(key, _ []byte) error {
				keys = append(keys, bytes.Clone(key))
				return nil
			})
		}))
		var batch store.Batch
		damage.edit(&batch, keys[(len(keys)+damage.nth)%len(keys)])
		require.NoError(t, opened.Commit(t.Context(), &batch))
		require.NoError(t, opened.Close())
		output := refuses(t, "check", "--data-dir", dir)
		require.Regexp(t, damage.want, output)
		require.Equal(t, 1, strings.Count(output, "DAMAGED"), output)
	}
}

func TestCheckTableCallsAFailedChecksumCorrupt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, dir)
	s.root("").Exec("CREATE DATABASE test; USE test;" + fillBlobs + "; CREATE TABLE sound (n INT); OPTIMIZE TABLE blobs; ALTER TABLE blobs SET MAINTENANCE (history = '0s'); MAINTAIN TABLE blobs")
	require.NoError(t, s.Stop())
	files, err := filepath.Glob(filepath.Join(dir, "*.sst"))
	require.NoError(t, err)
	for _, file := range files {
		if data := []byte(fileText(t, file)); len(data) > 1<<20 {
			data[len(data)/2]++
			require.NoError(t, os.WriteFile(file, data, 0o600))
		}
	}
	rows := serve(t, dir).root("test").Rows("CHECK TABLE blobs, sound")
	require.Equal(t, []string{"test.blobs | check | error | Corrupt", "test.sound | check | status | OK"}, rows[1:])
	require.Contains(t, rows[0], "checksum")
}

func TestCheckNeedsAStoppedServersFolder(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "data")
	require.Contains(t, refuses(t, "check", "--data-dir", dir), "no store")
	require.NoDirExists(t, dir)
	s := serve(t, dir)
	require.Contains(t, refuses(t, "check", "--data-dir", dir), "CHECK TABLE")
	s.Kill()
	require.Contains(t, succeeds(t, "check", "--data-dir", dir), "is sound")
}
