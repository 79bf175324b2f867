// Package peer runs servers as child processes on loopback, for tests and
// benchmarks: cqsqld, and the databases that it is compared with.
package peer

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Process is a server that this program has started.
type Process struct {
	command *exec.Cmd
	logPath string
	exited  chan struct{}
	err     error // set before exited is closed
}

// start runs a command with its output in a file.
func start(command *exec.Cmd, logPath string) (*Process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command.Stderr = log
	if command.Stdout == nil {
		command.Stdout = log
	}
	dieWithParent(command)
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: command, logPath: logPath, exited: make(chan struct{})}
	go func() {
		p.err = command.Wait()
		close(p.exited)
	}()
	return p, nil
}

// PID returns the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Log returns what the process has logged.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logPath) // it is only for messages
	return string(text)
}

// Signal sends a signal.
func (p *Process) Signal(signal syscall.Signal) error { return p.command.Process.Signal(signal) }

// Wait returns how the process has ended, once it has.
func (p *Process) Wait() error {
	<-p.exited
	return p.err
}

// Kill ends the process as kill -9 does, and waits for it.
func (p *Process) Kill() {
	_ = p.Signal(syscall.SIGKILL) // it may have ended already
	<-p.exited
}

// Stop asks the process to end, and waits for it.
func (p *Process) Stop() error {
	if err := p.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return p.Wait()
}

// awaitPing returns when the process answers, and kills it if it does not.
func (p *Process) awaitPing(ctx context.Context, db *sql.DB) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for {
		err := db.PingContext(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-p.exited:
		case <-ctx.Done():
		}
		p.Kill()
		return fmt.Errorf("%s did not start: %w\n%s", p.command.Path, errors.Join(err, p.err), p.Log())
	}
}

// freePort returns a loopback port that nothing is using just now.
func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return int(listener.Addr().(*net.TCPAddr).AddrPort().Port()), listener.Close() //nolint:errcheck,forcetypeassert // a TCP listener has a TCP address
}

// run runs a command to its end, and has its output in the error if it fails.
func run(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", command, err, output)
	}
	return nil
}
