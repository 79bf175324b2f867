package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/runaway"
)

const (
	killsPerShape = 10
	killTarget    = 20 * time.Millisecond
	interrupted   = 1317
)

// measureKill times KILL QUERY, from sending it to the victim's error.
func measureKill(ctx context.Context, b *bench) error {
	shapes := runaway.Shapes()
	ours, err := b.killTimes(ctx, b.ours, shapes)
	if err != nil {
		return err
	}
	theirs, err := b.killTimes(ctx, b.mysql, slices.DeleteFunc(shapes, func(s runaway.Shape) bool { return s.OursOnly }))
	if err != nil {
		return fmt.Errorf("MySQL: %w", err)
	}
	describe := func(times []time.Duration) string {
		return fmt.Sprintf("p50 %.1f ms, p99 %.1f ms", percentile(times, 50).Seconds()*1e3, percentile(times, 99).Seconds()*1e3)
	}
	ratio := percentile(ours, 99).Seconds() / percentile(theirs, 99).Seconds()
	b.report.check("from KILL to the victim's error", fmt.Sprintf("%s; MySQL %s: %.2f of its p99", describe(ours), describe(theirs), ratio),
		"p99 of "+killTarget.String(), percentile(ours, 99) <= killTarget)
	return nil
}

func (b *bench) killTimes(ctx context.Context, s server, shapes []runaway.Shape) (all []time.Duration, err error) {
	for _, statement := range runaway.Setup {
		if err := s.run(ctx, statement); err != nil {
			return nil, err
		}
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, shape := range shapes {
		times, err := killShape(ctx, s, shape, random)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", shape.Name, err)
		}
		if worst := slices.Max(times); worst > killTarget && s == b.ours {
			b.report.note("the slowest kill of %q took %s", shape.Name, worst.Round(time.Millisecond))
		}
		all = append(all, times...)
	}
	return all, nil
}

func killShape(ctx context.Context, s server, shape runaway.Shape, random *rand.Rand) (times []time.Duration, err error) {
	sessions := peer.Connect(s.address, "root", "", "bench") // closing them frees the blocker's locks
	defer sessions.Close()
	blocker, err := sessions.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer blocker.Close()
	if _, err := blocker.ExecContext(ctx, "BEGIN; "+cmp.Or(shape.Blocker, "SELECT 1")); err != nil {
		return nil, err
	}
	victim, err := sessions.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer victim.Close()
	var id int64
	if err := victim.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&id); err != nil {
		return nil, err
	}
	for range killsPerShape {
		took, err := killOnce(ctx, s, victim, id, shape.SQL, time.Duration(50+random.IntN(100))*time.Millisecond)
		if err != nil {
			return nil, err
		}
		times = append(times, took)
	}
	return times, nil
}

// killOnce kills a statement that has run for age.
func killOnce(ctx context.Context, s server, victim *sql.Conn, id int64, statement string, age time.Duration) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var sent time.Time
	killed := make(chan error)
	time.AfterFunc(age, func() {
		sent = time.Now()
		killed <- s.run(ctx, fmt.Sprintf("KILL QUERY %d", id))
	})
	_, outcome := victim.ExecContext(ctx, statement)
	ended := time.Now()
	if err := <-killed; err != nil {
		return 0, err
	}
	if !errors.Is(outcome, &mysql.MySQLError{Number: interrupted}) {
		return 0, errors.Join(errors.New("it was not interrupted"), outcome)
	}
	return ended.Sub(sent), nil
}
