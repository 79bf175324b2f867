package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

var sysbenchRate = regexp.MustCompile(`transactions: +\d+ +\(([\d.]+) per sec`)

func sysbench(ctx context.Context, s server, test, command string) ([]byte, error) {
	host, port, _ := net.SplitHostPort(s.address) // it is a listener's
	output, err := exec.CommandContext(ctx, "sysbench", test, "--mysql-host="+host, "--mysql-port="+port, "--mysql-user=root", "--mysql-db=bench",
		"--table-size=100000", "--threads=4", "--time=4", command).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("sysbench %s %s: %w\n%s", test, command, err, output)
	}
	return output, nil
}

// measureOLTP runs sysbench's tests on each server in turn, three times, and takes the medians.
func measureOLTP(ctx context.Context, b *bench) error {
	servers := []server{b.ours, b.mysql}
	for _, s := range servers {
		if _, err := sysbench(ctx, s, "oltp_read_write", "prepare"); err != nil {
			return err
		}
	}
	for _, test := range []struct {
		name   string
		target float64
	}{{"oltp_point_select", 1.3}, {"oltp_read_write", 1.7}, {"oltp_insert", 1.5}} {
		var rates [2][]float64
		for round := range 3 * len(servers) {
			output, err := sysbench(ctx, servers[round%2], test.name, "run")
			found := sysbenchRate.FindSubmatch(output)
			if found == nil {
				return errors.Join(err, fmt.Errorf("sysbench printed no rate:\n%s", output))
			}
			rate, _ := strconv.ParseFloat(string(found[1]), 64) // the pattern has only digits
			rates[round%2] = append(rates[round%2], rate)
		}
		b.report.more("sysbench "+test.name, slices.Sorted(slices.Values(rates[0]))[1], slices.Sorted(slices.Values(rates[1]))[1], test.target)
	}
	return nil
}

// measureInserts times four clients that each send readings of their own series, a thousand at a time.
func measureInserts(ctx context.Context, b *bench) error {
	const clients, statements, rows = 4, 250, 1000
	var texts [clients][]string
	for client := range texts {
		for n := range statements {
			values := make([]string, rows)
			for i := range values {
				at := b.firstReading().Add(time.Duration((n*rows+i)/25) * readingStep)
				values[i] = fmt.Sprintf("('%s',%d,%g)", at.Format(time.DateTime), client*25+i%25, float64(rand.IntN(40_000))/4)
			}
			texts[client] = append(texts[client], "INSERT INTO inserted VALUES "+strings.Join(values, ","))
		}
	}
	var rates [2]float64
	for i, s := range []server{b.ours, b.mysql} {
		if err := s.run(ctx, "CREATE TABLE inserted "+readingsColumns); err != nil {
			return err
		}
		var group errgroup.Group
		start := time.Now()
		for _, own := range texts {
			group.Go(func() (err error) {
				for n := 0; n < len(own) && err == nil; n++ {
					err = s.run(ctx, own[n])
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		rates[i] = clients * statements * rows / time.Since(start).Seconds()
	}
	b.report.more("rows in 1,000-row INSERTs from 4 clients", rates[0], rates[1], 1)
	return nil
}
