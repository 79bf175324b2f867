package e2e

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/testtool"
)

const releaseVersion = "1.2.3-rc.1"

// toolIn returns a command to run in dir, which neither the user's git settings nor a Go workspace reach.
func toolIn(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	t.Helper()
	tool := exec.CommandContext(t.Context(), program, args...)
	tool.Dir = dir
	for _, variable := range tool.Environ() {
		if !strings.HasPrefix(variable, "GIT_") { // in a hook, they name the checkout's repository
			tool.Env = append(tool.Env, variable)
		}
	}
	// GOFLAGS replaces the user's. With -trimpath, Go would compile every dependency again.
	tool.Env = append(tool.Env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
		"GOWORK=off", "CGO_ENABLED=0", "GOFLAGS=-trimpath=false")
	return tool
}

// outputOf returns the standard output of a command that must succeed.
func outputOf(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var complaints strings.Builder
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(t, err, "%s\n%s%s", command, output, &complaints)
	return string(output)
}

func fileText(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

// publish commits the checkout as it stands to a new repository, tags that, and returns its URL.
func publish(t *testing.T) string {
	t.Helper()
	repository := t.TempDir()
	outputOf(t, toolIn(t, repository, "git", "init", "--bare"))
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--message=Release"}, {"tag", "v" + releaseVersion}} {
		git := toolIn(t, "..", "git", "--git-dir", repository, "--work-tree=.", "-c", "user.name=test", "-c", "user.email=")
		git.Args = append(git.Args, args...)
		outputOf(t, git)
	}
	return "file://" + repository
}

// TestInstall does all from one clone, as Go compiles a package anew for each folder that it is in.
func TestInstall(t *testing.T) {
	t.Parallel()
	testtool.Program(t, "git")
	clone := t.TempDir()
	outputOf(t, toolIn(t, clone, "git", "clone", publish(t), "."))

	t.Run("from git", func(t *testing.T) {
		requireDemo(t, toolIn(t, t.TempDir(), filepath.Join(clone, "scripts/run"), "demo"))
	})
	t.Run("Go API", func(t *testing.T) { requireEmbedding(t, clone) })

	release := toolIn(t, clone, "scripts/release", releaseVersion, runtime.GOOS+"/"+runtime.GOARCH)
	if _, err := exec.LookPath("dpkg-deb"); err != nil {
		release.Args = append(release.Args, "--no-deb")
	}
	outputOf(t, release)
	require.Empty(t, outputOf(t, toolIn(t, clone, "git", "status", "--porcelain")), "git ignores what is built")
	dist := filepath.Join(clone, "dist")
	t.Run("checksums", func(t *testing.T) { requireChecksums(t, dist) })
	t.Run("from the archive", func(t *testing.T) { requireArchive(t, dist) })
	t.Run("deb", func(t *testing.T) { requireDeb(t, dist) })
}

// requireDemo runs a demo command, and reads the results of both its continuous queries.
func requireDemo(t *testing.T, demo *exec.Cmd) {
	t.Helper()
	s := launch(t, demo)
	for line := ""; !strings.Contains(line, "Press Ctrl-C"); {
		var err error
		line, err = s.Output.ReadString('\n')
		require.NoError(t, err)
	}
	c := s.root("demo")
	require.Equal(t, "743", c.Row("SELECT readings FROM monthly_usage WHERE MONTH(ts) = 3 ORDER BY ts LIMIT 1"))
	c.Await("SELECT 1 FROM power_1s")
	require.Equal(t, "8.0.33-cqsql-"+releaseVersion, c.Row("SELECT VERSION()"))
	require.NoError(t, s.Stop())
}

func requireEmbedding(t *testing.T, clone string) {
	t.Helper()
	require.NotRegexp(t, `(?m)^(replace|exclude)\b`, fileText(t, clone, "go.mod"), "go install refuses such a module")
	module := t.TempDir()
	require.NoError(t, os.CopyFS(module, os.DirFS("testdata/embedder")))
	// With these sums, Go need not ask the checksum database.
	require.NoError(t, os.WriteFile(filepath.Join(module, "go.sum"), []byte(fileText(t, clone, "go.sum")), 0o600))
	outputOf(t, toolIn(t, module, "go", "mod", "init", "embedder"))
	outputOf(t, toolIn(t, module, "go", "mod", "edit",
		"-require=github.com/cqsql/cqsql@v"+releaseVersion, "-replace=github.com/cqsql/cqsql="+clone))
	require.Equal(t, releaseVersion+" February 3.50\n", outputOf(t, toolIn(t, module, "go", "run", "-mod=mod", "-tags", "gms_pure_go", ".")))
}

func requireChecksums(t *testing.T, dist string) {
	t.Helper()
	files, err := os.ReadDir(dist)
	require.NoError(t, err)
	var sums strings.Builder
	for _, file := range files {
		if file.Name() != "SHA256SUMS" {
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256([]byte(fileText(t, dist, file.Name()))), file.Name())
		}
	}
	require.Equal(t, sums.String(), fileText(t, dist, "SHA256SUMS"))
}

func requireArchive(t *testing.T, dist string) {
	t.Helper()
	name, home := fmt.Sprintf("cqsql_%s_%s_%s", releaseVersion, runtime.GOOS, runtime.GOARCH), t.TempDir()
	outputOf(t, toolIn(t, home, "tar", "-xzf", filepath.Join(dist, name+".tar.gz")))
	tree := filepath.Join(home, name)
	binary := filepath.Join(tree, "cqsqld")
	requireBinary(t, binary)
	requireDocuments(t, tree)
	requireCompletions(t, binary, filepath.Join(tree, "completions"), map[string]string{"bash": "cqsqld.bash", "zsh": "_cqsqld", "fish": "cqsqld.fish"})

	demo := exec.CommandContext(t.Context(), binary, "demo")
	demo.Dir, demo.Env = home, []string{"TMPDIR=" + home} // it needs nothing of Go's, or of a PATH
	requireDemo(t, demo)
}

func requireDeb(t *testing.T, dist string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		testtool.Missing(t, "Linux")
	}
	dpkgDeb := testtool.Program(t, "dpkg-deb")
	deb, tree := fmt.Sprintf("cqsql_%s_%s.deb", releaseVersion, runtime.GOARCH), t.TempDir()
	require.Equal(t, "Package: cqsql\nVersion: 1.2.3~rc.1\nArchitecture: "+runtime.GOARCH+"\n",
		outputOf(t, toolIn(t, dist, dpkgDeb, "--field", deb, "Package", "Version", "Architecture")))
	require.Regexp(t, `(?m)^-rw------- root/root .* \./etc/cqsql/cqsql\.env$`, outputOf(t, toolIn(t, dist, dpkgDeb, "--contents", deb)))

	outputOf(t, toolIn(t, dist, dpkgDeb, "--raw-extract", deb, tree))
	binary := filepath.Join(tree, "usr/bin/cqsqld")
	requireBinary(t, binary)
	requireDocuments(t, filepath.Join(tree, "usr/share/doc/cqsql"))
	requireCompletions(t, binary, filepath.Join(tree, "usr/share"), map[string]string{
		"bash": "bash-completion/completions/cqsqld", "zsh": "zsh/vendor-completions/_cqsqld", "fish": "fish/vendor_completions.d/cqsqld.fish",
	})
	unit := fileText(t, tree, "usr/lib/systemd/system/cqsql.service")
	require.Contains(t, unit, "\nExecStart=/usr/bin/cqsqld ")
	require.Contains(t, unit, "\nEnvironmentFile="+fileText(t, tree, "DEBIAN/conffiles"))

	help := outputOf(t, toolIn(t, tree, binary, "serve", "--help"))
	for line := range strings.Lines(fileText(t, tree, "etc/cqsql/cqsql.env")) {
		if setting, ok := strings.CutPrefix(line, "#CQSQL_"); ok && !strings.HasPrefix(setting, "ROOT_PASSWORD=") {
			name, _, _ := strings.Cut(setting, "=")
			require.Contains(t, help, "($CQSQL_"+name+")")
		}
	}
}

func requireBinary(t *testing.T, binary string) {
	t.Helper()
	require.Equal(t, "cqsqld "+releaseVersion+"\n", outputOf(t, exec.CommandContext(t.Context(), binary, "version")))
	if runtime.GOOS == "linux" {
		program, err := elf.Open(binary)
		require.NoError(t, err)
		defer program.Close()
		require.Nil(t, program.Section(".interp"), "it is static")
	}
}

func requireDocuments(t *testing.T, dir string) {
	t.Helper()
	for _, pattern := range []string{
		"README.md", "docs/install.md", "packaging/cqsql.service", "licenses/go1*/LICENSE",
		"licenses/github.com/dolthub/go-mysql-server@*/LICENSE", "licenses/github.com/alecthomas/kong@*/COPYING",
	} {
		found, err := filepath.Glob(filepath.Join(dir, pattern))
		require.NoError(t, err)
		require.Len(t, found, 1, pattern)
	}
}

func requireCompletions(t *testing.T, binary, dir string, fileOfShell map[string]string) {
	t.Helper()
	for shell, file := range fileOfShell {
		require.Equal(t, outputOf(t, exec.CommandContext(t.Context(), binary, "completion", shell)), fileText(t, dir, file))
	}
}

func TestReleaseRefusesBadArguments(t *testing.T) {
	t.Parallel()
	for complaint, args := range map[string][]string{
		"the version is missing":         {},
		"'1.2' is not a version":         {"1.2"},
		"'1.02.3' is not a version":      {"1.02.3"},
		"'1.2.3 x' is not a version":     {"1.2.3 x"},
		"'linux/amd64' is not a version": {"linux/amd64"},
		"unknown target 'windows/amd64'": {"1.2.3", "darwin/arm64", "windows/amd64"},
		"unknown target 'linux'":         {"1.2.3", "linux"},
		"unknown option --sign":          {"1.2.3", "--sign"},
		"--out needs a folder":           {"1.2.3", "--out"},
	} {
		out := filepath.Join(t.TempDir(), "dist")
		output, err := toolIn(t, "..", "scripts/release", append([]string{"--out", out}, args...)...).CombinedOutput()
		require.EqualError(t, err, "exit status 2", complaint)
		require.Contains(t, string(output), complaint)
		require.NoDirExists(t, out)
	}
}
