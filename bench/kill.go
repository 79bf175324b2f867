package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-sql-driver/mysql"
)

const (
	killsPerShape = 25
	killTarget    = 20 * time.Millisecond
	interrupted   = 1317
)

const killTables = `
	CREATE TABLE numbers (n INT PRIMARY KEY);
	INSERT INTO numbers WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 1000) SELECT n FROM s;
	CREATE TABLE sink (n BIGINT);
	CREATE TABLE held (n INT PRIMARY KEY, v INT);
	INSERT INTO held VALUES (1, 0);
	CREATE PROCEDURE spin() BEGIN DECLARE i BIGINT DEFAULT 0; WHILE TRUE DO SET i = i + 1; END WHILE; END`

// runaways are statements that neither server ends in a second.
var runaways = []string{
	"SELECT SUM(a.n + b.n + c.n) FROM numbers a, numbers b, numbers c",
	"SELECT a.n + b.n * c.n AS k FROM numbers a, numbers b, numbers c ORDER BY k LIMIT 10",
	"SELECT a.n * b.n + c.n AS k, COUNT(*) FROM numbers a, numbers b, numbers c GROUP BY k",
	"SELECT COUNT(DISTINCT a.n * b.n * c.n) FROM numbers a, numbers b, numbers c",
	"SELECT SUM((SELECT SUM(c.n) FROM numbers c WHERE c.n + a.n > b.n)) FROM numbers a, numbers b",
	"INSERT INTO sink SELECT a.n FROM numbers a, numbers b, numbers c WHERE a.n + b.n = c.n * 1000",
	"UPDATE held SET v = 2 WHERE n = 1",
	"CALL spin()",
}

// measureKill times KILL QUERY, from sending it to the victim's error.
func measureKill(ctx context.Context, b *bench) error {
	ours, err := killTimes(ctx, b.ours)
	if err != nil {
		return err
	}
	theirs, err := killTimes(ctx, b.mysql)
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

func killTimes(ctx context.Context, s server) (times []time.Duration, err error) {
	if err := s.run(ctx, killTables); err != nil {
		return nil, err
	}
	blocker, err := s.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, blocker.Rollback()) }()
	if _, err := blocker.ExecContext(ctx, "UPDATE held SET v = 1"); err != nil {
		return nil, err
	}
	victim, err := s.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer victim.Close()
	var id int64
	if err := victim.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&id); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(3, 4))
	for i := range killsPerShape * len(runaways) {
		statement, age := runaways[i%len(runaways)], time.Duration(50+random.IntN(100))*time.Millisecond
		took, err := killOnce(ctx, s, victim, id, statement, age)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", statement, err)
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
