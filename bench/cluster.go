package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

const (
	lease      = 5 * time.Second // the default
	pointRows  = 100_000
	pointTable = "CREATE TABLE points (id BIGINT PRIMARY KEY, v INT)"
)

// cluster is nodes on the bench's PostgreSQL. The first leads.
type cluster struct {
	*bench
	nodes  []server
	lastID atomic.Int64
}

// measureCluster measures one node and three, beside the same PostgreSQL used directly.
func measureCluster(ctx context.Context, b *bench) error {
	c := &cluster{bench: b}
	c.lastID.Store(pointRows)
	defer func() {
		for _, node := range c.nodes {
			node.Close()
			node.process.Kill()
		}
	}()
	if err := c.prepare(ctx); err != nil {
		return err
	}
	direct, err := c.measureDirect(ctx)
	for _, size := range []int{1, 3} {
		for len(c.nodes) < size && err == nil {
			err = c.addNode(ctx)
		}
		if err == nil {
			err = c.measureNodes(ctx, direct)
		}
	}
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		if err == nil {
			err = c.measureTakeover(ctx, signal)
		}
	}
	return err
}

func (c *cluster) addNode(ctx context.Context) error {
	logs, err := os.MkdirTemp(c.dir, "node")
	if err != nil {
		return err
	}
	s, err := peer.StartServer(exec.Command(c.binary, "--store", c.postgres.URL("store"), "--time-zone=UTC"), logs)
	if err != nil {
		return err
	}
	c.nodes = append(c.nodes, server{})
	return c.nodes[len(c.nodes)-1].open(ctx, s.Process, s.Address)
}

func (c *cluster) prepare(ctx context.Context) error {
	if err := c.loadPostgres(ctx); err != nil {
		return err
	}
	err := errors.Join(c.direct.run(ctx, "CREATE DATABASE store"),
		c.direct.run(ctx, fmt.Sprintf("%s; INSERT INTO points SELECT i, i FROM generate_series(0, %d) AS i", pointTable, pointRows-1)))
	if err := errors.Join(err, c.addNode(ctx)); err != nil {
		return err
	}
	took, err := c.loadInto(ctx, c.nodes[0])
	if err != nil {
		return err
	}
	c.report.faster("LOAD DATA through a node", c.Rows, took, c.copyTime, "PostgreSQL's COPY", 1)
	err = c.nodes[0].run(ctx, fmt.Sprintf("%s; INSERT INTO points SELECT ROW_NUMBER() OVER () - 1, series FROM (SELECT series FROM readings LIMIT %d) AS r; %s; MAINTAIN TABLE readings",
		pointTable, pointRows, monthlyCQ))
	return errors.Join(err, c.direct.run(ctx, "CHECKPOINT"), c.settle(ctx))
}

// figures are what one set-up achieves.
type figures struct {
	reads, inserts float64 // each second
	rollup         time.Duration
	months         []string
}

func (c *cluster) measureRows(ctx context.Context, pools []*sql.DB, placeholder string) (f figures, err error) {
	f.reads, err = rate(ctx, pools, "SELECT v FROM points WHERE id = "+placeholder, func() []any { return []any{rand.Int64N(pointRows)} })
	if err == nil {
		f.inserts, err = rate(ctx, pools, "INSERT INTO points VALUES ("+placeholder+", 0)", func() []any { return []any{c.lastID.Add(1)} })
	}
	return f, err
}

func (c *cluster) measureDirect(ctx context.Context) (f figures, err error) {
	if f, err = c.measureRows(ctx, []*sql.DB{c.direct.DB}, "$1"); err != nil {
		return f, err
	}
	f.rollup, err = median(func() (err error) {
		f.months, err = sqltest.Lines(ctx, c.direct, monthlyInPostgres)
		return err
	})
	return f, err
}

func (c *cluster) measureNodes(ctx context.Context, direct figures) error {
	var pools []*sql.DB
	for _, node := range c.nodes {
		pools = append(pools, node.DB)
	}
	f, err := c.measureRows(ctx, pools, "?")
	if err != nil {
		return err
	}
	last, on := c.nodes[len(c.nodes)-1], fmt.Sprintf("%d-node cluster: ", len(c.nodes))
	if f.rollup, err = median(func() error { return last.run(ctx, "REFRESH CQ monthly") }); err != nil {
		return err
	}
	if f.months, err = inZone(ctx, last, monthlyTarget); err != nil || !slices.Equal(f.months, direct.months) {
		return errors.Join(err, errors.New("the rollup differs from PostgreSQL's"))
	}
	c.report.note("%s%.0f point reads/s, PostgreSQL %.0f: %.2f x", on, f.reads, direct.reads, f.reads/direct.reads)
	c.report.note("%s%.0f inserts/s, PostgreSQL %.0f: %.2f x", on, f.inserts, direct.inserts, f.inserts/direct.inserts)
	c.report.faster(on+"the monthly rollup", c.Rows, f.rollup, direct.rollup, "PostgreSQL", 3)
	return nil
}

// measureTakeover times from the loss of the leader to the next write through another node.
func (c *cluster) measureTakeover(ctx context.Context, signal syscall.Signal) error {
	var address string
	if err := c.nodes[len(c.nodes)-1].QueryRowContext(ctx, "SELECT SQL_ADDRESS FROM sys.NODES WHERE ROLE = 'LEADER'").Scan(&address); err != nil {
		return err
	}
	at := slices.IndexFunc(c.nodes, func(s server) bool { return s.address == address })
	leader := c.nodes[at]
	defer leader.process.Kill()
	defer leader.Close()
	c.nodes = slices.Delete(c.nodes, at, at+1)
	took, err := timed(func() error {
		return errors.Join(leader.process.Signal(signal), c.nodes[0].run(ctx, "UPDATE points SET v = v + 1 WHERE id = 1"))
	})
	c.report.check("the first write once the leader is "+map[bool]string{true: "killed", false: "frozen"}[signal == syscall.SIGKILL],
		millis(took), "within two leases, "+(2*lease).String(), took <= 2*lease)
	return err
}
