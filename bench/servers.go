package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cqsql/cqsql/e2e/harness/peer"
)

const usualCache = "1GiB"

// bench is the running servers, each with 1 GiB of cache and its default durability.
type bench struct {
	options
	dir, binary  string
	ours, mysql  server
	postgres     *peer.Postgres         // nil until a suite needs it
	copyTime     time.Duration          // of the readings, into PostgreSQL
	direct       server                 // a pool in its database named postgres
	httpAddress  atomic.Pointer[string] // ours
	report       report
	haveReadings bool
}

// server is a server of the MySQL protocol, with a pool in its database named bench.
type server struct {
	*sql.DB
	process *peer.Process
	address string
}

func start(ctx context.Context, o options) (b *bench, err error) {
	b = &bench{options: o}
	if b.dir, err = os.MkdirTemp("", "cqsql-bench-"); err != nil {
		return nil, err
	}
	if err := errors.Join(b.startOurs(ctx, usualCache), b.startMySQL(ctx)); err != nil {
		return nil, errors.Join(err, b.close())
	}
	return b, nil
}

// startOurs starts cqsqld, after stopping the one that runs.
func (b *bench) startOurs(ctx context.Context, cache string, flags ...string) (err error) {
	if b.binary == "" {
		b.binary, err = peer.Build(ctx, b.dir)
	} else if b.ours.process != nil {
		err = errors.Join(b.ours.Close(), b.ours.process.Stop())
	}
	if err != nil {
		return err
	}
	flags = append(flags, "--data-dir", filepath.Join(b.dir, "cqsql"), "--cache-size", cache, "--time-zone=UTC")
	s, err := peer.StartServer(exec.Command(b.binary, flags...), b.dir)
	if err != nil {
		return err
	}
	b.httpAddress.Store(&s.HTTPAddress)
	return b.ours.open(ctx, s.Process, s.Address)
}

func (b *bench) startMySQL(ctx context.Context) error {
	m, err := peer.StartMySQL(ctx, b.dir, "--innodb-buffer-pool-size=1G", "--default-time-zone=+00:00")
	if err != nil {
		return err
	}
	return b.mysql.open(ctx, m.Process, m.Address)
}

func (s *server) open(ctx context.Context, process *peer.Process, address string) error {
	s.process, s.address = process, address
	admin := peer.Connect(address, "root", "", "")
	defer admin.Close()
	s.DB = peer.Connect(address, "root", "", "bench")
	_, err := admin.ExecContext(ctx, "CREATE DATABASE IF NOT EXISTS bench")
	return err
}

func (s *server) run(ctx context.Context, statements string) error {
	if _, err := s.ExecContext(ctx, statements); err != nil {
		return fmt.Errorf("%.80s: %w", statements, err)
	}
	return nil
}

// inParallel runs count statements from a few clients, whose commits then share syncs.
func (s *server) inParallel(ctx context.Context, count int, statement func(i int) string) error {
	errs := make([]error, 8)
	var clients sync.WaitGroup
	for client := range errs {
		clients.Go(func() {
			for i := client; i < count && errs[client] == nil; i += len(errs) {
				errs[client] = s.run(ctx, statement(i))
			}
		})
	}
	clients.Wait()
	return errors.Join(errs...)
}

// await repeats a count until it is above zero.
func (s *server) await(ctx context.Context, query string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		var count int
		if err := s.QueryRowContext(ctx, query).Scan(&count); err != nil || count > 0 {
			return err
		}
		if err := pause(ctx, 2*time.Millisecond); err != nil {
			return err
		}
	}
}

// settle waits, for up to two minutes, until the servers have done what earlier work has left them.
func (b *bench) settle(ctx context.Context) error {
	for round, last := 0, time.Duration(0); round < 120; round++ {
		var used time.Duration
		for _, s := range []server{b.ours, b.mysql} {
			if s.process != nil {
				own, err := s.process.CPUTime()
				if used += own; err != nil {
					return err
				}
			}
		}
		if round > 0 && used-last < 50*time.Millisecond {
			break
		}
		last = used
		if err := pause(ctx, time.Second); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) close() (err error) {
	if b.postgres != nil {
		err = errors.Join(b.direct.Close(), b.postgres.Remove())
	}
	for _, s := range []server{b.ours, b.mysql} {
		if s.process != nil {
			s.Close()
			s.process.Kill()
		}
	}
	return errors.Join(err, os.RemoveAll(b.dir))
}
