package e2e

import (
	"database/sql"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/testtool"
)

// Each test here runs one program on cqsqld and on MySQL, with the same data, and the two must print the same.

// cli returns the command of a client that takes the mysql CLI's flags.
func cli(t *testing.T, program, address string, args ...string) *exec.Cmd {
	t.Helper()
	if program != "mariadb" {
		program = filepath.Join(mysqlHome(t), "bin", program)
	}
	host, port, err := net.SplitHostPort(address)
	require.NoError(t, err)
	common := []string{"--no-defaults", "-h", host, "-P", port, "-u", "root", "--default-character-set=utf8mb4"}
	return exec.CommandContext(t.Context(), testtool.Program(t, program), append(common, args...)...)
}

// mysqlHome is where MySQL is installed. Its clients are taken from there, as MariaDB has programs of the same names.
func mysqlHome(t *testing.T) string { return filepath.Dir(filepath.Dir(testtool.Program(t, "mysqld"))) }

func typing(cmd *exec.Cmd, text string) *exec.Cmd {
	cmd.Stdin = strings.NewReader(text)
	return cmd
}

func TestCLIs(t *testing.T) {
	t.Parallel()
	testtool.Program(t, "mariadb")
	w := newTwins(t, "cli", everyKind)
	for program, commands := range map[string]string{"mysql": "--commands", "mariadb": "--named-commands"} {
		output := w.agree(t, func(address string) *exec.Cmd {
			return typing(cli(t, program, address, "--table", "--binary-as-hex", "--show-warnings"), contents(t, "testdata/clients/typed.sql"))
		})
		require.Contains(t, output, "| Bäckerei")
		require.Regexp(t, `(?s)Current database:\s+cli.*Server version:\s+8\.0\.\d+-cqsql.*Uptime:`, printed(t, cli(t, program, w.ours, commands, "cli", "-e", "status")))
	}
}

func TestJDBC(t *testing.T) {
	t.Parallel()
	java := javaProgram(t, "Tour.java")
	output := newTwins(t, "jdbc", everyKind).agree(t, func(address string) *exec.Cmd { return java("jdbc:mariadb://" + address + "/jdbc?user=root") })
	require.Contains(t, output, "has one version: true")
	require.Contains(t, output, "streamed 3000\nat most 7\n")
}

func TestODBC(t *testing.T) {
	t.Parallel()
	for name, driver := range map[string]func(*testing.T) string{"mariadb": mariaDBODBC, "mysql": mysqlODBC} {
		t.Run(name, func(t *testing.T) {
			odbc, database := odbcProgram(t, driver(t), "tour.c"), "odbc_"+name
			output := newTwins(t, database, everyKind).agree(t, func(address string) *exec.Cmd { return odbc(address, database, database) })
			require.Contains(t, output, "fraction 50000000\n")
		})
	}
}

// mysqlODBC returns Connector/ODBC, which scripts/peers installs beside MySQL.
func mysqlODBC(t *testing.T) string {
	return testtool.File(t, filepath.Join(mysqlHome(t), "lib/libmyodbc9w.so"))
}

// python returns the interpreter that has Debian's packages, or else the one on PATH.
func python(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"/usr/bin/python3", "python3"} {
		if exec.CommandContext(t.Context(), name, "-c", "import pymysql, sqlalchemy, cryptography").Run() == nil {
			return name
		}
	}
	testtool.Missing(t, "python3 with PyMySQL, SQLAlchemy and cryptography")
	return ""
}

func TestPyMySQLAndSQLAlchemy(t *testing.T) {
	t.Parallel()
	interpreter := python(t)
	output := newTwins(t, "python", everyKind).agree(t, func(address string) *exec.Cmd {
		return exec.CommandContext(t.Context(), interpreter, "-X", "utf8", "testdata/clients/tour.py", "mysql+pymysql://root@"+address+"/python")
	})
	require.Contains(t, output, "'referred_table': 'sites'")
}

// node returns the command that runs Node where mysql2 is installed.
func node(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	const dir = "testdata/clients/node"
	testtool.File(t, dir+"/node_modules/mysql2")
	cmd := exec.CommandContext(t.Context(), testtool.Program(t, "node"), args...)
	cmd.Dir = dir
	return cmd
}

func TestNodeMySQL2(t *testing.T) {
	t.Parallel()
	node(t)
	output := newTwins(t, "node", everyKind).agree(t, func(address string) *exec.Cmd { return node(t, "tour.js", "mysql://root@"+address+"/node") })
	require.Contains(t, output, `"at":"2024-02-10T10:00:00.050Z"`)
}

func TestGoDriver(t *testing.T) {
	t.Parallel()
	w := newTwins(t, "golang", everyKind)
	for _, options := range []string{"", "&interpolateParams=true", "&parseTime=true&compress=true&collation=utf8mb4_0900_ai_ci&clientFoundRows=true"} {
		source := func(address string) string {
			return "root@tcp(" + address + ")/golang?time_zone=%27Europe%2FBerlin%27" + options
		}
		sameLines(t, goTour(t, source(w.mysql)), goTour(t, source(w.ours)), options)
	}
}

func goTour(t *testing.T, source string) (lines []string) {
	db, err := sql.Open("mysql", source)
	require.NoError(t, err)
	defer db.Close()
	tx, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	require.NoError(t, err)
	defer tx.Rollback() //nolint:errcheck // it only undoes the test's rows
	result, err := tx.ExecContext(t.Context(), "INSERT INTO kinds (id, u8, db, flag, ts3, vc, bl, js) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		4, uint64(1<<63+1), 0.1, true, time.Date(2024, 2, 10, 10, 0, 0, 50e6, time.UTC), "it's \\ 😀", []byte{0, '\'', 0xff}, nil)
	require.NoError(t, err)
	lines = append(lines, fmt.Sprintln(result.RowsAffected()))
	rows, err := tx.QueryContext(t.Context(), "SELECT * FROM kinds WHERE id > ? ORDER BY id", 0)
	require.NoError(t, err)
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	require.NoError(t, err)
	values := make([]any, len(columns))
	for i, column := range columns {
		values[i] = new(any)
		lines = append(lines, fmt.Sprint(column.Name(), " ", column.DatabaseTypeName(), column.ScanType(), fmt.Sprintln(column.DecimalSize())))
	}
	for rows.Next() {
		require.NoError(t, rows.Scan(values...))
		for i, value := range values {
			lines = append(lines, fmt.Sprintf("%s %#v", columns[i].Name(), *value.(*any)))
		}
	}
	require.NoError(t, rows.Err())
	return lines
}

func TestClientsThatSpeakLatin1(t *testing.T) {
	t.Parallel()
	w := newTwins(t, "latin", everyKind)
	output := w.agree(t, func(address string) *exec.Cmd {
		return typing(cli(t, "mysql", address, "--default-character-set=latin1", "latin"),
			"CREATE TABLE caf\xe9 (`\xe9t\xe9` VARCHAR(9), b BLOB, e ENUM('\xfc'));"+
				"INSERT INTO caf\xe9 VALUES ('\x80 \xdf', _binary'\xe9\xff', '\xfc');"+
				"SELECT *, HEX(`\xe9t\xe9`) AS utf8, HEX(b) AS bytes FROM caf\xe9; SELECT ch, l1, lt FROM kinds WHERE id = 2;"+
				"SET NAMES utf8mb4; SELECT * FROM café; SET NAMES latin1; SELECT CHAR_LENGTH('\xc3\xa9') AS two;")
	})
	require.Contains(t, output, "\x80 \xdf\t\xe9\xff\t\xfc\tE282AC20C39F\tE9FF\n")

	failure, _ := cli(t, "mysql", w.ours, "--default-character-set=latin1", "latin", "-e", "SELECT * FROM n\xe9ant").CombinedOutput()
	require.Contains(t, string(failure), "n\xe9ant")
	failure, _ = cli(t, "mysql", w.ours, "--default-character-set=gbk", "-e", "SELECT 1").CombinedOutput()
	require.Contains(t, string(failure), "ERROR 1115 (42000): Character set 'gbk' is not supported")

	db, err := sql.Open("mysql", "root@tcp("+w.ours+")/latin?charset=latin1")
	require.NoError(t, err)
	defer db.Close()
	var name string
	require.NoError(t, db.QueryRowContext(t.Context(), "SELECT name FROM sites WHERE name = ?", "B\xe4ckerei").Scan(&name))
	require.Equal(t, "B\xe4ckerei", name)
}
