package cqsql

import (
	"runtime/debug"
	"strings"
)

// version is set by the linker for a release.
var version string

// Version returns cqsql's version.
func Version() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if number, ok := strings.CutPrefix(module.Version, "v"); ok && module.Path == "github.com/cqsql/cqsql" {
				return number
			}
		}
	}
	return "devel"
}

// serverVersion begins with the MySQL version whose behaviour clients should expect.
func serverVersion() string { return "8.0.33-cqsql-" + Version() }
