package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/testtool"
)

// endless is a statement that does real work for longer than any test.
const endless = "SELECT SUM(a.i * b.i + c.i * d.i) FROM n a, n b, n c, n d"

// cancelling starts a client on endless, calls interrupt once that is running, and returns what the client prints.
func cancelling(t *testing.T, client func(address string) *exec.Cmd, interrupt func(*exec.Cmd, io.Writer) error) string {
	t.Helper()
	s, admin := fresh(t)
	return cancellingOn(t, admin, client(s.Address), interrupt)
}

func cancellingOn(t *testing.T, admin *sqltest.Client, cmd *exec.Cmd, interrupt func(*exec.Cmd, io.Writer) error) string {
	t.Helper()
	admin.Exec("CREATE TABLE n (i INT); INSERT INTO n WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 999) SELECT i FROM s")
	var output, diagnostics bytes.Buffer
	if cmd.Stdout, cmd.Stderr = &output, &diagnostics; filepath.Base(cmd.Path) == "mysql" {
		cmd.Stderr = &output
	}
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	defer func() {
		if t.Failed() {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			t.Log(output.String(), diagnostics.String())
		}
	}()
	awaitQuery(admin, endless)
	require.NoError(t, interrupt(cmd, input))
	_ = cmd.Wait() // a client may report the interruption in its status
	admin.Await("SELECT 1 FROM (" + othersWork + ") w HAVING COUNT(*) = 0")
	return output.String()
}

func byLine(_ *exec.Cmd, input io.Writer) error {
	_, err := io.WriteString(input, "\n")
	return err
}

func TestCtrlCInTheCLI(t *testing.T) {
	t.Parallel()
	mysqlHome(t)
	output := cancelling(t, func(address string) *exec.Cmd { return mysqlCLI(t, address, "test", "-e", endless) },
		func(cmd *exec.Cmd, _ io.Writer) error { return cmd.Process.Signal(os.Interrupt) })
	require.Contains(t, output, "ERROR 1317 (70100)")
}

// javaProgram returns the command that runs a program of testdata/clients with MariaDB's JDBC driver.
func javaProgram(t *testing.T, source string) func(args ...string) *exec.Cmd {
	t.Helper()
	testtool.Program(t, "javac")
	driver := testtool.File(t, "/usr/share/java/mariadb-java-client.jar")
	return func(args ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "java", append([]string{"-Dfile.encoding=UTF-8", "-XX:TieredStopAtLevel=1", "-cp", driver, filepath.Join("testdata/clients", source)}, args...)...)
	}
}

func TestJDBCCancelAndTimeout(t *testing.T) {
	t.Parallel()
	java := javaProgram(t, "Cancel.java")
	output := cancelling(t, func(address string) *exec.Cmd { return java(address, endless) }, byLine)
	require.Equal(t, "1317 70100\n1317 70100\nalive\n", output)
}

func mariaDBODBC(t *testing.T) string {
	return testtool.File(t, "/usr/lib/x86_64-linux-gnu/odbc/libmaodbc.so", "/usr/lib/aarch64-linux-gnu/odbc/libmaodbc.so")
}

// odbcProgram compiles a program of testdata/clients, and returns the command that runs it with a driver.
func odbcProgram(t *testing.T, driver, source string) func(address, database string, args ...string) *exec.Cmd {
	t.Helper()
	testtool.File(t, "/usr/include/sqlext.h")
	binary := filepath.Join(t.TempDir(), "client")
	output, err := exec.CommandContext(t.Context(), testtool.Program(t, "gcc"), "-o", binary, filepath.Join("testdata/clients", source), "-lodbc", "-lpthread").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return func(address, database string, args ...string) *exec.Cmd {
		host, port, _ := net.SplitHostPort(address)
		source := fmt.Sprintf("DRIVER=%s;SERVER=%s;PORT=%s;UID=root;DATABASE=%s;TCPIP=1;CHARSET=utf8mb4", driver, host, port, database)
		return exec.CommandContext(t.Context(), binary, append([]string{source}, args...)...)
	}
}

func TestODBCCancel(t *testing.T) {
	t.Parallel()
	odbc := odbcProgram(t, mariaDBODBC(t), "cancel.c")
	require.Equal(t, "1317\nalive\n", cancelling(t, func(address string) *exec.Cmd { return odbc(address, "test", endless) }, byLine))
}
