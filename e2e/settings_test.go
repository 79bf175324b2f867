package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// The script sets global variables, so each server runs it alone.
func TestGlobalSettings(t *testing.T) {
	t.Parallel()
	const script = "testdata/global/settings.sql"
	sqltest.RunScript(t, sqltest.Target{Address: serve(t, t.TempDir()).Address}, script)
	t.Run("on MySQL", func(t *testing.T) {
		realMySQL(t)
		own, err := peer.StartMySQL(t.Context(), t.TempDir(), "--skip-log-bin", "--innodb-flush-method=nosync")
		require.NoError(t, err)
		defer own.Kill()
		sqltest.RunScript(t, sqltest.Target{Address: own.Address, IsMySQL: true}, script)
	})
}

func TestFailingInitConnectTurnsClientsAway(t *testing.T) {
	t.Parallel()
	s, c := fresh(t)
	c.Exec("CREATE USER ann; SET GLOBAL init_connect = 'DELETE FROM test.nothing'")
	db := peer.Connect(s.Address, "ann", "", "")
	defer db.Close()
	require.Equal(t, 1184, sqltest.Number(db.PingContext(t.Context())))
	s.root("").Exec("SET GLOBAL init_connect = ''")
	require.NoError(t, db.PingContext(t.Context()))
}

func TestSettingsThatWouldBeIgnoredAreRefusedByName(t *testing.T) {
	t.Parallel()
	_, c := fresh(t)
	for _, assignment := range []string{
		"GLOBAL offline_mode = ON", "GLOBAL max_user_connections = 5", "GLOBAL mandatory_roles = 'r'", "GLOBAL default_password_lifetime = 90",
		"GLOBAL general_log = ON", "GLOBAL tls_version = 'TLSv1.3'", "SESSION completion_type = CHAIN", "SESSION sql_auto_is_null = 1", "SESSION insert_id = 7",
		"SESSION sql_require_primary_key = 1", "SESSION explicit_defaults_for_timestamp = 0", "SESSION block_encryption_mode = 'aes-256-cbc'",
	} {
		require.Contains(t, c.Fails(1235, "SET "+assignment), strings.Fields(assignment)[1])
	}
	for _, mode := range []string{"ALLOW_INVALID_DATES", "HIGH_NOT_PRECEDENCE", "PAD_CHAR_TO_FULL_LENGTH", "TIME_TRUNCATE_FRACTIONAL"} {
		require.Contains(t, c.Fails(1235, "SET sql_mode = CONCAT(@@sql_mode, ',"+strings.ToLower(mode)+"')"), mode)
	}
	// A tool that saves a variable and puts it back is never refused.
	for _, row := range c.Rows("SHOW SESSION VARIABLES") {
		name, _, _ := strings.Cut(row, " | ")
		_, err := c.Try("SET @saved = @@" + name + "; SET SESSION " + name + " = @saved")
		require.NotEqual(t, 1235, sqltest.Number(err), "%s: %v", name, err)
	}
}

func TestCollationOfNewDatabases(t *testing.T) {
	t.Parallel()
	const twins = "CREATE TABLE t (mail VARCHAR(9) UNIQUE); INSERT INTO t VALUES ('a'), ('A')"
	_, c := fresh(t)
	c.Fails(1062, twins)
	require.Equal(t, "utf8mb4_0900_ai_ci | 1", c.Row("SELECT @@collation_database, ? = 'A'", "a"))

	// A rollup keeps apart the series that its source does.
	c.Exec(`CREATE TABLE r (ts TIMESTAMP, meter VARCHAR(9) COLLATE utf8mb4_0900_bin, PRIMARY KEY (ts, meter));
		INSERT INTO r VALUES ('2024-01-01', 'a'), ('2024-01-01', 'A');
		CREATE CONTINUOUS QUERY daily BEGIN SELECT meter, COUNT(*) AS n INTO days FROM r GROUP BY time(1d), meter END; REFRESH CONTINUOUS QUERY daily`)
	require.Equal(t, "2", c.Row("SELECT COUNT(*) FROM days"))

	_, c = fresh(t, "--collation-server", "utf8mb4_0900_bin", "--disable-capability", "PAD_SPACE_KEYS_V1")
	c.Exec(twins)
	require.Contains(t, c.Fails(1235, "CREATE TABLE padded (s CHAR(3) COLLATE utf8mb4_bin PRIMARY KEY)"), "PAD_SPACE_KEYS_V1")

	said, err := command(t, "--data-dir", t.TempDir(), "--collation-server", "klingon").CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(said), "klingon")
}

func TestPasswordSettingsGuardAccounts(t *testing.T) {
	t.Parallel()
	_, c := fresh(t)
	c.Exec("CREATE USER ann IDENTIFIED BY 'a'; SET @@global.validate_password.length = 6; SET @@global.validate_password.number_count = 2")
	require.Contains(t, c.Fails(1819, "ALTER USER ann IDENTIFIED BY 'long enough 1'"), "number_count")
	require.Contains(t, c.Fails(1819, "CREATE USER bob IDENTIFIED BY 'a12'"), "length")
	c.Fails(1819, "CREATE USER bob")
	c.Exec("CREATE ROLE readers; CREATE USER bob IDENTIFIED BY 'abcd12'")
	c.Exec("SET @@global.validate_password.length = 0, @@global.validate_password.number_count = 0; CREATE USER cy")
}
