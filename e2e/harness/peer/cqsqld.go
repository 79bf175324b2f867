package peer

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
)

// Build builds cqsqld in dir: as it is shipped, or with the race detector if this program has that.
func Build(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "cqsqld")
	build := exec.CommandContext(ctx, "go", "build", "-tags", "gms_pure_go", "-o", binary, "github.com/cqsql/cqsql/cmd/cqsqld")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if RaceDetector() {
		build.Args, build.Env = slices.Insert(build.Args, 2, "-race"), append(build.Env, "CGO_ENABLED=1")
	}
	return binary, run(build)
}

// RaceDetector reports whether this program was built with -race.
func RaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Server is a running cqsqld.
type Server struct {
	*Process
	Address, HTTPAddress string
	// Output is what it prints after its first line.
	Output *bufio.Reader
}

var greeting = regexp.MustCompile(`listening on (\S+) .* https?://(\S+)`)

// StartServer runs a cqsqld command on free ports unless it has --listen, with its log in dir, and returns once it serves.
func StartServer(command *exec.Cmd, dir string) (*Server, error) {
	if !slices.Contains(command.Args, "--listen") {
		command.Args = append(command.Args, "--listen=127.0.0.1:0", "--http=127.0.0.1:0")
	}
	output, pipe, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	command.Stdout = pipe
	process, err := start(command, filepath.Join(dir, "cqsqld.log"))
	pipe.Close()
	if err != nil {
		return nil, err
	}
	s := &Server{Process: process, Output: bufio.NewReader(output)}
	line, _ := s.Output.ReadString('\n') // if it has ended, the line does not match
	addresses := greeting.FindStringSubmatch(line)
	if addresses == nil {
		_, _ = io.Copy(io.Discard, output)
		return nil, fmt.Errorf("cqsqld did not start: %w\n%s%s", process.Wait(), line, process.Log())
	}
	s.Address, s.HTTPAddress = addresses[1], addresses[2]
	return s, nil
}
