package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/testtool"
)

// TestBashCompletion presses Tab in an interactive bash, where cqsqld is a function that prints its arguments.
func TestBashCompletion(t *testing.T) {
	t.Parallel()
	bash := testtool.Program(t, "bash")
	if exec.CommandContext(t.Context(), bash, "-c", "type compopt").Run() != nil {
		testtool.Missing(t, "bash 4 or later")
	}
	home := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(home, "completion"), []byte(outputOf(t, command(t, "completion", "bash"))), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(home, "meter readings.csv"), nil, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(home, "store.txt"), nil, 0o600))
	require.NoError(t, os.Mkdir(filepath.Join(home, "stores"), 0o700))

	for _, c := range []struct{ name, typed, want string }{
		{"a command", "imp\t", "import"},
		{"a flag of the default command", "--data-d\t", "--data-dir"},
		{"a flag after an address", "--listen=127.0.0.1:0 --data-d\t", "--listen=127.0.0.1:0|--data-dir"},
		{"a flag of a command", "import --dry\t", "import|--dry-run"},
		{"no flag of another command", "demo --data-d\t", "demo|--data-d"},
		{"a choice", "serve --log-level w\t", "serve|--log-level|warn"},
		{"a choice after an equals sign", "--log-format=j\t", "--log-format=json"},
		{"a choice of an argument", "completion z\t", "completion|zsh"},
		{"only a folder", "--data-dir st\t", "--data-dir|stores/"},
		{"a folder after an equals sign", "--data-dir=\t", "--data-dir=stores/"},
		{"a file", "--tls-cert me\t", "--tls-cert|meter readings.csv"},
		{"a file in quotes", "--tls-cert 'meter r\t", "--tls-cert|meter readings.csv"},
		{"a file after a switch", "import --replace me\t", "import|--replace|meter readings.csv"},
		{"no file for other values", "import --table me\t", "import|--table|me"},
	} {
		t.Run(c.name, func(t *testing.T) {
			shell := exec.CommandContext(t.Context(), bash, "--norc", "-i")
			shell.Dir, shell.Env = home, []string{"HOME=" + home, "TERM=dumb", "INPUTRC=/dev/null", "HISTFILE=/dev/null"}
			shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // or it would take the terminal of whoever runs the tests
			shell.Stdin = strings.NewReader(`. ./completion; cqsqld() { local IFS='|'; echo "$*"; }` + "\ncqsqld " + c.typed + "\n")
			require.Equal(t, c.want+"\n", outputOf(t, shell))
		})
	}
}
