package sql

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// In these, PW stands for a quoted password.
var passwordStatements = []string{
	"CREATE USER a@'%' IDENTIFIED BY PW",
	"create user a identified with caching_sha2_password by PW, b identified /* c */ by PW require ssl",
	"CREATE USER a IDENTIFIED WITH 'mysql_native_password' AS PW PASSWORD EXPIRE COMMENT 'note'",
	"CREATE USER a IDENTIFIED VIA ed25519 USING PASSWORD(PW)",
	"ALTER USER a IDENTIFIED BY PW REPLACE PW RETAIN CURRENT PASSWORD",
	"ALTER USER a IDENTIFIED BY RANDOM PASSWORD REPLACE PW",
	"GRANT UPDATE ON *.* TO a IDENTIFIED BY PASSWORD PW WITH GRANT OPTION",
	"SET PASSWORD = PW",
	"UPDATE t SET password = 'kept'; SET PASSWORD FOR 'a'@'b' = PASSWORD(PW); SELECT 'kept'",
	"SUBMIT JOB /*!50000 ALTER USER a IDENTIFIED BY PW */",
	"CHANGE REPLICATION SOURCE TO SOURCE_USER = 'a', SOURCE_PASSWORD = PW",
	"CRATE USER a IDENTIFIED BY PW",
	"CREATE USER a IDENTIFED BY PW",
	"CREATE USER a IDENTIFIED PW",
	"CREATE USER a WITH PASSWORD PW",
}

func TestRedactHidesPasswords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		statement := rapid.SampledFrom(passwordStatements).Draw(t, "statement")
		source := strings.ReplaceAll(statement, "PW", QuoteString(awkwardText().Draw(t, "password")))
		want := strings.ReplaceAll(statement, "PW", "<secret>")
		for range rapid.IntRange(0, 2).Draw(t, "nesting") {
			if strings.HasPrefix(statement, "CREATE") && rapid.Bool().Draw(t, "in a variable") {
				source, want = "SET @s = "+QuoteString(source), "SET @s = "+QuoteString(want)
			} else {
				source, want = "PREPARE s FROM "+QuoteString(source), "PREPARE s FROM "+QuoteString(want)
			}
		}
		require.Equal(t, want, Redact(source, Mode{}))
	})
}

func TestRedactHidesTheRestOfBrokenText(t *testing.T) {
	const head = "CREATE USER a IDENTIFIED BY "
	for _, password := range []string{"hunter2", "hunter,2; x", "'hunter 2", "'it's hunter2'", `'a\'' hunter2'`, "/* hunter2", "12345"} {
		require.Equal(t, head+"<secret>", Redact(head+password, Mode{}))
	}
	require.Equal(t, `PREPARE s FROM "`+head+`<secret>"`, Redact(`PREPARE s FROM "`+head+"'hunter2'", Mode{}))
	require.Equal(t, head+"<secret>", Redact(head+`"hunter2"`, Mode{AnsiQuotes: true}))
	require.Equal(t, head+"<secret>; DO 1", Redact(head+`'hunter2\'; DO 1`, Mode{NoBackslashEscapes: true}))
}

func TestRedactLeavesOtherTextAlone(t *testing.T) {
	for _, source := range []string{
		"SELECT 1",
		"SELECT identified AS x, password FROM t WHERE password = 'a' ORDER BY 'b'",
		"UPDATE users SET password = 'a'",
		"INSERT INTO news VALUES ('He was identified by police')",
		"CREATE TABLE t (password TEXT COMMENT 'a')",
		"ALTER USER a PASSWORD EXPIRE",
		"CREATE USER a IDENTIFIED WITH mysql_no_login",
		"CREATE USER a IDENTIFIED BY ?",
	} {
		var got string
		require.Zero(t, testing.AllocsPerRun(1, func() { got = Redact(source, Mode{}) }), source)
		require.Equal(t, source, got)
	}
}
