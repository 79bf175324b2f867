package main

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/cqsql/cqsql/internal/machine"
)

// piped is a peer in a process of its own, which takes a statement on each line, and answers with a line for each row.
type piped struct {
	name    string
	command *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Scanner
	ending  string // what makes it answer a statement, and then print endMark
}

const endMark = "-- done"

//go:embed clickhouse/serve.js
var clickHouseProgram string

// startDuckDB keeps its data in a file.
func startDuckDB(ctx context.Context, dir string) (*piped, error) {
	p := &piped{name: "DuckDB", ending: ";\n.print " + endMark + "\n"}
	p.command = exec.CommandContext(ctx, "duckdb", "-bail", "-list", "-noheader", "-separator", "\t", filepath.Join(dir, "duckdb"))
	if err := p.start(); err != nil {
		return nil, err
	}
	_, err := p.ask(fmt.Sprintf("SET threads = %d; SET TimeZone = 'UTC'", machine.Cores()))
	return p, err
}

// startClickHouse needs the package chdb in NODE_PATH.
func startClickHouse(ctx context.Context, dir string) (*piped, error) {
	p := &piped{name: "ClickHouse", ending: "\n", command: exec.CommandContext(ctx, "node", "--eval", clickHouseProgram, filepath.Join(dir, "clickhouse"), endMark)}
	if err := p.start(); err != nil {
		return nil, err
	}
	_, err := p.ask(fmt.Sprintf("SET max_threads = %d, allow_experimental_codecs = 1, use_query_condition_cache = 0", machine.Cores()))
	return p, err
}

func (p *piped) start() (err error) {
	p.command.Stderr = os.Stderr
	p.in, err = p.command.StdinPipe()
	out, outErr := p.command.StdoutPipe()
	p.out = bufio.NewScanner(out)
	return cmp.Or(err, outErr, p.command.Start())
}

func (p *piped) ask(statement string) (rows []string, _ error) {
	_, err := io.WriteString(p.in, strings.ReplaceAll(statement, "\n", " ")+p.ending)
	for err == nil && p.out.Scan() {
		if p.out.Text() == endMark {
			return rows, nil
		}
		rows = append(rows, p.out.Text())
	}
	return nil, fmt.Errorf("%s has ended at %.80s", p.name, statement)
}

func (p *piped) time(statement string) (time.Duration, error) {
	return timed(func() error {
		_, err := p.ask(statement)
		return err
	})
}

// close does nothing to nil.
func (p *piped) close() {
	if p != nil {
		p.in.Close()
		_ = p.command.Wait() // ask has told of any failure
	}
}
