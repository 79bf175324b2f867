package importer

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// leftBehind is a failure after which the server may not be as it was.
type leftBehind struct {
	cause error
	what  string
}

func (e *leftBehind) Error() string { return fmt.Sprintf("%v\n%s", e.cause, e.what) }
func (e *leftBehind) Unwrap() error { return e.cause }

// check converts every row, and sends none.
func (j *job) check(ctx context.Context) error {
	j.step = "checking"
	for _, s := range j.sources {
		stream := j.newStream(ctx, s)
		for stream.sent < s.rows {
			if err := stream.fill(s.rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// store creates what is missing and loads the rows, or else drops what it has created.
func (j *job) store(ctx context.Context) error {
	created, err := j.create(ctx)
	if err == nil {
		err = j.load(ctx)
	}
	if _, left := errors.AsType[*leftBehind](err); err == nil || left {
		return err
	}
	for _, drop := range created {
		if dropErr := drop(ctx); dropErr != nil {
			return &leftBehind{err, fmt.Sprintf("No rows were imported, but what was created for them could not be dropped: %v", dropErr)}
		}
	}
	return err
}

// create returns how to drop what it has created, even when it fails.
func (j *job) create(ctx context.Context) (created []func(context.Context) error, err error) {
	if j.table.exists {
		return nil, nil
	}
	if err = j.finish(ctx, j.definition()); hasCode(err, sqlerr.UnknownDatabase) {
		if err = j.finish(ctx, "CREATE DATABASE "+syntax.QuoteName(j.Database)); err == nil {
			created, err = append(created, j.dropDatabaseIfEmpty), j.finish(ctx, j.definition())
		}
	}
	if err != nil {
		return created, fmt.Errorf("create %s.%s: %w", j.Database, j.Table, err)
	}
	dropTable := func(ctx context.Context) error { return j.finish(ctx, "DROP TABLE "+j.tableName()) }
	return append([]func(context.Context) error{dropTable}, created...), nil
}

func (j *job) dropDatabaseIfEmpty(ctx context.Context) error {
	var other string
	err := j.db.QueryRowContext(context.WithoutCancel(ctx), "SHOW TABLES FROM "+syntax.QuoteName(j.Database)).Scan(&other)
	if errors.Is(err, sql.ErrNoRows) {
		return j.finish(ctx, "DROP DATABASE "+syntax.QuoteName(j.Database))
	}
	return err
}

// finish runs a statement that an interruption must not leave in doubt.
func (j *job) finish(ctx context.Context, statement string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	_, err := j.db.ExecContext(ctx, statement)
	return err
}

// loader sends rows in transactions of at most size rows.
type loader struct {
	*job
	tx                       *sql.Tx // nil between transactions
	size, pending, committed int64
}

func (j *job) load(ctx context.Context) error {
	j.step = "loading"
	l := &loader{job: j, size: j.CommitEvery}
	if l.size == 0 {
		l.size = j.rowCount()
	}
	err := l.loadAll(ctx)
	if l.tx != nil {
		_ = l.tx.Rollback() // if it fails the connection is gone, which rolls back too
	}
	if hasCode(err, sqlerr.TransactionTooLarge, sqlerr.MemoryLimit) {
		err = fmt.Errorf("%w\nThe rows are more than the server allows in one transaction: commit them in parts with --commit-every=%d, or raise the server's limit",
			err, min(100_000, max(1, l.size/10)))
	}
	if err != nil && l.committed > 0 {
		return &leftBehind{err, fmt.Sprintf("The first %s had been committed, and stay in the table.", count(l.committed, "row"))}
	}
	return err
}

func (l *loader) loadAll(ctx context.Context) (err error) {
	for _, s := range l.sources {
		for stream := l.newStream(ctx, s); stream.sent < s.rows; {
			if l.tx == nil {
				if l.tx, err = l.db.BeginTx(context.WithoutCancel(ctx), nil); err != nil {
					return fmt.Errorf("begin a transaction: %w", err)
				}
			}
			rows := min(s.rows-stream.sent, l.size-l.pending)
			if err := stream.send(ctx, l.tx, rows); err != nil {
				return err
			}
			if l.pending += rows; l.pending == l.size || l.committed+l.pending == l.rowCount() {
				if err := l.commit(ctx); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (l *loader) commit(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err := l.tx.Commit()
	if _, refused := errors.AsType[*mysql.MySQLError](err); refused {
		return fmt.Errorf("commit: %w", err)
	}
	if err != nil {
		return &leftBehind{err, "The server did not answer the commit, which may have succeeded: look at the table before you try again."}
	}
	l.tx, l.committed, l.pending = nil, l.committed+l.pending, 0
	return nil
}
