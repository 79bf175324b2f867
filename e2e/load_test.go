package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

func TestLoadDataLocal(t *testing.T) {
	t.Parallel()
	server, c := sqltest.Fresh(t, cqsql.Config{TimeZone: "Europe/Berlin"})
	c.Exec("CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NULL, price DECIMAL(4,2), note VARCHAR(5) DEFAULT 'none', twice INT)")
	load := func(verb, content, columns string) error {
		path := filepath.Join(t.TempDir(), "data.csv")
		require.NoError(t, os.WriteFile(path, []byte("a header\n"+content), 0o600))
		db := peer.Connect(server.Address, "root", "", "test") // the driver drops its connection after a failed load
		defer db.Close()
		_, err := db.ExecContext(t.Context(), "LOAD DATA LOCAL INFILE '"+path+"' "+verb+` INTO TABLE t FIELDS TERMINATED BY ',' ENCLOSED BY '"' IGNORE 1 LINES `+columns)
		return err
	}
	const good, columns = "1,2024-07-01T10:00:00Z,1.5,\"a\nb\"\n", "(id, at, price, note)"
	for bad, message := range map[string]string{
		"x,2024-07-01,1,a":        `Line 4: Incorrect int value: "x" for column 'id'`,
		",2024-07-01,1,a":         `Line 4: Incorrect int value: "" for column 'id'`,
		"2,2024-02-30,1,a":        "Line 4: Incorrect datetime value: '2024-02-30' for column 'at'",
		"2,2024-07-01,100,a":      "for column 'price'",
		"2,2024-07-01,1,too long": "for column 'note'",
		"2,2024-07-01,1":          "Line 4: The record has 3 fields, where 4 are expected",
		"1,2024-07-01,1,a":        "Line 4: Duplicate entry '1'",
	} {
		require.ErrorContains(t, load("", good+bad, columns), message)
		require.Equal(t, "0", c.Row("SELECT COUNT(*) FROM t"))
	}
	for _, bad := range [][3]string{
		{" \n", "(id)", `" " for column 'id'`},
		{"1,\n", "(id, @price) SET price = NULLIF(@price, 'NA')", `"" for column 'price'`},
		{"ID\n", "(id)", "IGNORE 1 LINES passes over a header"},
		{"\xff\xfe1\x00\n", "(id)", "UTF-16"},
		{"1;2\n", "(id, price)", `It has no ",": name the file's separator`},
		{"1,x\n", "(id, @n) SET twice = @n", `"x" for column 'twice'`},
		{"2000000000\n", "(id) SET twice = id * 2", "for column 'twice'"},
		{"1,31.02.2024\n", "(id, @at) SET at = STR_TO_DATE(@at, '%d.%m.%Y')", "for column 'at'"},
	} {
		err := load("", bad[0], bad[1])
		require.ErrorContains(t, err, "Line 2: ")
		require.ErrorContains(t, err, bad[2])
	}
	require.NoError(t, load("", "2.5,1730595600\n", "(id, @at) SET at = FROM_UNIXTIME(@at), note = DEFAULT, twice = (SELECT 1), price = NULL"))
	require.Equal(t, "3 | 2024-11-03 02:00:00 | NULL | none | 1", c.Row("SELECT * FROM t; DELETE FROM t"))
	require.NoError(t, load("", good, columns))
	require.NoError(t, load("IGNORE", "1,NA\n2,NA\n\n", "(id, @price) SET price = NULLIF(@price, 'NA'), twice = id * 2"))
	require.Equal(t, []string{"1 | 2024-07-01 12:00:00 | 1.50 | a\nb | NULL", "2 | NULL | NULL | none | 4"}, c.Rows("SELECT * FROM t"))
	require.NoError(t, load("REPLACE", "1\n", "(id)"))
	require.Equal(t, "none", c.Row("SELECT note FROM t WHERE id = 1"))
}

func TestLoadDataWarnsOfWindowsLineEnds(t *testing.T) {
	t.Parallel()
	_, c := sqltest.Fresh(t, cqsql.Config{})
	path := filepath.Join(t.TempDir(), "data.tsv")
	require.NoError(t, os.WriteFile(path, []byte("1\ta\r\n2\tb\r\n"), 0o600))
	c.Exec("CREATE TABLE t (id INT, note TEXT)")
	c.Exec("LOAD DATA LOCAL INFILE '" + path + "' INTO TABLE t")
	require.Contains(t, c.Row("SHOW WARNINGS"), "Line 1: The last field ends in a carriage return")
}
