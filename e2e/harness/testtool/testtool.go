// Package testtool finds the programs other than Go that some tests need.
package testtool

import (
	"os"
	"os/exec"
	"testing"
)

// Missing skips a test for want of something, or fails it where CQSQL_REQUIRE_TOOLS says that all is installed.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CQSQL_REQUIRE_TOOLS") != "" {
		t.Fatalf("needs %s, and CQSQL_REQUIRE_TOOLS is set", what)
	}
	t.Skipf("needs %s", what)
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" on PATH")
	}
	return path
}

// File returns the first of some paths that exists.
func File(t testing.TB, paths ...string) string {
	t.Helper()
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	Missing(t, paths[0])
	return ""
}
